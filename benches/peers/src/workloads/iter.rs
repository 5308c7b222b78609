//! `pos += vel·dt` on every creature.

use ecs::prelude::*;

use crate::contenders::gecs::Gecs;
use crate::contenders::hand::Hand;
use crate::contenders::slotwise::Plain;
use crate::contenders::{self, Population, bevy, sparsey};
use crate::creature::{Creature, MILLION, Pos, Vel, advance, advance_all, creatures};
use crate::race::Race;

fn slotwise(sim: &mut Plain) {
    sim.query_mut::<query!(Creature { mut pos, vel })>().for_each(|(pos, vel)| advance(pos, vel));
}

fn hecs(world: &mut hecs::World) {
    let all = world.query_mut::<(&mut Pos, &Vel)>().into_iter();
    all.for_each(|(pos, vel)| advance(&mut pos.0, &vel.0));
}

fn shipyard(world: &mut shipyard::World) {
    world.run(contenders::shipyard::motion);
}

fn gecs(world: &mut Gecs) {
    let columns = world.creatures.get_all_slices_mut();
    advance_all(columns.pos, columns.vel);
}

pub fn race(count: usize) -> Race {
    let all = &Vec::from_iter(creatures(count));
    let hand = |hand: &mut Hand| hand.columns.advance();
    let mut tables = bevy::Tables::default().populated(all);
    let mut state = tables.0.query();
    let bevy = move |world: &mut bevy::Tables| bevy::motion(state.query_mut(&mut world.0));
    let (ungrouped, grouped) =
        (sparsey::ungrouped::<(Pos, Vel)>(), sparsey::grouped::<(Pos, Vel)>());
    Race::new(MILLION.div_ceil(count))
        .enter_world("hand", Hand::default().populated(all), hand)
        .enter_world("slotwise", Plain::new().populated(all), slotwise)
        .enter_world("bevy", tables, bevy)
        .enter_world("hecs", hecs::World::new().populated(all), hecs)
        .enter_world("shipyard", shipyard::World::new().populated(all), shipyard)
        .enter_world("sparsey", ungrouped.populated(all), sparsey::motion)
        .enter_world("sparsey_grouped", grouped.populated(all), sparsey::motion)
        .enter_world("gecs", Gecs::new().populated(all), gecs)
}
