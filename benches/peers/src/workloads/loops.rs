//! The workloads that are one loop over creatures. Plain code is a system in a workload, which
//! regroups by itself. Tuned code regroups at the start, and queries the world directly.

use ecs::prelude::*;
use rivals::contenders::Population;
use rivals::creature::advance;
use rivals::race::Race;
use rivals::workloads::{iter, join, payload, subset};

use crate::worlds::{Boost, Creature, Drift, Grouped, Hungry, Plain, Sim, Tuned, Wind, running};
use crate::{PLAIN, TUNED};

#[system]
fn motion(mut all: query!(Creature { mut pos, vel })) {
    all.for_each(|(pos, vel)| advance(pos, vel));
}

#[system]
fn motion_by_for(mut all: query!(Creature { mut pos, vel })) {
    for (pos, vel) in &mut all {
        advance(pos, vel);
    }
}

fn motion_tuned(sim: &mut Tuned) {
    sim.0.query_mut::<query!(Creature { mut pos, vel })>().for_each(|(pos, vel)| advance(pos, vel));
}

fn move_all(race: Race, count: usize, plain: Workload<Sim>) -> Race {
    let (race, all) = iter::race(race, count);
    race.enter(PLAIN, || Plain::default().populated(&all).contender(running(plain)))
        .enter(TUNED, || Tuned::default().populated(&all).contender(motion_tuned))
}

pub fn for_each(race: Race, count: usize) -> Race {
    move_all(race, count, workload![motion])
}

pub fn for_loop(race: Race, count: usize) -> Race {
    move_all(race, count, workload![motion_by_for])
}

#[system]
fn forage(mut hungry: query!(Creature { mut pos, vel, mut energy }, with Hungry)) {
    hungry.for_each(|(pos, vel, energy)| subset::grouped::forage(pos, vel, energy));
}

fn forage_tuned(sim: &mut Tuned<Grouped>) {
    sim.0
        .query_mut::<query!(Creature { mut pos, vel, mut energy }, with Hungry)>()
        .for_each(|(pos, vel, energy)| subset::grouped::forage(pos, vel, energy));
}

pub fn subset_grouped(race: Race) -> Race {
    let (race, scene) = subset::grouped::race(race);
    let plain = || scene.fill(Plain::<Grouped>::default()).contender(running(workload![forage]));
    race.enter(PLAIN, plain).enter(TUNED, || {
        let mut sim = scene.fill(Tuned::<Grouped>::default());
        sim.0.regroup();
        sim.contender(forage_tuned)
    })
}

#[system]
fn roam(mut hungry: query!(Creature { mut pos, vel }, with Hungry)) {
    hungry.for_each(|(pos, vel)| advance(pos, vel));
}

pub fn subset_ungrouped(race: Race) -> Race {
    let (race, scene) = subset::ungrouped::race(race);
    race.enter(PLAIN, || scene.fill(<Plain>::default()).contender(running(workload![roam])))
}

#[system]
fn grow(mut boosted: query!(Creature, Boost { mut amount })) {
    boosted.for_each(|amount| *amount += payload::GROWTH);
}

pub fn payload(race: Race, percent: usize) -> Race {
    let (race, scene) = payload::race(race, percent);
    race.enter(PLAIN, || scene.contender(<Plain>::default(), running(workload![grow])))
}

#[system]
fn blow(mut both: query!(Creature, Drift { mut value }, Wind { value })) {
    both.for_each(|(drift, wind)| join::add(drift, wind));
}

fn blow_tuned(sim: &mut Tuned<Grouped>) {
    sim.0
        .query_mut::<query!(Creature, Drift { mut value }, Wind { value })>()
        .for_each(|(drift, wind)| join::add(drift, wind));
}

pub fn join_grouped(race: Race) -> Race {
    let (race, scene) = join::grouped(race);
    let plain = || scene.contender(Plain::<Grouped>::default(), running(workload![blow]));
    race.enter(PLAIN, plain).enter(TUNED, || {
        let sim = Tuned::<Grouped>::default();
        scene.arranged(sim, |sim| sim.0.regroup(), blow_tuned)
    })
}

pub fn join_ungrouped(race: Race) -> Race {
    let (race, scene) = join::ungrouped(race);
    race.enter(PLAIN, || scene.contender(<Plain>::default(), running(workload![blow])))
}
