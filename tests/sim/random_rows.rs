//! `Query::random`.

use crate::*;

fn draws(garden: &Garden, count: usize) -> Vec<Option<Bug>> {
    let (busy, mut dice) = (garden.query::<query!(Bug { @id }, with Busy)>(), Dice::new(1));
    (0..count).map(|_| busy.random(&mut dice)).collect()
}

#[test]
fn each_member_is_as_likely_however_few_there_are() {
    for (ants, every) in [(5, 1), (300, 7), (20_000, 1999)] {
        let mut garden = small_garden(1);
        assert_eq!(draws(&garden, 1), [None]);
        let mut bugs = Vec::from_iter((0..ants).map(|load| Bug::from(garden.spawn(Ant { load }))));
        bugs.extend((0..ants / 2).map(|load| Bug::from(garden.spawn(Bee { load, host: None }))));
        bugs.iter().step_by(every).for_each(|&bug| _ = garden.subscribe(bug, Busy));
        bugs.iter().step_by(3).for_each(|&bug| _ = garden.despawn(bug));
        let members = garden.query::<query!(Bug, with Busy)>().iter().count();
        assert_uniform(members, draws(&garden, 100 * members).into_iter());

        let idle = garden.query::<query!(Ant { @id }, without Busy)>();
        let (mut dice, members) = (Dice::new(2), idle.len());
        if (1..1000).contains(&members) {
            assert_uniform(members, (0..100 * members).map(|_| idle.random(&mut dice)));
        }
    }
}

#[test]
fn draws_and_counts_follow_every_change_and_are_the_same_after_a_load() {
    #[system]
    fn stir(mut ants: query!(Ant { load }, entry Busy), clock: Res<Clock>) {
        ants.par_for_each(|(load, mut busy)| busy.set((load + clock.tick()).is_multiple_of(5)));
    }
    let (mut garden, mut dice) = (small_garden(1), Dice::new(1));
    let mut ants = garden.spawn_batch((0..9000).map(|load| Ant { load }));
    let (mut tick, mut earlier) = (workload![next_tick, stir], garden.snapshot());
    for _ in 0..300 {
        let ant = ants[dice.range(0..ants.len())];
        match dice.range(0..20) {
            0..4 => _ = garden.subscribe(ant, Busy),
            4..7 => _ = garden.unsubscribe::<Busy>(ant),
            7..12 => _ = garden.despawn(ant),
            12..15 => ants.push(garden.spawn_with(Ant { load: 0 }, Busy)),
            15 => tick.run(&mut garden),
            16 => garden.compact_by_key::<Ant, _>(|_| dice.range(0..100)),
            17 => earlier = garden.snapshot(),
            18 => garden.restore(&earlier),
            _ => assert_eq!(draws(&reloaded(&garden), 20), draws(&garden, 20)),
        }
        let busy = garden.query::<query!(Bug, with Busy)>();
        assert_eq!(busy.len(), busy.iter().fold(0, |count, ()| count + 1));
        let is_member = |it: Option<Bug>| it.map_or(busy.is_empty(), |it| busy.contains(it));
        assert!(draws(&garden, 5).into_iter().all(is_member));
    }
}
