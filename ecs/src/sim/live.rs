//! Writing a resource that lists entities, which takes knowing who is alive.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;

use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::id::RawId;
use crate::names::label::TypeLabel;
use crate::system::{Param, ParamIn};
use crate::table::{ArchetypeOrFamily, Archetypes, Identifier, Scope};
use crate::world::{Commit, DeathWatch, Lender, ListedIn, Phase, Roster, State};
use crate::{HasResource, Key};

pub(super) type IdOf<A> = <A as ArchetypeOrFamily>::Id;

/// The system parameter that changes a [`Lattice`](super::Lattice) or [`Timers`](super::Timers), at
/// once. It dereferences to that for reading.
///
/// Its methods take an id or a slot. An entity that this system has spawned is alive, and one that it
/// has despawned is gone at once.
///
/// [The module](crate::sim) has an example.
pub struct Live<'w, R> {
    pub(super) roster: &'w mut R,
    tables: Scope<'w>,
    /// In a system.
    pub(super) unplaced: Option<&'w mut Unplaced>,
}

/// The newborns for which a lattice had no room, each with its member.
#[derive(Default)]
pub struct Unplaced(pub(super) BTreeSet<(usize, RawId)>);

impl<'w, R: Roster> Live<'w, R> {
    /// Borrows a world's resource outside systems: `Live::<Lattice<Ant>>::of(&mut world)`.
    pub fn of<W: HasResource<R>>(world: &'w mut W) -> Self
    where
        R::Of: ListedIn<W>,
    {
        world.resource_mut::<R>();
        let state = W::state_mut(world);
        state.mend_rosters(false);
        Self {
            unplaced: None,
            roster: W::stored_mut(&mut state.store),
            tables: Scope::new(&state.tables, R::Of::TABLES),
        }
    }

    /// The id that a key stands for, which may be dead. That takes no look-up for an id. The roster has no
    /// dead entries afterwards.
    #[inline]
    pub(super) fn id(&mut self, entity: impl Key<R::Of>) -> Option<IdOf<R::Of>> {
        DeathWatch::catch_up(self.roster);
        let entity = entity.handle()?;
        let rows = self.tables.rows(IdOf::<R::Of>::PACKING, entity.member)?;
        Some(Identifier::from_parts(entity.member, entity.raw_id(rows)?))
    }

    #[inline]
    pub(super) fn is_alive(&mut self, entity: IdOf<R::Of>) -> bool {
        let (member, id) = entity.parts();
        let rows = self.tables.rows(IdOf::<R::Of>::PACKING, member);
        rows.is_some_and(|rows| rows.link_slot_of(id).is_some())
            && !self.roster.death_watch().hides::<IdOf<R::Of>>(pack(entity).0)
    }

    /// Notes that a live entity found no place, which the commit looks into if it is a newborn.
    #[cold]
    pub(super) fn note_unplaced(&mut self, entity: IdOf<R::Of>) {
        let (member, id) = entity.parts();
        let rows = self.tables.rows(IdOf::<R::Of>::PACKING, member);
        if let Some(unplaced) =
            self.unplaced.as_mut().filter(|_| rows.is_some_and(|it| it.slot_of(id).is_none()))
        {
            unplaced.0.insert((member, id));
        }
    }
}

/// An entity's position in a list by id, and its generation.
#[inline]
pub(super) fn pack<I: Identifier>(entity: I) -> (usize, u32) {
    let (member, id) = entity.parts();
    // An index that does not fit is no entity's, and no list is that long.
    let position = if (id.index as usize) < I::PACKING.limit() {
        I::PACKING.pack(member, id.index as usize)
    } else {
        u32::MAX
    };
    (position as usize, id.generation.get())
}

#[inline]
pub(super) fn unpack<I: Identifier>(position: u32, generation: u32) -> I {
    let (member, index) = I::PACKING.unpack(position);
    I::from_parts(
        member,
        RawId {
            index: index as u32,
            generation: generation.try_into().unwrap_or(std::num::NonZeroU32::MAX),
        },
    )
}

/// Whether the world that is being loaded can have an entity. A list by id must have no room made for one
/// that it cannot, since a file can name any.
#[cfg(feature = "persist")]
pub(super) fn can_exist<A: ArchetypeOrFamily>(entity: IdOf<A>) -> bool {
    let (member, id) = entity.parts();
    crate::persist::loading::can_exist(A::Members::label(member).tag(), id)
}

/// For a list by id that is being deserialized.
#[cfg(feature = "persist")]
pub(super) fn make_room<T, E: serde::de::Error>(
    list: &mut Vec<T>,
    positions: impl Iterator<Item = usize>,
) -> Result<(), E> {
    let len = positions.max().map_or(0, |last| last.saturating_add(1));
    let fits = len < u32::MAX as usize && list.try_reserve_exact(len).is_ok();
    fits.then_some(()).ok_or_else(|| E::custom("an id is too great for this machine's memory"))
}

impl<R> Deref for Live<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.roster
    }
}

impl<R: fmt::Debug> fmt::Debug for Live<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Live").field(&self.roster).finish()
    }
}

impl<R: Roster> Param for Live<'_, R> {
    type Item<'w> = Live<'w, R>;
    type Kept = Unplaced;

    const ACCESSES: &'static Accesses = &Accesses::All(&[
        <<R::Of as ArchetypeOrFamily>::Members as Archetypes>::ROWS,
        &Accesses::One(Access::new(Mode::Write, Part::Resource, TypeLabel::of::<R>())),
    ]);
}

impl<W: HasResource<R>, C, R: Roster<Of: ListedIn<W>>> ParamIn<W, C> for Live<'_, R> {
    fn lend<'w>(
        unplaced: &'w mut Unplaced,
        _: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Live<'w, R> {
        if let Some(at) = W::TRACKED {
            lender.shared.resource_writes[at].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
        Live {
            roster: W::stored_loan(lender.loans()).take(),
            tables: Scope::new(lender.shared.tables, R::Of::TABLES),
            unplaced: Some(unplaced),
        }
    }

    fn commit(unplaced: &mut Unplaced, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase != Phase::Check || unplaced.0.is_empty() {
            return;
        }
        let mut homeless =
            std::mem::take(&mut unplaced.0).into_iter().filter_map(|(member, id)| {
                state.tables[R::Of::TABLES[member]].rows.slot_of(id)?;
                let entity = IdOf::<R::Of>::from_parts(member, id);
                W::stored(&state.store).entry(entity).is_none().then_some(entity)
            });
        if let Some(first) = homeless.next() {
            state.scratch.complaint = Some(format!(
                "it has left {} of its newborns without a cell, such as {first:?}, since `insert` found no \
                 room in the `{}`: spawn only where there is room, or where `insert` returns `false`, \
                 despawn the entity, or `remove` it to let it live outside",
                1 + homeless.count(),
                TypeLabel::of::<R>().name(),
            ));
        }
    }
}
