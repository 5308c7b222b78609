//! What a tick and a world cost before any work.

use ecs::prelude::*;

use crate::plain::Keys;
use crate::race::{Job, Side, digest, job};

pub const JOBS: &[Job] =
    &[job("short_systems", [150, 20_000], short_systems), job("start_run", [20, 2000], start_run)];

#[derive(Archetype)]
struct Cow {
    fodder: u32,
    milk: u32,
}

subscription! { struct Fed; }
world! { struct Farm { archetypes: [Cow(Fed)] } }

#[system]
fn graze(cow: each!(Cow { mut fodder })) {
    *cow.fodder = (*cow.fodder * 5 + 1) % 64;
}

#[system]
fn rest(cow: each!(Cow { fodder }, entry Fed)) {
    cow.fed.set(*cow.fodder > 24);
}

#[system]
fn give(cow: each!(Cow { mut milk }, with Fed)) {
    *cow.milk += 2;
}

#[system]
fn spill(cow: each!(Cow { mut milk })) {
    *cow.milk /= 2;
}

fn day() -> Workload<Farm> {
    workload![graze, rest, give, spill]
}

fn farm(size: usize) -> Farm {
    let mut farm = Farm::new();
    (0..size).for_each(|nth| _ = farm.spawn(Cow { fodder: nth as u32 * 37 % 64, milk: 9 }));
    farm
}

fn milk(farm: &Farm) -> u64 {
    digest(farm.query::<query!(Cow { milk })>().iter())
}

#[derive(Default)]
struct Herd {
    keys: Keys,
    fodder: Vec<u32>,
    milk: Vec<u32>,
    fed: Vec<bool>,
}

impl Herd {
    fn new(size: usize) -> Self {
        let mut herd = Self::default();
        for nth in 0..size {
            herd.keys.add();
            herd.fodder.push(nth as u32 * 37 % 64);
            herd.milk.push(9);
            herd.fed.push(false);
        }
        herd
    }

    fn day(&mut self) {
        self.fodder.iter_mut().for_each(|fodder| *fodder = (*fodder * 5 + 1) % 64);
        self.fed.iter_mut().zip(&self.fodder).for_each(|(fed, &fodder)| *fed = fodder > 24);
        self.milk
            .iter_mut()
            .zip(&self.fed)
            .for_each(|(milk, &fed)| *milk += if fed { 2 } else { 0 });
        self.milk.iter_mut().for_each(|milk| *milk /= 2);
    }
}

/// A tick of 28 systems of one line.
fn short_systems(size: usize) -> [Side; 2] {
    let week = workload![day(), day(), day(), day(), day(), day(), day()];
    let plain = |herd: &mut Herd| (0..7).for_each(|_| herd.day());
    [
        Side::ticking(farm(size), week, milk),
        Side::new(Herd::new(size), plain, |it| digest(&it.milk)),
    ]
}

/// One run of a sweep: a new world, a new workload, and one tick.
fn start_run(size: usize) -> [Side; 2] {
    let ours = move |last: &mut Farm| {
        *last = farm(size);
        day().run(last);
    };
    let plain = move |last: &mut Herd| {
        *last = Herd::new(size);
        last.day();
    };
    [Side::new(Farm::new(), ours, milk), Side::new(Herd::default(), plain, |it| digest(&it.milk))]
}
