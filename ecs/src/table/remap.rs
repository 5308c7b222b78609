//! The one way in which rows move.

use super::Rows;
use super::rows::NONE;
use crate::bits::{WORD, bit};

/// Swaps to make in order, after which the live rows are the first `len` and the rest is dropped.
#[derive(Default)]
pub struct Remap {
    pub(crate) swaps: Vec<(u32, u32)>,
    pub(crate) len: usize,
}

impl Remap {
    pub(crate) fn restart(&mut self, rows: &Rows) {
        self.swaps.clear();
        self.len = rows.live_count();
    }

    /// Fills the holes of the dead with the live rows of the tail.
    pub(crate) fn plan_cleanup(&mut self, rows: &Rows) {
        self.restart(rows);
        let holes = rows.dead().iter().take_while(|&slot| slot < rows.live_count());
        let tail = (self.len..rows.len()).filter(|&slot| rows.is_live(slot));
        self.swaps.extend(holes.zip(tail).map(|(hole, row)| (hole as u32, row as u32)));
    }

    /// Puts the live rows into `order`, which lists each of their slots once.
    pub(crate) fn plan_order(&mut self, rows: &Rows, order: &[u32]) {
        self.restart(rows);
        let mut row_at: Vec<u32> = (0..rows.len() as u32).collect();
        let mut slot_of = row_at.clone();
        for (slot, &row) in (0..).zip(order) {
            let (from, displaced) = (slot_of[row as usize], row_at[slot as usize]);
            if from != slot {
                self.swaps.push((slot, from));
                row_at[from as usize] = displaced;
                slot_of[displaced as usize] = from;
            }
        }
    }
}

/// Where a remap takes each slot, for rewriting links.
#[derive(Default)]
pub struct LinkMap {
    /// A bit for each slot that moves or is dropped, then a zero word for all that lies beyond.
    /// It fits the cache where `new_slots` does not.
    affected: Vec<u64>,
    /// Only valid for affected slots.
    new_slots: Vec<u32>,
}

impl LinkMap {
    /// `rows` is the table before the remap.
    pub(crate) fn build(&mut self, remap: &Remap, rows: &Rows) {
        self.affected.clear();
        self.affected.resize(rows.len().div_ceil(WORD) + 1, 0);
        self.new_slots.resize(self.new_slots.len().max(rows.len()), NONE);
        for slot in remap.swaps.iter().flat_map(|&(a, b)| [a, b]) {
            self.set(slot as usize, slot);
        }
        // In order, the swaps would give each slot's origin. In reverse they give its destination.
        for &(a, b) in remap.swaps.iter().rev() {
            self.new_slots.swap(a as usize, b as usize);
        }
        rows.dead().iter().for_each(|slot| self.set(slot, NONE));
    }

    fn set(&mut self, slot: usize, new_slot: u32) {
        self.affected[slot / WORD] |= bit(slot);
        self.new_slots[slot] = new_slot;
    }

    #[inline(always)]
    pub(crate) fn rewrite(&self, link: &mut u32) {
        let slot = *link as usize;
        if self.affected[(slot / WORD).min(self.affected.len() - 1)] & bit(slot) != 0 {
            *link = self.new_slots[slot];
        }
    }
}
