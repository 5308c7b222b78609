//! Giving the ids in a parcel's values those that their entities are about to get.
//!
//! It edits the bytes before they are decoded, so it works in any type, also in the keys of a map.

use std::collections::HashMap;

use super::Error;
use super::codec::{Archetypes, Raw, RawBlock};
use super::section::{BLOCK, Section};
use super::staged::StagedTable;
use crate::table::{NONE, Table};

pub(super) struct NewIds {
    /// By table and old id.
    ids: HashMap<(usize, u64), u64>,
    strangers: u32,
}

impl NewIds {
    pub(super) fn new(staged: &[StagedTable], tables: &[Table]) -> Self {
        let ids =
            staged.iter().zip(tables).enumerate().flat_map(|(at, (staged, Table { rows, .. }))| {
                // A parcel that does not fit is refused later.
                let new = rows.coming_ids(staged.ids.len().min(rows.room()));
                staged.ids.iter().zip(new).map(move |(&old, new)| ((at, old), new.to_bits()))
            });
        Self { ids: ids.collect(), strangers: 0 }
    }

    /// One that is not in the parcel might name an unrelated entity here. So it gets an index that none
    /// ever has, and a generation of its own, which keeps the keys of a map apart.
    fn successor(&mut self, table: usize, old: u64) -> u64 {
        *self.ids.entry((table, old)).or_insert_with(|| {
            self.strangers = self.strangers.saturating_add(1);
            u64::from(self.strangers) << 32 | u64::from(NONE)
        })
    }

    pub(super) fn rewrite(&mut self, section: &mut Section) -> Result<(), Error> {
        section.hold()?;
        for (nth, bytes) in section.held.iter_mut().enumerate() {
            let count = BLOCK.min(section.count - nth * BLOCK);
            let (block, mut found) = (RawBlock::open(bytes, count)?, Vec::new());
            (0..count).for_each(|nth| find_ids(&block.value(nth), section.archetypes, &mut found));
            let edits: Vec<_> = (found.into_iter())
                .map(|(table, old)| {
                    (
                        old.as_ptr().addr() - bytes.as_ptr().addr(),
                        self.successor(table, u64::from_le_bytes(*old)),
                    )
                })
                .collect();
            edits
                .into_iter()
                .for_each(|(at, new)| bytes[at..][..8].copy_from_slice(&new.to_le_bytes()));
        }
        Ok(())
    }
}

fn find_ids<'a>(value: &Raw<'a>, archetypes: &Archetypes, found: &mut Vec<(usize, &'a [u8; 8])>) {
    match value.as_id(archetypes) {
        Some((table, bytes)) => found.extend(table.map(|table| (table, bytes))),
        None => value.children.iter().for_each(|child| find_ids(child, archetypes, found)),
    }
}
