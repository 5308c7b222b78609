//! Which parts of which rows may have changed since the last tick, by the world's journals.

use std::mem;

use crate::replicate::catalog::Reading;
use crate::replicate::schema::{Mask, NetType};
use crate::storage::bits::SlotSet;
use crate::table::{Edits, Journal};
use crate::world::{Layout, State};

/// How far a journal has been read, and the rows that it has named in this tick.
#[derive(Default)]
struct Trail {
    position: u64,
    rows: SlotSet,
}

impl Trail {
    /// Returns `false` if any row may have changed.
    fn follow(&mut self, journal: &Journal, len: usize) -> bool {
        let unread;
        (unread, self.position) = journal.read(self.position, len);
        self.rows.clear();
        for &(word, slots) in unread.unwrap_or_default() {
            self.rows.grow((word as usize + 1) * u64::BITS as usize);
            self.rows.insert_word(word as usize, slots);
        }
        unread.is_some()
    }

    fn is_empty(&self) -> bool {
        self.rows.iter().next().is_none()
    }
}

/// The suspects of one net type.
#[derive(Default)]
pub(super) struct Suspects {
    /// The world that the trails belong to.
    serial: Option<u64>,
    /// The rows that were moved, or borrowed whole.
    whole: Trail,
    by_part: Vec<Trail>,
    /// The parts that may have changed in any row.
    everywhere: Mask,
    /// The parts whose trails name some rows.
    somewhere: Vec<usize>,
    memberships: Edits,
    /// The parts that were caught changing without a write, as a value that shares a lock can.
    pub(super) restless: Mask,
}

impl Suspects {
    pub(super) fn renew<W: Layout>(
        &mut self,
        (nth, net_type): (usize, &NetType),
        readings: &[Option<Reading<W>>],
        state: &State<W>,
    ) {
        self.somewhere.clear();
        self.everywhere = Mask::MAX;
        let Some(table) = state.tables.get(nth).filter(|_| net_type.is_replicated) else { return };
        let (len, is_same_world) =
            (table.rows.len(), self.serial.replace(state.serial) == Some(state.serial));
        if self.whole.follow(&table.rows.journal, len) && is_same_world {
            self.everywhere = self.restless;
        }
        let edits = net_type
            .sets
            .iter()
            .fold(Edits::default(), |sum, it| sum + table.members[it.position].edits);
        if mem::replace(&mut self.memberships, edits) != edits {
            self.everywhere |= net_type.memberships;
        }
        self.by_part.resize_with(readings.len(), Trail::default);
        for (part, (reading, trail)) in readings.iter().zip(&mut self.by_part).enumerate() {
            let Some(reading) = reading else { continue };
            if !reading.journal.is_some_and(|journal| trail.follow(journal(state), len)) {
                self.everywhere |= 1 << part;
            } else if !trail.is_empty() {
                self.somewhere.push(part);
            }
        }
    }

    #[inline]
    pub(super) fn parts_at(&self, slot: usize) -> Mask {
        if self.whole.rows.contains(slot) {
            return Mask::MAX;
        }
        let named = self.somewhere.iter().filter(|&&part| self.by_part[part].rows.contains(slot));
        named.fold(self.everywhere, |all, part| all | 1 << part)
    }
}
