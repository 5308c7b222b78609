//! The loop in each library that can attach a payload.

use bevy_ecs::change_detection::DetectChangesMut;
use ecs::prelude::*;
use shipyard::{IntoIter, View, ViewMut};

use super::{Drift, Scene, Wind, add, add_all};
use crate::contenders::bevy::{Bevy, DENSE, Stored};
use crate::creature::Creature;
use crate::race::Race;

world! {
    pub struct Grouped { archetypes: [Creature(Drift, Wind)], groups: [Creature: Drift + Wind] }
}

world! {
    pub struct Ungrouped { archetypes: [Creature(Drift, Wind)] }
}

pub fn slotwise<W>(sim: &mut W)
where
    W: HasSubscription<Creature, Drift> + HasSubscription<Creature, Wind>,
{
    sim.query_mut::<query!(Creature, Drift { mut value }, Wind { value })>()
        .for_each(|(drift, wind)| add(drift, wind));
}

pub fn bevy<const SPARSE: bool>(race: Race, scene: &Scene) -> Race {
    let mut world = Bevy::<SPARSE>::default();
    let mut both = world.0.query::<(&mut Stored<Drift, SPARSE>, &Stored<Wind, SPARSE>)>();
    let step = move |Bevy(world): &mut Bevy<SPARSE>| {
        if SPARSE {
            both.iter_mut(world).for_each(|(mut drift, wind)| {
                add(&mut drift.bypass_change_detection().0.value, &wind.0.value);
            });
        } else {
            for (mut drifts, winds) in both.contiguous_iter_mut(world).expect(DENSE) {
                let rows = drifts.bypass_change_detection().iter_mut().zip(winds);
                rows.for_each(|(drift, wind)| add(&mut drift.0.value, &wind.0.value));
            }
        }
    };
    scene.enter(race, Bevy::<SPARSE>::NAME, world, |_| {}, step)
}

pub fn hecs(world: &mut hecs::World) {
    let both = world.query_mut::<(&mut Drift, &Wind)>().into_iter();
    both.for_each(|(drift, wind)| add(&mut drift.value, &wind.value));
}

pub fn shipyard(world: &mut shipyard::World) {
    world.run(|mut drifts: ViewMut<Drift>, winds: View<Wind>| {
        (&mut drifts, &winds).iter().for_each(|(drift, wind)| add(&mut drift.value, &wind.value));
    });
}

pub fn sparsey(world: &mut sparsey::World) {
    let mut both = world.query_all::<(&mut Drift, &Wind)>();
    match both.slice() {
        Some((drifts, winds)) => add_all(drifts, winds),
        None => both.for_each(|(drift, wind)| add(&mut drift.value, &wind.value)),
    }
}
