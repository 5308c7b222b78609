//! Motion and `energy += 1` on a random tenth of a million, grouped wherever a library can.

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::query::With;
use ecs::prelude::*;
use shipyard::{IntoIter, View, ViewMut};

use crate::contenders::bevy::{Bevy, DENSE, Stored};
use crate::contenders::hand::Hand;
use crate::contenders::{Attach, Population, sparsey};
use crate::creature::{Creature, Energy, Hungry, MILLION, Pos, Vel, advance, creatures};
use crate::race::Race;
use crate::rng::Rng;

#[inline(always)]
fn forage(pos: &mut [f32; 2], vel: &[f32; 2], energy: &mut f32) {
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

struct Scene {
    creatures: Vec<Creature>,
    is_hungry: Vec<bool>,
}

impl Scene {
    /// Marks in row order, which is the best case for a sparse set.
    fn fill<W: Attach<Hungry>>(&self, mut world: W) -> W {
        let ids = world.populate(&self.creatures).into_iter().zip(&self.is_hungry);
        world.attach(ids.filter(|row| *row.1).map(|(id, _)| (id, Hungry)));
        world
    }

    fn those(&self, hungry: bool) -> Vec<Creature> {
        let rows = self.creatures.iter().zip(&self.is_hungry);
        rows.filter(|row| *row.1 == hungry).map(|row| *row.0).collect()
    }
}

/// The hungry come first.
fn hand(race: Race, scene: &Scene) -> Race {
    let (hungry, sated) = (scene.those(true), scene.those(false));
    let count = hungry.len();
    let hand = <Hand>::default().populated(&[hungry, sated].concat());
    race.enter_world("hand", hand, move |Hand { columns, .. }| {
        let rows = columns.pos[..count].iter_mut().zip(&columns.vel).zip(&mut columns.energy);
        rows.for_each(|((pos, vel), energy)| forage(pos, vel, energy));
    })
}

world! {
    struct Sim { archetypes: [Creature(Hungry)], groups: [Creature: Hungry] }
}

fn slotwise(race: Race, scene: &Scene) -> Race {
    let mut sim = scene.fill(Sim::new());
    sim.regroup();
    race.enter_world("slotwise", sim, |sim| {
        sim.query_mut::<query!(Creature { mut pos, vel, mut energy }, with Hungry)>()
            .for_each(|(pos, vel, energy)| forage(pos, vel, energy));
    })
}

fn bevy<const SPARSE: bool>(race: Race, scene: &Scene) -> Race {
    let mut world = scene.fill(Bevy::<SPARSE>::default());
    let mut hungry =
        world.0.query_filtered::<(&mut Pos, &Vel, &mut Energy), With<Stored<Hungry, SPARSE>>>();
    race.enter_world(Bevy::<SPARSE>::NAME, world, move |Bevy(world)| {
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

/// Nobody's hunger changes here, so gecs can give the hungry an archetype of their own.
mod gecs {
    use gecs::prelude::*;

    use super::{Scene, forage_all};
    use crate::contenders::gecs::fingerprints;
    use crate::creature::{BirthT, Energy, Pos, Vel};
    use crate::race::Race;
    use crate::rng::unordered;

    ecs_world! {
        ecs_archetype!(Hungry, dyn, Pos, Vel, Energy, BirthT);
        ecs_archetype!(Sated, dyn, Pos, Vel, Energy, BirthT);
    }

    pub fn enter(race: Race, scene: &Scene) -> Race {
        let mut world = EcsWorld::new();
        scene.those(true).iter().for_each(|it| _ = world.hungry.create(it.components()));
        scene.those(false).iter().for_each(|it| _ = world.sated.create(it.components()));
        let step = |world: &mut EcsWorld| {
            let hungry = world.hungry.get_all_slices_mut();
            forage_all(hungry.pos, hungry.vel, hungry.energy);
        };
        race.enter("gecs", world, step, |world| {
            unordered([fingerprints(&world.hungry), fingerprints(&world.sated)].concat())
        })
    }
}

pub fn race(scale: usize) -> Race {
    type Group = (Pos, Vel, Energy, Hungry);
    let count = MILLION * scale;
    let scene = &Scene {
        creatures: creatures(count).collect(),
        is_hungry: Rng(1).flags(count / 10, count),
    };
    let race = slotwise(hand(Race::new(10).turns(25, 4), scene), scene);
    let race = bevy::<true>(bevy::<false>(race, scene), scene)
        .enter_world("hecs", scene.fill(hecs::World::new()), hecs)
        .enter_world("shipyard", scene.fill(shipyard::World::new()), shipyard)
        .enter_world("sparsey", scene.fill(sparsey::ungrouped::<Group>()), sparsey)
        .enter_world("sparsey_grouped", scene.fill(sparsey::grouped::<Group>()), sparsey);
    gecs::enter(race, scene)
}
