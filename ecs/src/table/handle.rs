//! An id or a slot, with its type erased.

use super::Rows;
use crate::names::id::RawId;

/// A [`Key`](super::Key) with its type erased.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Handle {
    /// The archetype's position in its family, or zero if the key is not a family's.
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

    /// The slot, if the entity is alive. `rows` are the rows of the entity's archetype.
    #[inline(always)]
    pub(crate) fn live_slot(self, rows: &Rows) -> Option<usize> {
        match self.row {
            Row::Id(id) => rows.slot_of(id),
            Row::Slot(slot) => rows.is_live(slot).then_some(slot),
        }
    }

    /// The entity's id. If the handle was made from an id, that id may be dead.
    #[inline(always)]
    pub(crate) fn raw_id(self, rows: &Rows) -> Option<RawId> {
        match self.row {
            Row::Id(id) => Some(id),
            Row::Slot(slot) => rows.link_id_at(slot),
        }
    }

    /// The id of an entity that is known to be alive or newborn.
    #[inline(always)]
    pub(crate) fn known_id(self, rows: &Rows) -> RawId {
        match self.row {
            Row::Id(id) => id,
            Row::Slot(slot) => rows.known_id_at(slot),
        }
    }

    /// The slot to store in a link. A newborn has such a slot before its system returns.
    #[inline(always)]
    pub(crate) fn link_slot(self, rows: &Rows) -> Option<usize> {
        match self.row {
            Row::Id(id) => rows.link_slot_of(id),
            Row::Slot(slot) => rows.is_live_or_promised(slot).then_some(slot),
        }
    }
}
