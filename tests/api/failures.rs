//! What has run after a step panics.

use ecs::Parallelism;
use ecs::prelude::*;

#[derive(Archetype)]
struct Seed {
    number: u32,
    sown: bool,
}

struct Bell;

world! {
    struct Field {
        archetypes: [Seed],
        resources: { hail: bool, log: String, harvests: u32 },
        events: [Bell],
    }
}

fn field() -> Field {
    Field::new(FieldResources { hail: true, log: String::new(), harvests: 0 })
}

#[system]
fn note(mut log: ResMut<String>, letter: Config<char>) {
    log.push(*letter);
}

#[system]
fn storm(hail: Res<bool>, _: Res<u32>) {
    assert!(!*hail, "hail");
}

#[system]
fn harvest(mut harvests: ResMut<u32>) {
    *harvests += 1;
}

#[test]
fn every_step_before_it_has_run_although_it_was_planned_earlier() {
    let (mut field, mut tick) =
        (field(), workload![note.with('a'), note.with('b'), note.with('c'), storm, note.with('d')]);
    assert_eq!(crate::stages(&tick)[0], ["note", "storm"]);
    assert_eq!(tick.try_run(&mut field).unwrap_err().step(), "storm");
    assert_eq!(field.resource::<String>(), "abc");
}

#[test]
fn the_failure_that_is_declared_first_stops_the_run() {
    let late = |_: ResMut<String>| Err("frost");
    let mut field = field();
    let error = workload![note.with('a'), late, note.with('b'), storm].try_run(&mut field);
    assert!(error.unwrap_err().to_string().ends_with("frost"));
    assert_eq!(field.resource::<String>(), "a");
}

#[test]
fn a_step_that_was_not_reached_keeps_its_turn_and_its_events() {
    let rung = |bells: EventReader<Bell>| !bells.is_empty();
    for gated in [workload![harvest.every(100)], workload![harvest.run_if(rung)]] {
        let (mut field, mut tick) = (field(), workload![storm, gated]);
        field.send(Bell);
        (0..3).for_each(|_| assert!(tick.try_run(&mut field).is_err()));
        *field.resource_mut::<bool>() = false;
        tick.run(&mut field);
        assert_eq!(*field.resource::<u32>(), 1);
        (0..99).for_each(|_| tick.run(&mut field));
        assert_eq!(*field.resource::<u32>(), 1);
    }
}

#[test]
fn a_panic_in_a_parallel_loop_ends_its_own_chunk_at_any_thread_count() {
    let sow = |mut seeds: query!(Seed { number, mut sown })| {
        seeds.par_for_each(|(&number, sown)| {
            if number == 0 {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            assert!(number != 10 && number != 700, "seed {number}");
            *sown = true;
        });
    };
    for threads in [1, 2] {
        let mut field = field();
        field.spawn_batch((0..1000).map(|number| Seed { number, sown: false }));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let error = pool.install(|| workload![sow].try_run(&mut field)).unwrap_err();
        assert!(error.to_string().ends_with("seed 10"));
        let seeds = field.query::<query!(Seed { number, sown })>();
        let unsown = seeds.iter().filter(|(_, sown)| !**sown).map(|(number, _)| *number);
        assert!(unsown.eq((10..64).chain(700..704)));
    }
}

#[test]
fn thousands_of_systems_fit_one_stage() {
    let ring = || workload![|mut bells: EventWriter<Bell>| bells.send(Bell)];
    let double = |half: &dyn Fn() -> Workload<Field>| workload![half(), half()];
    let sixteen = || double(&|| double(&|| double(&|| double(&ring))));
    let many = || double(&|| double(&|| double(&|| double(&sixteen))));
    let (mut field, mut tick) = (field(), double(&|| double(&|| double(&many))));
    tick.set_parallelism(Parallelism::Always);
    tick.run(&mut field);
    assert_eq!((crate::stages(&tick)[0].len(), field.read_events::<Bell>().len()), (2048, 2048));
}

#[test]
fn a_run_can_go_on_after_errors_but_not_after_a_panic() {
    world! { struct Log { resources: { steps: Vec<u8> } } }

    #[system]
    fn step(mut steps: ResMut<Vec<u8>>, number: Config<u8>) -> Result<(), String> {
        steps.push(*number);
        assert_ne!(*number, 9);
        if number.is_multiple_of(2) { Err(number.to_string()) } else { Ok(()) }
    }
    let run = |numbers: [u8; 4]| {
        let [a, b, c, d] = numbers.map(|number| step.with(number));
        let mut log = Log::new(LogResources { steps: Vec::new() });
        let errors = workload![a, b, c, d].try_run_all(&mut log).err().unwrap_or_default();
        let errors: Vec<_> = errors.iter().map(|it| it.error().map(ToString::to_string)).collect();
        (log.resource::<Vec<u8>>().clone(), errors)
    };
    assert_eq!(run([1, 3, 5, 7]), (vec![1, 3, 5, 7], vec![]));
    assert_eq!(run([2, 3, 4, 5]), (vec![2, 3, 4, 5], vec![Some("2".into()), Some("4".into())]));
    assert_eq!(run([2, 9, 4, 5]), (vec![2, 9], vec![Some("2".into()), None]));
}
