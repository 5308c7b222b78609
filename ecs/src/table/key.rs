//! Finding a row from whatever names it.

use super::{ArchetypeOrFamily, Archetypes, Rows};
use crate::names::id::RawId;
use crate::{AnyId, Id, Slot};

/// Something that names an entity of the archetype or family `A`: an [`Id`], a [`Slot`], an
/// [`AnyId`], a family's id or slot, or an `Option` of one, such as the value of a link.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name an entity of `{A}`",
    label = "expected an id or a slot of `{A}`, or an `AnyId`"
)]
pub trait Key<A>: Copy {
    /// Nothing if it is of another archetype.
    #[doc(hidden)]
    fn handle(self) -> Option<Handle>;
}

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

/// An archetype or a family that shares entities with `Other`: itself, its family or its member.
#[doc(hidden)]
pub trait Overlaps<Other> {
    /// Which of its own members one of the other's is.
    fn member(theirs: usize) -> Option<usize>;
}

impl<A> Overlaps<A> for A {
    #[inline(always)]
    fn member(theirs: usize) -> Option<usize> {
        Some(theirs)
    }
}

#[diagnostic::do_not_recommend]
impl<A, X: Overlaps<A>> Key<X> for Id<A> {
    #[inline(always)]
    fn handle(self) -> Option<Handle> {
        Some(Handle::id(X::member(0)?, self.raw))
    }
}

#[diagnostic::do_not_recommend]
impl<A, X: Overlaps<A>> Key<X> for Slot<'_, A> {
    #[inline(always)]
    fn handle(self) -> Option<Handle> {
        Some(Handle::slot(X::member(0)?, self.index()))
    }
}

impl<X: ArchetypeOrFamily> Key<X> for AnyId {
    #[inline]
    fn handle(self) -> Option<Handle> {
        Some(Handle::id(X::Members::position(&|it| it.tag() == self.archetype)?, self.raw))
    }
}

impl<A, K: Key<A>> Key<A> for Option<K> {
    #[inline(always)]
    fn handle(self) -> Option<Handle> {
        self?.handle()
    }
}
