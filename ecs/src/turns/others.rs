//! The rows of a query, but for that of the entity whose turn it is.

use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use either::Either;

use super::beside::{Params, Rest, Touched};
use super::source::PartView;
use super::{Beside, BesideIn, TurnSource, TurnSourceIn};
use crate::Query;
use crate::names::access::{Accesses, Side};
use crate::query::{
    Chance, QueryKey, QueryType, Shuffles, Source, Term, Tiling, Walk, matches, pick,
};
use crate::system::Param;
use crate::world::{Commit, Dying, Layout, Lender, State};

type SharedItem<'t, 'q, S> = <<<S as TurnSource>::Part as Term>::Shared as Term>::Item<'t, 'q>;

/// The other entities that match a [`query!`](crate::query), for a [`#[system(turns)]`](macro@crate::system).
/// It can have the very columns that the acting entity has, since it never yields that entity.
///
/// Its methods take an id, a slot or an `Option` of one, so what a search finds can be passed on as it is.
/// An entity that an earlier turn has spawned is there. One that is despawned is gone at once, but `get` and
/// `get_mut` reach it until the turn ends, so a hunter can read what it has eaten.
///
/// # Panics
/// If it is asked for an entity that the present turn has spawned, which has no fields until that turn ends.
///
/// ```
/// # #[cfg(feature = "sim")] {
/// # use ecs::prelude::*;
/// # use ecs::sim::Dice;
/// # #[derive(Archetype)] struct Trader { wealth: u32 }
/// #[system(turns)]
/// fn give(me: each!(Trader { mut wealth }), mut others: Others<query!(Trader { mut wealth })>, mut dice: Dice) {
///     if *me.wealth > 0 && let Some(wealth) = others.random_mut(&mut dice) {
///         *me.wealth -= 1;
///         *wealth += 1;
///     }
/// }
/// # }
/// ```
pub struct Others<'t, Q: QueryType<Source: TurnSource>> {
    /// The rows before the entity's own, and those after it.
    parts: [PartView<'t, Q::Source>; 2],
    /// The table of each member.
    tables: &'t [usize],
    /// The entity's own table and slot.
    own: (usize, usize),
    touched: Option<(&'t Touched, Params)>,
    dying: Option<&'t Dying>,
    /// Two rows can share a word of flags, so they stay on one thread.
    thread: PhantomData<*const ()>,
}

impl<'t, S: TurnSource, const MUT: bool> Others<'t, Query<'_, S, MUT>> {
    /// The read-only item of another entity, if it is alive and matches.
    #[must_use]
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, key: impl QueryKey<S::Of>) -> Option<SharedItem<'t, '_, S>> {
        Some(self.read(self.find(key)?))
    }

    /// Whether an entity is another one, is alive and matches.
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn contains(&self, key: impl QueryKey<S::Of>) -> bool {
        self.find(key).is_some_and(|row| self.is_other(row))
    }

    /// The read-only items, in slot order.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = SharedItem<'t, '_, S>> {
        let (view, (table, slot)) = (&self.parts[0], self.own);
        if self.dying.is_some() || !S::Part::is_unbroken(view) {
            return Either::Left(self.rows().map(|row| self.read(row)));
        }
        // All rows of one table are two runs, which a caller's loop can vectorise.
        let end = S::Part::end(view);
        let [before, after] = match self.tables[0].cmp(&table) {
            Ordering::Less => [0..end, end..end],
            Ordering::Equal => [0..slot, slot + 1..end],
            Ordering::Greater => [0..0, 0..end],
        };
        Either::Right(self.run(0, before).chain(self.run(1, after)))
    }

    /// The number of rows, which takes as long as [`Query::len`].
    #[must_use]
    pub fn len(&self) -> usize {
        if self.dying.is_some_and(|it| self.tables.iter().any(|&at| !it.slots(at).is_empty())) {
            return self.rows().count();
        }
        let (view, (table, slot)) = (&self.parts[0], self.own);
        let member = self.tables.iter().position(|&it| it == table);
        let has_own = member.is_some_and(|it| S::Part::has(view, S::Part::row_of(view, it, slot)));
        S::Part::count(view, 0..S::Part::end(view)) - usize::from(has_own)
    }

    /// Whether no other entity matches.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.rows().next().is_none()
    }

    /// The read-only item of a random other entity, as [`Query::random`] draws it.
    #[inline(always)]
    pub fn random(&self, dice: &mut impl Chance) -> Option<SharedItem<'t, '_, S>> {
        Some(self.read(self.pick(dice)?))
    }

    #[inline(always)]
    fn place(&self, row: usize) -> (usize, usize) {
        let (member, slot) = S::Part::place(&self.parts[0], row);
        (self.tables[member], slot)
    }

    /// Whether a row is neither the entity's own, nor despawned in this turn.
    #[inline(always)]
    fn is_other(&self, row: usize) -> bool {
        let (table, slot) = self.place(row);
        (table, slot) != self.own && !self.dying.is_some_and(|it| it.slots(table).contains(slot))
    }

    #[inline(always)]
    fn rows(&self) -> impl Iterator<Item = usize> {
        matches::<S::Part>(&self.parts[0]).filter(|&row| self.is_other(row))
    }

    #[inline(always)]
    #[track_caller]
    fn find(&self, key: impl QueryKey<S::Of>) -> Option<usize> {
        let row = S::Part::locate(&self.parts[0], key);
        assert!(
            row.is_some() || !S::is_newborn(&self.parts[0], key),
            "`Others` was asked for an entity that this very turn has spawned, whose fields exist only \
             once the turn ends: give it its values in `spawn`, and look at the others before that"
        );
        row.filter(|&row| self.place(row) != self.own)
    }

    #[inline(always)]
    fn pick(&self, dice: &mut impl Chance) -> Option<usize> {
        pick::<S::Part>(&self.parts[0], dice, |row| self.is_other(row))
    }

    #[inline(always)]
    fn run(&self, part: usize, rows: Range<usize>) -> impl Iterator<Item = SharedItem<'t, '_, S>> {
        let view = &mut S::Part::share(&self.parts[part]);
        let mut run = <S::Part as Term>::Shared::run(view, rows.clone(), &mut Default::default());
        rows.map(move |_| <S::Part as Term>::Shared::pop(&mut run))
    }

    #[inline(always)]
    fn read(&self, row: usize) -> SharedItem<'t, '_, S> {
        let part = &self.parts[usize::from(self.place(row) > self.own)];
        <S::Part as Term>::Shared::item(&mut S::Part::share(part), row)
    }
}

impl<'t, S: TurnSource> Others<'t, Query<'_, S, true>> {
    /// The item of another entity for writing, if it is alive and matches.
    #[inline(always)]
    #[track_caller]
    pub fn get_mut(&mut self, key: impl QueryKey<S::Of>) -> Option<S::Item<'t, '_>> {
        Some(self.write(self.find(key)?))
    }

    /// Like [`random`](Self::random), for writing.
    #[inline(always)]
    pub fn random_mut(&mut self, dice: &mut impl Chance) -> Option<S::Item<'t, '_>> {
        Some(self.write(self.pick(dice)?))
    }

    /// Calls `f` with each item for writing, in slot order.
    #[inline]
    pub fn for_each(&mut self, mut f: impl FnMut(S::Item<'t, '_>)) {
        let mut walk = Walk::new(0..S::Part::end(&self.parts[0]));
        while let Some(row) = walk.next_slot::<S::Part>(&self.parts[0]) {
            if self.is_other(row) {
                f(self.write(row));
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, row: usize) -> S::Item<'t, '_> {
        let place = self.place(row);
        if let Some((touched, param)) = self.touched {
            touched.borrow_mut().push((place, param));
        }
        let part = &mut self.parts[usize::from(place > self.own)];
        S::Part::item(&mut S::Part::reborrow(part), row)
    }
}

impl<S: TurnSource, const MUT: bool> fmt::Debug for Others<'_, Query<'_, S, MUT>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Others").field("len", &self.len()).finish()
    }
}

impl<S: TurnSource, const MUT: bool> Param for Others<'_, Query<'_, S, MUT>> {
    type Item<'t> = Others<'t, Query<'static, S, MUT>>;
    type Kept = Vec<usize>;
    const ACCESSES: &'static Accesses = &Accesses::As(Side::Rest, S::ACCESSES);
}

impl<S: TurnSource, const MUT: bool> Beside for Others<'_, Query<'_, S, MUT>> {
    type Lent<'w> = (S::Lent<'w>, &'w [usize]);

    #[inline(always)]
    fn for_turn<'w: 't, 't>(lent: &'t mut Self::Lent<'w>, rest: &mut Rest<'t>) -> Self::Item<'t> {
        let ((lent, tables), [before, after]) = (&*lent, &mut rest.deals);
        let (parts, tables) =
            ([S::view(lent, before), S::view(lent, after)], &tables[..S::MEMBERS]);
        let &mut Rest { own, touched, dying, param, .. } = rest;
        let touched = touched.map(|touched| (touched, param));
        Others { parts, tables, own, touched, dying, thread: PhantomData }
    }
}

impl<W: Layout, S: TurnSourceIn<W>, const MUT: bool> BesideIn<W> for Others<'_, Query<'_, S, MUT>> {
    #[inline]
    fn lend<'w>(
        tables: &'w mut Vec<usize>,
        lender: &mut Lender<'_, 'w, W>,
        tiling: &mut Tiling,
    ) -> Self::Lent<'w> {
        let lent = S::lend_to(Side::Rest, lender, tiling);
        tables.extend((tables.len()..S::MEMBERS).map(|member| S::table(&lent, member)));
        (lent, tables)
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        S::commit(state, commit);
    }
}
