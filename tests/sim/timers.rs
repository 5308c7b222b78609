use crate::*;

#[test]
fn timers_follow_a_plain_list_through_deaths_restores_and_loads() {
    let (mut garden, mut dice) = (small_garden(1), Dice::new(1));
    let mut bugs = Vec::from_iter((0..150).map(|_| Bug::from(garden.spawn(Ant { load: 0 }))));
    // In the order in which they were set.
    let (mut plain, mut now, mut fired) = (Vec::<(Bug, u64, String)>::new(), 0, 0);
    for turn in 0..20_000 {
        let at = dice.range(0..bugs.len());
        let (bug, is_alive) = (bugs[at], garden.contains(bugs[at]));
        let (old, mut alarms) =
            (plain.iter().position(|it| it.0 == bug), Live::<Alarms>::of(&mut garden));
        assert_eq!(alarms.get(bug), old.map(|old| (plain[old].1, &plain[old].2)));
        match dice.range(0..1000) {
            0..700 => {
                let tick = now + dice.range(0..3);
                assert_eq!(alarms.set(bug, tick, turn.to_string()), is_alive);
                plain.retain(|it| it.0 != bug);
                plain.extend(is_alive.then(|| (bug, tick, turn.to_string())));
            }
            700..850 => assert_eq!(alarms.cancel(bug), old.map(|old| plain.remove(old).2)),
            850..900 if is_alive => {
                garden.despawn(bug);
                plain.retain(|it| it.0 != bug);
            }
            850..900 => bugs[at] = garden.spawn(Bee { load: 0, host: None }).into(),
            900..995 => {
                let due =
                    (0..plain.len()).filter(|&at| plain[at].1 <= now).min_by_key(|&at| plain[at].1);
                fired += usize::from(due.is_some());
                assert_eq!(
                    alarms.next_due(now),
                    due.map(|at| plain.remove(at)).map(|it| (it.0, it.2))
                );
            }
            995 => garden = reloaded(&garden),
            996 => garden.restore(&garden.snapshot()),
            _ => now += 1,
        }
        assert_eq!(garden.resource::<Alarms>().len(), plain.len());
    }
    assert!(fired > 1000);
}

#[test]
fn timers_that_are_set_again_and_again_take_no_more_memory() {
    let mut garden = small_garden(1);
    let ants = garden.spawn_batch((0..10).map(|_| Ant { load: 0 }));
    let mut alarms = Live::<Alarms>::of(&mut garden);
    let memory = allocation_counter::measure(|| {
        (0..100_000).for_each(|turn| {
            _ = alarms.set(ants[turn % 10], 1_000_000 + turn as u64 / 50_000, String::new())
        });
    });
    assert!(memory.bytes_max < 10_000, "{memory:?}");
}

#[test]
fn a_timer_can_hold_a_borrowed_text() {
    world! { struct Coop { archetypes: [Ant], resources: { alarms: Timers<Ant, &'static str> } } }

    let mut coop = Coop::new(CoopResources { alarms: Timers::new() });
    let ant = coop.spawn(Ant { load: 0 });
    Live::<Timers<Ant, &str>>::of(&mut coop).set(ant, 3, "wake");
    assert_eq!(coop.resource::<Timers<Ant, &str>>().get(ant), Some((3, &"wake")));
}
