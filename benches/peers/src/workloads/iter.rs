//! `pos += vel·dt` on every creature.

use ecs::prelude::*;

use crate::creature::{Columns, Creature, MILLION, advance, checksum, creatures};
use crate::race::Race;

world! {
    struct Sim { archetypes: [Creature] }
}

fn step(sim: &mut Sim) {
    sim.query_mut::<query!(Creature { mut pos, vel })>().for_each(|(pos, vel)| advance(pos, vel));
}

pub fn race(count: usize) -> Race {
    let mut sim = Sim::new();
    sim.spawn_batch(creatures(count));
    Race::new(MILLION / count)
        .enter("hand", creatures(count).collect(), Columns::advance, Columns::checksum)
        .enter("slotwise", sim, step, checksum)
}
