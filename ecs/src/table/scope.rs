//! Naming a row among several tables: the members of a family, or an archetype as a family of one.

use std::fmt::Debug;
use std::hash::Hash;

use super::{Archetype, Fields, Handle, NONE, Rows, Table};
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::id::RawId;
use crate::names::label::{Keys, TypeLabel};
use crate::{AnyId, Id, Slot};

/// An archetype, or a [`family!`](crate::family!) of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype",
    label = "add `#[derive(Archetype)]` to this type"
)]
pub trait ArchetypeOrFamily: Sized + 'static {
    /// An archetype's [`Id`], or the family itself.
    type Id: Identifier<Of = Self> + 'static;
    #[doc(hidden)]
    type Members: Archetypes;
    /// `()` for an archetype, and for a family `Across` its members.
    #[doc(hidden)]
    type Form;

    /// `AnyId::from`, for generic code.
    #[inline]
    fn to_any(id: Self::Id) -> AnyId {
        let (member, raw) = id.parts();
        AnyId { archetype: Self::Members::label(member).tag(), raw }
    }
}

#[diagnostic::do_not_recommend]
impl<A: Archetype> ArchetypeOrFamily for A {
    type Id = Id<A>;
    type Members = Member<A>;
    type Form = ();
}

/// The slot that goes with an archetype or a family.
pub type SlotIn<'w, X> = <<X as ArchetypeOrFamily>::Id as Identifier>::Slot<'w>;

/// Where a query looks the names of columns up.
#[doc(hidden)]
pub type First<X> = <<X as ArchetypeOrFamily>::Members as Archetypes>::First;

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

    /// An *index* and a generation, for keeping something about entities in a `Vec`. Indices are dense, and no
    /// two live entities have the same. The generation, which is never zero, tells apart those that had
    /// one index in turn.
    #[inline]
    fn to_index(self) -> (usize, u32) {
        let (member, RawId { index, generation }) = self.parts();
        // An index that does not fit is no entity's, and no list is that long.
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

/// A leaf of [`Archetypes`].
#[doc(hidden)]
pub struct Member<A>(std::marker::PhantomData<fn() -> A>);

/// A tree of pairs with a [`Member`] for each archetype.
#[doc(hidden)]
pub trait Archetypes: 'static {
    type First: Archetype;

    const LEN: usize;
    /// A read of their rows.
    const ROWS: &'static Accesses;
    /// That, and a look at the ids that a spawner is handing out.
    const ENTITIES: &'static Accesses;
    /// The accesses of a despawner.
    const DEATHS: &'static Accesses;
    const KEYS: &'static Keys;

    fn label(member: usize) -> TypeLabel;
    fn position(is_it: &impl Fn(TypeLabel) -> bool) -> Option<usize>;
}

impl<A: Archetype> Archetypes for Member<A> {
    type First = A;

    const LEN: usize = 1;
    const ROWS: &'static Accesses = &Accesses::One(Access::new(Mode::Read, Part::Rows, A::LABEL));
    const ENTITIES: &'static Accesses = &Accesses::All(&[
        Self::ROWS,
        &Accesses::One(Access::new(Mode::Read, Part::Newborns, A::LABEL)),
    ]);
    const DEATHS: &'static Accesses = crate::names::access::structural!(Part::Deaths);
    const KEYS: &'static Keys = &Keys::Member(A::LABEL.ident, A::Fields::KEYS);

    #[inline(always)]
    fn label(_: usize) -> TypeLabel {
        A::LABEL
    }

    #[inline(always)]
    fn position(is_it: &impl Fn(TypeLabel) -> bool) -> Option<usize> {
        is_it(A::LABEL).then_some(0)
    }
}

impl<L: Archetypes, R: Archetypes> Archetypes for (L, R) {
    type First = L::First;

    const LEN: usize = L::LEN + R::LEN;
    const ROWS: &'static Accesses = &Accesses::All(&[L::ROWS, R::ROWS]);
    const ENTITIES: &'static Accesses = &Accesses::All(&[L::ENTITIES, R::ENTITIES]);
    const DEATHS: &'static Accesses = &Accesses::All(&[L::DEATHS, R::DEATHS]);
    const KEYS: &'static Keys = &Keys::Both(L::KEYS, R::KEYS);

    #[inline(always)]
    fn label(member: usize) -> TypeLabel {
        member.checked_sub(L::LEN).map_or_else(|| L::label(member), R::label)
    }

    #[inline(always)]
    fn position(is_it: &impl Fn(TypeLabel) -> bool) -> Option<usize> {
        L::position(is_it).or_else(|| Some(L::LEN + R::position(is_it)?))
    }
}

/// How a member, and a slot or an id index in its table, share 32 bits. The member has the low ones,
/// so that an array by such numbers stays dense, and an archetype's are just its own.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Packing {
    bits: u32,
}

impl Packing {
    #[inline(always)]
    pub(crate) const fn of(members: usize) -> Self {
        Self { bits: members.next_power_of_two().trailing_zeros() }
    }

    #[inline(always)]
    pub(crate) const fn is_single(self) -> bool {
        self.bits == 0
    }

    /// The first number that does not fit.
    #[inline(always)]
    pub(crate) const fn limit(self) -> usize {
        (NONE >> self.bits) as usize
    }

    #[inline(always)]
    pub(crate) fn pack(self, member: usize, number: usize) -> u32 {
        let limit = self.limit();
        assert!(
            self.is_single() || number < limit,
            "a member of this family holds at most {limit} entities"
        );
        (number << self.bits | member) as u32
    }

    /// `NONE` gives a number that no row has, and a member that may not exist.
    #[inline(always)]
    pub(crate) const fn unpack(self, packed: u32) -> (usize, usize) {
        ((packed & ((1 << self.bits) - 1)) as usize, (packed >> self.bits) as usize)
    }
}

/// The rows of each member.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Scope<'w> {
    /// Spares an archetype the look-up.
    first: &'w Rows,
    tables: &'w [Table],
    members: &'static [usize],
}

impl<'w> Scope<'w> {
    /// `members` are positions in `tables`.
    #[inline(always)]
    pub(crate) fn new(tables: &'w [Table], members: &'static [usize]) -> Self {
        Self { first: &tables[members[0]].rows, tables, members }
    }

    #[inline(always)]
    pub(crate) fn packing(self) -> Packing {
        Packing::of(self.members.len())
    }

    /// Typed code knows `packing` as a constant, here and below.
    #[inline(always)]
    pub(crate) fn rows(self, packing: Packing, member: usize) -> Option<&'w Rows> {
        if packing.is_single() {
            return Some(self.first);
        }
        Some(&self.tables.get(*self.members.get(member)?)?.rows)
    }

    /// The member and the id of a packed slot, which may be a newborn's.
    #[inline(always)]
    pub(crate) fn parts_at(self, packing: Packing, link: u32) -> Option<(usize, RawId)> {
        let (member, slot) = packing.unpack(link);
        Some((member, self.rows(packing, member)?.link_id_at(slot)?))
    }

    #[inline(always)]
    pub(crate) fn id_at<I: Identifier>(self, link: u32) -> Option<I> {
        self.parts_at(I::PACKING, link).map(|(member, id)| I::from_parts(member, id))
    }

    #[inline(always)]
    pub(crate) fn live_slot_at<I: Identifier>(self, link: u32) -> Option<I::Slot<'w>> {
        let (member, slot) = I::PACKING.unpack(link);
        self.rows(I::PACKING, member)?.is_live(slot).then_some(I::slot(member, slot))
    }

    /// The packed id index of a live entity.
    #[inline]
    pub(crate) fn index_of(self, entity: Option<Handle>) -> Option<u32> {
        let (entity, packing) = (entity?, self.packing());
        let rows = self.rows(packing, entity.member)?;
        Some(packing.pack(entity.member, rows.id_at(entity.live_slot(rows)?).index as usize))
    }

    /// The packed slot that a link may hold, which a newborn has before its system returns.
    #[inline(always)]
    pub(crate) fn link_to(self, packing: Packing, entity: Option<Handle>) -> Option<u32> {
        let entity = entity?;
        Some(packing.pack(entity.member, entity.link_slot(self.rows(packing, entity.member)?)?))
    }
}
