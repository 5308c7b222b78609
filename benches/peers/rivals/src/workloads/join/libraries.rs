//! The loop in each library that can attach a payload.

use bevy_ecs::change_detection::DetectChangesMut;
use flecs_ecs::prelude::{Builder, QueryAPI, QueryBuilderImpl};
use shipyard::{IntoIter, View, ViewMut};
use specs::{Join, WorldExt};

use super::{Scene, add, add_all};
use crate::contenders::bevy::{Bevy, DENSE, Stored};
use crate::contenders::flecs::Flecs;
use crate::contenders::specs::Specs;
use crate::creature::{Drift, Wind};
use crate::race::Contender;

pub fn bevy<const SPARSE: bool>(scene: &Scene) -> Contender {
    let mut world = Bevy::<SPARSE>::default();
    let mut both = world.0.query::<(&mut Stored<Drift, SPARSE>, &Stored<Wind, SPARSE>)>();
    let step = move |Bevy(world): &mut Bevy<SPARSE>| {
        if SPARSE {
            both.iter_mut(world).for_each(|(mut drift, wind)| {
                add(&mut drift.bypass_change_detection().0.0, &wind.0.0);
            });
        } else {
            for (mut drifts, winds) in both.contiguous_iter_mut(world).expect(DENSE) {
                let rows = drifts.bypass_change_detection().iter_mut().zip(winds);
                rows.for_each(|(drift, wind)| add(&mut drift.0.0, &wind.0.0));
            }
        }
    };
    scene.contender(world, step)
}

pub fn flecs<const TOGGLE: bool>(scene: &Scene) -> Contender {
    let flecs = Flecs::<TOGGLE>::default();
    let both = flecs.world.query::<(&mut Drift, &Wind)>().set_cached().build();
    scene.contender(flecs, move |_| both.each(|(drift, wind)| add(&mut drift.0, &wind.0)))
}

pub fn hecs(world: &mut hecs::World) {
    let both = world.query_mut::<(&mut Drift, &Wind)>().into_iter();
    both.for_each(|(drift, wind)| add(&mut drift.0, &wind.0));
}

pub fn shipyard(world: &mut shipyard::World) {
    world.run(|mut drifts: ViewMut<Drift>, winds: View<Wind>| {
        (&mut drifts, &winds).iter().for_each(|(drift, wind)| add(&mut drift.0, &wind.0));
    });
}

pub fn sparsey(world: &mut sparsey::World) {
    let mut both = world.query_all::<(&mut Drift, &Wind)>();
    match both.slice() {
        Some((drifts, winds)) => add_all(drifts, winds),
        None => both.for_each(|(drift, wind)| add(&mut drift.0, &wind.0)),
    }
}

pub fn specs(specs: &mut Specs) {
    use crate::contenders::specs::Stored;

    let mut drifts = specs.0.write_storage::<Stored<Drift>>();
    let winds = specs.0.read_storage::<Stored<Wind>>();
    (&mut drifts, &winds).join().for_each(|(drift, wind)| add(&mut drift.0.0, &wind.0.0));
}
