//! What a run consists of.

use proptest::prelude::*;

use crate::token::{Fault, Site};

#[derive(Clone, Debug)]
pub struct Step {
    pub operation: Operation,
    pub fault: Option<Fault>,
    /// Reading events settles the world, so some steps go on without it.
    pub reads_events: bool,
}

/// A `usize` picks one of all the ids so far.
#[derive(Clone, Debug)]
pub enum Operation {
    SpawnAnts {
        count: u32,
        seed: u32,
        friend: usize,
        nest: usize,
    },
    /// Three ants, of which the second is in this nest, which may be dead.
    SpawnInNest(usize),
    SpawnNest {
        queen: usize,
        red: bool,
    },
    DespawnAnt(usize),
    DespawnNest(usize),
    Write {
        ant: usize,
        value: u32,
        friend: usize,
        nest: usize,
    },
    Crown {
        nest: usize,
        queen: usize,
    },
    SetRed(usize, bool),
    GiveLoad {
        ant: usize,
        weight: u32,
        taker: usize,
    },
    TakeLoad(usize),
    /// Loops that treat a row by `value % modulus`.
    Repaint {
        modulus: u32,
        style: u8,
    },
    Reload {
        modulus: u32,
        taker: usize,
        style: u8,
    },
    Tick {
        breed: u32,
        cull: u32,
    },
    FindChanged,
    Cleanup,
    Regroup,
    RegroupNests,
    Compact,
    CompactByKey,
    Shrink,
    Clear,
    Snapshot,
    Restore,
    Save,
    Load,
    /// Every so many ants, and a nest.
    Pack {
        every: usize,
        nest: usize,
        take: bool,
    },
    Adopt,
}

fn operation() -> impl Strategy<Value = Operation> {
    use Operation::*;

    let pick = || 0..10_000_usize;
    let count = prop_oneof![4 => 1..4_u32, 4 => 40..200_u32];
    let upkeep = vec![Cleanup, Regroup, RegroupNests, Compact, CompactByKey, Shrink];
    prop_oneof![
        12 => (count, 0..1000_u32, pick(), pick())
            .prop_map(|(count, seed, friend, nest)| SpawnAnts { count, seed, friend, nest }),
        8 => (pick(), prop::bool::ANY).prop_map(|(queen, red)| SpawnNest { queen, red }),
        3 => pick().prop_map(SpawnInNest),
        8 => pick().prop_map(DespawnAnt),
        2 => pick().prop_map(DespawnNest),
        8 => (pick(), 0..1000_u32, pick(), pick())
            .prop_map(|(ant, value, friend, nest)| Write { ant, value, friend, nest }),
        4 => (pick(), pick()).prop_map(|(nest, queen)| Crown { nest, queen }),
        4 => (pick(), prop::bool::ANY).prop_map(|(ant, red)| SetRed(ant, red)),
        4 => (pick(), 0..9_u32, pick()).prop_map(|(ant, weight, taker)| GiveLoad { ant, weight, taker }),
        4 => pick().prop_map(TakeLoad),
        8 => (1..7_u32, 0..3_u8).prop_map(|(modulus, style)| Repaint { modulus, style }),
        8 => (1..7_u32, pick(), 0..3_u8).prop_map(|(modulus, taker, style)| Reload { modulus, taker, style }),
        8 => (5..40_u32, 2..40_u32).prop_map(|(breed, cull)| Tick { breed, cull }),
        6 => Just(FindChanged),
        16 => prop::sample::select(upkeep),
        1 => Just(Clear),
        16 => prop::sample::select(vec![Snapshot, Restore, Save, Load]),
        4 => (3..60_usize, pick(), prop::bool::ANY).prop_map(|(every, nest, take)| Pack { every, nest, take }),
        4 => Just(Adopt),
    ]
}

pub fn calm_step() -> impl Strategy<Value = Step> {
    (operation(), prop::bool::ANY).prop_map(|(operation, reads_events)| Step {
        operation,
        fault: None,
        reads_events,
    })
}

pub fn faulty_step() -> impl Strategy<Value = Step> {
    let site = prop::sample::select(vec![Site::Drop, Site::Clone, Site::Closure]);
    let fault = (site, prop_oneof![Just(0), 0..5_u32, 0..150_u32])
        .prop_map(|(site, skip)| Fault { site, skip });
    (calm_step(), prop::option::weighted(0.75, fault))
        .prop_map(|(step, fault)| Step { fault, ..step })
}
