//! A loop over only a [`Boost`], which a random few of a million hold. They are the sixth set of
//! holders, so no storage is as tidy as when it was new.

use bevy_ecs::change_detection::DetectChangesMut;
use flecs_ecs::prelude::{Builder, QueryAPI, QueryBuilderImpl};
use shipyard::{IntoIter, ViewMut};
use specs::{Join, WorldExt};

use crate::contenders::bevy::{self, Bevy, DENSE};
use crate::contenders::flecs::Flecs;
use crate::contenders::specs::{Dense, Specs, Stored};
use crate::contenders::{Attach, sparsey};
use crate::creature::{Boost, Creature, MILLION, Optional, creatures};
use crate::race::{Contender, Race};
use crate::rng::{Lottery, hash};

const REPLACEMENTS: usize = 5;

/// What a step adds to each.
pub const GROWTH: f32 = 1.0;

#[inline(always)]
fn grow(amount: &mut f32) {
    *amount += GROWTH;
}

fn grow_all(boosts: &mut [Boost]) {
    boosts.iter_mut().for_each(|boost| grow(&mut boost.0));
}

pub struct Scene {
    creatures: Vec<Creature>,
    holders: usize,
}

impl Scene {
    pub fn contender<W: Attach<Boost>>(
        &self,
        mut world: W,
        step: impl FnMut(&mut W) + 'static,
    ) -> Contender {
        let mut ids = Lottery::new(world.populate(&self.creatures), self.holders);
        for round in 0..=REPLACEMENTS {
            if round > 0 {
                world.detach(ids.drawn());
            }
            ids.draw();
            world.attach_to(ids.drawn());
        }
        Contender::new(world, step, move |world| world.confiscate(ids.all()))
    }
}

/// The holders' values, packed.
fn hand(scene: &Scene) -> Contender {
    let all = scene.creatures.len();
    let boosts = Vec::from_iter((0..scene.holders).map(Boost::nth));
    Contender::new(
        boosts,
        |boosts| grow_all(boosts),
        move |boosts| {
            hash((0..all).map(|n| boosts.get(n).map_or(u64::MAX, |boost| boost.fingerprint())))
        },
    )
}

fn bevy<const SPARSE: bool>(scene: &Scene) -> Contender {
    let mut world = Bevy::<SPARSE>::default();
    let mut holders = world.0.query::<&mut bevy::Stored<Boost, SPARSE>>();
    scene.contender(world, move |Bevy(world)| {
        if SPARSE {
            holders.iter_mut(world).for_each(|mut it| grow(&mut it.bypass_change_detection().0.0));
        } else {
            for mut column in holders.contiguous_iter_mut(world).expect(DENSE) {
                column.bypass_change_detection().iter_mut().for_each(|it| grow(&mut it.0.0));
            }
        }
    })
}

fn flecs<const TOGGLE: bool>(scene: &Scene) -> Contender {
    let flecs = Flecs::<TOGGLE>::default();
    let holders = flecs.world.query::<&mut Boost>().set_cached().build();
    scene.contender(flecs, move |_| holders.each(|boost| grow(&mut boost.0)))
}

fn hecs(world: &mut hecs::World) {
    world.query_mut::<&mut Boost>().into_iter().for_each(|boost| grow(&mut boost.0));
}

fn shipyard(world: &mut shipyard::World) {
    world.run(|mut all: ViewMut<Boost>| (&mut all).iter().for_each(|boost| grow(&mut boost.0)));
}

fn sparsey(world: &mut ::sparsey::World) {
    grow_all(world.borrow_mut::<Boost>().as_mut_slice());
}

fn specs(specs: &mut Specs) {
    (&mut specs.0.write_storage::<Stored<Boost>>()).join().for_each(|it| grow(&mut it.0.0));
}

fn specs_dense(specs: &mut Specs<Dense>) {
    let mut boosts = specs.0.write_storage::<Stored<Boost, Dense>>();
    boosts.as_mut_slice().iter_mut().for_each(|it| grow(&mut it.0.0));
}

pub fn race(race: Race, percent: usize) -> (Race, Scene) {
    let count = MILLION * race.scale();
    let scene = Scene { creatures: creatures(count).collect(), holders: count / 100 * percent };
    let race = race
        .steps_per_sample(20_usize.div_ceil(percent))
        .enter("hand", || hand(&scene))
        .enter("bevy", || bevy::<false>(&scene))
        .enter("bevy_sparse", || bevy::<true>(&scene))
        .enter("flecs", || flecs::<false>(&scene))
        .enter("flecs_toggle", || flecs::<true>(&scene))
        .enter("hecs", || scene.contender(hecs::World::new(), hecs))
        .enter("shipyard", || scene.contender(shipyard::World::new(), shipyard))
        .enter("sparsey", || scene.contender(sparsey::ungrouped(), sparsey))
        .enter("specs", || scene.contender(Specs::default(), specs))
        .enter("specs_dense", || scene.contender(Specs::default(), specs_dense));
    (race, scene)
}
