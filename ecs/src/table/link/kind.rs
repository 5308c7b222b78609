//! Link columns: an id in the row, a slot in the column.

use std::fmt;
use std::marker::PhantomData;

use crate::sealed::Sealed;
use crate::storage::{Flag, Storage};
use crate::table::kind::{Cells, CloneKind, MovableKind};
use crate::table::{Archetype, Key, Kind, NONE, ReadRun, Rows, Steps, WriteRun};
use crate::{Id, Slot};

/// A type that a link field can have.
#[diagnostic::on_unimplemented(
    message = "a link cannot have the type `{Self}`",
    label = "write `Option<Id<YourArchetype>>`",
    note = "a link is an `Option` because it reads `None` once its target is dead"
)]
pub trait LinkValue: Copy + 'static {
    type Target: Archetype;
    fn from_id(id: Option<Id<Self::Target>>) -> Self;
    fn into_id(self) -> Option<Id<Self::Target>>;
}

impl<A: Archetype> LinkValue for Option<Id<A>> {
    type Target = A;

    #[inline(always)]
    fn from_id(id: Self) -> Self {
        id
    }

    #[inline(always)]
    fn into_id(self) -> Self {
        self
    }
}

/// `V` is the field's type. `WATCHED` is set for a link that is tracked or indexed.
#[doc(hidden)]
pub struct Link<V, const WATCHED: bool>(PhantomData<V>);

/// A kind of column that holds slots of another table.
pub trait LinkKind: Kind<Stored = u32> {
    type Target: Archetype;
}

impl<V: LinkValue, const WATCHED: bool> LinkKind for Link<V, WATCHED> {
    type Target = V::Target;
}

impl<V, const WATCHED: bool> Sealed for Link<V, WATCHED> {}

impl<V: LinkValue, const WATCHED: bool> Kind for Link<V, WATCHED> {
    type Value = V;
    type Stored = u32;
    type Taken = V;
    type Home = ();
    type Ref<'q> = V;
    type Item<'w, 'q> = Option<Slot<'w, V::Target>>;
    type ItemMut<'w, 'q> = LinkMut<'w, 'q, V::Target>;
    type Slice<'w, 'q> = Steps<ReadRun<'w, 'q, u32>, Self::Item<'w, 'q>>;
    type SliceMut<'w, 'q> = Steps<WriteRun<'w, 'q, u32>, Self::ItemMut<'w, 'q>>;
    const WATCHED: bool = WATCHED;
    const IS_LINK: bool = true;

    #[inline]
    fn store(value: V, target: &Rows, (): &()) -> u32 {
        value.into_id().link_slot(target).map_or(NONE, |slot| slot as u32)
    }

    fn assign(stored: &mut u32, value: V, target: &Rows) {
        *stored = Self::store(value, target, &());
    }

    #[inline]
    fn take(stored: u32, target: &Rows) -> V {
        V::from_id(target.link_id_at(stored as usize).map(Id::new))
    }

    #[inline]
    fn show(stored: &u32, target: &Rows) -> V {
        Self::take(*stored, target)
    }

    #[inline(always)]
    fn item<'w, 'q>(stored: &'q u32, target: &'w Rows) -> Self::Item<'w, 'q> {
        live_slot(*stored, target)
    }

    #[inline(always)]
    fn item_mut<'w, 'q>(
        stored: &'q mut u32,
        target: &'w Rows,
        written: Flag<'q>,
    ) -> Self::ItemMut<'w, 'q> {
        LinkMut { stored, target, written: WATCHED.then_some(written), archetype: PhantomData }
    }

    fn slice<'w, 'q>(run: ReadRun<'w, 'q, u32>) -> Self::Slice<'w, 'q> {
        run.steps::<Self>()
    }

    fn slice_mut<'w, 'q>(run: WriteRun<'w, 'q, u32>) -> Self::SliceMut<'w, 'q> {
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
    fn cloned(stored: &u32, target: &Rows) -> V {
        Self::take(*stored, target)
    }

    fn copy<S: Storage>(to: &mut Cells<Self, S>, (): &(), from: &Cells<Self, S>) {
        S::copy(to, from);
    }
}

#[inline(always)]
fn live_slot<A>(stored: u32, target: &Rows) -> Option<Slot<'_, A>> {
    target.is_live(stored as usize).then_some(Slot::new(stored as usize))
}

/// Write access to an `#[ecs(link)]` field that points at an `A`.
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
pub struct LinkMut<'w, 'q, A> {
    stored: &'q mut u32,
    target: &'w Rows,
    written: Option<Flag<'q>>,
    archetype: PhantomData<fn() -> A>,
}

impl<'w, A> LinkMut<'w, '_, A> {
    /// The target's slot. `None` if there is no target, it is dead, or this system spawned it.
    #[must_use]
    #[inline]
    pub fn get(&self) -> Option<Slot<'w, A>> {
        live_slot(*self.stored, self.target)
    }

    /// The target's id. `None` if there is no target or it is dead.
    #[must_use]
    #[inline]
    pub fn id(&self) -> Option<Id<A>> {
        self.target.link_id_at(*self.stored as usize).map(Id::new)
    }

    /// Points the link at `target`, which may be an id that this system has just spawned.
    ///
    /// Returns whether the link now has a target: `None` or a dead id clears it.
    #[inline]
    pub fn set(&mut self, target: impl Key<A>) -> bool {
        let slot = target.link_slot(self.target).map_or(NONE, |slot| slot as u32);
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

impl<A> fmt::Debug for LinkMut<'_, '_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id().fmt(f)
    }
}
