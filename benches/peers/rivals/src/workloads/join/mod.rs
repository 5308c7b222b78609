//! `a += b` on a million creatures, where each of the two payloads is on a random half, and was
//! attached in random order.

mod gecs;
mod hand;
mod libraries;

use crate::contenders::specs::Specs;
use crate::contenders::{Attach, sparsey};
use crate::creature::{Creature, Drift, MILLION, Optional, Wind, creatures};
use crate::race::{Contender, Race};
use crate::rng::{Rng, unordered};

#[inline(always)]
pub fn add(a: &mut [f32; 2], b: &[f32; 2]) {
    a[0] += b[0];
    a[1] += b[1];
}

#[inline]
fn add_all(drifts: &mut [Drift], winds: &[Wind]) {
    drifts.iter_mut().zip(winds).for_each(|(drift, wind)| add(&mut drift.0, &wind.0));
}

fn checksum(drifts: impl IntoIterator<Item = Drift>) -> u64 {
    unordered(drifts.into_iter().map(Drift::fingerprint))
}

pub struct Scene {
    creatures: Vec<Creature>,
    /// The holders' numbers and values, in the order of attaching.
    drifts: Vec<(usize, Drift)>,
    winds: Vec<(usize, Wind)>,
}

fn random_half<C: Optional>(seed: u64, count: usize) -> Vec<(usize, C)> {
    Rng(seed).sample(count / 2, count).into_iter().zip((0..).map(C::nth)).collect()
}

impl Scene {
    fn new(scale: usize) -> Self {
        let count = MILLION * scale;
        let (drifts, winds) = (random_half(11, count), random_half(12, count));
        Self { creatures: creatures(count).collect(), drifts, winds }
    }

    /// What each creature holds.
    fn payloads(&self) -> Vec<(Option<Drift>, Option<Wind>)> {
        let mut payloads = vec![(None, None); self.creatures.len()];
        self.drifts.iter().for_each(|&(n, drift)| payloads[n].0 = Some(drift));
        self.winds.iter().for_each(|&(n, wind)| payloads[n].1 = Some(wind));
        payloads
    }

    /// `arrange` runs once, after the payloads are attached.
    pub fn arranged<W: Attach<Drift> + Attach<Wind>>(
        &self,
        mut world: W,
        arrange: impl FnOnce(&mut W),
        step: impl FnMut(&mut W) + 'static,
    ) -> Contender {
        let ids = world.populate(&self.creatures);
        world.attach(self.drifts.iter().map(|&(n, drift)| (ids[n], drift)));
        world.attach(self.winds.iter().map(|&(n, wind)| (ids[n], wind)));
        arrange(&mut world);
        Contender::new(world, step, move |world| {
            checksum(ids.iter().filter_map(|&id| Attach::<Drift>::take(world, id)))
        })
    }

    pub fn contender<W: Attach<Drift> + Attach<Wind>>(
        &self,
        world: W,
        step: impl FnMut(&mut W) + 'static,
    ) -> Contender {
        self.arranged(world, |_| {}, step)
    }

    /// The storages that leave a row where it is when it gains a payload.
    fn enter_stationary(&self, race: Race) -> Race {
        race.enter("bevy_sparse", || libraries::bevy::<true>(self))
            .enter("flecs_toggle", || libraries::flecs::<true>(self))
            .enter("shipyard", || self.contender(shipyard::World::new(), libraries::shipyard))
            .enter("sparsey", || self.contender(sparsey::ungrouped(), libraries::sparsey))
            .enter("specs", || self.contender(Specs::default(), libraries::specs))
    }
}

pub fn grouped(race: Race) -> (Race, Scene) {
    let scene = Scene::new(race.scale());
    // The first samples of a turn fill the cache.
    let race = race
        .turns(15, 8)
        .enter("hand", || hand::grouped(&scene))
        .enter("bevy", || libraries::bevy::<false>(&scene))
        .enter("flecs", || libraries::flecs::<false>(&scene))
        .enter("gecs", || gecs::contender(&scene))
        .enter("hecs", || scene.contender(hecs::World::new(), libraries::hecs))
        .enter("sparsey_grouped", || scene.contender(sparsey::grouped(), libraries::sparsey));
    (scene.enter_stationary(race), scene)
}

pub fn ungrouped(race: Race) -> (Race, Scene) {
    let scene = Scene::new(race.scale());
    (scene.enter_stationary(race.enter("hand", || hand::ungrouped(&scene))), scene)
}
