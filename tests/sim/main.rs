//! The tools for agent-based models.

mod around;
mod deaths;
mod dice;
mod distributions;
mod field;
mod lattice;
mod order;
#[path = "../support/panic_of.rs"]
mod panic_of;
mod paths;
mod random_rows;
mod saving;
mod shapes;
mod timeline;
mod timers;
mod turns;
mod versions;

use ecs::family;
use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
pub struct Ant {
    pub load: u64,
}

#[derive(Archetype)]
pub struct Bee {
    pub load: u64,
    #[ecs(link(cascade))]
    pub host: Option<Id<Ant>>,
}

family! { pub enum Bug { Ant, Bee } }
subscription! { pub struct Busy; }

pub type Ground = Lattice<Bug, u8>;
pub type Alarms = Timers<Bug, String>;

world! {
    pub struct Garden {
        archetypes: [Ant(Busy), Bee(Busy)],
        groups: [Ant: Busy],
        resources: { clock: Clock, ground: Ground, alarms: Alarms, draws: Vec<(String, u64)> },
    }
}

pub fn garden(seed: u64, ground: Ground) -> Garden {
    Garden::new(GardenResources {
        clock: Clock::new(seed),
        ground,
        alarms: Alarms::new(),
        draws: Vec::new(),
    })
}

pub fn small_garden(seed: u64) -> Garden {
    garden(seed, Ground::single(Area::bounded(2, 2).unwrap()))
}

/// A copy by way of a file, which must have the same checksum.
pub fn reloaded(garden: &Garden) -> Garden {
    let (mut file, mut copy) = (Vec::new(), small_garden(0));
    garden.save(&mut file).unwrap();
    copy.load(&file[..]).unwrap();
    assert_eq!(copy.checksum().unwrap(), garden.checksum().unwrap());
    copy
}

/// Pearson's test, which a fair draw fails about once in a million times.
#[track_caller]
pub fn assert_uniform<T: Ord>(kinds: usize, draws: impl Iterator<Item = T>) {
    let mut counts = std::collections::BTreeMap::<T, f64>::new();
    draws.for_each(|draw| *counts.entry(draw).or_default() += 1.0);
    assert_eq!(counts.len(), kinds);
    let (expected, freedom) = (counts.values().sum::<f64>() / kinds as f64, kinds as f64 - 1.0);
    let statistic: f64 = counts.values().map(|count| (count - expected).powi(2) / expected).sum();
    assert!(statistic < freedom + 7.0 * freedom.sqrt() + 18.0, "{statistic} for {kinds} kinds");
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
