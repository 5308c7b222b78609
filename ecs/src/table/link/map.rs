//! Where a remap takes each slot, for rewriting links.

use fixedbitset::FixedBitSet;

use crate::storage::bits::is_oversized;
use crate::table::{NONE, Packing, Remap, Rows};

#[derive(Default)]
pub(crate) struct LinkMap {
    /// The slots that move or are dropped. This set fits the cache, and `new_slots` may not.
    affected: FixedBitSet,
    /// Only valid for affected slots.
    new_slots: Vec<u32>,
}

impl LinkMap {
    /// `rows` is the table before the remap.
    pub(crate) fn build(&mut self, remap: &Remap, rows: &Rows) {
        if is_oversized(self.affected.len(), rows.len()) {
            *self = Self::default();
        }
        self.affected.clear();
        self.affected.grow(rows.len());
        self.new_slots.resize(self.new_slots.len().max(rows.len()), NONE);
        self.affected.insert_range(remap.len..rows.len());
        self.new_slots[remap.len..rows.len()].fill(NONE);
        for slot in remap.swaps.iter().flat_map(|&(a, b)| [a, b]) {
            if (slot as usize) < remap.len {
                self.affected.insert(slot as usize);
                self.new_slots[slot as usize] = slot;
            }
        }
        // In order, the swaps would give each slot's origin. In reverse they give its destination.
        for &(a, b) in remap.swaps.iter().rev() {
            self.new_slots.swap(a as usize, b as usize);
        }
    }

    #[inline(always)]
    pub(crate) fn rewrite(&self, link: &mut u32, packing: Packing, member: usize) {
        let (its_member, slot) = packing.unpack(*link);
        if (its_member == member) & self.affected.contains(slot) {
            *link = match self.new_slots[slot] {
                NONE => NONE,
                slot => packing.pack(member, slot as usize),
            };
        }
    }
}
