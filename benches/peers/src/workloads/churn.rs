//! Despawn 10,000 random ids of a million, spawn 10,000, and clean up.

use crate::contenders::{ForAll, Population};
use crate::creature::{Creature, MILLION, creatures, numbered};
use crate::race::Race;
use crate::rng::Rng;

struct Churning<W: Population> {
    world: W,
    /// The doomed come first.
    alive: Vec<W::Id>,
    unborn: Vec<Creature>,
    newborn: Vec<W::Id>,
    next_number: usize,
    rng: Rng,
}

impl<W: Population> Churning<W> {
    fn draw_lots(&mut self) {
        let Self { alive, newborn, rng, .. } = self;
        alive[..newborn.len()].copy_from_slice(newborn);
        let (all, doomed) = (alive.len(), alive.len() / 100);
        (0..doomed).for_each(|at| alive.swap(at, at + rng.below(all - at)));
        self.unborn = numbered(self.next_number..self.next_number + doomed).collect();
        self.next_number += doomed;
    }

    fn step(&mut self) {
        self.newborn = self.world.replace(&self.alive[..self.unborn.len()], &self.unborn);
    }
}

struct Founders(Vec<Creature>);

impl ForAll for Founders {
    fn enter<W: Population>(&self, race: Race, name: &'static str, empty: fn() -> W) -> Race {
        let mut world = empty();
        let alive = world.populate(&self.0);
        let (unborn, newborn, next_number) = (Vec::new(), Vec::new(), alive.len());
        let state = Churning { world, alive, unborn, newborn, next_number, rng: Rng(9) };
        race.enter_prepared(name, state, Churning::draw_lots, Churning::step, |it| {
            it.world.checksum()
        })
    }
}

pub fn race(scale: usize) -> Race {
    Founders(creatures(MILLION * scale).collect()).enter_all(Race::new(1))
}
