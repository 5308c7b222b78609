//! `pos += vel·dt` on every creature.

use crate::contenders::gecs::Gecs;
use crate::contenders::hand::Hand;
use crate::contenders::{Population, bevy, flecs, shipyard, sparsey, specs};
use crate::creature::{Creature, MILLION, Pos, Vel, advance, advance_all, creatures};
use crate::race::{Contender, Race};

fn bevy(mut world: bevy::Tables) -> Contender {
    let mut state = world.0.query();
    world.contender(move |world| bevy::motion(state.query_mut(&mut world.0)))
}

fn flecs(flecs: flecs::Tables) -> Contender {
    let motion = flecs::motion(&flecs.world);
    flecs.contender(move |_| motion())
}

fn gecs(world: &mut Gecs) {
    let columns = world.creatures.get_all_slices_mut();
    advance_all(columns.pos, columns.vel);
}

fn hecs(world: &mut hecs::World) {
    let all = world.query_mut::<(&mut Pos, &Vel)>().into_iter();
    all.for_each(|(pos, vel)| advance(&mut pos.0, &vel.0));
}

fn shipyard(world: &mut shipyard::World) {
    world.run(shipyard::motion);
}

fn specs(specs: &mut specs::Specs) {
    specs::motion(&specs.0);
}

pub fn race(race: Race, count: usize) -> (Race, Vec<Creature>) {
    let all = Vec::from_iter(creatures(count * race.scale()));
    let race = race
        .steps_per_sample(MILLION.div_ceil(all.len()))
        .turns(25, 8)
        .enter("hand", || <Hand>::default().populated(&all).contender(|it| it.columns.advance()))
        .enter("bevy", || bevy(bevy::Tables::default().populated(&all)))
        .enter("flecs", || flecs(flecs::Tables::default().populated(&all)))
        .enter("gecs", || Gecs::new().populated(&all).contender(gecs))
        .enter("hecs", || hecs::World::new().populated(&all).contender(hecs))
        .enter("shipyard", || shipyard::World::new().populated(&all).contender(shipyard))
        .enter("sparsey", || sparsey::ungrouped().populated(&all).contender(sparsey::motion))
        .enter("sparsey_grouped", || sparsey::grouped().populated(&all).contender(sparsey::motion))
        .enter("specs", || specs::Specs::default().populated(&all).contender(specs));
    (race, all)
}
