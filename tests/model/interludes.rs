//! Several workloads on one world, with loads, an observer and panics, at two thread counts. None of
//! those may change the course that the workloads take by themselves.

use ecs::Parallelism;
use ecs::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::seeded;

#[derive(Archetype)]
struct Hare {
    #[ecs(tracked)]
    speed: f32,
    #[ecs(link)]
    mate: Option<Id<Hare>>,
}

#[derive(Archetype)]
struct Fox {
    #[ecs(tracked)]
    speed: f32,
}

subscription! { struct Hidden; }

/// The numbers of the cries that the observer has heard.
#[derive(Default)]
struct Heard(Vec<u32>);

world! {
    struct Heath {
        archetypes: [Hare(Hidden), Fox],
        resources: { cries: u32, digest: u64, #[ecs(transient)] heard: Heard },
        events: [u32, Subscribed<Hare, Hidden>],
    }
}

fn empty() -> Heath {
    Heath::new(HeathResources { cries: 0, digest: 0, heard: Heard::default() })
}

fn mix(digest: &mut u64, word: impl Into<u64>) {
    *digest = (*digest ^ word.into()).wrapping_mul(0x0100_0000_01b3).rotate_left(9);
}

/// Some hares make it panic.
#[system]
fn race(mut hares: query!(Hare { @id, mut speed }, entry Hidden), cries: Res<u32>) {
    hares.par_for_each(|(id, mut speed, mut hidden)| {
        let roll = (id.to_bits() as u32 + *cries) % 4001;
        if roll == 4000 {
            std::panic::resume_unwind(Box::new("a hare stumbled"));
        }
        if roll.is_multiple_of(7) && roll < 2500 {
            *speed = (0..40).fold(*speed, |speed, _| (speed + roll as f32).sqrt());
            hidden.set(roll.is_multiple_of(2));
        }
    });
}

#[system]
fn prowl(mut foxes: query!(Fox { mut speed })) {
    foxes.for_each(|mut speed| *speed += 1.0);
}

#[system]
fn hunt(hares: query!(Hare { @slot }, with Hidden), mut dead: Despawner<Hare>) {
    dead.despawn(hares.iter().next());
}

#[system]
fn cry(mut count: ResMut<u32>, mut cries: EventWriter<u32>) {
    cries.extend(*count..*count + 300);
    *count += 300;
}

#[system]
fn hear(
    mut cries: EventReader<u32>,
    mut hidden: EventReader<Subscribed<Hare, Hidden>>,
    mut digest: ResMut<u64>,
) {
    mix(&mut digest, cries.missed());
    cries.read().for_each(|&cry| mix(&mut digest, cry));
    hidden.read().for_each(|event| mix(&mut digest, event.id.to_bits()));
}

#[system]
fn clock(all: query!(Hare | Fox { speed, @tick(speed) }, changed speed), mut digest: ResMut<u64>) {
    let add = |sum: f32, (speed, tick): (&f32, u64)| sum + speed / tick as f32;
    mix(&mut digest, all.par_fold(|| 0.0, add, |a, b| a + b).to_bits());
}

#[system]
fn spy(mut cries: EventReader<u32>, _: query!(Hare, changed speed), mut heard: ResMut<Heard>) {
    heard.0.extend(cries.read());
}

/// A kind of system, and a kind of gate.
type Step = (u8, u8);

fn workload(steps: &[Step], name: usize, parallelism: Parallelism) -> Workload<Heath> {
    let step = |&(kind, gate): &Step| {
        let system = match kind {
            0 => workload![race],
            1 => workload![prowl],
            2 => workload![hunt],
            3 => workload![cry],
            4 => workload![hear],
            _ => workload![clock],
        };
        match gate {
            0 => workload![system.every(3)],
            1 => workload![system.run_if(|cries: EventReader<u32>| !cries.is_empty())],
            _ => system,
        }
    };
    let all = steps.iter().fold(workload![], |all, next| workload![all, step(next)]);
    // Nothing but a name can tell two workloads with the same steps apart in a new process.
    let mut all = all.named(name.to_string());
    all.set_parallelism(parallelism);
    all
}

#[derive(Clone, Copy, Debug)]
enum Interlude {
    Nothing,
    Observe,
    Restore,
    Load,
    /// The workloads are made anew too.
    Restart,
}

/// After each turn: the checksum, and the step that failed.
fn course(
    programs: &[Vec<Step>],
    turns: &[(usize, Interlude)],
    parallelism: Parallelism,
) -> Vec<(u64, Option<String>)> {
    let build = || (0..).zip(programs).map(|(name, it)| workload(it, name, parallelism)).collect();
    let (mut heath, mut workloads): (_, Vec<_>) = (empty(), build());
    heath.spawn_batch((0..3000).map(|n| Hare { speed: n as f32, mate: None }));
    heath.spawn(Fox { speed: 0.0 });
    let (mut observer, mut heard_up_to) = (workload![spy], 0);
    observer.observe(&mut heath);
    workloads.iter_mut().for_each(|workload| workload.attach(&mut heath));

    let turn = |&(which, interlude): &(usize, Interlude)| {
        let failed = workloads[which].try_run(&mut heath).err().map(|it| it.step().to_owned());
        let mut file = Vec::new();
        if !matches!(interlude, Interlude::Nothing) {
            observer.observe(&mut heath);
            let cries = *heath.resource::<u32>();
            assert!(heath.resource_mut::<Heard>().0.drain(..).eq(heard_up_to..cries));
            heard_up_to = cries;
            heath.save(&mut file).unwrap();
        }
        match interlude {
            Interlude::Nothing | Interlude::Observe => {}
            Interlude::Restore => heath.restore(&heath.snapshot()),
            Interlude::Load => heath.load(&file[..]).unwrap(),
            Interlude::Restart => {
                (heath, workloads) = (empty(), build());
                heath.load(&file[..]).unwrap();
                observer.observe(&mut heath);
                heath.resource_mut::<Heard>().0.clear();
            }
        }
        (heath.checksum().unwrap(), failed)
    };
    turns.iter().map(turn).collect()
}

proptest! {
    #![proptest_config(seeded::config(24))]

    #[test]
    fn loads_observers_and_threads_change_no_course(
        programs in vec(vec((0..6_u8, 0..4_u8), 1..7), 3),
        turns in vec((0..3_usize, {
            use Interlude::*;
            prop::sample::select(vec![Nothing, Observe, Restore, Load, Restart])
        }), 1..25),
    ) {
        let on = |threads, parallelism, turns: &[_]| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| course(&programs, turns, parallelism))
        };
        let undisturbed: Vec<_> = turns.iter().map(|turn| (turn.0, Interlude::Nothing)).collect();
        prop_assert_eq!(on(2, Parallelism::Always, &turns), on(1, Parallelism::Never, &undisturbed));
    }
}
