//! Composition, plans, errors and timings.

use std::fmt;

use ecs::prelude::*;

use crate::{panic_of, stages};

#[derive(Archetype)]
struct Ball {
    pos: f32,
    vel: f32,
    spin: f32,
}

world! {
    struct Sim { archetypes: [Ball], resources: { log: String, open: bool } }
}

fn sim() -> Sim {
    Sim::new(SimResources { log: String::new(), open: true })
}

#[system]
fn say(mut log: ResMut<String>, letter: Config<char>) {
    log.push(*letter);
}

#[system]
fn is_open(open: Res<bool>) -> bool {
    *open
}

#[system]
fn flip(sim: &mut Sim) {
    *sim.resource_mut::<bool>() ^= true;
}

fn log_of(mut tick: Workload<Sim>, runs: usize) -> String {
    let mut sim = sim();
    for _ in 0..runs {
        tick.run(&mut sim);
        sim.resource_mut::<String>().push('|');
    }
    sim.resource::<String>().clone()
}

#[test]
fn every_counts_the_runs_that_reach_it() {
    assert_eq!(log_of(workload![say.with('a').every(3), say.with('b')], 5), "ab|b|b|ab|b|");
    assert_eq!(log_of(workload![say.with('a').every(2).run_if(is_open), flip], 6), "a||||a||");
    assert_eq!(
        log_of(workload![workload![say.with('a'), say.with('b').every(2)].every(2)], 5),
        "ab||a||ab|"
    );
}

#[test]
fn a_condition_is_asked_once_for_a_nested_workload() {
    let nested = workload![say.with('a'), flip, say.with('b')].run_if(is_open);
    assert_eq!(log_of(workload![nested, say.with('c').run_if(is_open)], 2), "ab||");
}

#[test]
fn one_workload_keeps_count_for_each_world() {
    let (mut tick, mut worlds) = (workload![say.with('a').every(2)], [sim(), sim()]);
    [0, 1, 0, 0].into_iter().for_each(|which| tick.run(&mut worlds[which]));
    assert_eq!(worlds.map(|sim| sim.resource::<String>().len()), [2, 1]);
}

#[system]
fn motion(mut balls: query!(Ball { mut pos, vel })) {
    balls.for_each(|(pos, vel)| *pos += vel);
}

#[system]
fn drag(mut balls: query!(Ball { mut vel })) {
    balls.for_each(|vel| *vel *= 0.5);
}

#[system]
fn twirl(mut balls: query!(Ball { mut spin })) {
    balls.for_each(|spin| *spin += 1.0);
}

#[system]
fn serve(mut balls: Spawner<Ball>) {
    balls.spawn(Ball { pos: 0.0, vel: 1.0, spin: 0.0 });
}

#[test]
fn the_plan_shows_stages_and_why_a_system_waits() {
    let tick = workload![motion, drag, twirl.every(4), serve, motion.run_if(is_open), flip];
    let wanted = "\
stage 1
  motion
  twirl [every 4]
  is_open
stage 2
  drag  (waits for motion: it reads Ball.vel)
  serve  (waits for drag: it reads Ball)
stage 3
  motion [if is_open]  (waits for serve: its spawns or despawns affect Ball)
stage 4
  flip [exclusive]
stage 5
  cleanup [exclusive, inserted]
";
    assert_eq!(tick.plan().to_string(), wanted);
}

#[derive(Debug)]
struct Fault;

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the net is down")
    }
}

impl std::error::Error for Fault {}

#[system]
fn referee(open: Res<bool>) -> Result<(), Fault> {
    if *open { Err(Fault) } else { Ok(()) }
}

#[test]
fn an_error_stops_the_run_exactly_there_and_names_the_system() {
    let (mut sim, mut tick) = (sim(), workload![serve, motion, referee, say.with('z')]);
    assert_eq!(stages(&tick), [&["serve"][..], &["motion", "referee"], &["say"], &["cleanup"]]);
    let error = tick.try_run(&mut sim).unwrap_err();
    assert_eq!(
        (error.step(), error.to_string().as_str()),
        ("referee", "system `referee` failed: the net is down")
    );
    assert!(error.error().unwrap().is::<Fault>());
    assert_eq!(panic_of(|| tick.run(&mut sim)), error.to_string());
    assert_eq!((sim.count::<Ball>(), sim.resource::<String>().as_str()), (2, ""));

    flip(&mut sim);
    tick.run(&mut sim);
    assert_eq!(sim.resource::<String>(), "z");
}

#[test]
fn an_exclusive_step_can_fail_too() {
    let error = workload![|_: &mut Sim| Err("no"), say.with('z')].try_run(&mut sim()).unwrap_err();
    assert!(error.to_string().ends_with("{{closure}}` failed: no"), "{error}");
}

#[test]
fn timings_count_the_runs_of_each_step() {
    let (mut sim, mut tick) = (sim(), workload![motion, twirl.every(2), flip.run_if(|| false)]);
    tick.run(&mut sim);
    assert!(tick.timings().steps.is_empty());
    tick.record_timings(true);
    (0..4).for_each(|_| tick.run(&mut sim));
    let runs: Vec<_> =
        tick.timings().steps.into_iter().map(|step| (step.name, step.runs)).collect();
    assert_eq!(runs[..2], [("motion".to_owned(), 4), ("twirl".to_owned(), 2)]);
    assert!(runs.iter().all(|(name, _)| name != "flip"));
    assert_eq!(tick.timings().to_string().lines().count(), 2 + runs.len());
}

#[test]
fn after_a_panic_the_rest_of_its_stage_has_run_however_that_is_run() {
    for parallelism in [ecs::Parallelism::Never, ecs::Parallelism::Always] {
        let (mut sim, mut tick) =
            (sim(), workload![|_: ResMut<String>| -> () { panic!() }, serve, say.with('z')]);
        tick.set_parallelism(parallelism);
        assert!(tick.try_run(&mut sim).is_err());
        assert_eq!((sim.count::<Ball>(), sim.resource::<String>().as_str()), (1, ""));
    }
}

#[test]
fn a_function_can_return_a_condition_in_a_box() {
    world! { struct Counter { resources: { count: u32 } } }

    fn below(limit: u32) -> Box<impl FnMut(Res<u32>) -> bool> {
        Box::new(move |count: Res<u32>| *count < limit)
    }

    let mut counter = Counter::new(CounterResources { count: 0 });
    let mut tick = workload![(|mut count: ResMut<u32>| *count += 1).run_if(below(3))];
    (0..5).for_each(|_| tick.run(&mut counter));
    assert_eq!(*counter.resource::<u32>(), 3);
}

#[test]
fn a_step_that_takes_the_world_by_reference_only_observes() {
    #[system]
    fn expect_silence(sim: &Sim) -> Result<(), String> {
        let log = sim.resource::<String>();
        if log.is_empty() { Ok(()) } else { Err(format!("heard {log}")) }
    }

    let mut sim = sim();
    workload![expect_silence, |_: &Sim| ()].observe(&mut sim);
    let mut tick = workload![say.with('a'), expect_silence.run_if(is_open).named("ear")];
    assert_eq!(tick.try_run(&mut sim).unwrap_err().to_string(), "system `ear` failed: heard a");
}

#[test]
fn another_crate_makes_its_own_type_a_step() {
    struct Probe<W>(fn(&W) -> usize, std::sync::mpsc::Sender<usize>);

    impl<W: World> IntoStep<()> for Probe<W> {
        type Step = Workload<W>;

        fn into_step(self) -> Workload<W> {
            workload![(move |world: &W| self.1.send(self.0(world))).named("probe")]
        }
    }

    let (sender, lengths) = std::sync::mpsc::channel();
    let probe = || Probe(|sim: &Sim| sim.resource::<String>().len(), sender.clone());
    let mut sim = sim();
    // Under a name, a step that is made anew carries on with the count of its `every`.
    (0..5).for_each(|_| workload![say.with('a'), probe().named("mine").every(2)].run(&mut sim));
    assert_eq!(Vec::from_iter(lengths.try_iter()), [1, 3, 5]);

    let plan = workload![probe(), probe().named("a"), probe().every(2).named("b")].plan();
    let names = plan.stages.iter().flatten().map(|step| step.name.as_str());
    assert_eq!(Vec::from_iter(names), ["probe", "a", "b", "cleanup"]);
}
