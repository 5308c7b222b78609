//! Event queues: who sees what, and for how long it is kept.

use ecs::prelude::*;

#[derive(Archetype)]
struct Lamp {
    name: String,
    #[ecs(link(index))]
    feed: Option<Id<Lamp>>,
}

subscription! { struct Lit; }

struct Ping(u32);

world! {
    struct Sim {
        archetypes: [Lamp(Lit)],
        resources: { heard: Vec<u32>, missed: u64, story: Vec<String> },
        events: [
            Ping,
            Spawned<Lamp>,
            Despawned<Lamp>,
            Subscribed<Lamp, Lit>,
            Unsubscribed<Lamp, Lit>,
            LinkBroken<field!(Lamp.feed)>,
        ],
    }
}

fn sim() -> Sim {
    Sim::new(SimResources { heard: Vec::new(), missed: 0, story: Vec::new() })
}

#[system]
fn ping(mut pings: EventWriter<Ping>, mut count: Local<u32>) {
    pings.extend([Ping(*count), Ping(*count + 1)]);
    *count += 2;
}

#[system]
fn listen(mut pings: EventReader<Ping>, mut heard: ResMut<Vec<u32>>, mut missed: ResMut<u64>) {
    *missed += pings.missed();
    heard.extend(pings.read().map(|ping| ping.0));
    assert!(pings.is_empty());
}

fn after(runs: usize, mut tick: Workload<Sim>, mut sim: Sim) -> (Vec<u32>, u64, usize) {
    (0..runs).for_each(|_| tick.run(&mut sim));
    (sim.resource::<Vec<u32>>().clone(), *sim.resource::<u64>(), sim.schema().events[0].len)
}

#[test]
fn each_reader_sees_each_event_once_and_in_order() {
    assert_eq!(after(2, workload![listen, ping, listen], sim()).0, [0, 1, 0, 1, 2, 3]);
    assert_eq!(after(21, workload![ping, listen.every(10)], sim()), (Vec::from_iter(0..42), 0, 2));
}

#[test]
fn what_a_reader_leaves_comes_again() {
    let one = |mut pings: EventReader<Ping>, mut heard: ResMut<Vec<u32>>| {
        heard.extend(pings.read().next().map(|it| it.0))
    };
    assert_eq!(after(5, workload![ping, one], sim()).0, [0, 1, 2, 3, 4]);
}

#[test]
fn memory_is_bounded_without_readers_and_with_a_stalled_one() {
    assert_eq!(after(1000, workload![ping], sim()).2, 2);
    let mut limited = sim();
    limited.set_event_backlog::<Ping>(10);
    let (heard, missed, _) = after(101, workload![ping, listen.every(100)], limited);
    assert_eq!((&heard[..3], heard.len(), missed), (&[0, 1, 188][..], 16, 186));
}

#[test]
fn events_wait_for_a_reader_in_another_workload_until_that_is_dropped() {
    let (mut sim, mut talk, mut hear) = (sim(), workload![ping], workload![listen]);
    sim.send(Ping(99));
    hear.run(&mut sim);
    (0..3).for_each(|_| talk.run(&mut sim));
    hear.run(&mut sim);
    assert_eq!(*sim.resource::<Vec<u32>>(), [99, 0, 1, 2, 3, 4, 5]);
    drop(hear);
    assert_eq!(after(50, talk, sim).2, 2);
}

#[test]
fn the_world_is_a_reader_too() {
    let (mut sim, mut tick) = (sim(), workload![ping]);
    tick.run(&mut sim);
    assert!(sim.read_events::<Ping>().map(|ping| ping.0).eq(0..2));
    (0..5).for_each(|_| tick.run(&mut sim));
    assert!(sim.read_events::<Ping>().map(|ping| ping.0).eq(2..12));
    assert_eq!(sim.read_events::<Ping>().len(), 0);
}

#[system]
fn narrate(
    mut spawned: EventReader<Spawned<Lamp>>,
    mut lit: EventReader<Subscribed<Lamp, Lit>>,
    mut unlit: EventReader<Unsubscribed<Lamp, Lit>>,
    mut gone: EventReader<Despawned<Lamp>>,
    mut cut: EventReader<LinkBroken<field!(Lamp.feed)>>,
    mut story: ResMut<Vec<String>>,
) {
    let lines = (spawned.read().map(|it| format!("new {:?}", it.id)))
        .chain(lit.read().map(|it| format!("lit {:?}", it.id)))
        .chain(unlit.read().map(|it| format!("unlit {:?}", it.id)))
        .chain(gone.read().map(|it| format!("gone {}", it.row.name)))
        .chain(cut.read().map(|it| format!("cut {:?} from {:?}", it.id, it.target)));
    story.push(lines.collect::<Vec<_>>().join(", "));
}

#[test]
fn lifecycle_events_reach_the_very_next_system() {
    let mut sim = sim();
    let mains = sim.spawn_with(Lamp { name: "mains".into(), feed: None }, Lit);
    let build = move |mut lamps: Spawner<Lamp>| {
        _ = lamps.spawn(Lamp { name: "desk".into(), feed: Some(mains) })
    };
    let light = |mut lamps: query!(Lamp, entry Lit)| lamps.for_each(|mut lit| lit.set(true));
    let smash = move |mut dead: Despawner<Lamp>| _ = dead.despawn(mains);
    workload![build, narrate, light, narrate, smash, narrate].run(&mut sim);
    let story = sim.resource::<Vec<String>>();
    // Each instance of the system is a reader of its own, so each tells the story so far.
    assert_eq!(story[0], "new Lamp#0v1, new Lamp#1v1, lit Lamp#0v1");
    assert_eq!(story[1], format!("{}, lit Lamp#1v1", story[0]));
    assert_eq!(
        story[2],
        format!("{}, unlit Lamp#0v1, gone mains, cut Lamp#1v1 from Lamp#0v1", story[1])
    );
}

#[derive(Archetype)]
struct Owner;

#[derive(Archetype)]
struct Tool {
    #[ecs(link)]
    owner: Option<Id<Owner>>,
}

world! {
    struct Shed { archetypes: [Owner, Tool], events: [Despawned<Tool>] }
}

#[test]
fn last_values_link_to_a_target_that_died_along() {
    let mut shed = Shed::new();
    let owner = Some(shed.spawn(Owner));
    shed.spawn(Tool { owner });
    shed.clear();
    assert!(shed.read_events::<Despawned<Tool>>().map(|event| event.row.owner).eq([owner]));
}

#[test]
fn a_spawner_waits_for_steps_whose_outcome_it_could_change() {
    fn aim(_: query!(Tool { mut owner })) {}
    fn hire(_: Spawner<Owner>) {}
    assert_eq!(crate::stages::<Shed>(&workload![aim, hire])[..2], [["aim"], ["hire"]]);

    fn slow(_: ResMut<u64>) {}
    fn resend(_: Res<u64>, _: EventWriter<Spawned<Lamp>>) {}
    fn build(_: Spawner<Lamp>) {}
    assert_eq!(crate::stages::<Sim>(&workload![slow, resend, build])[1], ["resend", "build"]);
}

#[test]
fn a_condition_that_looks_at_a_reader_has_seen_its_events() {
    let gated = [
        workload![listen.run_if(|pings: EventReader<Ping>| !pings.is_empty())],
        workload![listen.run_if(|pings: EventReader<Ping>| pings.len() > 1)],
        workload![listen.run_if(|mut pings: EventReader<Ping>| pings.read().any(|it| it.0 < 9))],
    ];
    for mut tick in gated {
        let mut sim = sim();
        tick.record_timings(true);
        for batch in [0, 2] {
            sim.send(Ping(batch));
            sim.send(Ping(batch + 1));
            (0..5).for_each(|_| tick.run(&mut sim));
        }
        let runs = tick.timings().steps.into_iter().find(|it| it.name == "listen").unwrap().runs;
        assert_eq!((runs, &sim.resource::<Vec<u32>>()[..]), (2, &[0, 1, 2, 3][..]));
    }
}

#[test]
fn one_that_does_not_look_has_not() {
    let awake = |pings: EventReader<Ping>, mut runs: Local<u32>| {
        *runs += 1;
        *runs > 5 && !pings.is_empty()
    };
    let mut sim = sim();
    sim.send(Ping(7));
    assert_eq!(after(6, workload![listen.run_if(awake)], sim).0, [7]);
}

#[test]
fn a_late_reader_misses_nothing_once_attached_and_else_is_told() {
    for (attaches, wanted) in [(true, (Vec::from_iter(0..10), 0)), (false, (vec![8, 9], 8))] {
        let (mut sim, mut talk, mut hear) = (sim(), workload![ping], workload![listen]);
        if attaches {
            hear.attach(&mut sim);
        }
        (0..5).for_each(|_| talk.run(&mut sim));
        let (heard, missed, _) = after(2, hear, sim);
        assert_eq!((heard, missed), wanted);
    }
}
