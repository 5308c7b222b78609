//! Motion and `energy += 1`, grouped wherever a library can.

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::query::With;
use flecs_ecs::prelude::{Builder, ComponentId, QueryAPI, QueryBuilderImpl};
use shipyard::{IntoIter, View, ViewMut};
use specs::{Join, WorldExt};

use super::Scene;
use crate::contenders::bevy::{Bevy, DENSE, Stored};
use crate::contenders::flecs::Flecs;
use crate::contenders::hand::Hand;
use crate::contenders::specs::Specs;
use crate::contenders::{self, Population, sparsey};
use crate::creature::{Creature, Energy, Hungry, Pos, Vel, advance};
use crate::race::{Contender, Race};

#[inline(always)]
pub fn forage(pos: &mut [f32; 2], vel: &[f32; 2], energy: &mut f32) {
    advance(pos, vel);
    *energy += 1.0;
}

#[inline(always)]
fn forage_one((pos, vel, energy): (&mut Pos, &Vel, &mut Energy)) {
    forage(&mut pos.0, &vel.0, &mut energy.0);
}

#[inline]
fn forage_all(pos: &mut [Pos], vel: &[Vel], energy: &mut [Energy]) {
    let rows = pos.iter_mut().zip(vel).zip(energy);
    rows.for_each(|((pos, vel), energy)| forage_one((pos, vel, energy)));
}

/// The hungry come first.
fn hand(scene: &Scene) -> Contender {
    let count = scene.hungry_and_sated().0.len();
    let ordered: Vec<Creature> = scene.order.iter().map(|&n| scene.creatures[n]).collect();
    <Hand>::default().populated(&ordered).contender(move |Hand { columns, .. }| {
        let rows = columns.pos[..count].iter_mut().zip(&columns.vel).zip(&mut columns.energy);
        rows.for_each(|((pos, vel), energy)| forage(pos, vel, energy));
    })
}

fn bevy<const SPARSE: bool>(scene: &Scene) -> Contender {
    let mut world = scene.fill(Bevy::<SPARSE>::default());
    let mut hungry =
        world.0.query_filtered::<(&mut Pos, &Vel, &mut Energy), With<Stored<Hungry, SPARSE>>>();
    world.contender(move |Bevy(world)| {
        if SPARSE {
            hungry.iter_mut(world).for_each(|(mut pos, vel, mut energy)| {
                forage_one((pos.bypass_change_detection(), vel, energy.bypass_change_detection()));
            });
        } else {
            for (mut pos, vel, mut energy) in hungry.contiguous_iter_mut(world).expect(DENSE) {
                forage_all(pos.bypass_change_detection(), vel, energy.bypass_change_detection());
            }
        }
    })
}

fn flecs<const TOGGLE: bool>(scene: &Scene) -> Contender {
    let flecs = scene.fill(Flecs::<TOGGLE>::default());
    let hungry = flecs
        .world
        .query::<(&mut Pos, &Vel, &mut Energy)>()
        .with(Hungry::id())
        .set_cached()
        .build();
    flecs.contender(move |_| hungry.each(forage_one))
}

fn hecs(world: &mut hecs::World) {
    let hungry = world.query_mut::<(&mut Pos, &Vel, &mut Energy)>().with::<&Hungry>();
    hungry.into_iter().for_each(forage_one);
}

fn shipyard(world: &mut shipyard::World) {
    world.run(
        |hungry: View<Hungry>,
         mut pos: ViewMut<Pos>,
         vel: View<Vel>,
         mut energy: ViewMut<Energy>| {
            let rows = (&hungry, &mut pos, &vel, &mut energy).iter();
            rows.for_each(|(_, pos, vel, energy)| forage_one((pos, vel, energy)));
        },
    );
}

fn sparsey(world: &mut ::sparsey::World) {
    let mut hungry = world.query_all::<(&mut Pos, &Vel, &mut Energy)>().include::<&Hungry>();
    match hungry.slice() {
        Some((pos, vel, energy)) => forage_all(pos, vel, energy),
        None => hungry.for_each(forage_one),
    }
}

fn specs(specs: &mut Specs) {
    let world = &specs.0;
    let hungry = world.read_storage::<contenders::specs::Stored<Hungry>>();
    let (mut pos, vel, mut energy) = (
        world.write_storage::<Pos>(),
        world.read_storage::<Vel>(),
        world.write_storage::<Energy>(),
    );
    let rows = (hungry.mask(), &mut pos, &vel, &mut energy).join();
    rows.for_each(|(_, pos, vel, energy)| forage_one((pos, vel, energy)));
}

/// Nobody's hunger changes here, so gecs can give the hungry an archetype of their own.
mod gecs {
    use gecs::prelude::*;

    use super::{Scene, forage_all};
    use crate::contenders::gecs::fingerprints;
    use crate::creature::{BirthT, Energy, Pos, Vel};
    use crate::race::Contender;
    use crate::rng::unordered;

    ecs_world! {
        ecs_archetype!(Hungry, dyn, Pos, Vel, Energy, BirthT);
        ecs_archetype!(Sated, dyn, Pos, Vel, Energy, BirthT);
    }

    pub fn contender(scene: &Scene) -> Contender {
        let (mut world, (hungry, sated)) = (EcsWorld::new(), scene.hungry_and_sated());
        hungry.iter().for_each(|&n| _ = world.hungry.create(scene.creatures[n].components()));
        sated.iter().for_each(|&n| _ = world.sated.create(scene.creatures[n].components()));
        let step = |world: &mut EcsWorld| {
            let hungry = world.hungry.get_all_slices_mut();
            forage_all(hungry.pos, hungry.vel, hungry.energy);
        };
        Contender::new(world, step, |world| {
            unordered([fingerprints(&world.hungry), fingerprints(&world.sated)].concat())
        })
    }
}

pub fn race(race: Race) -> (Race, Scene) {
    let scene = Scene::new(race.scale());
    // The first samples of a turn fill the cache.
    let race = race
        .turns(15, 12)
        .enter("hand", || hand(&scene))
        .enter("bevy", || bevy::<false>(&scene))
        .enter("bevy_sparse", || bevy::<true>(&scene))
        .enter("flecs", || flecs::<false>(&scene))
        .enter("flecs_toggle", || flecs::<true>(&scene))
        .enter("gecs", || gecs::contender(&scene))
        .enter("hecs", || scene.fill(hecs::World::new()).contender(hecs))
        .enter("shipyard", || scene.fill(shipyard::World::new()).contender(shipyard))
        .enter("sparsey", || scene.fill(sparsey::ungrouped()).contender(sparsey))
        .enter("sparsey_grouped", || scene.fill(sparsey::grouped()).contender(sparsey))
        .enter("specs", || scene.fill(Specs::default()).contender(specs));
    (race, scene)
}
