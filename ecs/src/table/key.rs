//! Finding a row from whatever names it.

use super::{Archetype, Rows};
use crate::{AnyId, Id, Slot};

/// Something that names an entity of archetype `A`: an [`Id`], a [`Slot`], an [`AnyId`], or an
/// `Option` of one, such as the value of a link.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name an entity of `{A}`",
    label = "expected an `Id<{A}>`, a `Slot<{A}>` or an `AnyId`"
)]
pub trait Key<A>: Copy {
    /// The slot, if the entity is alive.
    #[doc(hidden)]
    fn live_slot(self, rows: &Rows) -> Option<usize>;

    /// The slot that a link may hold, which a newborn has before its system returns.
    #[doc(hidden)]
    fn link_slot(self, rows: &Rows) -> Option<usize> {
        self.live_slot(rows)
    }
}

impl<A> Key<A> for Id<A> {
    #[inline(always)]
    fn live_slot(self, rows: &Rows) -> Option<usize> {
        rows.slot_of(self.raw)
    }

    #[inline]
    fn link_slot(self, rows: &Rows) -> Option<usize> {
        rows.link_slot_of(self.raw)
    }
}

impl<A> Key<A> for Slot<'_, A> {
    #[inline(always)]
    fn live_slot(self, rows: &Rows) -> Option<usize> {
        rows.is_live(self.index()).then_some(self.index())
    }
}

impl<A: Archetype> Key<A> for AnyId {
    #[inline]
    fn live_slot(self, rows: &Rows) -> Option<usize> {
        self.downcast::<A>().live_slot(rows)
    }

    #[inline]
    fn link_slot(self, rows: &Rows) -> Option<usize> {
        self.downcast::<A>().link_slot(rows)
    }
}

impl<A, K: Key<A>> Key<A> for Option<K> {
    #[inline(always)]
    fn live_slot(self, rows: &Rows) -> Option<usize> {
        self?.live_slot(rows)
    }

    #[inline]
    fn link_slot(self, rows: &Rows) -> Option<usize> {
        self?.link_slot(rows)
    }
}
