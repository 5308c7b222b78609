//! The state of a map by key, which does not depend on how it was cut.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Cargo, Creature, Key, Scout, Steppe};

#[derive(Debug, PartialEq)]
struct Record {
    pos: [i32; 2],
    vel: [i32; 2],
    energy: i32,
    gain: i32,
    diary: Option<u64>,
    cargo_hashes: Vec<u64>,
}

/// Every creature of some worlds, with what it has seen and what it carries.
#[derive(Debug)]
pub struct Census(BTreeMap<Key, Record>);

/// A creature was found twice.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} exists twice")]
pub struct Doubled(Key);

impl Census {
    /// Counts the creatures that these worlds own.
    ///
    /// # Errors
    /// If two have one key.
    pub fn of<'a>(worlds: impl IntoIterator<Item = &'a Steppe>) -> Result<Self, Doubled> {
        let mut records = BTreeMap::new();
        for world in worlds {
            let creatures = world.query::<query!(Creature { @id, key, pos, vel, energy, gain })>();
            for (id, &key, &pos, &vel, &energy, &gain) in &creatures {
                let diary = world.payload::<Scout>(id).map(|scout| *scout.diary);
                let cargo = world.children::<field!(Cargo.bearer)>(id).flat_map(|id| world.get(id));
                let cargo_hashes = cargo.map(|cargo| xxh3_64(cargo.goods)).collect();
                let record = Record { pos, vel, energy, gain, diary, cargo_hashes };
                if records.insert(key, record).is_some() {
                    return Err(Doubled(key));
                }
            }
        }
        Ok(Self(records))
    }

    /// The number of creatures.
    pub fn creatures(&self) -> usize {
        self.0.len()
    }

    /// A line for each creature that is not the same in both.
    pub fn differences(&self, expected: &Self) -> Vec<String> {
        let keys: BTreeSet<_> = self.0.keys().chain(expected.0.keys()).collect();
        let describe = |key| match (self.0.get(key), expected.0.get(key)) {
            (Some(found), Some(expected)) if found == expected => None,
            (Some(found), Some(expected)) => {
                Some(format!("{key:?} is {found:?}, not {expected:?}"))
            }
            (Some(_), None) => Some(format!("{key:?} should not exist")),
            (None, _) => Some(format!("{key:?} is missing")),
        };
        keys.into_iter().filter_map(describe).collect()
    }
}
