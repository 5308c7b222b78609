//! Timing two ways to do one job.

use std::hint::black_box;
use std::time::{Duration, Instant};

use ecs::prelude::*;

use crate::size::sized;

pub struct Job {
    pub name: &'static str,
    pub sizes: [usize; 2],
    /// Slotwise and the plain code, set up for a size.
    pub sides: fn(usize) -> [Side; 2],
}

pub const fn job(name: &'static str, sizes: [usize; 2], sides: fn(usize) -> [Side; 2]) -> Job {
    Job { name, sizes, sides }
}

/// Does the work so many times, and returns how long that took and a digest of the result.
pub struct Side(pub Box<dyn FnMut(usize) -> (Duration, u64)>);

impl Side {
    /// For work that goes on from where it stopped.
    pub fn new<S: 'static>(
        mut state: S,
        mut work: impl FnMut(&mut S) + 'static,
        digest: impl Fn(&S) -> u64 + 'static,
    ) -> Self {
        Self(Box::new(move |times| {
            let time = timed(|| (0..times).for_each(|_| work(black_box(&mut state))));
            (time, digest(&state))
        }))
    }

    /// For work that uses its state up.
    pub fn afresh<S>(
        make: impl Fn() -> S + 'static,
        work: impl Fn(&mut S) + 'static,
        digest: impl Fn(&S) -> u64 + 'static,
    ) -> Self {
        Self(Box::new(move |times| {
            let mut states = Vec::from_iter((0..times).map(|_| make()));
            (timed(|| states.iter_mut().map(black_box).for_each(&work)), digest(&states[0]))
        }))
    }

    pub fn ticking<W: World>(
        world: W,
        mut tick: Workload<W>,
        digest: impl Fn(&W) -> u64 + 'static,
    ) -> Self {
        Self::new(world, move |world| tick.run(world), digest)
    }
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The median time of each side, in µs. They take turns, and must agree after each.
pub fn race(job: &Job, size: usize) -> [f64; 2] {
    let (mut sides, times) = ((job.sides)(size), sized((16_000 / size).clamp(1, 32), 1));
    let (start, mut samples) = (Instant::now(), [Vec::new(), Vec::new()]);
    while samples[0].len() < sized(9, 3) || start.elapsed().as_millis() < sized(400, 0) {
        let [ours, plain] = sides.each_mut().map(|Side(run)| run(times));
        assert_eq!(ours.1, plain.1, "the two sides of `{}` disagree", job.name);
        samples[0].push(ours.0);
        samples[1].push(plain.0);
    }
    samples.map(|mut samples| {
        samples.sort_unstable();
        samples[samples.len() / 2].as_secs_f64() * 1e6 / times as f64
    })
}

/// A number below `end` that looks random, and is the same for the same key.
pub fn scatter(key: usize, end: usize) -> usize {
    (xxhash_rust::xxh3::xxh3_64(&(key as u64).to_le_bytes()) % end as u64) as usize
}

/// A digest of some numbers in any order.
pub fn digest<'a>(numbers: impl IntoIterator<Item = &'a u32>) -> u64 {
    numbers.into_iter().map(|&it| scatter(it as usize, 1 << 31) as u64).sum()
}
