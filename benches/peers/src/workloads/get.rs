//! Read the position of 100,000 random ids of a million. Each contender borrows its storage once.

use ecs::prelude::*;
use shipyard::Get;

use crate::contenders::gecs::Gecs;
use crate::contenders::hand::Hand;
use crate::contenders::slotwise::Plain;
use crate::contenders::{Population, bevy, sparsey};
use crate::creature::{Creature, MILLION, Pos, Vel, creatures};
use crate::race::Race;
use crate::rng::Rng;

/// Sums bits, because a sum of floats would make each look-up wait for the one before.
#[inline(always)]
fn sum<I: Copy>(ids: &[I], mut get: impl FnMut(I) -> Option<[f32; 2]>) -> u64 {
    let bits = |[x, y]: [f32; 2]| u64::from(x.to_bits()) | u64::from(y.to_bits()) << 32;
    ids.iter().filter_map(|&id| get(id)).map(bits).fold(0, u64::wrapping_add)
}

struct Lookups {
    race: Race,
    creatures: Vec<Creature>,
    chosen: Vec<usize>,
}

impl Lookups {
    fn enter<W: Population>(
        self,
        name: &'static str,
        mut world: W,
        mut look_up: impl FnMut(&mut W, &[W::Id]) -> u64 + 'static,
    ) -> Self {
        let all = world.populate(&self.creatures);
        let ids = Vec::from_iter(self.chosen.iter().map(|&n| all[n]));
        let step = move |(world, total): &mut (W, u64)| {
            *total = total.wrapping_add(look_up(world, &ids));
        };
        Self { race: self.race.enter(name, (world, 0), step, |state| state.1), ..self }
    }
}

fn sparsey(world: &mut ::sparsey::World, ids: &[::sparsey::Entity]) -> u64 {
    let view = world.borrow::<Pos>();
    sum(ids, |id| Some(view.get(id)?.0))
}

pub fn race(scale: usize) -> Race {
    let count = MILLION * scale;
    let (creatures, chosen) = (creatures(count).collect(), Rng(10).sample(count / 10, count));
    let mut tables = bevy::Tables::default();
    let mut state = tables.0.query::<&Pos>();
    Lookups { race: Race::new(1), creatures, chosen }
        .enter("hand", <Hand>::default(), |hand, ids| {
            sum(ids, |id| Some(hand.columns.pos[hand.ids.slot(id)?]))
        })
        .enter("slotwise", Plain::new(), |sim, ids| {
            let query = sim.query::<query!(Creature { pos })>();
            sum(ids, |id| query.get(id).copied())
        })
        .enter("bevy", tables, move |world, ids| {
            let query = state.query(&world.0);
            sum(ids, |id| Some(query.get(id).ok()?.0))
        })
        .enter("hecs", hecs::World::new(), |world, ids| {
            let view = world.view_mut::<&Pos>();
            sum(ids, |id| Some(view.get(id)?.0))
        })
        .enter("shipyard", shipyard::World::new(), |world, ids| {
            world.run(|view: shipyard::View<Pos>| sum(ids, |id| Some(view.get(id).ok()?.0)))
        })
        .enter("sparsey", sparsey::ungrouped::<(Pos, Vel)>(), sparsey)
        .enter("sparsey_grouped", sparsey::grouped::<(Pos, Vel)>(), sparsey)
        .enter("gecs", Gecs::new(), |world, ids| {
            sum(ids, |id| Some(world.creatures.get_view_mut(id)?.pos.0))
        })
        .race
}
