//! Motion, in the storages that leave a row where it is when it is marked.

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::query::With;
use flecs_ecs::prelude::{Builder, ComponentId, QueryAPI, QueryBuilderImpl};
use shipyard::{IntoIter, View, ViewMut};
use specs::{Join, ReadStorage, WriteStorage};

use super::Scene;
use crate::bits::ones;
use crate::contenders::hand::{Hand, Members};
use crate::contenders::specs::{Specs, Stored};
use crate::contenders::{Population, bevy, flecs, sparsey};
use crate::creature::{Hungry, Pos, Vel, advance};
use crate::race::{Contender, Race};

fn hand(Hand { columns, extra: hungry, .. }: &mut Hand<Members<Hungry>>) {
    let pages = columns.pos.chunks_mut(64).zip(columns.vel.chunks(64));
    for (&word, (pos, vel)) in hungry.bits.iter().zip(pages) {
        ones(word).for_each(|at| advance(&mut pos[at], &vel[at]));
    }
}

fn bevy(mut world: bevy::SparseSets) -> Contender {
    let mut hungry = world.0.query_filtered::<(&mut Pos, &Vel), With<bevy::Stored<Hungry, true>>>();
    world.contender(move |world| {
        let rows = hungry.iter_mut(&mut world.0);
        rows.for_each(|(mut pos, vel)| advance(&mut pos.bypass_change_detection().0, &vel.0));
    })
}

fn flecs(flecs: flecs::Toggles) -> Contender {
    let hungry = flecs.world.query::<(&mut Pos, &Vel)>().with(Hungry::id()).set_cached().build();
    flecs.contender(move |_| hungry.each(|(pos, vel)| advance(&mut pos.0, &vel.0)))
}

fn shipyard(world: &mut shipyard::World) {
    world.run(|hungry: View<Hungry>, mut pos: ViewMut<Pos>, vel: View<Vel>| {
        (&hungry, &mut pos, &vel).iter().for_each(|(_, pos, vel)| advance(&mut pos.0, &vel.0));
    });
}

fn sparsey(world: &mut ::sparsey::World) {
    let mut hungry = world.query_all::<(&mut Pos, &Vel)>().include::<&Hungry>();
    hungry.for_each(|(pos, vel)| advance(&mut pos.0, &vel.0));
}

fn specs(specs: &mut Specs) {
    let (hungry, mut pos, vel): (ReadStorage<Stored<Hungry>>, WriteStorage<Pos>, ReadStorage<Vel>) =
        specs.0.system_data();
    (hungry.mask(), &mut pos, &vel).join().for_each(|(_, pos, vel)| advance(&mut pos.0, &vel.0));
}

pub fn race(race: Race) -> (Race, Scene) {
    let scene = Scene::new(race.scale());
    let race = race
        .enter("hand", || scene.fill(Hand::with_members(scene.creatures.len())).contender(hand))
        .enter("bevy_sparse", || bevy(scene.fill(Default::default())))
        .enter("flecs_toggle", || flecs(scene.fill(Default::default())))
        .enter("shipyard", || scene.fill(shipyard::World::new()).contender(shipyard))
        .enter("sparsey", || scene.fill(sparsey::ungrouped()).contender(sparsey))
        .enter("specs", || scene.fill(Specs::default()).contender(specs));
    (race, scene)
}
