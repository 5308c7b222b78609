//! Threads are used, and change no result.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use ecs::Parallelism;
use ecs::prelude::*;

#[derive(Archetype)]
struct Star {
    mass: f32,
}

subscription! { struct Heavy; }

world! {
    struct Sim { archetypes: [Star(Heavy)], resources: { total: f32 }, events: [u32] }
}

fn sky(stars: u32) -> Sim {
    let mut sim = Sim::new(SimResources { total: 0.0 });
    sim.spawn_batch((0..stars).map(|n| Star { mass: (n as f32).sin() * 1e4 }));
    sim
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let builder =
        rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("ours {n}"));
    builder.build().unwrap().install(work)
}

/// Makes the first rows of a loop slow, so that it goes to threads, and then holds a thread back
/// until another has joined. A test that passes on one thread alone would prove nothing.
#[derive(Default)]
struct Meeting {
    threads: Mutex<HashSet<thread::ThreadId>>,
    rows: AtomicUsize,
}

impl Meeting {
    fn attend(&self) {
        let count = || self.threads.lock().unwrap().len();
        self.threads.lock().unwrap().insert(thread::current().id());
        match self.rows.fetch_add(1, Relaxed) {
            0 => thread::sleep(Duration::from_millis(1)),
            1000 if rayon::current_num_threads() > 1 => {
                (0..60_000)
                    .take_while(|_| count() < 2)
                    .for_each(|_| thread::sleep(Duration::from_millis(1)));
            }
            _ => {}
        }
    }

    fn assert_was_shared(self) {
        let threads = self.threads.into_inner().unwrap().len();
        assert_eq!(threads > 1, rayon::current_num_threads() > 1);
    }
}

#[system]
fn evolve(
    mut stars: query!(Star { @id, mut mass }, entry Heavy),
    mut workers: Local<Workers<(Id<Star>, f32), Vec<f32>>>,
    mut born: Spawner<Star>,
    mut dead: Despawner<Star>,
    mut news: EventWriter<u32>,
) {
    let meeting = Meeting::default();
    let bursts = stars.par_collect(&mut workers, |(id, mass, mut heavy), shells, bursts| {
        meeting.attend();
        shells.clear();
        shells.extend((1..5).map(|n| *mass / n as f32));
        *mass = shells.iter().sum::<f32>() * 0.5;
        heavy.set(*mass > 0.0);
        bursts.extend((*mass > 10_400.0).then_some((id, *mass)));
    });
    meeting.assert_was_shared();
    for (id, mass) in bursts {
        dead.despawn(id);
        news.send(born.spawn(Star { mass: mass / 7.0 }).to_bits() as u32);
    }
}

#[system]
fn weigh(heavy: query!(Star { mass }, with Heavy), mut total: ResMut<f32>) {
    let meeting = Meeting::default();
    let add = |sum, mass: &f32| {
        meeting.attend();
        sum + mass
    };
    *total += heavy.par_fold(|| 0.0, add, |a, b| a + b);
    meeting.assert_was_shared();
}

#[test]
fn parallel_loops_give_the_same_bits_at_any_thread_count() {
    let outcome = |threads| {
        let (mut sim, mut tick) = (sky(30_000), workload![evolve, weigh]);
        on_threads(threads, || (0..2).for_each(|_| tick.run(&mut sim)));
        let rows: Vec<_> = sim
            .query::<query!(Star { @id, mass })>()
            .iter()
            .map(|(id, mass)| (id, mass.to_bits()))
            .collect();
        (sim.resource::<f32>().to_bits(), Vec::from_iter(sim.read_events::<u32>().copied()), rows)
    };
    let alone = outcome(1);
    assert!(alone.1.len() > 1000);
    assert!([2, 3, 7].into_iter().all(|threads| outcome(threads) == alone));
}

#[test]
fn a_parallel_fold_merges_in_slot_order() {
    let (sim, meeting) = (sky(20_000), Meeting::default());
    let push = |mut all: Vec<_>, slot: Slot<Star>| {
        meeting.attend();
        all.push(slot.index());
        all
    };
    let slots = sim.query::<query!(Star { @slot })>();
    assert!(
        on_threads(3, || slots.par_fold(Vec::new, push, |a, b| [a, b].concat()))
            .into_iter()
            .eq(0..20_000)
    );
    on_threads(3, || meeting.assert_was_shared());
    assert_eq!(sky(0).query::<query!(Star)>().par_fold(|| 7, |n, ()| n + 1, |a, b| a + b), 7);
}

#[test]
fn a_slow_loop_is_shared_by_the_threads_of_the_callers_pool() {
    let (sim, names) = (sky(1024), Mutex::new(HashSet::new()));
    on_threads(2, || {
        sim.query::<query!(Star)>().par_for_each(|()| {
            thread::sleep(Duration::from_micros(100));
            names.lock().unwrap().insert(thread::current().name().unwrap().to_owned());
        });
    });
    assert_eq!(
        names.into_inner().unwrap(),
        HashSet::from(["ours 0".to_owned(), "ours 1".to_owned()])
    );
}

/// It only ends well if its partner runs at the same time.
fn partner(tell: Sender<()>, hear: Receiver<()>, fails: bool) -> impl FnMut() + Send {
    move || {
        tell.send(()).unwrap();
        hear.recv_timeout(Duration::from_secs(60)).expect("the partner runs too");
        assert!(!fails, "a solar flare");
    }
}

#[test]
fn a_stage_runs_on_several_threads_and_a_panic_on_either_is_reported() {
    for fails in [[false, false], [true, false], [false, true]] {
        let ((to_b, from_a), (to_a, from_b)) = (channel(), channel());
        let mut tick = workload![partner(to_b, from_b, fails[0]), partner(to_a, from_a, fails[1])];
        tick.set_parallelism(Parallelism::Always);
        let mut sim = sky(10);
        let outcome = on_threads(2, || tick.try_run(&mut sim)).map_err(|error| error.to_string());
        let wanted = "system `partner::{{closure}}` panicked: a solar flare";
        assert_eq!(outcome.err().as_deref(), fails.contains(&true).then_some(wanted));
        on_threads(1, || workload![evolve].run(&mut sim));
    }
}

#[test]
fn slow_systems_move_to_threads_by_themselves() {
    static THREADS: Mutex<Vec<thread::ThreadId>> = Mutex::new(Vec::new());
    fn slow() {
        thread::sleep(Duration::from_millis(20));
        THREADS.lock().unwrap().push(thread::current().id());
    }
    let (mut sim, mut tick) = (sky(0), workload![slow, slow]);
    on_threads(2, || (0..10).for_each(|_| tick.run(&mut sim)));
    let threads = THREADS.lock().unwrap();
    assert!(threads[0] == threads[1] && threads.iter().any(|thread| *thread != threads[0]));
}

#[test]
fn slow_chunks_and_tiles_move_to_threads_even_behind_quick_ones() {
    static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    fn dawdle(is_slow: bool) {
        if is_slow {
            thread::sleep(Duration::from_millis(2));
            NAMES.lock().unwrap().push(thread::current().name().unwrap().to_owned());
        }
    }
    let threads_used = || HashSet::<_>::from_iter(NAMES.lock().unwrap().drain(..)).len();

    let mut numbers = vec![1; 999];
    on_threads(2, || {
        ecs::extend::par_chunks(&mut numbers, 10, |chunk, first| {
            dawdle(first >= 100);
            chunk.iter_mut().zip(first..).for_each(|(number, at)| *number += at);
        });
    });
    assert!(numbers.into_iter().eq(1..1000));
    assert_eq!(threads_used(), 2);

    #[system]
    fn cool(star: each!(Star { @slot, mut mass })) {
        dawdle(star.slot.index() >= 1000 && star.slot.index() % 256 == 0);
        *star.mass += 1.0;
    }
    let masses = |sim: &Sim| Vec::from_iter(sim.query::<query!(Star { mass })>().iter().copied());
    let mut sim = sky(20_000);
    let expected = Vec::from_iter(masses(&sim).into_iter().map(|mass| mass + 1.0));
    on_threads(2, || workload![cool].run(&mut sim));
    assert_eq!((masses(&sim), threads_used()), (expected, 2));
}
