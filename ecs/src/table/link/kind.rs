//! Link columns: an id in the row, a slot in the column.

use std::fmt;
use std::marker::PhantomData;

use crate::Id;
use crate::names::id::RawId;
use crate::sealed::Sealed;
use crate::storage::{Flag, Storage};
use crate::table::kind::{Cells, CloneKind, MovableKind};
use crate::table::{
    ArchetypeOrFamily, Binding, Handle, Identifier, Key, Kind, NONE, ReadRun, Scope, Steps, Table,
    WriteRun,
};

/// A type that a link field can have.
#[diagnostic::on_unimplemented(
    message = "a link cannot have the type `{Self}`",
    label = "write `Option<Id<YourArchetype>>` or `Option<YourFamily>`",
    note = "a link is an `Option` because it reads `None` once its target is dead"
)]
pub trait LinkValue: Copy + 'static {
    type Id: Identifier<Of: ArchetypeOrFamily<Id = Self::Id>> + 'static;

    fn from_id(id: Option<Self::Id>) -> Self;
    fn into_id(self) -> Option<Self::Id>;
}

#[diagnostic::do_not_recommend]
impl<I: Identifier<Of: ArchetypeOrFamily<Id = I>> + 'static> LinkValue for Option<I> {
    type Id = I;

    #[inline(always)]
    fn from_id(id: Self) -> Self {
        id
    }

    #[inline(always)]
    fn into_id(self) -> Self {
        self
    }
}

type Of<V> = <<V as LinkValue>::Id as Identifier>::Of;

/// `V` is the field's type. `WATCHED` is set for a link that is tracked or indexed.
#[doc(hidden)]
pub struct Link<V, const WATCHED: bool>(PhantomData<V>);

/// A kind of column that holds packed slots of other tables.
pub trait LinkKind: Kind<Stored = u32> {
    /// The archetype or family that the links point at.
    type Of: ArchetypeOrFamily;
}

impl<V: LinkValue, const WATCHED: bool> LinkKind for Link<V, WATCHED> {
    type Of = Of<V>;
}

impl<V, const WATCHED: bool> Sealed for Link<V, WATCHED> {}

impl<V: LinkValue, const WATCHED: bool> Kind for Link<V, WATCHED> {
    type Value = V;
    type Stored = u32;
    type Taken = V;
    type Home = ();
    type Target<'w> = Scope<'w>;
    type Ref<'q> = V;
    type Item<'w, 'q> = Option<<V::Id as Identifier>::Slot<'w>>;
    type ItemMut<'w, 'q> = LinkMut<'w, 'q, Of<V>, V::Id>;
    type Slice<'w, 'q> = Steps<ReadRun<'q, u32, Scope<'w>>, Self::Item<'w, 'q>>;
    type SliceMut<'w, 'q> = Steps<WriteRun<'q, u32, Scope<'w>>, Self::ItemMut<'w, 'q>>;
    const WATCHED: bool = WATCHED;

    #[inline(always)]
    fn target<'w>(binding: &Binding, tables: &'w [Table]) -> Scope<'w> {
        binding.target(tables)
    }

    #[inline(always)]
    fn shorten<'s, 'w: 's>(target: Scope<'w>) -> Scope<'s> {
        target
    }

    #[inline]
    fn store(value: V, target: Scope<'_>, (): &()) -> u32 {
        let entity = value.into_id().map(V::Id::parts).map(|(member, id)| Handle::id(member, id));
        target.link_to(V::Id::PACKING, entity).unwrap_or(NONE)
    }

    #[inline]
    fn linked(value: &V) -> Option<(usize, RawId)> {
        value.into_id().map(Identifier::parts)
    }

    #[inline]
    fn from_link(target: Option<(usize, RawId)>) -> Option<V> {
        Some(V::from_id(target.map(|(member, id)| V::Id::from_parts(member, id))))
    }

    fn assign(stored: &mut u32, value: V, target: Scope<'_>) {
        *stored = Self::store(value, target, &());
    }

    #[inline]
    fn take(stored: u32, target: Scope<'_>) -> V {
        V::from_id(target.id_at(stored))
    }

    #[inline]
    fn show(stored: &u32, target: Scope<'_>) -> V {
        Self::take(*stored, target)
    }

    #[inline(always)]
    fn item<'w, 'q>(stored: &'q u32, target: Self::Target<'w>) -> Self::Item<'w, 'q> {
        target.live_slot_at::<V::Id>(*stored)
    }

    #[inline(always)]
    fn item_mut<'w, 'q>(
        stored: &'q mut u32,
        target: Self::Target<'w>,
        written: Flag<'q>,
    ) -> Self::ItemMut<'w, 'q> {
        LinkMut { stored, target, written: WATCHED.then_some(written), archetype: PhantomData }
    }

    fn slice<'w, 'q>(run: ReadRun<'q, u32, Self::Target<'w>>) -> Self::Slice<'w, 'q> {
        run.steps::<Self>()
    }

    fn slice_mut<'w, 'q>(run: WriteRun<'q, u32, Self::Target<'w>>) -> Self::SliceMut<'w, 'q> {
        run.steps::<Self>()
    }
}

impl<V: LinkValue, const WATCHED: bool> MovableKind for Link<V, WATCHED> {
    #[inline(always)]
    fn unpack(taken: V) -> V {
        taken
    }
}

impl<V: LinkValue, const WATCHED: bool> CloneKind for Link<V, WATCHED> {
    fn cloned(stored: &u32, target: Scope<'_>) -> V {
        Self::take(*stored, target)
    }

    fn copy<S: Storage>(to: &mut Cells<Self, S>, (): &(), from: &Cells<Self, S>) {
        S::copy(to, from);
    }
}

/// Write access to an `#[ecs(link)]` field that points at an `A`. For a family, `I` is the family too.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Archetype)]
/// struct Duck { #[ecs(link)] follows: Option<Id<Duck>> }
/// # world! { struct Pond { archetypes: [Duck] } }
/// # let mut pond = Pond::new();
///
/// let [mother, chick] = [(); 2].map(|()| pond.spawn(Duck { follows: None }));
/// pond.get_mut(chick).unwrap().follows.set(mother);
/// assert_eq!(pond.get(chick).unwrap().follows, Some(mother));
/// ```
pub struct LinkMut<'w, 'q, A, I = Id<A>> {
    stored: &'q mut u32,
    target: Scope<'w>,
    written: Option<Flag<'q>>,
    archetype: PhantomData<fn() -> (A, I)>,
}

impl<'w, A, I: Identifier> LinkMut<'w, '_, A, I> {
    /// The target's slot. `None` if there is no target, it is dead, or this system spawned it.
    #[must_use]
    #[inline]
    pub fn get(&self) -> Option<I::Slot<'w>> {
        self.target.live_slot_at::<I>(*self.stored)
    }

    /// The target's id. `None` if there is no target or it is dead.
    #[must_use]
    #[inline]
    pub fn id(&self) -> Option<I> {
        self.target.id_at(*self.stored)
    }

    /// Points the link at `target`, which may be an id that this system has just spawned.
    ///
    /// Returns whether the link now has a target: `None` or a dead id clears it.
    #[inline]
    pub fn set(&mut self, target: impl Key<A>) -> bool {
        let slot = self.target.link_to(I::PACKING, target.handle()).unwrap_or(NONE);
        if let Some(written) = &mut self.written {
            written.set(true);
        }
        *self.stored = slot;
        slot != NONE
    }

    /// Points the link at nothing.
    #[inline]
    pub fn clear(&mut self) {
        self.set(None::<Id<A>>);
    }
}

impl<A, I: Identifier> fmt::Debug for LinkMut<'_, '_, A, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id().fmt(f)
    }
}
