//! For each viewer, the entities within 256 m and their squared distances, or the nearest 58.
//!
//! The zone is a 4,096 m square with 128 m cells. A step builds the index and serves every viewer.
//! Positions lie on a 1/8 m lattice, where `f32` and fixed point agree on who is in range.

mod indexes;

use std::hint::black_box;

use self::indexes::{Hand, Index, Kiddo, Rstar, Slotwise};
use crate::race::Race;
use crate::rng::{Rng, hash, unordered};

const ZONE: f32 = 4096.0;
const CELL: f32 = 128.0;
const RADIUS: f32 = 256.0;
const LATTICE: f32 = 8.0;
const ENTITIES: usize = 8192;
const NEAREST: usize = 58;

type Point = [f32; 3];

#[derive(Clone)]
struct Scene {
    entities: Vec<Point>,
    viewers: Vec<Point>,
    only_nearest: bool,
}

fn scatter(seed: u64, count: usize, corner: f32, side: f32, height: f32) -> Vec<Point> {
    let mut rng = Rng(seed);
    let mut along = |length: f32| rng.below((length * LATTICE) as usize) as f32 / LATTICE;
    (0..count).map(|_| [corner + along(side), corner + along(side), along(height)]).collect()
}

impl Scene {
    fn serve<I: Index>(&self, index: &mut I, mut each: impl FnMut(&I)) {
        index.build(&self.entities, self.only_nearest);
        for &viewer in &self.viewers {
            if self.only_nearest {
                index.nearest(viewer)
            } else {
                index.gather(viewer)
            }
            each(index);
        }
    }

    /// The trees break ties at the cut as they like, so there the distance stands for the ids.
    fn checksum<I: Index>(&self) -> u64 {
        let mut all = Vec::new();
        self.serve(&mut I::default(), |index| {
            let cut = index.found().map(|hit| hit.1).fold(0.0, f32::max);
            let key = |(id, dist): (u32, f32)| {
                if self.only_nearest && dist == cut { dist.to_bits() } else { id }
            };
            all.push(unordered(index.found().map(|hit| hash([key(hit).into()]))));
        });
        hash(all)
    }

    fn enter<I: Index + 'static>(&self, race: Race, name: &'static str) -> Race {
        let step =
            |(scene, index): &mut (Self, I)| scene.serve(index, |index| _ = black_box(index));
        race.enter(name, (self.clone(), I::default()), step, |(scene, _)| scene.checksum::<I>())
    }

    fn race(&self, turns: usize) -> Race {
        let race = self.enter::<Hand>(Race::new(1).turns(turns, 1), "hand");
        let race = self.enter::<Slotwise>(race, "slotwise");
        self.enter::<Rstar>(self.enter::<Kiddo>(race, "kiddo"), "rstar")
    }
}

pub fn uniform() -> Race {
    let (entities, viewers) =
        (scatter(4, ENTITIES, 0.0, ZONE, 1024.0), scatter(5, 10_000, 0.0, ZONE, 1024.0));
    Scene { entities, viewers, only_nearest: false }.race(41)
}

fn crowd(height: f32, only_nearest: bool) -> Scene {
    let entities = scatter(6, ENTITIES, ZONE / 2.0, CELL, height);
    Scene { viewers: entities.clone(), entities, only_nearest }
}

pub fn town() -> Race {
    crowd(1024.0, false).race(7)
}

pub fn nearest_town() -> Race {
    crowd(2.0, true).race(11)
}
