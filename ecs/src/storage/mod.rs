//! Values indexed by slot: a `Vec` for an archetype's column, blocks for a payload. A book holds
//! the values of a stable column.

pub(crate) mod bits;
mod book;
mod dense;
mod flag;
mod lists;
mod loan;
mod ordered_set;
mod paged;
#[allow(unsafe_code)]
mod pages;
pub(crate) mod sample;
#[allow(unsafe_code)]
mod stable;
#[allow(unsafe_code)]
mod striped;
mod tally;

use std::ops::Range;

pub use book::{Book, BookHandle};
pub use dense::Dense;
pub use flag::{Flag, FlagBuffers, FlagRun};
pub(crate) use flag::{FlagBytes, from_bytes, pop_mut, to_bytes};
pub(crate) use lists::Lists;
pub(crate) use loan::aliased;
pub use loan::{LazyLoan, Loan};
pub use ordered_set::OrderedSet;
pub use paged::Paged;
pub(crate) use pages::Pages;
pub use stable::{Home, Stable};
pub(crate) use striped::Striped;
pub use striped::{Deal, Rota, Share, Stretch, Stripe, Stripes, Turn};

/// A way to keep one value per slot.
///
/// A `Mut` hands out references that outlive the call, so it only moves forward: taking a slot
/// gives up all slots before it. Asking for a slot that holds no value panics.
pub trait Storage: Stripes {
    /// Whether a slice ends at a multiple of 64 slots, unless its words are full and `packed`.
    const PAGED: bool;
    type Cells<T: 'static>: Default + 'static;
    type Ref<'q, T: 'static>: Copy;
    type Mut<'q, T: 'static>;

    /// Fills an empty slot. For dense storage that is the slot past the end.
    fn put<T>(cells: &mut Self::Cells<T>, slot: usize, value: T);
    /// No slot from this one on has a value.
    #[inline(always)]
    fn reach<T: 'static>(_: &Self::Cells<T>) -> usize {
        usize::MAX
    }
    /// How many more values fit without a `reserve`.
    fn spare<T>(cells: &Self::Cells<T>) -> usize;
    fn get<T>(cells: &Self::Cells<T>, slot: usize) -> Option<&T>;
    fn swap<T>(cells: &mut Self::Cells<T>, swaps: &[(u32, u32)]);
    /// Drops the values from `len` on, one by one, so that a call after a panic carries on.
    fn truncate<T>(cells: &mut Self::Cells<T>, len: usize);
    /// Makes `to` a copy of `from`, and reuses the memory of `to`.
    fn copy<T: Clone>(to: &mut Self::Cells<T>, from: &Self::Cells<T>);
    fn copy_with<T>(to: &mut Self::Cells<T>, from: &Self::Cells<T>, clone: impl Fn(&T) -> T);
    /// Like `put`, for each pair of a slot and a value.
    fn fill<T>(
        cells: &mut Self::Cells<T>,
        slots: impl Iterator<Item = usize>,
        values: impl Iterator<Item = T>,
    );
    fn reserve<T>(cells: &mut Self::Cells<T>, additional: usize);
    /// Brings the values into the layout in which loops are fastest.
    fn tidy<T>(_cells: &mut Self::Cells<T>) {}
    fn release_empty_blocks<T>(_cells: &mut Self::Cells<T>) {}
    fn shrink_to_fit<T>(cells: &mut Self::Cells<T>);
    fn bytes<T>(cells: &Self::Cells<T>) -> usize;

    fn as_ref<T>(cells: &Self::Cells<T>) -> Self::Ref<'_, T>;
    fn as_mut<T>(cells: &mut Self::Cells<T>) -> Self::Mut<'_, T>;
    fn shorten<'s, 'q: 's, T>(view: Self::Ref<'q, T>) -> Self::Ref<'s, T>;
    fn reborrow<'s, T>(view: &'s mut Self::Mut<'_, T>) -> Self::Mut<'s, T>;
    /// Only for a view that has not moved forward.
    fn share<'s, T>(view: &'s Self::Mut<'_, T>) -> Self::Ref<'s, T>;
    /// `share` for any view, with the slot that the result numbers zero.
    #[inline(always)]
    fn share_from<'s, T>(view: &'s Self::Mut<'_, T>) -> (Self::Ref<'s, T>, usize) {
        (Self::share(view), 0)
    }
    /// Splits off the slots before `end`.
    fn split<'q, T>(view: &mut Self::Mut<'q, T>, end: usize) -> Self::Mut<'q, T>;
    /// A view that reaches at least `slots`, and the slot that it numbers zero.
    #[inline(always)]
    fn narrow<'q, T>(view: Self::Ref<'q, T>, _slots: Range<usize>) -> (Self::Ref<'q, T>, usize) {
        (view, 0)
    }
    /// Narrows a view to the rest of the word from `first` on, which makes single slots cheaper to reach.
    fn focus<T>(view: &mut Self::Ref<'_, T>, first: usize);
    fn focus_mut<T>(view: &mut Self::Mut<'_, T>, first: usize);
    #[inline(always)]
    fn at<'q, T>(view: Self::Ref<'q, T>, slot: usize) -> &'q T {
        &Self::slice(view, slot..slot + 1)[0]
    }
    fn slice<'q, T>(view: Self::Ref<'q, T>, slots: Range<usize>) -> &'q [T];
    fn slice_mut<'q, T>(view: &mut Self::Mut<'q, T>, slots: Range<usize>) -> &'q mut [T];
    /// Calls `then(values)`. As an argument the values are known to overlap nothing else, so a loop in
    /// `then` need not load what its closure captured again after each write, and can be vectorised.
    ///
    /// Only LLVM may inline this, or that knowledge is lost. So it is not `inline(always)`, and it
    /// is reached through a type parameter, which keeps it from rustc's own inliner.
    #[inline]
    fn unaliased<'q, T, R>(values: &'q mut [T], then: impl FnOnce(&'q mut [T]) -> R) -> R {
        then(values)
    }
    /// All values of some words of one block, if the values lie side by side whatever their slots.
    #[inline(always)]
    fn packed<'q, T>(_view: Self::Ref<'q, T>, _words: Range<usize>) -> Option<&'q [T]> {
        None
    }
    #[inline(always)]
    fn packed_mut<'q, T>(_: &mut Self::Mut<'q, T>, _words: Range<usize>) -> Option<&'q mut [T]> {
        None
    }
}
