//! The two traits of a query term: how it yields rows, and how it borrows from a world.
//!
//! Throughout, `'w` is the borrow of the world, for which slots are valid, and `'q` is the borrow
//! of the values.

use std::ops::Range;

use crate::names::access::Accesses;
use crate::storage::FlagBuffers;
use crate::storage::bits::SlotSet;
use crate::table::Journal;
use crate::world::{Commit, Layout, Lender, State};

/// A part of a [`query!`](crate::query), or all of one.
//
// A view only moves forward: `split` and all that yields give up every slot before the end of what
// they return. That is what lets safe code hand out `&'q mut` to one row after another.
pub trait Term: 'static {
    /// What it yields for a row. [`QueryItem`](crate::QueryItem) is a shorter name for a query's.
    type Item<'w, 'q>;
    /// What it yields for a run of rows.
    type Slices<'w, 'q>;
    /// Its read-only form, for a shared borrow of a query.
    type Shared: Term<Shared = Self::Shared>;
    #[doc(hidden)]
    type View<'w, 'q>;
    /// Consecutive rows, in a form that vectorises.
    #[doc(hidden)]
    type Run<'w, 'q>;
    #[doc(hidden)]
    const ACCESSES: &'static Accesses;
    #[doc(hidden)]
    const SHAPE: Shape = Shape::PLAIN;

    #[doc(hidden)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's>;
    #[doc(hidden)]
    fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> SharedView<'w, 's, Self>;
    /// Splits off the slots before `end`.
    #[doc(hidden)]
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q>;
    #[doc(hidden)]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q>;
    #[doc(hidden)]
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q>;
    /// It takes one of the `buffers`, if there are any, for each of its `flag_sets`.
    #[doc(hidden)]
    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        buffers: &mut FlagBuffers<'q>,
    ) -> Self::Run<'w, 'q>;
    #[doc(hidden)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q>;

    /// Any row of a run that has no buffers and has not been popped. The row's flags are in `buffers`.
    #[doc(hidden)]
    fn row<'w, 's>(
        _run: &'s mut Self::Run<'w, '_>,
        _nth: usize,
        _buffers: &mut FlagBuffers<'s>,
    ) -> Self::Item<'w, 's> {
        unreachable!("a source has no rows of its own")
    }

    /// The words of a block that may have a match.
    #[doc(hidden)]
    #[inline(always)]
    fn summary(_view: &Self::View<'_, '_>, _block: usize) -> u64 {
        u64::MAX
    }

    /// The slots that match, in the words from `first` on. For more than one word, the result
    /// may include slots that do not match.
    #[doc(hidden)]
    #[inline(always)]
    fn words<const N: usize>(_view: &Self::View<'_, '_>, _first: usize) -> [u64; N] {
        [u64::MAX; N]
    }

    /// A quick way to learn that every slot of `LINE` words matches. It may
    /// say `false` when they do.
    #[doc(hidden)]
    #[inline(always)]
    fn is_full_line(_view: &Self::View<'_, '_>, _first: usize) -> bool {
        false
    }

    /// Passes a run on to `then`, through `Storage::unaliased` for each column that it writes.
    #[doc(hidden)]
    #[inline(always)]
    fn unaliased<'w, 'q, R>(
        run: Self::Run<'w, 'q>,
        then: impl FnOnce(Self::Run<'w, 'q>) -> R,
    ) -> R {
        then(run)
    }

    /// Whether a run may span some words of one block, if all their slots match.
    #[doc(hidden)]
    #[inline(always)]
    fn is_adjacent(_view: &Self::View<'_, '_>, _words: Range<usize>) -> bool {
        !Self::SHAPE.paged
    }

    /// The number of matches in some words of one block, if their values lie side by side.
    #[doc(hidden)]
    #[inline(always)]
    fn packed_len(_view: &Self::View<'_, '_>, _words: Range<usize>) -> Option<usize> {
        None
    }

    /// The `len` matches that `packed_len` has found.
    #[doc(hidden)]
    fn packed_run<'w, 'q>(
        _view: &mut Self::View<'w, 'q>,
        _words: Range<usize>,
        _len: usize,
    ) -> Self::Run<'w, 'q> {
        unreachable!("the term has no packed values")
    }

    /// Says that the view will only be asked for the rest of the word from `first` on. That word has
    /// a match and 64 rows.
    #[doc(hidden)]
    #[inline(always)]
    fn focus(_view: &mut Self::View<'_, '_>, _first: usize) {}

    /// Visits the journals of the columns that it writes, if a journal has a reader.
    #[doc(hidden)]
    #[inline(always)]
    fn journals<'q>(
        _view: &mut Self::View<'_, 'q>,
        _visit: &mut impl FnMut(&mut Option<&'q mut Journal>),
    ) {
    }

    /// Visits the sets that it filters by, each with whether it matches the members or the others.
    #[doc(hidden)]
    #[inline(always)]
    fn filter_sets<'w>(_view: &Self::View<'w, '_>, _visit: &mut impl FnMut(&'w SlotSet, bool)) {}

    /// Visits the sets in which its items raise flags.
    #[doc(hidden)]
    #[inline(always)]
    fn flag_sets(_view: &Self::View<'_, '_>, _visit: &mut impl FnMut(&SlotSet)) {}
}

pub type SharedView<'w, 'q, T> = <<T as Term>::Shared as Term>::View<'w, 'q>;

#[inline(always)]
pub(crate) fn word_of<T: Term>(view: &T::View<'_, '_>, word: usize) -> u64 {
    T::words::<1>(view, word)[0]
}

// These two are functions, and not closures in each term, so that they are compiled once for each `N`.
#[inline]
pub(super) fn both<const N: usize>(mut a: [u64; N], b: [u64; N]) -> [u64; N] {
    let mut nth = 0;
    while nth < N {
        a[nth] &= b[nth];
        nth += 1;
    }
    a
}

#[inline]
pub(super) fn inverted<const N: usize>(mut words: [u64; N]) -> [u64; N] {
    let mut nth = 0;
    while nth < N {
        words[nth] = !words[nth];
        nth += 1;
    }
    words
}

/// What a loop must allow for.
#[derive(Clone, Copy)]
pub struct Shape {
    /// How many of its terms can rule out rows, through `summary` and `words`.
    pub(crate) filters: usize,
    /// Consecutive rows are only sure to be adjacent in memory within a word.
    pub(crate) paged: bool,
    /// The number of its `flag_sets`. A run with buffers stays within a word.
    pub(crate) flag_sets: usize,
    /// Its items can write something other than flags.
    pub(crate) writes_values: bool,
    /// It yields nothing but payload values, and so has a `packed_len`.
    pub(crate) packs: bool,
}

impl Shape {
    pub(crate) const PLAIN: Self =
        Self { filters: 0, paged: false, flag_sets: 0, writes_values: false, packs: false };
    pub(super) const FILTER: Self = Self { filters: 1, ..Self::PLAIN };

    /// Whether its matches are one run, as long as no row is dead.
    pub(super) const fn takes_all_rows(self) -> bool {
        self.filters == 0 && !self.paged
    }

    /// Whether a loop has a copy that tests each row of a word. A payload's own members are packed instead.
    pub(super) const fn may_test_every_row(self) -> bool {
        self.filters > self.paged as usize || self.only_raises_flags()
    }

    pub(crate) const fn is_flagged(self) -> bool {
        self.flag_sets > 0
    }

    pub(super) const fn only_raises_flags(self) -> bool {
        self.is_flagged() && !self.writes_values && !self.paged
    }

    pub(super) const fn or(self, other: Self) -> Self {
        Self {
            filters: self.filters + other.filters,
            paged: self.paged || other.paged,
            flag_sets: self.flag_sets + other.flag_sets,
            writes_values: self.writes_values || other.writes_values,
            packs: false,
        }
    }
}

/// A term that the world `W` can serve to the caller `C`: [`InSystem`] or [`Outside`].
pub trait Lend<W: Layout, C>: Term {
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w>;

    /// Called for each phase.
    #[inline(always)]
    fn commit(_state: &mut State<W>, _commit: &mut Commit) {}
}

pub struct InSystem;
pub struct Outside;

/// Inside `impl Term`: a run is one `item` after another.
macro_rules! stepped {
    (run) => {
        type Run<'w, 'q> = (Self::View<'w, 'q>, usize);

        #[inline(always)]
        fn run<'w, 'q>(
            view: &mut Self::View<'w, 'q>,
            slots: std::ops::Range<usize>,
            _: &mut $crate::storage::FlagBuffers<'q>,
        ) -> Self::Run<'w, 'q> {
            (Self::split(view, slots.end), slots.start)
        }

        #[inline(always)]
        fn pop<'w, 'q>((view, next): &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
            *next += 1;
            Self::item(view, *next - 1)
        }

        #[inline(always)]
        fn row<'w, 's>(
            (view, first): &'s mut Self::Run<'w, '_>,
            nth: usize,
            _: &mut $crate::storage::FlagBuffers<'s>,
        ) -> Self::Item<'w, 's> {
            Self::item(&mut Self::reborrow(view), *first + nth)
        }
    };
    (slices) => {
        type Slices<'w, 'q> = $crate::table::Steps<Self::View<'w, 'q>, Self::Item<'w, 'q>>;

        #[inline(always)]
        fn slices<'w, 'q>(
            view: &mut Self::View<'w, 'q>,
            slots: std::ops::Range<usize>,
        ) -> Self::Slices<'w, 'q> {
            let view = Self::split(view, slots.end);
            $crate::table::Steps::new(slots, view, Self::item)
        }
    };
}

/// Inside `impl Term`: all but the accesses and the filter, for a term that reads through a view
/// that is `Copy`. The closure gives the item of a slot.
macro_rules! read_only {
    (|$view:tt: $view_type:ty, $slot:pat_param| -> $item:ty $body:block) => {
        type Item<'w, 'q> = $item;
        type Shared = Self;
        type View<'w, 'q> = $view_type;
        $crate::query::stepped!(run);
        $crate::query::stepped!(slices);

        #[inline(always)]
        fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
            *view
        }

        #[inline(always)]
        fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> Self::View<'w, 's> {
            *view
        }

        #[inline(always)]
        fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, _: usize) -> Self::View<'w, 'q> {
            *view
        }

        #[inline(always)]
        fn item<'w, 'q>(&mut $view: &mut Self::View<'w, 'q>, $slot: usize) -> Self::Item<'w, 'q>
            $body
    };
}

pub(super) use read_only;
pub(crate) use stepped;
