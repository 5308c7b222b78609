//! Consecutive rows of a column, as a loop borrows them.

use std::marker::PhantomData;
use std::ops::Range;

use crate::storage::FlagRun;

/// Consecutive rows of a column that stores `T`s, and has the target `X`.
pub struct ReadRun<'q, T, X> {
    pub(super) stored: &'q [T],
    pub(super) target: X,
}

/// Like [`ReadRun`], for writing.
pub struct WriteRun<'q, T, X> {
    pub(super) stored: &'q mut [T],
    pub(super) written: FlagRun<'q>,
    pub(super) popped: usize,
    pub(super) target: X,
}

/// The items of consecutive rows, where there is no slice to show.
///
/// This type names neither the term nor the kind, so a query over several archetypes gets the same
/// type from each.
pub struct Steps<V, I> {
    rows: Range<usize>,
    view: V,
    /// The item of a row. Each call is for a later row than the previous call.
    item: fn(&mut V, usize) -> I,
    /// Items that must stay on one thread keep their iterator there too.
    yields: PhantomData<I>,
}

impl<V, I> Steps<V, I> {
    #[inline(always)]
    pub(crate) fn new(rows: Range<usize>, view: V, item: fn(&mut V, usize) -> I) -> Self {
        Self { rows, view, item, yields: PhantomData }
    }
}

impl<V, I> Iterator for Steps<V, I> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<I> {
        self.rows.nth(n).map(|row| (self.item)(&mut self.view, row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<V, I> ExactSizeIterator for Steps<V, I> {}
