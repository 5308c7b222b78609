//! `a += b` on a million creatures, where each of the two payloads is on a random half.

mod gecs;
mod hand;
mod libraries;

use ecs::prelude::*;

use self::libraries::{Grouped, Ungrouped};
use crate::contenders::{Attach, sparsey};
use crate::creature::{Creature, MILLION, creatures};
use crate::race::Race;
use crate::rng::{Rng, hash, unordered};

subscription! {
    #[derive(Clone, Copy, Default, shipyard::Component)]
    pub struct Drift { value: [f32; 2] }

    #[derive(Clone, Copy, Default, shipyard::Component)]
    pub struct Wind { value: [f32; 2] }
}

#[inline(always)]
fn add(a: &mut [f32; 2], b: &[f32; 2]) {
    a[0] += b[0];
    a[1] += b[1];
}

#[inline]
fn add_all(drifts: &mut [Drift], winds: &[Wind]) {
    drifts.iter_mut().zip(winds).for_each(|(drift, wind)| add(&mut drift.value, &wind.value));
}

fn checksum(drifts: impl IntoIterator<Item = Drift>) -> u64 {
    unordered(drifts.into_iter().map(|drift| hash(drift.value.map(|x| x.to_bits().into()))))
}

/// Each has an entry for every creature.
struct Scene {
    creatures: Vec<Creature>,
    drifts: Vec<Option<Drift>>,
    winds: Vec<Option<Wind>>,
}

impl Scene {
    fn new(scale: usize) -> Self {
        let creatures = Vec::from_iter(creatures(MILLION * scale));
        let half =
            |seed| creatures.iter().zip(Rng(seed).flags(creatures.len() / 2, creatures.len()));
        let drifts = half(11).map(|(it, has)| has.then_some(Drift { value: it.pos })).collect();
        let winds = half(12).map(|(it, has)| has.then_some(Wind { value: it.vel })).collect();
        Self { creatures, drifts, winds }
    }

    fn payloads(&self) -> impl Iterator<Item = (Option<Drift>, Option<Wind>)> {
        self.drifts.iter().copied().zip(self.winds.iter().copied())
    }

    /// Attaches in row order, which is the best case for a sparse set. `arrange` runs once, after.
    fn enter<W: Attach<Drift> + Attach<Wind>>(
        &self,
        race: Race,
        name: &'static str,
        mut world: W,
        arrange: impl FnOnce(&mut W),
        step: impl FnMut(&mut W) + 'static,
    ) -> Race {
        let ids = world.populate(&self.creatures);
        world.attach(ids.iter().zip(&self.drifts).filter_map(|(&id, &drift)| Some((id, drift?))));
        world.attach(ids.iter().zip(&self.winds).filter_map(|(&id, &wind)| Some((id, wind?))));
        arrange(&mut world);
        race.enter_probed(name, world, step, move |world| {
            checksum(ids.iter().filter_map(|&id| Attach::<Drift>::take(world, id)))
        })
    }

    fn enter_sparse_sets(&self, race: Race) -> Race {
        let race = libraries::bevy::<true>(race, self);
        let race =
            self.enter(race, "shipyard", shipyard::World::new(), |_| {}, libraries::shipyard);
        let world = sparsey::ungrouped::<(Drift, Wind)>();
        self.enter(race, "sparsey", world, |_| {}, libraries::sparsey)
    }
}

pub fn grouped(scale: usize) -> Race {
    let scene = &Scene::new(scale);
    let race = hand::grouped(Race::new(1), scene);
    let race = scene.enter(race, "slotwise", Grouped::new(), Grouped::regroup, libraries::slotwise);
    let race = libraries::bevy::<false>(race, scene);
    let race = scene.enter(race, "hecs", hecs::World::new(), |_| {}, libraries::hecs);
    let race = scene.enter_sparse_sets(race);
    let world = sparsey::grouped::<(Drift, Wind)>();
    let race = scene.enter(race, "sparsey_grouped", world, |_| {}, libraries::sparsey);
    gecs::enter(race, scene)
}

/// Only for the storages that leave a row where it is when it gains a payload.
pub fn ungrouped(scale: usize) -> Race {
    let scene = &Scene::new(scale);
    let race = hand::ungrouped(Race::new(1), scene);
    let race = scene.enter(race, "slotwise", Ungrouped::new(), |_| {}, libraries::slotwise);
    scene.enter_sparse_sets(race)
}
