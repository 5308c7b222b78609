//! Read the position of 100,000 random ids of a million. Each rival borrows its storage once.

use flecs_ecs::core::EntityViewGet;
use shipyard::Get;
use specs::WorldExt;

use crate::contenders::gecs::Gecs;
use crate::contenders::hand::Hand;
use crate::contenders::specs::Specs;
use crate::contenders::{Population, bevy, flecs, sparsey};
use crate::creature::{Creature, MILLION, Pos, creatures};
use crate::race::{Contender, Race};
use crate::rng::Lottery;

/// Sums bits, because a sum of floats would make each look-up wait for the one before.
#[inline(always)]
pub fn sum<I: Copy>(ids: &[I], mut get: impl FnMut(I) -> Option<[f32; 2]>) -> u64 {
    let bits = |[x, y]: [f32; 2]| u64::from(x.to_bits()) | u64::from(y.to_bits()) << 32;
    ids.iter().filter_map(|&id| get(id)).map(bits).fold(0, u64::wrapping_add)
}

pub struct Scene(Vec<Creature>);

impl Scene {
    pub fn contender<W: Population>(
        &self,
        mut world: W,
        mut look_up: impl FnMut(&mut W, &[W::Id]) -> u64 + 'static,
    ) -> Contender {
        let ids = Lottery::new(world.populate(&self.0), self.0.len() / 10);
        Contender::prepared(
            (world, ids, 0_u64),
            |(_, ids, _)| ids.draw(),
            move |(world, ids, total)| *total = total.wrapping_add(look_up(world, ids.drawn())),
            |(.., total)| *total,
        )
    }
}

fn hand(scene: &Scene) -> Contender {
    scene.contender(<Hand>::default(), |hand, ids| {
        sum(ids, |id| Some(hand.columns.pos[hand.ids.slot(id)?]))
    })
}

fn bevy(scene: &Scene) -> Contender {
    let mut tables = bevy::Tables::default();
    let mut state = tables.0.query::<&Pos>();
    scene.contender(tables, move |world, ids| {
        let query = state.query(&world.0);
        sum(ids, |id| Some(query.get(id).ok()?.0))
    })
}

fn flecs(flecs: &mut flecs::Tables, ids: &[flecs_ecs::core::Entity]) -> u64 {
    sum(ids, |id| flecs.world.entity_from_id(id).try_get::<&Pos>(|pos| pos.0))
}

fn gecs(world: &mut Gecs, ids: &[<Gecs as Population>::Id]) -> u64 {
    sum(ids, |id| Some(world.creatures.get_view_mut(id)?.pos.0))
}

fn hecs(world: &mut hecs::World, ids: &[hecs::Entity]) -> u64 {
    let view = world.view_mut::<&Pos>();
    sum(ids, |id| Some(view.get(id)?.0))
}

fn shipyard(world: &mut shipyard::World, ids: &[shipyard::EntityId]) -> u64 {
    world.run(|view: shipyard::View<Pos>| sum(ids, |id| Some(view.get(id).ok()?.0)))
}

fn sparsey(world: &mut ::sparsey::World, ids: &[::sparsey::Entity]) -> u64 {
    let view = world.borrow::<Pos>();
    sum(ids, |id| Some(view.get(id)?.0))
}

fn specs(specs: &mut Specs, ids: &[specs::Entity]) -> u64 {
    let storage = specs.0.read_storage::<Pos>();
    sum(ids, |id| Some(storage.get(id)?.0))
}

pub fn race(race: Race) -> (Race, Scene) {
    let scene = Scene(creatures(MILLION * race.scale()).collect());
    let race = race
        .enter("hand", || hand(&scene))
        .enter("bevy", || bevy(&scene))
        .enter("flecs", || scene.contender(flecs::Tables::default(), flecs))
        .enter("gecs", || scene.contender(Gecs::new(), gecs))
        .enter("hecs", || scene.contender(hecs::World::new(), hecs))
        .enter("shipyard", || scene.contender(shipyard::World::new(), shipyard))
        .enter("sparsey", || scene.contender(sparsey::ungrouped(), sparsey))
        .enter("sparsey_grouped", || scene.contender(sparsey::grouped(), sparsey))
        .enter("specs", || scene.contender(Specs::default(), specs));
    (race, scene)
}
