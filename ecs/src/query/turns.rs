//! Visiting a query's rows one at a time, in an order that the caller chooses.

use std::hint::black_box;

use super::either::{Alike, Either};
use super::pick::Candidates;
use super::query::Query;
use super::select::Select;
use super::source::Source;
use super::term::{Term, word_of};
use crate::Archetype;
use crate::names::label::TypeLabel;
use crate::storage::bits::{WORD, bit, ones};
use crate::table::{ArchetypeOrFamily, Identifier, Rows, SlotIn};
use crate::world::SharedSet;

/// A row's turn, from [`Query::turns`]. It is good only for the query that made it.
#[derive(Clone, Copy, Debug)]
pub struct Turn(u32);

/// The rows whose ids are looked up before any of them is visited.
const AHEAD: usize = 64;

/// What a query's system has despawned, if it has a despawner.
pub(super) struct Despawned<'w> {
    /// Those of the first member lie apart, so that one archetype allocates nothing.
    first: Option<&'w SharedSet>,
    rest: Vec<&'w SharedSet>,
}

impl Despawned<'_> {
    #[inline]
    pub(super) fn lacks(&self, (member, slot): (usize, usize)) -> bool {
        let marks = member.checked_sub(1).map_or(self.first, |nth| self.rest.get(nth).copied());
        marks.is_none_or(|marks| !marks.contains(slot))
    }
}

/// The archetypes and terms of a query whose rows can be visited in any order: any query's.
pub trait Shuffles: Source {
    /// The member that a row is of, and its slot there.
    #[doc(hidden)]
    fn place(view: &Self::View<'_, '_>, row: usize) -> (usize, usize);

    #[doc(hidden)]
    fn rows<'w>(view: &Self::View<'w, '_>, member: usize) -> &'w Rows;

    /// The inverse of `place`.
    #[doc(hidden)]
    fn row_of(view: &Self::View<'_, '_>, member: usize, slot: usize) -> usize;

    /// Whether a row is alive and matches.
    #[doc(hidden)]
    fn has(view: &Self::View<'_, '_>, row: usize) -> bool;

    #[doc(hidden)]
    fn label(member: usize) -> TypeLabel;

    /// The fewest rows of a member that include all matches, and that can be counted without a scan.
    #[doc(hidden)]
    fn candidates<'w>(view: &Self::View<'w, '_>, member: usize) -> Candidates<'w>;

    #[doc(hidden)]
    const MEMBERS: usize = 1;
}

impl<A: Archetype, T: Term> Shuffles for Select<A, T> {
    #[inline]
    fn place(_: &Self::View<'_, '_>, row: usize) -> (usize, usize) {
        (0, row)
    }

    #[inline(always)]
    fn rows<'w>(view: &Self::View<'w, '_>, _: usize) -> &'w Rows {
        view.0
    }

    #[inline(always)]
    fn row_of(_: &Self::View<'_, '_>, _: usize, slot: usize) -> usize {
        slot
    }

    #[inline(always)]
    fn has((rows, terms): &Self::View<'_, '_>, row: usize) -> bool {
        rows.is_live(row) && word_of::<T>(terms, row / WORD) & bit(row) != 0
    }

    #[inline(always)]
    fn label(_: usize) -> TypeLabel {
        A::LABEL
    }

    #[inline]
    fn candidates<'w>((rows, terms): &Self::View<'w, '_>, _: usize) -> Candidates<'w> {
        let mut fewest = Candidates::all(rows);
        T::filter_sets(terms, &mut |set, is_in| fewest.narrow(rows, set, is_in));
        fewest
    }
}

impl<L: Shuffles, R: Shuffles + Alike<L, Shared: Alike<L::Shared>>> Shuffles for Either<L, R> {
    const MEMBERS: usize = L::MEMBERS + R::MEMBERS;

    #[inline]
    fn place(view: &Self::View<'_, '_>, row: usize) -> (usize, usize) {
        let Some(row) = row.checked_sub(view.offset) else { return L::place(&view.left, row) };
        let (member, slot) = R::place(&view.right, row);
        (L::MEMBERS + member, slot)
    }

    #[inline(always)]
    fn rows<'w>(view: &Self::View<'w, '_>, member: usize) -> &'w Rows {
        let right = member.checked_sub(L::MEMBERS);
        right.map_or_else(|| L::rows(&view.left, member), |member| R::rows(&view.right, member))
    }

    #[inline(always)]
    fn row_of(view: &Self::View<'_, '_>, member: usize, slot: usize) -> usize {
        match member.checked_sub(L::MEMBERS) {
            None => L::row_of(&view.left, member, slot),
            Some(member) => view.offset + R::row_of(&view.right, member, slot),
        }
    }

    #[inline(always)]
    fn has(view: &Self::View<'_, '_>, row: usize) -> bool {
        match row.checked_sub(view.offset) {
            None => L::has(&view.left, row),
            Some(row) => R::has(&view.right, row),
        }
    }

    #[inline(always)]
    fn label(member: usize) -> TypeLabel {
        member.checked_sub(L::MEMBERS).map_or_else(|| L::label(member), R::label)
    }

    #[inline]
    fn candidates<'w>(view: &Self::View<'w, '_>, member: usize) -> Candidates<'w> {
        match member.checked_sub(L::MEMBERS) {
            None => L::candidates(&view.left, member),
            Some(member) => R::candidates(&view.right, member),
        }
    }
}

impl<'w, S: Shuffles<Shared: Source>, const MUT: bool> Query<'w, S, MUT> {
    /// A turn for each row that matches now, in the order of a loop. Reorder them, and pass them to
    /// [`for_each_turn`](Self::for_each_turn) or [`slots_in_turn`](Self::slots_in_turn).
    ///
    /// # Panics
    /// If the query's archetypes have over 2³² − 1 rows in all.
    #[must_use]
    #[inline]
    pub fn turns(&self) -> Vec<Turn> {
        let end = S::end(&self.view);
        assert!(
            u32::try_from(end).is_ok(),
            "a shuffled query's archetypes have at most {} rows in all",
            u32::MAX
        );
        let mut turns = Vec::with_capacity(self.len());
        for word in 0..end.div_ceil(WORD) {
            let turn = |row| Turn(row as u32);
            match word_of::<S>(&self.view, word) {
                u64::MAX => turns.extend((word * WORD..(word + 1) * WORD).map(turn)),
                mask => turns.extend(ones(word, mask).map(turn)),
            }
        }
        turns
    }

    /// Calls `f` with the item of each turn. Each call sees what those before it did, and a row that the
    /// system has despawned by its turn is passed over.
    #[inline(always)]
    pub fn for_each_turn(&mut self, turns: &[Turn], mut f: impl FnMut(S::Item<'w, '_>)) {
        let dead = self.despawned();
        S::note_matches(&mut self.view);
        for turns in turns.chunks(AHEAD) {
            let rows = turns.iter().map(|turn| turn.0 as usize);
            // A pass of its own, so that its cache misses overlap.
            rows.clone()
                .for_each(|row| _ = black_box(S::Shared::item(&mut S::share(&self.view), row)));
            for row in rows {
                if dead.lacks(S::place(&self.view, row)) {
                    f(S::item(&mut S::reborrow(&mut self.view), row));
                }
            }
        }
    }

    /// The slot of each turn, without those that the system has despawned by then. It does not borrow the query.
    pub fn slots_in_turn(
        &self,
        turns: &[Turn],
    ) -> impl Iterator<Item = SlotIn<'w, S::Of>> + use<'w, S, MUT>
    where
        S::Of: ArchetypeOrFamily,
    {
        let places = turns.iter().map(|turn| S::place(&self.view, turn.0 as usize));
        let places = Vec::from_iter(places.map(|(member, slot)| (member as u32, slot as u32)));
        let places = places.into_iter().map(|(member, slot)| (member as usize, slot as usize));
        let dead = self.despawned();
        let living = places.filter(move |&place| dead.lacks(place));
        living.map(|(member, slot)| <S::Of as ArchetypeOrFamily>::Id::slot(member, slot))
    }

    #[inline(always)]
    pub(super) fn despawned(&self) -> Despawned<'w> {
        let marks = |member| {
            let ((dying, tables), rows) = (self.dying?, S::rows(&self.view, member));
            let table = tables.iter().position(|table| std::ptr::eq(&table.rows, rows));
            Some(dying.slots(table.expect("the query is of this world")))
        };
        let rest =
            if S::MEMBERS > 1 { (1..S::MEMBERS).map_while(marks).collect() } else { Vec::new() };
        Despawned { first: marks(0), rest }
    }
}
