//! The traits that the parts of a query implement.
//!
//! Throughout, `'w` is the borrow of the world, for which slots are valid, and `'q` is the borrow
//! of the values.

use std::ops::Range;

use fearless_simd::Simd;

use super::key::Locate;
use crate::access::Accesses;
use crate::bits::LINE;
use crate::world::{Layout, Lending, State};

/// A view only moves forward: `item`, `slices` and `split` give up every slot before the end of
/// what they return. That is what lets safe code hand out `&'q mut` to one row after another.
pub trait Fetch: 'static {
    type View<'w, 'q>;
    type Item<'w, 'q>;
    const ACCESSES: &'static Accesses;
    /// Whether `summary` and `word` can rule out rows.
    const FILTERS: bool = false;
    /// Whether consecutive rows are only adjacent in memory within a word.
    const PAGED: bool = false;

    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's>;
    /// Splits off the slots before `end`.
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q>;
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q>;

    /// Says that the view will only be asked for slots of one word, which has a match.
    #[inline(always)]
    fn focus(_view: &mut Self::View<'_, '_>, _word: usize) {}

    /// The words of a block that may have a match.
    #[inline(always)]
    fn summary(_view: &Self::View<'_, '_>, _block: usize) -> u64 {
        u64::MAX
    }

    /// Clears those bits of some words that surely do not match. It need not find them all.
    #[inline(always)]
    fn narrow(_view: &Self::View<'_, '_>, _first_word: usize, _words: &mut [u64; LINE]) {}

    /// The slots of a word that match.
    #[inline(always)]
    fn word(_view: &Self::View<'_, '_>, _word: usize) -> u64 {
        u64::MAX
    }
}

/// A fetch that `runs()` can show.
#[diagnostic::on_unimplemented(message = "`runs()` cannot show this query")]
pub trait Slice: Fetch {
    type Slices<'w, 'q>;

    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q>;
}

/// A fetch within one table, which can also yield consecutive rows in a form that vectorises.
pub trait Term: Fetch {
    type Run<'w, 'q>;
    /// A `FlagBuffer` for each set that the term writes.
    type Buffers;
    /// Whether it has any. A run with buffers stays within a word.
    const BUFFERED: bool = false;

    fn buffers() -> Self::Buffers;

    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        buffers: Option<&'q mut Self::Buffers>,
    ) -> Self::Run<'w, 'q>;

    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q>;

    #[inline(always)]
    fn load<V: Simd>(_: V, _view: &Self::View<'_, '_>, _word: usize, _: &mut Self::Buffers) {}

    #[inline(always)]
    fn store<V: Simd>(_: V, _view: &Self::View<'_, '_>, _word: usize, _: &Self::Buffers) {}
}

/// A fetch that knows where its rows end, and runs the loops.
pub trait Source: Fetch {
    /// The archetype, or [`Several`](super::key::Several).
    type Of;

    fn end(view: &Self::View<'_, '_>) -> usize;
    fn count(view: &Self::View<'_, '_>, slots: Range<usize>) -> usize;
    /// The slot of an entity that is alive and matches.
    fn locate(view: &Self::View<'_, '_>, key: impl Locate) -> Option<usize>;

    /// `slots` starts at the start of a word, here and in `count` and `fold`.
    fn for_each<'w, V: Simd>(
        simd: V,
        view: Self::View<'w, '_>,
        slots: Range<usize>,
        f: &mut impl for<'s> FnMut(Self::Item<'w, 's>),
    );

    /// `for_each` on every slot. Several archetypes need neither divide a range between them nor
    /// copy all their views first.
    #[inline(always)]
    fn for_all<'w, V: Simd>(
        simd: V,
        view: &mut Self::View<'w, '_>,
        f: &mut impl for<'s> FnMut(Self::Item<'w, 's>),
    ) {
        let end = Self::end(view);
        Self::for_each(simd, Self::reborrow(view), 0..end, f);
    }

    fn fold<'w, 'q, B>(
        view: Self::View<'w, 'q>,
        slots: Range<usize>,
        init: B,
        f: &mut impl FnMut(B, Self::Item<'w, 'q>) -> B,
    ) -> B;
}

/// A fetch's read-only form, for a shared borrow of a query.
pub trait Share: Fetch {
    type Shared: Fetch;

    fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> <Self::Shared as Fetch>::View<'w, 's>;
}

/// A fetch that can be made from a shared borrow of a world.
#[diagnostic::on_unimplemented(
    message = "`changed` only works in a system",
    label = "this query has a `changed` term",
    note = "it compares with the system's previous run; elsewhere, ask for `@tick(column)`"
)]
pub trait Peek<W: Layout>: Fetch {
    fn peek(state: &State<W>) -> Self::View<'_, '_>;
}

/// A fetch that can be made from a world's loans.
pub trait Lend<W: Layout>: Fetch {
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w>;

    #[inline(always)]
    fn commit(_state: &mut State<W>, _commit: &mut Commit) {}
}

/// What happens when a system returns, in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Settle,
    /// After `Settle` and before `Spawn`: a system sees its own spawns as changed, not its writes.
    Cursors,
    Spawn,
    /// After all of `Spawn`, since a payload may link to another spawner's newborn.
    Subscribe,
    Despawn,
}

pub struct Commit {
    pub(crate) phase: Phase,
    pub(crate) visitor: usize,
    pub(crate) next_cursor: usize,
}

impl Commit {
    pub(crate) fn save_cursor<W: Layout>(&mut self, state: &mut State<W>, value: u64) {
        state.cursors.set(self.visitor, self.next_cursor, value);
        self.next_cursor += 1;
    }
}

/// The items of consecutive rows, for a term that has no slice to show.
///
/// It names the view and not the term, so that it is one type for each of several archetypes.
pub struct Steps<V, I> {
    pub(super) view: V,
    pub(super) slots: Range<usize>,
    pub(super) item: fn(&mut V, usize) -> I,
}

impl<V, I> Iterator for Steps<V, I> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        self.slots.next().map(|slot| (self.item)(&mut self.view, slot))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<I> {
        self.slots.nth(n).map(|slot| (self.item)(&mut self.view, slot))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.slots.size_hint()
    }
}

impl<V, I> ExactSizeIterator for Steps<V, I> {}

/// Inside `impl Fetch`: the view is `Copy` and lives for `'w`.
macro_rules! copied_view {
    ($view:ty) => {
        type View<'w, 'q> = $view;

        #[inline(always)]
        fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
            *view
        }

        #[inline(always)]
        fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, _: usize) -> Self::View<'w, 'q> {
            *view
        }
    };
}

/// Inside `impl Slice`: `runs()` shows this term as an iterator.
macro_rules! stepped_slices {
    () => {
        type Slices<'w, 'q> = $crate::query::fetch::Steps<Self::View<'w, 'q>, Self::Item<'w, 'q>>;

        #[inline(always)]
        fn slices<'w, 'q>(
            view: &mut Self::View<'w, 'q>,
            slots: std::ops::Range<usize>,
        ) -> Self::Slices<'w, 'q> {
            let view = Self::split(view, slots.end);
            $crate::query::fetch::Steps { view, slots, item: Self::item }
        }
    };
}

/// Inside `impl Term`: a run is one `item` after another.
macro_rules! stepped_run {
    () => {
        type Run<'w, 'q> = (Self::View<'w, 'q>, usize);
        type Buffers = ();

        fn buffers() {}

        #[inline(always)]
        fn run<'w, 'q>(
            view: &mut Self::View<'w, 'q>,
            slots: std::ops::Range<usize>,
            _: Option<&'q mut ()>,
        ) -> Self::Run<'w, 'q> {
            (Self::split(view, slots.end), slots.start)
        }

        #[inline(always)]
        fn pop<'w, 'q>((view, next): &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
            *next += 1;
            Self::item(view, *next - 1)
        }
    };
}

/// `Term`, `Slice` and `Share` for a read-only fetch with a `copied_view`.
macro_rules! simple_term {
    (<$($param:ident: $bound:path),*> $name:ty) => {
        impl<$($param: $bound),*> $crate::query::Term for $name {
            $crate::query::fetch::stepped_run!();
        }

        impl<$($param: $bound),*> $crate::query::Slice for $name {
            $crate::query::fetch::stepped_slices!();
        }

        impl<$($param: $bound),*> $crate::query::Share for $name {
            type Shared = Self;

            #[inline(always)]
            fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> Self::View<'w, 's> {
                *view
            }
        }
    };
}

pub(super) use {copied_view, simple_term, stepped_run, stepped_slices};
