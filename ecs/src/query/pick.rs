//! A random row of a query.

use super::query::{Query, SharedItem};
use super::walk::Walk;
use super::{Shuffles, Source, Term};
use crate::storage::bits::SlotSet;
use crate::table::Rows;

/// After so many candidates that do not match, few do, and a scan is quicker.
const GUESSES: usize = 64;

/// A source of random numbers, such as the `Dice` of the feature `sim`.
pub trait Chance {
    /// A number below `end`, which is not zero. Each is as likely as any other.
    fn below(&mut self, end: usize) -> usize;

    /// Shuffles the items. Each order is as likely as any other.
    #[inline]
    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

/// The rows of a table, or those that are in a set, or those that are not.
#[derive(Clone, Copy)]
pub struct Candidates<'w> {
    len: usize,
    filter: Option<(&'w SlotSet, bool)>,
}

impl<'w> Candidates<'w> {
    #[inline]
    pub(super) fn all(rows: &Rows) -> Self {
        Self { len: rows.len(), filter: None }
    }

    /// Takes a filter in place of the present one, if it leaves fewer rows.
    #[inline]
    pub(super) fn narrow(&mut self, rows: &Rows, set: &'w SlotSet, is_in: bool) {
        let len = if is_in { set.count() } else { rows.len() - set.count() };
        // Guessing among all rows is quicker than finding the `nth` of a set, unless it often fails.
        if len < self.len && len < rows.len() / 8 {
            *self = Self { len, filter: Some((set, is_in)) };
        }
    }

    #[inline]
    fn slot(&self, nth: usize) -> usize {
        self.filter.map_or(nth, |(set, is_in)| set.nth(nth, is_in))
    }
}

/// The rows that match, in order.
#[inline]
pub(crate) fn matches<S: Source>(view: &S::View<'_, '_>) -> impl Iterator<Item = usize> {
    let mut walk = Walk::new(0..S::end(view));
    std::iter::from_fn(move || walk.next_slot::<S>(view))
}

/// One of the matching rows that are `allowed`, each as likely as any other.
#[inline(always)]
pub(crate) fn pick<S: Shuffles>(
    view: &S::View<'_, '_>,
    dice: &mut impl Chance,
    allowed: impl Fn(usize) -> bool,
) -> Option<usize> {
    let candidates = |member| S::candidates(view, member);
    let first = candidates(0);
    let total = first.len + (1..S::MEMBERS).map(|member| candidates(member).len).sum::<usize>();
    for _ in 0..GUESSES.min(total) {
        let (mut nth, mut member, mut among) = (dice.below(total), 0, first);
        while member + 1 < S::MEMBERS && nth >= among.len {
            (nth, member, among) = (nth - among.len, member + 1, candidates(member + 1));
        }
        let row = S::row_of(view, member, among.slot(nth));
        if S::has(view, row) && allowed(row) {
            return Some(row);
        }
    }
    let rows = || matches::<S>(view).filter(|&row| allowed(row));
    let len = if total == 0 { 0 } else { rows().count() };
    (len > 0).then(|| rows().nth(dice.below(len)))?
}

impl<'w, S: Shuffles<Shared: Source>, const MUT: bool> Query<'w, S, MUT> {
    /// The read-only item of a random row, each as likely as any other, or `None` if no row matches. A row
    /// that the system has despawned is not drawn.
    ///
    /// This takes no scan, however few rows match. From the first call on, the subscriptions that the query
    /// filters by keep count of their members, so that [`len`](Self::len) with one filter takes none either.
    /// Only where several filters each let many rows through, and together very few, are the rows scanned.
    #[inline]
    pub fn random(&self, dice: &mut impl Chance) -> Option<SharedItem<'w, '_, S>> {
        let row = self.pick(dice)?;
        Some(S::Shared::item(&mut S::share(&self.view), row))
    }

    #[inline]
    fn pick(&self, dice: &mut impl Chance) -> Option<usize> {
        let dead = self.despawned();
        pick::<S>(&self.view, dice, |row| dead.lacks(S::place(&self.view, row)))
    }
}

impl<'w, S: Shuffles<Shared: Source>> Query<'w, S, true> {
    /// Like [`random`](Self::random), for writing.
    #[inline]
    pub fn random_mut(&mut self, dice: &mut impl Chance) -> Option<S::Item<'w, '_>> {
        let row = self.pick(dice)?;
        S::note_row(&mut self.view, row);
        Some(S::item(&mut S::reborrow(&mut self.view), row))
    }
}
