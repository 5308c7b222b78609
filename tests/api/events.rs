//! Event queues: who sees what, and for how long it is kept.

use ecs::prelude::*;

use crate::panic_of;

#[derive(Archetype, Clone)]
struct Lamp {
    name: String,
    #[ecs(link(index))]
    feed: Option<Id<Lamp>>,
}

subscription! { struct Lit; }

#[derive(Clone)]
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
    let limited = || {
        let mut sim = sim();
        sim.set_event_backlog::<Ping>(10);
        sim
    };
    assert_eq!([6, 7, 1000].map(|runs| after(runs, workload![ping], limited()).2), [12, 2, 2]);
    let (heard, missed, _) = after(101, workload![ping, listen.every(100)], limited());
    assert_eq!((&heard[..3], heard.len(), missed), (&[0, 1, 188][..], 16, 186));
}

#[test]
fn events_wait_for_a_reader_whose_workload_is_gone_until_the_backlog_is_full() {
    let (mut sim, mut talk) = (sim(), workload![ping]);
    sim.set_event_backlog::<Ping>(20);
    sim.send(Ping(99));
    workload![listen].run(&mut sim);
    (0..3).for_each(|_| talk.run(&mut sim));
    (0..3).for_each(|_| workload![listen].run(&mut sim));
    assert_eq!(*sim.resource::<Vec<u32>>(), [99, 0, 1, 2, 3, 4, 5]);
    assert_eq!(after(50, talk, sim).2, 2);
}

#[system]
fn hear(mut pings: EventReader<Ping>, mut heard: ResMut<Vec<u32>>) {
    heard.extend(pings.read().map(|ping| ping.0));
}

#[test]
fn a_reader_that_loses_events_to_the_backlog_fails_once() {
    let (mut sim, mut tick) = (sim(), workload![ping, hear.every(20)]);
    sim.set_event_backlog::<Ping>(10);
    sim.read_events::<Ping>().count();
    let errors = Vec::from_iter((0..22).filter_map(|_| tick.try_run(&mut sim).err()));
    let wanted =
        "system `hear` failed: it has missed 26 events of `Ping`, since more than the backlog";
    assert!(errors.len() == 1 && errors[0].to_string().starts_with(wanted), "{errors:?}");

    assert!(
        panic_of(|| _ = sim.read_events::<Ping>().count())
            .contains("has missed 32 events of `Ping`")
    );
    assert!(sim.read_events::<Ping>().map(|ping| ping.0).eq(32..44));
    (0..20).for_each(|_| workload![ping].run(&mut sim));
    assert_eq!((sim.missed_events::<Ping>(), sim.read_events::<Ping>().len()), (28, 12));
}

#[test]
fn workloads_share_a_system_unless_it_is_named_or_has_values_of_its_own() {
    #[system]
    fn note(mut pings: EventReader<Ping>, mut heard: ResMut<Vec<u32>>, own: Config<u32>) {
        heard.extend(pings.read().map(|_| *own));
    }

    let heard = |mut workloads: [Workload<Sim>; 2]| {
        let mut sim = sim();
        sim.send(Ping(7));
        workloads.iter_mut().for_each(|workload| workload.run(&mut sim));
        sim.resource::<Vec<u32>>().clone()
    };
    let alias = hear;
    assert_eq!(heard([workload![hear], workload![alias]]), [7]);
    assert_eq!(heard([workload![hear], workload![hear.named("again")]]), [7, 7]);
    assert_eq!(heard([workload![note.with(1_u32)], workload![note.with(2_u32)]]), [1, 2]);
}

#[test]
fn a_workload_that_is_made_anew_keeps_its_turn_and_two_count_their_own() {
    fn count(mut runs: ResMut<u64>) {
        *runs += 1;
    }

    let (mut anew, mut twins) = (sim(), sim());
    let mut both = [(); 2].map(|()| workload![count.every(2)]);
    for _ in 0..5 {
        workload![count.every(2)].run(&mut anew);
        both.iter_mut().for_each(|workload| workload.run(&mut twins));
    }
    assert_eq!([anew, twins].map(|sim| *sim.resource::<u64>()), [3, 6]);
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
fn a_late_reader_gets_every_event_or_is_told() {
    let five_runs = |mut talk: Workload<Sim>, early: Option<&mut Workload<Sim>>| {
        let mut sim = sim();
        early.into_iter().for_each(|workload| workload.attach(&mut sim));
        (0..5).for_each(|_| talk.run(&mut sim));
        sim
    };
    let busy = || workload![ping, |mut pings: EventReader<Ping>| _ = pings.read().count()];
    let (all, mut attached) = (Vec::from_iter(0..10), workload![hear]);
    assert_eq!(after(2, workload![hear], five_runs(workload![ping], None)).0, all);
    let sim = five_runs(busy(), Some(&mut attached));
    assert_eq!(after(2, attached, sim).0, all);

    let (heard, missed, _) = after(2, workload![listen], five_runs(busy(), None));
    assert_eq!((heard, missed), (vec![8, 9], 8));
    let error = workload![hear].try_run(&mut five_runs(busy(), None)).unwrap_err().to_string();
    assert!(
        error.contains("missed 8 events of `Ping`, which were gone before it first ran"),
        "{error}"
    );
    let (mut sim, mut content) = (five_runs(busy(), None), workload![hear]);
    content.attach(&mut sim);
    assert_eq!(after(1, content, sim).0, [8, 9]);
}

#[system]
fn score(mut pings: EventReader<Ping>, mut heard: ResMut<Vec<u32>>, team: Config<u32>) {
    heard.extend(pings.read().map(|_| *team));
}

#[test]
fn a_step_that_is_made_anew_with_other_values_needs_a_name() {
    let ways: [fn(u32) -> Workload<Sim>; 4] = [
        |team| workload![score.with(team)],
        |team| if team == 1 { workload![score.with(1_u32)] } else { workload![score.with(2_u32)] },
        |team| workload![move |mut pings: EventReader<Ping>| _ = pings.read().nth(team as usize)],
        |team| workload![(move |mut runs: ResMut<u64>| *runs += u64::from(team)).every(2)],
    ];
    for made_for in ways {
        let mut sim = sim();
        sim.send(Ping(7));
        made_for(1).run(&mut sim);
        let error = made_for(2).try_run(&mut sim).unwrap_err().to_string();
        assert!(error.contains("list both as `step.named"), "{error}");
    }

    let mut sim = sim();
    for _ in 0..3 {
        sim.send(Ping(7));
        for team in [1_u32, 2] {
            workload![score.with(team).named(format!("team {team}"))].run(&mut sim);
        }
        workload![score.with(3_u32)].run(&mut sim);
    }
    assert_eq!(*sim.resource::<Vec<u32>>(), [1, 2, 3].repeat(3));
}

#[test]
fn a_restored_world_can_go_on_with_another_setting() {
    let mut sim = sim();
    sim.send(Ping(7));
    workload![score.with(0_u32)].run(&mut sim);
    sim.send(Ping(8));
    let start = sim.snapshot();
    for team in [1_u32, 2] {
        sim.restore(&start);
        workload![score.with(team)].run(&mut sim);
        assert_eq!(*sim.resource::<Vec<u32>>(), [0, team]);
    }
}

#[test]
fn steps_that_are_named_alike_are_one_reader_and_other_values_of_a_type_are_two() {
    struct Scorer(u32);

    impl IntoStep<()> for Scorer {
        type Step = Workload<Sim>;

        fn into_step(self) -> Workload<Sim> {
            workload![score.with(self.0).named("scorer")]
        }
    }

    let mut sim = sim();
    sim.send(Ping(7));
    let named = |team: u32| {
        let is_due = move |pings: EventReader<Ping>| pings.len() < team as usize;
        workload![score.with(team).named("one").run_if(is_due)]
    };
    let mut all = [workload![Scorer(1)], workload![Scorer(2)], named(3), named(4)];
    all.iter_mut().for_each(|workload| workload.run(&mut sim));
    drop(all);
    named(5).run(&mut sim);
    assert_eq!(*sim.resource::<Vec<u32>>(), [1, 2, 3]);
}
