//! Reading an index, and bringing it up to date first.

use std::any::TypeId;
use std::borrow::Borrow;
use std::error::Error;
use std::hash::Hash;
use std::{fmt, mem};

use super::columns::{Indexed, IndexedIn, Unique, Value};
use super::crowd::Crowd;
use super::holders::{Holder, Holders};
use crate::World;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::id::RawId;
use crate::names::label::TypeLabel;
use crate::system::{EachParam, Param, ParamIn, shared};
use crate::table::{ArchetypeOrFamily, Identifier, Rows};
use crate::world::{Columns, Commit, Followers, Layout, Lender, Phase, State};

/// How many changed entities are fetched at once.
const AHEAD: usize = 64;

type IdOf<F> = <<F as Columns>::Holder as ArchetypeOrFamily>::Id;

/// The system parameter that finds entities by the value of the [`field!`](crate::field) `F`.
///
/// It shows the values as they were when the system started, also to a system that writes them. Given
/// a family's field, it covers all members.
///
/// [The module](crate::index) has an example.
pub struct Index<'w, F: Indexed> {
    holders: &'w Holders<Value<F>>,
}

fn id<F: Columns>((entity, generation): Holder) -> IdOf<F> {
    let (member, index) = IdOf::<F>::PACKING.unpack(entity);
    Identifier::from_parts(member, RawId { index: index as u32, generation })
}

impl<'w, F: Indexed> Index<'w, F> {
    fn new(followers: &'w Followers, position: usize) -> Self {
        Self { holders: followers.at(position).derived.downcast_ref().expect("it is this field's") }
    }

    /// The entities that have a value. Their order follows from their ids alone, so it is the same after
    /// a load, and no cleanup or regroup changes it.
    #[inline]
    pub fn of<Q: Eq + Hash + ?Sized>(
        &self,
        value: &Q,
    ) -> impl ExactSizeIterator<Item = IdOf<F>> + use<'w, F, Q>
    where
        Value<F>: Borrow<Q>,
    {
        let holders = self.holders;
        let (mut only, mut crowd, len) = match holders.find(value) {
            Ok(only) => (only, Default::default(), only.iter().len()),
            Err(crowd) => (None, crowd.iter(), crowd.len()),
        };
        (0..len).map(move |_| {
            let next = only.take().or_else(|| crowd.next().map(|entity| holders.holder(entity)));
            id::<F>(next.expect("they were counted"))
        })
    }

    /// The one entity that has a value, if any has.
    ///
    /// # Errors
    /// If several entities have the value. Nothing stops a write or a spawn from making a
    /// duplicate, and none replaces another: [`of`](Self::of) yields them all, and this works again
    /// once only one is left.
    #[inline]
    pub fn get<Q: Eq + Hash + ?Sized>(
        &self,
        value: &Q,
    ) -> Result<Option<IdOf<F>>, Duplicate<IdOf<F>>>
    where
        F: Unique,
        Value<F>: Borrow<Q>,
    {
        self.holders
            .find(value)
            .map(|only| only.map(id::<F>))
            .map_err(|crowd| self.duplicate(crowd))
    }

    /// A `Duplicate` for each value that several entities have, in the order of their ids.
    #[must_use]
    pub fn duplicates(&self) -> Vec<Duplicate<IdOf<F>>>
    where
        F: Unique,
    {
        let mut all: Vec<_> = self.holders.crowds().map(|crowd| self.duplicate(crowd)).collect();
        all.sort_by_key(|duplicate| duplicate.ids);
        all
    }

    #[cold]
    fn duplicate(&self, crowd: &Crowd) -> Duplicate<IdOf<F>> {
        let mut ids = crowd.iter().map(|entity| id::<F>(self.holders.holder(entity)));
        Duplicate { field: F::NAME, ids: [(); 2].map(|()| ids.next().expect("a crowd has two")) }
    }
}

impl<F: Indexed> fmt::Debug for Index<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").field("field", &F::NAME).finish_non_exhaustive()
    }
}

/// Several entities have one value in a field that should be unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Duplicate<Id> {
    /// The field's name.
    pub field: &'static str,
    /// The first two entities that have the value.
    pub ids: [Id; 2],
}

impl<Id: fmt::Debug> fmt::Display for Duplicate<Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { field, ids: [first, second] } = self;
        write!(f, "{first:?} and {second:?} have the same `{field}`, which should be unique")
    }
}

impl<Id: fmt::Debug> Error for Duplicate<Id> {}

/// Returns the index's position among the followers. The world's columns are settled.
fn refresh<W: Layout, F: IndexedIn<W>>(state: &mut State<W>) -> usize {
    let position = state.followers.position(TypeId::of::<F>()).unwrap_or_else(|| {
        let columns = (0..F::LEN).map(|member| *F::binding(&mut Lender::read_only(state), member));
        let (columns, holders) = (columns.collect(), Holders::<Value<F>>::default());
        state.followers.add(TypeId::of::<F>(), columns, Box::new(holders))
    });
    let (follower, packing) = (state.followers.at_mut(position), IdOf::<F>::PACKING);
    let holders: &mut Holders<Value<F>> =
        follower.derived.downcast_mut().expect("it is this field's");
    let rows = |member: usize| &state.tables[follower.columns[member].table].rows;
    let present = |member: usize, rows: &Rows, index: usize| {
        let (slot, generation) = rows.live_with_index(index)?;
        Some((F::value(&state.store, member, slot)?, generation))
    };

    // The index stays torn and stale if the user's code panics.
    if holders.is_torn {
        *holders = Holders::default();
    }
    holders.is_torn = true;
    if mem::replace(&mut follower.is_stale, true) {
        // After a restore most entities have the values that they had, and those cost a comparison.
        for member in 0..F::LEN {
            let (rows, known) = (rows(member), packing.count(member, holders.reach()));
            for index in 0..known.max(rows.index_count()) {
                holders.update(packing.pack(member, index), present(member, rows, index));
            }
        }
    } else {
        let now = |entity| {
            let (member, index) = packing.unpack(entity);
            present(member, rows(member), index)
        };
        for entities in follower.changed.list.chunks(AHEAD) {
            holders.fetch(entities, |entity| now(entity).map(|it| it.0));
            entities.iter().for_each(|&entity| holders.update(entity, now(entity)));
        }
    }
    holders.is_torn = false;
    follower.changed.clear();
    (follower.is_stale, follower.bytes) = (false, holders.bytes());
    position
}

impl<F: Indexed> Param for Index<'_, F> {
    type Item<'w> = Index<'w, F>;
    /// The index's position among the followers.
    type Kept = usize;

    const ACCESSES: &'static Accesses = &Accesses::All(&[
        F::WATCHES,
        &Accesses::One(Access::new(Mode::Read, Part::Index, TypeLabel::of::<F>())),
    ]);
}

impl<W: Layout, C, F: IndexedIn<W>> ParamIn<W, C> for Index<'_, F> {
    fn lend<'w>(position: &'w mut usize, _: &'w C, lender: &mut Lender<'_, 'w, W>) -> Index<'w, F> {
        Index::new(lender.shared.followers, *position)
    }

    fn commit(position: &mut usize, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Prepare {
            *position = refresh::<W, F>(state);
        }
    }
}

impl<W: Layout, C, F: IndexedIn<W>> EachParam<W, C> for Index<'_, F> {
    shared!(|index| Index { holders: index.holders });
}

/// Reading a world's indexes outside systems.
pub trait Indexes: World {
    /// Brings the index of a field up to date, and borrows it: `index::<field!(Player.team)>()`.
    fn index<F: IndexedIn<Self>>(&mut self) -> Index<'_, F> {
        let state = Self::state_mut(self);
        // Reading must not change the world's checksum, as sending lifecycle events would.
        state.settle_quietly();
        let position = refresh::<Self, F>(state);
        Index::new(&state.followers, position)
    }
}

impl<W: World> Indexes for W {}
