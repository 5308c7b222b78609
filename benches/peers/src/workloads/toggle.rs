//! Mark, then unmark, 10,000 random ids of a million.

use ecs::prelude::*;

use crate::creature::{Creature, HandId, Hungry, Ids, MILLION, creatures};
use crate::race::Race;
use crate::rng::Rng;

world! {
    struct Sim { archetypes: [Creature(Hungry)] }
}

/// `unmarked` counts the marks that were there to remove, which is the checksum.
struct Toggling<W, I> {
    world: W,
    chosen: Vec<I>,
    unmarked: u64,
}

fn slotwise(Toggling { world, chosen, unmarked }: &mut Toggling<Sim, Id<Creature>>) {
    for &id in &*chosen {
        world.subscribe(id, Hungry);
    }
    *unmarked += chosen.iter().filter_map(|&id| world.unsubscribe::<Hungry>(id)).count() as u64;
}

fn hand(
    Toggling { world: (ids, marks), chosen, unmarked }: &mut Toggling<(Ids, Vec<u64>), HandId>,
) {
    for slot in chosen.iter().filter_map(|&id| ids.slot(id)) {
        marks[slot / 64] |= 1 << (slot % 64);
    }
    let mut count = 0;
    for slot in chosen.iter().filter_map(|&id| ids.slot(id)) {
        count += marks[slot / 64] >> (slot % 64) & 1;
        marks[slot / 64] &= !(1 << (slot % 64));
    }
    *unmarked += count;
}

fn toggling<W, I: Copy>(world: W, all: &[I]) -> Toggling<W, I> {
    let chosen = Rng(2).sample(10_000, MILLION).into_iter().map(|n| all[n]).collect();
    Toggling { world, chosen, unmarked: 0 }
}

pub fn race() -> Race {
    let (mut sim, mut ids) = (Sim::new(), Ids::default());
    let ours = sim.spawn_batch(creatures(MILLION));
    let theirs: Vec<_> = (0..MILLION).map(|_| ids.push()).collect();
    Race::new(1)
        .enter("hand", toggling((ids, vec![0; MILLION.div_ceil(64)]), &theirs), hand, |it| {
            it.unmarked
        })
        .enter("slotwise", toggling(sim, &ours), slotwise, |it| it.unmarked)
}
