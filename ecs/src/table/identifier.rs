//! What the id of an archetype and the id of a family have in common.

use std::fmt::Debug;
use std::hash::Hash;

use super::{NONE, Packing};
use crate::names::id::RawId;
use crate::{Id, Slot};

/// An [`Id`] or a family.
pub trait Identifier: Copy + Ord + Hash + Debug + Send + Sync {
    /// The archetype, or the family itself.
    type Of;
    /// A [`Slot`] or a [`family::Slot`](crate::family::Slot).
    type Slot<'w>: Copy + Eq + Debug + Send + Sync;

    #[doc(hidden)]
    const PACKING: Packing;

    #[doc(hidden)]
    fn from_parts(member: usize, id: RawId) -> Self;
    #[doc(hidden)]
    fn parts(self) -> (usize, RawId);
    #[doc(hidden)]
    fn slot<'w>(member: usize, slot: usize) -> Self::Slot<'w>;

    /// An *index* and a generation, for keeping something about entities in a `Vec`. Indices are
    /// dense, and no two live entities have the same. The generation, which is never zero, tells
    /// apart the entities that had one index in turn.
    #[inline]
    fn to_index(self) -> (usize, u32) {
        let (member, RawId { index, generation }) = self.parts();
        // No entity has an index that does not fit. It becomes `NONE`, which is past the end of any
        // list.
        let fits = (index as usize) < Self::PACKING.limit();
        let packed = if fits { Self::PACKING.pack(member, index as usize) } else { NONE };
        (packed as usize, generation.get())
    }

    /// The inverse of [`to_index`](Self::to_index).
    #[inline]
    fn from_index(index: usize, generation: u32) -> Self {
        let (member, index) = Self::PACKING.unpack(index as u32);
        let generation = generation.try_into().unwrap_or(std::num::NonZeroU32::MAX);
        Self::from_parts(member, RawId { index: index as u32, generation })
    }
}

impl<A> Identifier for Id<A> {
    type Of = A;
    type Slot<'w> = Slot<'w, A>;

    const PACKING: Packing = Packing::of(1);

    #[inline(always)]
    fn from_parts(_: usize, id: RawId) -> Self {
        Self::new(id)
    }

    #[inline(always)]
    fn parts(self) -> (usize, RawId) {
        (0, self.raw)
    }

    #[inline(always)]
    fn slot<'w>(_: usize, slot: usize) -> Self::Slot<'w> {
        Slot::new(slot)
    }
}
