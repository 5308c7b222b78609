//! Twelve small systems over the same rows: for one entity, and as loops over queries.

use ecs::prelude::*;
use rivals::battle_rules;
use rivals::race::{Contender, Race};
use rivals::rng::unordered;
use rivals::workloads::battle::rules::{self, Vector};
use rivals::workloads::battle::{self, fingerprint, units};

use crate::worlds::on_threads;
use crate::{ON_QUERIES, PLAIN};

#[derive(Archetype)]
struct Unit {
    pos: Vector,
    vel: Vector,
    acc: Vector,
    goal: Vector,
    hp: f32,
    energy: f32,
    cooldown: f32,
    age: u32,
}

world! {
    struct Sim { archetypes: [Unit] }
}

macro_rules! per_entity {
    ($($rule:ident [$($write:ident: $_w:ident),*] [$($read:ident: $_r:ident),*])*) => {{
        $(
            #[system]
            fn $rule(unit: each!(Unit { $(mut $write,)* $($read,)* })) {
                rules::$rule($(unit.$write,)* $(unit.$read,)*);
            }
        )*
        workload![$($rule),*]
    }};
}

macro_rules! on_queries {
    ($($rule:ident [$($write:ident: $_w:ident),*] [$($read:ident: $_r:ident),*])*) => {{
        $(
            #[system]
            #[allow(unused_parens)]
            fn $rule(mut units: query!(Unit { $(mut $write,)* $($read,)* })) {
                units.for_each(|($($write),* $(, $read)*)| rules::$rule($($write,)* $($read,)*));
            }
        )*
        workload![$($rule),*]
    }};
}

fn contender(count: usize, threads: usize, tick: Workload<Sim>) -> Contender {
    let mut sim = Sim::new();
    sim.spawn_batch(units(count).map(|unit| {
        let battle::Unit { pos, vel, acc, goal, hp, energy, cooldown, age } = unit;
        Unit { pos, vel, acc, goal, hp, energy, cooldown, age }
    }));
    let checksum = |sim: &mut Sim| {
        unordered(sim.query::<query!(Unit { pos, hp, age })>().iter().map(fingerprint))
    };
    Contender::new(sim, on_threads(threads, tick), checksum)
}

pub fn race(race: Race, count: usize, threads: usize) -> Race {
    battle::race(race, count, threads)
        .enter(PLAIN, || contender(count, threads, battle_rules!(per_entity)))
        .enter(ON_QUERIES, || contender(count, threads, battle_rules!(on_queries)))
}
