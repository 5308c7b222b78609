//! Replacing the ids in a parcel's values by the ids that their entities are about to get.
//!
//! It edits the bytes before they are decoded, so it works in any type, also in the keys of a map.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_64;

use super::Error;
use super::section::{BLOCK, Section};
use super::staged_table::StagedTable;
use crate::codec::{Archetypes, Node, RawBlock};
use crate::names::id::RawId;
use crate::table::{NONE, Table};

pub(super) struct NewIds {
    /// By table and old id.
    ids: HashMap<(usize, u64), u64>,
    /// The generations given to ids from outside the parcel.
    strangers: HashSet<u32>,
}

impl NewIds {
    pub(super) fn new(staged: &[StagedTable], tables: &[Table]) -> Self {
        let ids =
            staged.iter().zip(tables).enumerate().flat_map(|(at, (staged, Table { rows, .. }))| {
                // A parcel that does not fit is refused later.
                let new = rows.coming_ids(staged.ids.len().min(rows.room()));
                staged.ids.iter().zip(new).map(move |(&old, new)| ((at, old), new.to_bits()))
            });
        Self { ids: ids.collect(), strangers: HashSet::new() }
    }

    /// The new id for an old id. An id from outside the parcel might name an unrelated entity here,
    /// so it gets an index that no entity has, and a hash of itself as its generation. No two such
    /// ids share a generation, since they may be the keys of a map.
    fn successor(&mut self, table: usize, old: u64) -> u64 {
        *self.ids.entry((table, old)).or_insert_with(|| {
            let mut generation = xxh3_64(&old.to_le_bytes()) as u32;
            while generation == 0 || !self.strangers.insert(generation) {
                generation = generation.wrapping_add(1);
            }
            u64::from(generation) << 32 | u64::from(NONE)
        })
    }

    /// The id that an entity of the parcel is about to get.
    pub(super) fn get(&self, table: usize, old: RawId) -> Option<RawId> {
        RawId::from_bits(*self.ids.get(&(table, old.to_bits()))?).filter(|id| id.index != NONE)
    }

    pub(super) fn rewrite(&mut self, section: &mut Section) -> Result<(), Error> {
        section.hold()?;
        for (nth, bytes) in section.held.iter_mut().enumerate() {
            if !RawBlock::may_hold_ids(bytes)? {
                continue;
            }
            let count = BLOCK.min(section.count - nth * BLOCK);
            let (block, mut found) = (RawBlock::open(bytes, count)?, Vec::new());
            (0..count).for_each(|nth| find_ids(&block.value(nth), section.archetypes, &mut found));
            let start = bytes.as_ptr().addr();
            for (table, address, old) in found {
                let new = self.successor(table, old);
                bytes[address - start..][..8].copy_from_slice(&new.to_le_bytes());
            }
        }
        Ok(())
    }
}

/// Lists the table of each id, the address of its number in the block, and that number.
fn find_ids(value: &Node, archetypes: &Archetypes, found: &mut Vec<(usize, usize, u64)>) {
    match value.as_id(archetypes) {
        Some((Some(table), bytes)) => {
            found.push((table, bytes.as_ptr().addr(), u64::from_le_bytes(*bytes)))
        }
        Some((None, _)) => {}
        None => value.children.iter().for_each(|child| find_ids(child, archetypes, found)),
    }
}
