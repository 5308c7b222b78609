//! Finding a row from whatever names it.

use super::{ArchetypeOrFamily, Archetypes, Handle};
use crate::{AnyId, Id, Slot};

/// Something that names an entity of the archetype or family `A`: an [`Id`], a [`Slot`], an
/// [`AnyId`], a family's id or slot, or an `Option` of one, such as the value of a link.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name an entity of `{A}`",
    label = "expected an id or a slot of `{A}`, or an `AnyId`"
)]
pub trait Key<A>: Copy {
    /// `None` if the entity is of another archetype.
    #[doc(hidden)]
    fn handle(self) -> Option<Handle>;
}

/// An archetype or a family that shares entities with `Other`: itself, its family or its member.
#[doc(hidden)]
pub trait Overlaps<Other> {
    /// Converts a member of `Other` into the same archetype's member of `Self`.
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
