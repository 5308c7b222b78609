//! Changing a roster, which needs to know which entities are alive.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;

use crate::bounds::{ArchetypeOrFamily, Identifier, ListedIn};
use crate::extend::{After, Check, Entities, Roster, SystemError};
use crate::{AnyId, HasResource, Key, ResMut, SystemParam};

pub(super) type IdOf<A> = <A as ArchetypeOrFamily>::Id;

/// A lattice and timers have stubs of `Live`'s methods under this bound, which never holds. Instead
/// of "no method", rustc then prints the bound's name, which is the advice.
pub trait TakeLiveInASystemOrCallLiveOf {}

/// The system parameter that changes a [`Lattice`](super::Lattice) or [`Timers`](super::Timers), at
/// once. It dereferences to the resource for reading.
///
/// Its methods take an id or a slot. An entity that this system has spawned is alive, and one that it
/// has despawned is gone at once.
///
/// [The module](crate::sim) has an example.
#[derive(SystemParam)]
#[ecs(crate = crate, from = Parts<'w, R>)]
pub struct Live<'w, R: Roster<Id: Identifier<Of: ArchetypeOrFamily>>> {
    pub(super) roster: &'w mut R,
    pub(super) entities: Entities<'w, <R::Id as Identifier>::Of>,
    /// `None` outside a system.
    pub(super) unplaced: Option<&'w mut BTreeSet<AnyId>>,
}

type Parts<'w, R> =
    (Entities<'w, <<R as Roster>::Id as Identifier>::Of>, ResMut<'w, R>, After<'w, Unplaced>);

/// The newborns for which a lattice had no room.
#[derive(Default)]
pub struct Unplaced(BTreeSet<AnyId>);

impl<'w, A: ArchetypeOrFamily<Id = R::Id>, R: Roster<Id: Identifier<Of = A>>> Live<'w, R> {
    /// Borrows a world's resource outside systems: `Live::<Lattice<Ant>>::of(&mut world)`.
    pub fn of<W: HasResource<R>>(world: &'w mut W) -> Self
    where
        A: ListedIn<W>,
    {
        let (entities, roster) = Entities::with_resource(world);
        Self { roster, entities, unplaced: None }
    }

    /// Takes out the entries that the roster hides, which must happen before the roster changes.
    #[inline(always)]
    pub(super) fn catch_up(&mut self) {
        while R::DEATH_WATCH.and_then(|watch| watch(self.roster)).is_some_and(|it| it.is_pending())
        {
            self.forget_one_pending();
        }
    }

    #[inline(always)]
    pub(super) fn forget_one_pending(&mut self) {
        #[cold]
        #[inline(never)]
        fn forget<R: Roster<Id: Identifier>>(roster: &mut R) {
            if let Some(id) = R::DEATH_WATCH.and_then(|watch| watch(roster)?.take_pending()) {
                roster.forget(id);
            }
        }
        forget(self.roster);
    }

    /// The id that a key stands for, which may be dead. The roster has no dead entries afterwards.
    #[inline(always)]
    pub(super) fn id(&mut self, entity: impl Key<A>) -> Option<R::Id> {
        self.catch_up();
        self.entities.id(entity)
    }
}

/// Reserves memory for a list by id index that is being deserialized, or fails if an index is too
/// great.
#[cfg(feature = "persist")]
pub(super) fn make_room<T, E: serde::de::Error>(
    list: &mut Vec<T>,
    positions: impl Iterator<Item = usize>,
) -> Result<(), E> {
    let len = positions.max().map_or(0, |last| last.saturating_add(1));
    let fits = len < u32::MAX as usize && list.try_reserve_exact(len).is_ok();
    fits.then_some(()).ok_or_else(|| E::custom("an id is too great for this machine's memory"))
}

impl<R: Roster<Id: Identifier<Of: ArchetypeOrFamily>>> Deref for Live<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.roster
    }
}

impl<R: Roster<Id: Identifier<Of: ArchetypeOrFamily>> + fmt::Debug> fmt::Debug for Live<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Live").field(&self.roster).finish()
    }
}

impl<'w, R: Roster<Id: Identifier<Of: ArchetypeOrFamily>>> From<Parts<'w, R>> for Live<'w, R> {
    #[inline]
    fn from((entities, roster, After(Unplaced(unplaced))): Parts<'w, R>) -> Self {
        Self { roster: ResMut::into_inner(roster), entities, unplaced: Some(unplaced) }
    }
}

impl Check for Unplaced {
    fn after(self, is_alive: &dyn Fn(AnyId) -> bool) -> Result<(), SystemError> {
        let mut homeless = self.0.iter().copied().filter(|&id| is_alive(id));
        let Some(first) = homeless.next() else { return Ok(()) };
        let problem = format!(
            "it has left {} of its newborns without a cell, such as {first}, since `insert` found no \
             room in the lattice: spawn only where there is room, or where `insert` returns `false`, \
             despawn the entity, or `remove` it to let it live outside",
            1 + homeless.count(),
        );
        Err(problem.into())
    }
}
