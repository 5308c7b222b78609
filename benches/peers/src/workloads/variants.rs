//! One loop, written in the ways that people write it. None may be much slower than the plainest.
//!
//! Of a million creatures a scattered tenth are hungry, and the loop makes one in a hundred of the others hungry.

use ecs::prelude::*;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, hash, unordered};

use super::fixed;
use crate::PLAIN;
use crate::target::within;
use crate::worlds::{Hungry, on_one_thread};

#[derive(Archetype)]
struct Creature {
    energy: f32,
    #[ecs(tracked)]
    tracked: f32,
}

subscription! {
    struct Store { stored: f32 }
}

world! {
    struct Sim { archetypes: [Creature(Hungry, Store)], resources: { count: u32 } }
}

/// It has no filter and no branch. A variant that has more to do has a plainest form of its own.
#[system]
fn plainest(mut all: query!(Creature { energy }, entry Hungry)) {
    all.for_each(|(energy, mut hungry)| hungry.set(hungry.is_subscribed() | (*energy < 0.0)));
}

mod filter {
    use super::*;

    #[system]
    pub(super) fn each(it: each!(Creature { energy }, without Hungry, entry Hungry)) {
        it.hungry.set(*it.energy < 0.0);
    }

    #[system]
    pub(super) fn query(mut sated: query!(Creature { energy }, without Hungry, entry Hungry)) {
        sated.for_each(|(energy, mut hungry)| hungry.set(*energy < 0.0));
    }
}

#[system]
fn for_loop(mut sated: query!(Creature { energy }, without Hungry, entry Hungry)) {
    for (energy, mut hungry) in &mut sated {
        hungry.set(*energy < 0.0);
    }
}

mod counter {
    use super::*;

    #[system]
    pub(super) fn each(
        it: each!(Creature { energy }, without Hungry, entry Hungry),
        mut count: Total<u32>,
    ) {
        let is_hungry = *it.energy < 0.0;
        it.hungry.set(is_hungry);
        count += u32::from(is_hungry);
    }

    #[system]
    pub(super) fn query(
        mut sated: query!(Creature { energy }, without Hungry, entry Hungry),
        mut total: ResMut<u32>,
    ) {
        let mut count = 0;
        sated.for_each(|(energy, mut hungry)| {
            let is_hungry = *energy < 0.0;
            hungry.set(is_hungry);
            count += u32::from(is_hungry);
        });
        *total += count;
    }
}

mod early_return {
    use super::*;

    #[system]
    pub(super) fn each(it: each!(Creature { energy }, without Hungry, entry Hungry)) {
        if *it.energy >= 0.0 {
            return;
        }
        it.hungry.set(true);
    }

    #[system]
    pub(super) fn query(mut sated: query!(Creature { energy }, without Hungry, entry Hungry)) {
        sated.for_each(|(energy, mut hungry)| {
            if *energy >= 0.0 {
                return;
            }
            hungry.set(true);
        });
    }
}

mod write {
    use super::*;

    #[system]
    pub(super) fn plainest(mut all: query!(Creature { mut energy }, entry Hungry)) {
        all.for_each(|(energy, mut hungry)| {
            hungry.set(hungry.is_subscribed() | (*energy < 0.0));
            *energy -= 1e-9;
        });
    }

    #[system]
    pub(super) fn each(it: each!(Creature { mut energy }, without Hungry, entry Hungry)) {
        it.hungry.set(*it.energy < 0.0);
        *it.energy -= 1e-9;
    }

    #[system]
    pub(super) fn query(mut sated: query!(Creature { mut energy }, without Hungry, entry Hungry)) {
        sated.for_each(|(energy, mut hungry)| {
            hungry.set(*energy < 0.0);
            *energy -= 1e-9;
        });
    }
}

mod tracked {
    use super::*;

    #[system]
    pub(super) fn plainest(mut all: query!(Creature { mut tracked }, entry Hungry)) {
        all.for_each(|(mut tracked, mut hungry)| {
            if *tracked < 0.0 {
                hungry.set(true);
                *tracked = -1.0;
            }
        });
    }

    #[system]
    pub(super) fn each(it: each!(Creature { mut tracked }, without Hungry, entry Hungry)) {
        if *it.tracked < 0.0 {
            it.hungry.set(true);
            *it.tracked = -1.0;
        }
    }

    #[system]
    pub(super) fn query(mut sated: query!(Creature { mut tracked }, without Hungry, entry Hungry)) {
        sated.for_each(|(mut tracked, mut hungry)| {
            if *tracked < 0.0 {
                hungry.set(true);
                *tracked = -1.0;
            }
        });
    }
}

mod payload {
    use super::*;

    #[system]
    pub(super) fn plainest(mut all: query!(Creature, Store { stored }, entry Hungry)) {
        all.for_each(|(stored, mut hungry)| {
            hungry.set(hungry.is_subscribed() | (*stored < 0.0));
        });
    }

    #[system]
    pub(super) fn each(it: each!(Creature, Store { stored }, without Hungry, entry Hungry)) {
        it.hungry.set(*it.stored < 0.0);
    }

    #[system]
    pub(super) fn query(
        mut sated: query!(Creature, Store { stored }, without Hungry, entry Hungry),
    ) {
        sated.for_each(|(stored, mut hungry)| {
            hungry.set(*stored < 0.0);
        });
    }
}

mod long_body {
    use super::*;

    #[system]
    pub(super) fn each(it: each!(Creature { energy }, without Hungry, entry Hungry)) {
        let (cost, rest, toil) = (0.25_f32, 0.5_f32, 2.0_f32);
        let (walking, digging) = (cost * toil + rest * 0.0, (cost + cost) * (toil - 1.0));
        let (warmth, shade) = ((walking - digging).abs(), (toil * rest - 1.0).abs());
        let burnt =
            (walking + digging + warmth + shade).clamp(0.0, toil).max(cost).min(toil * toil);
        let spared = if burnt > toil {
            burnt - toil
        } else if burnt < cost {
            cost - burnt
        } else {
            0.0
        };
        let left = *it.energy - (burnt - spared - 1.0) * (rest + rest) * (toil - cost * 4.0);
        it.hungry.set(left < (warmth + shade) * toil);
    }

    #[system]
    pub(super) fn query(mut sated: query!(Creature { energy }, without Hungry, entry Hungry)) {
        sated.for_each(|(energy, mut hungry)| {
            let (cost, rest, toil) = (0.25_f32, 0.5_f32, 2.0_f32);
            let (walking, digging) = (cost * toil + rest * 0.0, (cost + cost) * (toil - 1.0));
            let (warmth, shade) = ((walking - digging).abs(), (toil * rest - 1.0).abs());
            let burnt =
                (walking + digging + warmth + shade).clamp(0.0, toil).max(cost).min(toil * toil);
            let spared = if burnt > toil {
                burnt - toil
            } else if burnt < cost {
                cost - burnt
            } else {
                0.0
            };
            let left = *energy - (burnt - spared - 1.0) * (rest + rest) * (toil - cost * 4.0);
            hungry.set(left < (warmth + shade) * toil);
        });
    }
}

fn contender(tick: Workload<Sim>) -> Contender {
    let (mut sim, mut tick) = (Sim::new(SimResources { count: 0 }), on_one_thread(tick));
    sim.spawn_batch_with((0..MILLION as u64).map(|n| {
        let energy = Rng(n).unit() * 100.0 - 1.0;
        (Creature { energy, tracked: energy }, Store { stored: energy })
    }));
    let prepare = |sim: &mut Sim| {
        let mut all = sim.query_mut::<query!(Creature { energy }, entry Hungry)>();
        all.for_each(|(&energy, mut hungry)| hungry.set(energy >= 89.0));
    };
    let checksum = |sim: &mut Sim| {
        let hungry = sim.query::<query!(Creature { @slot }, with Hungry)>();
        unordered(hungry.iter().map(|slot| hash([slot.index() as u64])))
    };
    Contender::prepared(sim, prepare, move |sim| tick.run(sim), checksum)
}

fn race(race: Race, plainest: Workload<Sim>, variant: Workload<Sim>) -> Race {
    race.enter("plainest", || contender(plainest)).enter(PLAIN, || contender(variant))
}

macro_rules! variants {
    ($($name:literal $system:path, $plainest:path;)*) => {
        &[$(fixed($name, &[within(1.5).against("plainest")], |it| race(it, workload![$plainest], workload![$system]))),*]
    };
}

pub const WORKLOADS: &[super::Workload] = variants! {
    "variant_filter" filter::each, plainest;
    "variant_filter_query" filter::query, plainest;
    "variant_counter" counter::each, plainest;
    "variant_counter_query" counter::query, plainest;
    "variant_early_return" early_return::each, plainest;
    "variant_early_return_query" early_return::query, plainest;
    "variant_write" write::each, write::plainest;
    "variant_write_query" write::query, write::plainest;
    "variant_tracked" tracked::each, tracked::plainest;
    "variant_tracked_query" tracked::query, tracked::plainest;
    "variant_payload" payload::each, payload::plainest;
    "variant_payload_query" payload::query, payload::plainest;
    "variant_long_body" long_body::each, plainest;
    "variant_long_body_query" long_body::query, plainest;
    "variant_for_query" for_loop, plainest;
};
