//! The three ways to name an entity: `Id`, `AnyId` and `Slot`.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;

use crate::Archetype;
use crate::names::label::short_name;
use crate::sealed::Sealed;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub struct RawId {
    pub(crate) index: u32,
    pub(crate) generation: NonZeroU32,
}

impl RawId {
    /// The id of a table's first entity.
    pub(crate) const FIRST: Self = Self { index: 0, generation: NonZeroU32::MIN };

    pub(crate) const fn to_bits(self) -> u64 {
        (self.generation.get() as u64) << 32 | self.index as u64
    }

    pub(crate) const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU32::new((bits >> 32) as u32) {
            Some(generation) => Some(Self { index: bits as u32, generation }),
            None => None,
        }
    }
}

impl fmt::Debug for RawId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

/// The permanent name of an entity of archetype `A`.
///
/// An id can be kept anywhere: in a resource, a file or a packet. Once its entity is despawned it
/// never names anything again. It takes 8 bytes, also as an `Option`.
///
/// An id belongs to the world that made it, and to the copies of that world. To bring entities into
/// another world, use a parcel, whose ids are all rewritten.
#[doc(alias = "Entity")]
pub struct Id<A> {
    pub(crate) raw: RawId,
    archetype: PhantomData<fn() -> A>,
}

impl<A> Sealed for Id<A> {}

impl<A> Id<A> {
    #[inline]
    pub(crate) const fn new(raw: RawId) -> Self {
        Self { raw, archetype: PhantomData }
    }

    /// The id as a number: its generation in the high half and its index in the low half.
    #[must_use]
    pub const fn to_bits(self) -> u64 {
        self.raw.to_bits()
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for a number that no id has.
    #[must_use]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match RawId::from_bits(bits) {
            Some(raw) => Some(Self::new(raw)),
            None => None,
        }
    }
}

impl<A> fmt::Debug for Id<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{:?}", short_name::<A>(), self.raw)
    }
}

/// An [`Id`] of any archetype, as a query over several archetypes yields it.
///
/// It tells archetypes apart by a hash of the name that a file has for them: the struct's name without
/// its path, or its `#[ecs(name = "..")]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Archetype)]
/// struct Wolf { hp: u32 }
/// world! { struct Wood { archetypes: [Wolf] } }
///
/// let mut wood = Wood::new();
/// let target = AnyId::from(wood.spawn(Wolf { hp: 3 }));
/// let wolf = wood.get::<Wolf>(target);
/// assert_eq!(wolf.map(|wolf| *wolf.hp), Some(3));
/// assert!(wood.despawn(target));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AnyId {
    pub(crate) archetype: u64,
    pub(crate) raw: RawId,
}

impl Sealed for AnyId {}

impl AnyId {
    /// The typed id, if this id is of archetype `A`.
    #[must_use]
    #[inline]
    pub fn downcast<A: Archetype>(self) -> Option<Id<A>> {
        (self.archetype == A::LABEL.tag()).then_some(Id::new(self.raw))
    }

    /// The id as a number: the archetype's hash in the high half, [`Id::to_bits`] in the low half.
    #[must_use]
    pub const fn to_bits(self) -> u128 {
        (self.archetype as u128) << 64 | self.raw.to_bits() as u128
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for a number that no id has.
    #[must_use]
    pub const fn from_bits(bits: u128) -> Option<Self> {
        match RawId::from_bits(bits as u64) {
            Some(raw) => Some(Self { archetype: (bits >> 64) as u64, raw }),
            None => None,
        }
    }
}

impl<A: Archetype> From<Id<A>> for AnyId {
    #[inline]
    fn from(id: Id<A>) -> Self {
        Self { archetype: A::LABEL.tag(), raw: id.raw }
    }
}

/// An `Id<A>`, or an `AnyId`, which names nothing here if it is of another archetype.
#[diagnostic::on_unimplemented(
    message = "expected an `Id<{A}>` or an `AnyId`, found `{Self}`",
    note = "for a family's id, `match` on it or pass `AnyId::from(id)`; for a slot, ask `id_of`"
)]
pub trait TypedOrAny<A>: Sealed {
    #[doc(hidden)]
    fn typed(self) -> Option<Id<A>>;
}

impl<A> TypedOrAny<A> for Id<A> {
    #[inline(always)]
    fn typed(self) -> Option<Self> {
        Some(self)
    }
}

impl<A: Archetype> TypedOrAny<A> for AnyId {
    #[inline]
    fn typed(self) -> Option<Id<A>> {
        self.downcast()
    }
}

/// Where an entity's row is right now: an index into the columns, with no look-up.
///
/// Rows move between systems, so a slot is borrowed from the system call, or the borrow of the
/// world, that it came from. To remember an entity, keep its [`Id`] or a link.
pub struct Slot<'w, A> {
    pub(crate) raw: u32,
    borrow: PhantomData<&'w ()>,
    archetype: PhantomData<fn() -> A>,
}

impl<A> Slot<'_, A> {
    #[inline(always)]
    pub(crate) const fn new(index: usize) -> Self {
        Self { raw: index as u32, borrow: PhantomData, archetype: PhantomData }
    }

    /// The row's position, for indexing scratch space of your own.
    #[must_use]
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.raw as usize
    }
}

impl<A> fmt::Debug for Slot<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", short_name::<A>(), self.raw)
    }
}

/// A derive would demand these traits of `A` too.
macro_rules! value_traits {
    ($($name:ty),*) => {$(
        impl<A> Clone for $name {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<A> Copy for $name {}

        impl<A> PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.raw == other.raw
            }
        }

        impl<A> Eq for $name {}

        impl<A> PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl<A> Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                self.raw.cmp(&other.raw)
            }
        }

        impl<A> Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.raw.hash(state);
            }
        }
    )*};
}

value_traits!(Id<A>, Slot<'_, A>);

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, RandomState};

    use super::*;

    #[test]
    fn the_bits_are_the_generation_and_then_the_index() {
        let id = Id::<u8>::from_bits(7 << 32 | 3).unwrap();
        assert_eq!((id.to_bits(), format!("{id:?}")), (7 << 32 | 3, "u8#3v7".to_owned()));
        let any = AnyId::from_bits(9 << 64 | 7 << 32 | 3).unwrap();
        assert_eq!((any.archetype, any.raw, any.to_bits()), (9, id.raw, 9 << 64 | 7 << 32 | 3));
        assert_eq!(format!("{any:?}"), "0000000000000009#3v7");
        assert!(Id::<u8>::from_bits(3).is_none() && AnyId::from_bits(9 << 64 | 3).is_none());
    }

    #[test]
    fn slots_compare_and_hash_by_position() {
        let ([first, second], hasher) = ([2, 5].map(Slot::<u8>::new), RandomState::new());
        assert!(first < second && first != second && second == Slot::new(5));
        assert_ne!(hasher.hash_one(first), hasher.hash_one(second));
        assert_eq!((second.index(), format!("{second:?}")), (5, "u8@5".to_owned()));
    }
}
