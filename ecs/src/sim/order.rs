//! Visiting a query's rows in a random order.

use std::hint::black_box;

use super::Dice;
use crate::family::{Across, Family};
use crate::query::{Alike, Either, Select, Source, Term, word_of};
use crate::storage::bits::{WORD, ones};
use crate::table::{ArchetypeOrFamily, Identifier, Rows, SlotIn};
use crate::world::SharedSet;
use crate::{Archetype, Query};

/// The rows whose ids are looked up before any of them is visited.
const AHEAD: usize = 64;

/// What a query's system has despawned, by member. It is empty if that has no despawner.
struct Despawned<'w>(Vec<&'w SharedSet>);

impl Despawned<'_> {
    #[inline]
    fn lacks(&self, (member, slot): (usize, usize)) -> bool {
        self.0.get(member).is_none_or(|marks| !marks.contains(slot))
    }
}

/// The archetypes and terms of a query whose rows can be put in a random order: any query's.
pub trait Shuffles: Source {
    /// The member that a row is of, and its slot there.
    #[doc(hidden)]
    fn place(view: &Self::View<'_, '_>, row: usize) -> (usize, usize);

    #[doc(hidden)]
    fn rows<'w>(view: &Self::View<'w, '_>, member: usize) -> &'w Rows;

    #[doc(hidden)]
    const MEMBERS: usize = 1;
}

impl<A: Archetype, T: Term> Shuffles for Select<A, T> {
    #[inline]
    fn place(_: &Self::View<'_, '_>, row: usize) -> (usize, usize) {
        (0, row)
    }

    fn rows<'w>(view: &Self::View<'w, '_>, _: usize) -> &'w Rows {
        view.0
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

    fn rows<'w>(view: &Self::View<'w, '_>, member: usize) -> &'w Rows {
        let right = member.checked_sub(L::MEMBERS);
        right.map_or_else(|| L::rows(&view.left, member), |member| R::rows(&view.right, member))
    }
}

impl<F: Family, T: 'static, S: Shuffles> Shuffles for Select<F, T, Across<S>> {
    const MEMBERS: usize = S::MEMBERS;

    fn rows<'w>(view: &Self::View<'w, '_>, member: usize) -> &'w Rows {
        S::rows(view, member)
    }

    #[inline]
    fn place(view: &Self::View<'_, '_>, row: usize) -> (usize, usize) {
        S::place(view, row)
    }
}

impl<'w, S: Shuffles<Shared: Source>, const MUT: bool> Query<'w, S, MUT> {
    /// Calls `f` with each item in a random order, and lends it the dice meanwhile. Each call sees
    /// what those before it did. The rows are those that match as it begins, and one that the system
    /// has despawned by its turn is passed over.
    ///
    /// To read other rows of the query too, use [`shuffled`](Self::shuffled).
    pub fn for_each_shuffled(
        &mut self,
        dice: &mut Dice,
        mut f: impl FnMut(S::Item<'w, '_>, &mut Dice),
    ) {
        let (rows, dead) = (self.shuffled_rows(dice), self.despawned());
        S::note_matches(&mut self.view);
        for rows in rows.chunks(AHEAD) {
            // A pass of its own, so that its cache misses overlap.
            rows.iter().for_each(|&row| {
                _ = black_box(S::Shared::item(&mut S::share(&self.view), row as usize))
            });
            for row in rows.iter().map(|&row| row as usize) {
                if dead.lacks(S::place(&self.view, row)) {
                    f(S::item(&mut S::reborrow(&mut self.view), row), dice);
                }
            }
        }
    }

    /// The slots of the rows that match now, in a random order, without those that the system has
    /// despawned by their turns. It does not borrow the query, so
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
    pub fn shuffled(
        &self,
        dice: &mut Dice,
    ) -> impl Iterator<Item = SlotIn<'w, S::Of>> + use<'w, S, MUT>
    where
        S::Of: ArchetypeOrFamily,
    {
        let places =
            self.shuffled_rows(dice).into_iter().map(|row| S::place(&self.view, row as usize));
        let places = Vec::from_iter(places.map(|(member, slot)| [member as u32, slot as u32]));
        let (places, dead) =
            (places.into_iter().map(|it| it.map(|it| it as usize).into()), self.despawned());
        let turns = places.filter(move |&place| dead.lacks(place));
        turns.map(|(member, slot)| <S::Of as ArchetypeOrFamily>::Id::slot(member, slot))
    }

    fn despawned(&self) -> Despawned<'w> {
        let marks = self.dying.into_iter().flat_map(|(dying, tables)| {
            (0..S::MEMBERS).map(move |member| {
                let rows = S::rows(&self.view, member);
                let table = tables.iter().position(|table| std::ptr::eq(&table.rows, rows));
                dying.slots(table.expect("the query is of this world"))
            })
        });
        Despawned(marks.collect())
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
