//! For each viewer, the entities within 256 m and their squared distances, or the nearest 58.
//!
//! The zone is a 4,096 m square with 128 m cells. A step builds the index and serves every viewer.
//! Positions lie on a 1/8 m lattice, where `f32` and fixed point agree on who is in range.

mod indexes;

use std::hint::black_box;

pub use self::indexes::Index;
use self::indexes::{Hand, Kiddo, Rstar};
use crate::race::{Contender, Race};
use crate::rng::{Rng, hash, unordered};
use crate::size::sized;

pub const ZONE: f32 = 4096.0;
pub const CELL: f32 = 128.0;
pub const RADIUS: f32 = 256.0;
const LATTICE: f32 = 8.0;
const ENTITIES: usize = sized(8192, 512);
pub const NEAREST: usize = 58;

pub type Point = [f32; 3];

#[derive(Clone)]
pub struct Scene {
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

    pub fn contender<I: Index + 'static>(&self) -> Contender {
        let step =
            |(scene, index): &mut (Self, I)| scene.serve(index, |index| _ = black_box(index));
        Contender::new((self.clone(), I::default()), step, |(scene, _)| scene.checksum::<I>())
    }

    fn race(self, race: Race, turns: usize) -> (Race, Self) {
        let race = race
            .turns(turns, 1)
            .enter("hand", || self.contender::<Hand>())
            .enter("kiddo", || self.contender::<Kiddo>())
            .enter("rstar", || self.contender::<Rstar>());
        (race, self)
    }
}

pub fn uniform(race: Race) -> (Race, Scene) {
    let (entities, viewers) = (
        scatter(4, ENTITIES, 0.0, ZONE, 1024.0),
        scatter(5, sized(10_000, 500), 0.0, ZONE, 1024.0),
    );
    Scene { entities, viewers, only_nearest: false }.race(race, 41)
}

fn crowd(height: f32, only_nearest: bool) -> Scene {
    let entities = scatter(6, ENTITIES, ZONE / 2.0, CELL, height);
    Scene { viewers: entities.clone(), entities, only_nearest }
}

pub fn town(race: Race) -> (Race, Scene) {
    crowd(1024.0, false).race(race, 7)
}

pub fn nearest_town(race: Race) -> (Race, Scene) {
    crowd(2.0, true).race(race, 11)
}
