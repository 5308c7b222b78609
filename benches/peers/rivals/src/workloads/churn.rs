//! Despawn 10,000 random ids of a million, spawn 10,000, and clean up.

use crate::contenders::{ForAll, Population, enter_all};
use crate::creature::{Creature, MILLION, creatures, numbered};
use crate::race::{Contender, Race};
use crate::rng::Lottery;

struct Churning<W: Population> {
    world: W,
    alive: Lottery<W::Id>,
    unborn: Vec<Creature>,
    newborn: Vec<W::Id>,
    next_number: usize,
}

impl<W: Population> Churning<W> {
    fn draw_lots(&mut self) {
        self.alive.replace_drawn(std::mem::take(&mut self.newborn));
        self.alive.draw();
        let doomed = self.alive.drawn().len();
        self.unborn = numbered(self.next_number..self.next_number + doomed).collect();
        self.next_number += doomed;
    }

    fn step(&mut self) {
        self.newborn = self.world.replace(self.alive.drawn(), &self.unborn);
    }
}

pub struct Scene(Vec<Creature>);

impl ForAll for Scene {
    fn contender<W: Population>(&self, empty: fn() -> W) -> Contender {
        let (mut world, count) = (empty(), self.0.len());
        let alive = Lottery::new(world.populate(&self.0), count / 100);
        let (unborn, newborn) = (Vec::new(), Vec::new());
        let state = Churning { world, alive, unborn, newborn, next_number: count };
        Contender::prepared(state, Churning::draw_lots, Churning::step, |it| it.world.checksum())
    }
}

pub fn race(race: Race) -> (Race, Scene) {
    let scene = Scene(creatures(MILLION * race.scale()).collect());
    (enter_all(race, &scene), scene)
}
