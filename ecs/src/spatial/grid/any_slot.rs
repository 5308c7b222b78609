//! A slot that knows its archetype.

use std::fmt;
use std::marker::PhantomData;

use crate::family::{self, Family};
use crate::query::{QueryKey, Several};
use crate::table::{ArchetypeOrFamily, Archetypes, Handle};
use crate::{Archetype, Key, Slot};

/// A [`Slot`] of any archetype, as a grid over several yields it. It is a [`Key`] for each of
/// them, and finds nothing in the others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AnySlot<'w> {
    pub(crate) archetype: u64,
    pub(crate) index: u32,
    pub(crate) borrow: PhantomData<&'w ()>,
}

impl<'w> AnySlot<'w> {
    /// The typed slot, if this one is of archetype `A`.
    #[must_use]
    #[inline]
    pub fn downcast<A: Archetype>(self) -> Option<Slot<'w, A>> {
        (self.archetype == A::LABEL.tag()).then_some(Slot::new(self.index as usize))
    }
}

impl<'w, A: Archetype> From<Slot<'w, A>> for AnySlot<'w> {
    #[inline(always)]
    fn from(slot: Slot<'w, A>) -> Self {
        Self { archetype: A::LABEL.tag(), index: slot.raw, borrow: PhantomData }
    }
}

impl<'w, F: Family> From<family::Slot<'w, F>> for AnySlot<'w> {
    #[inline(always)]
    fn from(slot: family::Slot<'w, F>) -> Self {
        Self {
            archetype: F::Members::label(slot.member as usize).tag(),
            index: slot.index,
            borrow: PhantomData,
        }
    }
}

impl<X: ArchetypeOrFamily> Key<X> for AnySlot<'_> {
    #[inline]
    fn handle(self) -> Option<Handle> {
        Some(Handle::slot(
            X::Members::position(&|it| it.tag() == self.archetype)?,
            self.index as usize,
        ))
    }
}

impl QueryKey<Several> for AnySlot<'_> {
    #[inline]
    fn handle_in<A: Archetype>(self) -> Option<Handle> {
        Key::<A>::handle(self)
    }
}

impl fmt::Debug for AnySlot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}@{}", self.archetype, self.index)
    }
}
