//! A loop over a random tenth of a million, who were marked [`Hungry`] in random order.

pub mod grouped;
pub mod ungrouped;

use crate::contenders::Attach;
use crate::creature::{Creature, Hungry, MILLION, creatures};
use crate::rng::Rng;

pub struct Scene {
    creatures: Vec<Creature>,
    /// Every creature's number, in random order. The first tenth are the hungry.
    order: Vec<usize>,
}

impl Scene {
    fn new(scale: usize) -> Self {
        let count = MILLION * scale;
        Self { creatures: creatures(count).collect(), order: Rng(1).sample(count, count) }
    }

    fn hungry_and_sated(&self) -> (&[usize], &[usize]) {
        self.order.split_at(self.order.len() / 10)
    }

    pub fn fill<W: Attach<Hungry>>(&self, mut world: W) -> W {
        let ids = world.populate(&self.creatures);
        world.attach(self.hungry_and_sated().0.iter().map(|&n| (ids[n], Hungry)));
        world
    }
}
