//! An id or a slot, with its type erased.

use super::Rows;
use crate::names::id::RawId;

/// A key, whatever its type was.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Handle {
    /// Zero, unless it is of a family.
    pub(crate) member: usize,
    row: Row,
}

#[derive(Clone, Copy)]
enum Row {
    Id(RawId),
    Slot(usize),
}

impl Handle {
    #[inline(always)]
    pub(crate) fn id(member: usize, id: RawId) -> Self {
        Self { member, row: Row::Id(id) }
    }

    #[inline(always)]
    pub(crate) fn slot(member: usize, slot: usize) -> Self {
        Self { member, row: Row::Slot(slot) }
    }

    /// The slot, if the entity is alive. `rows` are those of its member.
    #[inline(always)]
    pub(crate) fn live_slot(self, rows: &Rows) -> Option<usize> {
        match self.row {
            Row::Id(id) => rows.slot_of(id),
            Row::Slot(slot) => rows.is_live(slot).then_some(slot),
        }
    }

    /// The id, which may be dead if it was given as one.
    #[inline]
    pub(crate) fn raw_id(self, rows: &Rows) -> Option<RawId> {
        match self.row {
            Row::Id(id) => Some(id),
            Row::Slot(slot) => rows.link_id_at(slot),
        }
    }

    /// The slot that a link may hold, which a newborn has before its system returns.
    #[inline(always)]
    pub(crate) fn link_slot(self, rows: &Rows) -> Option<usize> {
        match self.row {
            Row::Id(id) => rows.link_slot_of(id),
            Row::Slot(slot) => {
                (rows.is_live(slot) || rows.link_id_at(slot).is_some()).then_some(slot)
            }
        }
    }
}
