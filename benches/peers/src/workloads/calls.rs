//! The workloads that call the world by id. `worlds` has the calls that change it.

use ecs::prelude::*;
use rivals::contenders::ForAll;
use rivals::creature::{Boost, Hungry};
use rivals::race::Race;
use rivals::workloads::get::{self, sum};
use rivals::workloads::toggle;

use crate::worlds::{Creature, Plain, Tuned};
use crate::{PLAIN, TUNED};

/// For spawning and churn.
pub fn population((race, scene): (Race, impl ForAll)) -> Race {
    race.enter(PLAIN, || scene.contender(<Plain>::default))
        .enter(TUNED, || scene.contender(<Tuned>::default))
}

pub fn toggle_marker(race: Race) -> Race {
    let (race, scene) = toggle::marker(race);
    race.enter(PLAIN, || scene.contender::<Hungry>(<Plain>::default()))
        .enter(TUNED, || scene.contender::<Hungry>(<Tuned>::default()))
}

pub fn toggle_payload(race: Race) -> Race {
    let (race, scene) = toggle::payload(race);
    race.enter(PLAIN, || scene.contender::<Boost>(<Plain>::default()))
        .enter(TUNED, || scene.contender::<Boost>(<Tuned>::default()))
}

fn get_plain(sim: &mut Plain, ids: &[Id<Creature>]) -> u64 {
    sum(ids, |id| Some(*sim.0.get(id)?.pos))
}

fn get_tuned(sim: &mut Tuned, ids: &[Id<Creature>]) -> u64 {
    let all = sim.0.query::<query!(Creature { pos })>();
    sum(ids, |id| all.get(id).copied())
}

pub fn get(race: Race) -> Race {
    let (race, scene) = get::race(race);
    race.enter(PLAIN, || scene.contender(Plain::default(), get_plain))
        .enter(TUNED, || scene.contender(Tuned::default(), get_tuned))
}
