//! The value behind `query!`.

use std::error::Error;
use std::ops::Range;
use std::{array, fmt};

use super::gait::UNTRIED;
use super::walk::Walk;
use super::{Gait, Iter, Memo, QueryKey, Runs, Select, Source, Term, drive};
use crate::storage::bits::WORD;
use crate::table::Table;
use crate::world::{Dying, Shared};
use crate::{Archetype, Id, Key};

pub(super) type SharedItem<'w, 'q, S> = <<S as Term>::Shared as Term>::Item<'w, 'q>;

/// The rows that match some terms. Write its type with [`query!`](crate::query), which lists them.
///
/// `MUT` is whether any term writes. If none does, every method takes `&self`. Through `&self` a
/// query that writes yields read-only items: `&T` for `mut` columns, and a `bool` for an `entry`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ship { fuel: u32 }
/// # subscription! { struct Docked; }
/// # world! { struct Sea { archetypes: [Ship(Docked)], events: [u32] } }
/// # let mut sea = Sea::new();
/// let ship = sea.spawn_with(Ship { fuel: 1 }, Docked);
/// sea.spawn(Ship { fuel: 2 });
/// sea.query_mut::<query!(Ship { mut fuel }, with Docked)>().for_each(|fuel| *fuel += 10);
///
/// let tanks = sea.query::<query!(Ship { fuel })>();
/// assert_eq!((tanks.get(ship), tanks.iter().sum()), (Some(&11), 13));
/// ```
pub struct Query<'w, S: Source, const MUT: bool> {
    pub(crate) view: S::View<'w, 'w>,
    /// What its system despawns, and the tables that those marks are about.
    pub(crate) dying: Option<(&'w Dying, &'w [Table])>,
    /// In a system.
    pub(crate) memo: Option<&'w Memo>,
}

impl<'w, S: Source, const MUT: bool> Query<'w, S, MUT> {
    #[inline(always)]
    pub(crate) fn new(view: S::View<'w, 'w>, shared: Shared<'w>) -> Self {
        Self { view, dying: with_tables(shared.dying, shared.tables), memo: None }
    }

    /// The number of rows. With a filter this counts them, 64 at a time.
    #[must_use]
    pub fn len(&self) -> usize {
        match self.lasting_memo() {
            Some(memo) => memo.census::<S>(&self.view).len,
            None => S::count(&self.view, 0..S::end(&self.view)),
        }
    }

    /// A query that writes may change what it matches, and one of all rows has nothing to search for.
    #[inline(always)]
    fn lasting_memo(&self) -> Option<&'w Memo> {
        self.memo.filter(|_| !MUT && !S::is_unbroken(&self.view))
    }

    #[inline(always)]
    fn few(&self) -> Option<&'w [usize]> {
        self.lasting_memo()?.few::<S>(&self.view)
    }

    /// Slots that include all matches, from the start of a word.
    #[inline(always)]
    fn span(&self) -> Range<usize> {
        match self.few() {
            None => 0..S::end(&self.view),
            Some([]) => 0..0,
            Some(few) => few[0] / WORD * WORD..few[few.len() - 1] + 1,
        }
    }

    #[inline(always)]
    pub(super) fn gait(&self) -> &'w Gait {
        self.memo.map_or(&UNTRIED, |memo| &memo.gait)
    }

    /// Whether no row matches.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        if self.lasting_memo().is_some_and(|memo| memo.repeats()) {
            return self.len() == 0;
        }
        !Walk::new(0..S::end(&self.view)).advance::<S>(&self.view)
    }

    /// Whether an entity is alive and matches.
    #[must_use]
    #[inline]
    pub fn contains(&self, key: impl QueryKey<S::Of>) -> bool {
        self.find(key).is_some()
    }

    #[inline(always)]
    fn find(&self, key: impl QueryKey<S::Of>) -> Option<usize> {
        S::locate(&self.view, key)
    }

    /// The view for a loop that writes.
    #[inline(always)]
    pub(super) fn all_mut(&mut self) -> S::View<'w, '_> {
        S::note_matches(&mut self.view);
        S::reborrow(&mut self.view)
    }
}

impl<A: Archetype, T: Term, const MUT: bool> Query<'_, Select<A, T>, MUT> {
    /// The id of a live entity of the query's archetype, whether or not it matches.
    #[must_use]
    #[inline]
    pub fn id_of(&self, key: impl Key<A>) -> Option<Id<A>> {
        let rows = self.view.0;
        key.handle()?.live_slot(rows).map(|slot| Id::new(rows.id_at(slot)))
    }
}

impl<'w, S: Source<Shared: Source>, const MUT: bool> Query<'w, S, MUT> {
    /// The read-only item of an entity, given a [`Key`], if it is alive and matches.
    #[must_use]
    #[inline(always)]
    pub fn get(&self, key: impl QueryKey<S::Of>) -> Option<SharedItem<'w, '_, S>> {
        S::Shared::item_of(S::share(&self.view), key)
    }

    /// The read-only item of the one row that matches, or `None` if there are none or several.
    #[must_use]
    pub fn single(&self) -> Option<SharedItem<'w, '_, S>> {
        only(self.iter())
    }

    /// The read-only items. `for item in &query` does the same.
    #[inline]
    pub fn iter(&self) -> Iter<'w, '_, S::Shared> {
        Iter::with_known(S::share(&self.view), self.few())
    }
}

impl<'w, S: Source<Shared: Source>> Query<'w, S, false> {
    /// Calls `f` with each item, in slot order. This is the fastest loop: runs of consecutive rows
    /// are compiled for the widest vectors that the processor has.
    #[inline]
    pub fn for_each<'q>(&'q self, f: impl FnMut(SharedItem<'w, 'q, S>)) {
        drive::for_each_shared::<S::Shared>(S::share(&self.view), self.span(), f);
    }

    /// What `#[system]` makes of a `for_each` whose closure assigns to variables of the system.
    #[doc(hidden)]
    #[inline]
    pub fn for_each_with<'q, B>(
        &'q self,
        variables: B,
        f: impl FnMut(B, SharedItem<'w, 'q, S>) -> B,
    ) -> B {
        self.iter().fold(variables, f)
    }

    /// The matching rows as runs of consecutive slots, with a slice for each column.
    ///
    /// The slices of a run are aligned: they have one length, and an index is one row in all of
    /// them. With a payload column, a run also ends at each multiple of 64 slots. A term that has
    /// no slice to show (`@slot`, `@id`, a link, `maybe`, `entry`, a tracked `mut`) yields an
    /// iterator of that length.
    #[inline]
    pub fn runs(&self) -> Runs<'w, '_, S::Shared> {
        Runs::new(S::share(&self.view))
    }
}

impl<'w, S: Source> Query<'w, S, true> {
    /// Calls `f` with each item, in slot order. This is the fastest loop: runs of consecutive rows
    /// are compiled for the widest vectors that the processor has.
    #[inline]
    pub fn for_each(&mut self, f: impl FnMut(S::Item<'w, '_>)) {
        S::note_matches(&mut self.view);
        drive::for_all::<S>(self.gait(), &mut self.view, f);
    }

    #[doc(hidden)]
    #[inline]
    pub fn for_each_with<B>(&mut self, variables: B, f: impl FnMut(B, S::Item<'w, '_>) -> B) -> B {
        S::note_matches(&mut self.view);
        drive::fold_all::<S, B>(self.gait(), &mut self.view, variables, f)
    }

    /// The items, for writing. `for item in &mut query` does the same.
    #[inline]
    pub fn iter_mut(&mut self) -> Iter<'w, '_, S> {
        Iter::new(self.all_mut())
    }

    /// As for a read-only query, with a `&mut [T]` for each `mut` column.
    #[inline]
    pub fn runs(&mut self) -> Runs<'w, '_, S> {
        Runs::new(self.all_mut())
    }

    /// The item of an entity for writing, if it is alive and matches.
    #[inline(always)]
    pub fn get_mut(&mut self, key: impl QueryKey<S::Of>) -> Option<S::Item<'w, '_>> {
        let slot = self.find(key)?;
        S::note_row(&mut self.view, slot);
        Some(S::item(&mut S::reborrow(&mut self.view), slot))
    }

    /// The item of the one row that matches for writing, or `None` if there are none or several.
    pub fn single_mut(&mut self) -> Option<S::Item<'w, '_>> {
        only(self.iter_mut())
    }

    /// The items of several entities at once, for writing.
    ///
    /// # Errors
    /// If one of them is dead or does not match, or two keys name the same entity.
    #[doc(alias = "get_many_mut")]
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        keys: [impl QueryKey<S::Of>; N],
    ) -> Result<[S::Item<'w, '_>; N], DisjointError> {
        let mut wanted = [(0, 0); N];
        for (position, key) in keys.into_iter().enumerate() {
            wanted[position] =
                (self.find(key).ok_or(DisjointError::NoMatch { position })?, position);
        }
        wanted.sort_unstable();
        if let Some(&[(_, first), (_, second)]) = wanted.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(DisjointError::SameEntity { first, second });
        }
        wanted.iter().for_each(|&(slot, _)| S::note_row(&mut self.view, slot));
        let mut view = S::reborrow(&mut self.view);
        let mut items = array::from_fn(|_| None);
        for (slot, position) in wanted {
            items[position] = Some(S::item(&mut view, slot));
        }
        Ok(items.map(|item| item.expect("every position was filled")))
    }
}

#[inline]
fn with_tables<'w>(
    dying: Option<&'w Dying>,
    tables: &'w [Table],
) -> Option<(&'w Dying, &'w [Table])> {
    Some((dying?, tables))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

impl<'w, 'q, S, const MUT: bool> IntoIterator for &'q Query<'w, S, MUT>
where
    S: Source<Shared: Source>,
{
    type Item = SharedItem<'w, 'q, S>;
    type IntoIter = Iter<'w, 'q, S::Shared>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'w, 'q, S: Source, const MUT: bool> IntoIterator for &'q mut Query<'w, S, MUT> {
    type Item = S::Item<'w, 'q>;
    type IntoIter = Iter<'w, 'q, S>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        Iter::new(self.all_mut())
    }
}

impl<'w, S: Source, const MUT: bool> IntoIterator for Query<'w, S, MUT> {
    type Item = S::Item<'w, 'w>;
    type IntoIter = Iter<'w, 'w, S>;

    #[inline]
    fn into_iter(mut self) -> Self::IntoIter {
        S::note_matches(&mut self.view);
        Iter::new(self.view)
    }
}

impl<S: Source, const MUT: bool> fmt::Debug for Query<'_, S, MUT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").field("len", &self.len()).finish()
    }
}

/// Why [`Query::get_disjoint_mut`] refused its keys. Positions count from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DisjointError {
    /// An entity is dead or does not match the query.
    NoMatch {
        /// Which key.
        position: usize,
    },
    /// Two keys name one entity.
    SameEntity {
        /// The earlier key.
        first: usize,
        /// The later key.
        second: usize,
    },
}

impl fmt::Display for DisjointError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoMatch { position } => {
                write!(f, "the entity of key {position} is dead or does not match the query")
            }
            Self::SameEntity { first, second } => {
                write!(f, "keys {first} and {second} name the same entity")
            }
        }
    }
}

impl Error for DisjointError {}
