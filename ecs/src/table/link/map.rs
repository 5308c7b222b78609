//! Where a remap takes each slot, for rewriting links.

use fixedbitset::FixedBitSet;

use crate::storage::bits::is_oversized;
use crate::table::{NONE, Packing, Remap, Rows};

#[derive(Default)]
pub(crate) struct LinkMap {
    /// The slots that move or are dropped. This set fits the cache, and `new_slots` may not.
    affected: FixedBitSet,
    /// Those among them that are in a swap.
    swapped: FixedBitSet,
    /// Only valid for swapped slots.
    new_slots: Vec<u32>,
}

impl LinkMap {
    /// `rows` is the table before the remap.
    pub(crate) fn build(&mut self, remap: &Remap, rows: &Rows) {
        if is_oversized(self.affected.len(), rows.len()) {
            *self = Self::default();
        }
        for set in [&mut self.affected, &mut self.swapped] {
            set.clear();
            set.grow(rows.len());
        }
        self.affected.insert_range(remap.len..rows.len());
        if !remap.swaps.is_empty() {
            self.new_slots.resize(self.new_slots.len().max(rows.len()), NONE);
        }
        for slot in remap.swaps.iter().flat_map(|&(a, b)| [a as usize, b as usize]) {
            self.affected.insert(slot);
            self.swapped.insert(slot);
            self.new_slots[slot] = if slot < remap.len { slot as u32 } else { NONE };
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
            *link = match self.swapped.contains(slot).then(|| self.new_slots[slot]) {
                None | Some(NONE) => NONE,
                Some(slot) => packing.pack(member, slot as usize),
            };
        }
    }
}
