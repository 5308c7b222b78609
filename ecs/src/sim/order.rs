//! Visiting a query's rows in a random order.

use std::hint::black_box;

use super::Dice;
use crate::bits::{WORD, ones};
use crate::family::{Across, Family};
use crate::query::{Alike, Either, Select, Source, Term, word_of};
use crate::table::{ArchetypeOrFamily, Identifier, SlotIn};
use crate::{Archetype, Query};

/// The rows whose ids are looked up before any of them is visited.
const AHEAD: usize = 64;

/// The archetypes and terms of a query whose rows can be put in a random order: any query's.
pub trait Shuffles: Source {
    /// The member that a row is of, and its slot there.
    #[doc(hidden)]
    fn place(view: &Self::View<'_, '_>, row: usize) -> (usize, usize);

    #[doc(hidden)]
    const MEMBERS: usize = 1;
}

impl<A: Archetype, T: Term> Shuffles for Select<A, T> {
    #[inline]
    fn place(_: &Self::View<'_, '_>, row: usize) -> (usize, usize) {
        (0, row)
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
}

impl<F: Family, T: 'static, S: Shuffles> Shuffles for Select<F, T, Across<S>> {
    #[inline]
    fn place(view: &Self::View<'_, '_>, row: usize) -> (usize, usize) {
        S::place(view, row)
    }
}

impl<'w, S: Shuffles<Shared: Source>, const MUT: bool> Query<'w, S, MUT> {
    /// Calls `f` with each item in a random order, and lends it the dice meanwhile. Each call sees
    /// what those before it did. The rows are those that match as it begins.
    ///
    /// To read other rows of the query too, use [`shuffled`](Self::shuffled).
    pub fn for_each_shuffled(
        &mut self,
        dice: &mut Dice,
        mut f: impl FnMut(S::Item<'w, '_>, &mut Dice),
    ) {
        let rows = self.shuffled_rows(dice);
        S::note_matches(&mut self.view);
        for rows in rows.chunks(AHEAD) {
            // A pass of its own, so that its cache misses overlap.
            rows.iter().for_each(|&row| {
                _ = black_box(S::Shared::item(&mut S::share(&self.view), row as usize))
            });
            rows.iter()
                .for_each(|&row| f(S::item(&mut S::reborrow(&mut self.view), row as usize), dice));
        }
    }

    /// The slots of the rows that match now, in a random order. It does not borrow the query, so
    /// each turn can `get` its neighbours as they are by then, and `get_mut` itself.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use ecs::sim::Dice;
    /// # #[derive(Archetype)] struct Voter { view: u8, #[ecs(link)] friend: Option<Id<Voter>> }
    /// #[system]
    /// fn conform(mut voters: query!(Voter { mut view, friend }), mut dice: Dice) {
    ///     for voter in voters.shuffled(&mut dice) {
    ///         let friend = voters.get(voter).and_then(|(_, friend)| friend);
    ///         if let Ok([(ours, _), (theirs, _)]) = voters.get_disjoint_mut([Some(voter), friend]) {
    ///             *ours = *theirs;
    ///         }
    ///     }
    /// }
    /// ```
    pub fn shuffled(&self, dice: &mut Dice) -> std::vec::IntoIter<SlotIn<'w, S::Of>>
    where
        S::Of: ArchetypeOrFamily,
    {
        let slot = |row: u32| {
            let (member, slot) = S::place(&self.view, row as usize);
            <S::Of as ArchetypeOrFamily>::Id::slot(member, slot)
        };
        Vec::from_iter(self.shuffled_rows(dice).into_iter().map(slot)).into_iter()
    }

    fn shuffled_rows(&self, dice: &mut Dice) -> Vec<u32> {
        let end = S::end(&self.view);
        assert!(
            u32::try_from(end).is_ok(),
            "a shuffled query's archetypes have at most {} rows in all",
            u32::MAX
        );
        let mut rows = Vec::with_capacity(self.len());
        for word in 0..end.div_ceil(WORD) {
            rows.extend(ones(word, word_of::<S>(&self.view, word)).map(|row| row as u32));
        }
        dice.shuffle(&mut rows);
        rows
    }
}
