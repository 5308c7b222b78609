//! Motion and `energy += 1` on a random tenth of a million, grouped.

use ecs::prelude::*;

use crate::creature::{Columns, Creature, Hungry, MILLION, advance, checksum, creatures};
use crate::race::Race;
use crate::rng::Rng;

const CHOSEN: usize = MILLION / 10;

world! {
    struct Sim { archetypes: [Creature(Hungry)], groups: [Creature: Hungry] }
}

fn slotwise(sim: &mut Sim) {
    let mut hungry = sim.query_mut::<query!(Creature { mut pos, vel, mut energy }, with Hungry)>();
    hungry.for_each(|(pos, vel, energy)| {
        advance(pos, vel);
        *energy += 1.0;
    });
}

/// The chosen come first.
fn hand(columns: &mut Columns) {
    let rows = columns.pos[..CHOSEN].iter_mut().zip(&columns.vel).zip(&mut columns.energy);
    for ((pos, vel), energy) in rows {
        advance(pos, vel);
        *energy += 1.0;
    }
}

pub fn race() -> Race {
    let mut is_chosen = vec![false; MILLION];
    Rng(1).sample(CHOSEN, MILLION).into_iter().for_each(|n| is_chosen[n] = true);
    let flagged = || creatures(MILLION).zip(is_chosen.iter().copied());

    let mut sim = Sim::new();
    sim.spawn_batch_with(flagged().map(|(creature, chosen)| (creature, chosen.then_some(Hungry))));
    sim.regroup();
    let sorted = flagged().filter(|row| row.1).chain(flagged().filter(|row| !row.1));
    Race::new(10)
        .enter("hand", sorted.map(|row| row.0).collect(), hand, Columns::checksum)
        .enter("slotwise", sim, slotwise, checksum)
}
