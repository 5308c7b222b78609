//! A value for every slot, in a `Vec`.

use std::mem;
use std::ops::Range;

use super::Storage;
use crate::storage::bits::{WORD, run_len};

#[doc(hidden)]
pub struct Dense;

pub struct DenseMut<'q, T> {
    pub(super) rest: &'q mut [T],
    /// The slot of `rest[0]`.
    pub(super) base: usize,
}

impl Storage for Dense {
    const PAGED: bool = false;
    type Cells<T: 'static> = Vec<T>;
    type Ref<'q, T: 'static> = &'q [T];
    type Mut<'q, T: 'static> = DenseMut<'q, T>;

    #[inline(always)]
    fn put<T: 'static>(cells: &mut Vec<T>, slot: usize, value: T) {
        // This also lets the address come from `slot`, and not wait for the length that the last
        // call stored.
        assert!(slot == cells.len());
        cells.push(value);
    }

    #[inline(always)]
    fn reach<T: 'static>(cells: &Vec<T>) -> usize {
        cells.len()
    }

    #[inline(always)]
    fn spare<T: 'static>(cells: &Vec<T>) -> usize {
        cells.capacity() - cells.len()
    }

    #[inline(always)]
    fn get<T: 'static>(cells: &Vec<T>, slot: usize) -> Option<&T> {
        cells.get(slot)
    }

    fn swap<T: 'static>(cells: &mut Vec<T>, swaps: &[(u32, u32)]) {
        let cells = cells.as_mut_slice();
        for &(a, b) in swaps {
            cells.swap(a as usize, b as usize);
        }
    }

    fn truncate<T: 'static>(cells: &mut Vec<T>, len: usize) {
        // `Vec::truncate` would abort the process at a second panic.
        while mem::needs_drop::<T>() && cells.len() > len {
            cells.pop();
        }
        cells.truncate(len);
    }

    fn copy<T: Clone + 'static>(to: &mut Vec<T>, from: &Vec<T>) {
        Self::truncate(to, from.len());
        to.clone_from(from);
    }

    fn copy_with<T: 'static>(to: &mut Vec<T>, from: &Vec<T>, clone: impl Fn(&T) -> T) {
        Self::truncate(to, 0);
        to.extend(from.iter().map(clone));
    }

    fn fill<T: 'static>(
        cells: &mut Vec<T>,
        slots: impl Iterator<Item = usize>,
        values: impl Iterator<Item = T>,
    ) {
        debug_assert!(slots.take(1).all(|first| first == cells.len()));
        // Values that come straight out of a `Vec` are collected where they are.
        if cells.capacity() == 0 { *cells = values.collect() } else { cells.extend(values) }
    }

    fn reserve<T: 'static>(cells: &mut Vec<T>, additional: usize) {
        cells.reserve(additional);
    }

    fn shrink_to_fit<T: 'static>(cells: &mut Vec<T>) {
        cells.shrink_to_fit();
    }

    fn bytes<T: 'static>(cells: &Vec<T>) -> usize {
        cells.capacity() * size_of::<T>()
    }

    #[inline(always)]
    fn as_ref<T: 'static>(cells: &Vec<T>) -> &[T] {
        cells
    }

    #[inline(always)]
    fn as_mut<T: 'static>(cells: &mut Vec<T>) -> DenseMut<'_, T> {
        DenseMut { rest: cells, base: 0 }
    }

    #[inline(always)]
    fn shorten<'s, 'q: 's, T: 'static>(view: Self::Ref<'q, T>) -> Self::Ref<'s, T> {
        view
    }

    #[inline(always)]
    fn reborrow<'s, T: 'static>(view: &'s mut DenseMut<'_, T>) -> DenseMut<'s, T> {
        DenseMut { rest: view.rest, base: view.base }
    }

    #[inline(always)]
    fn share<'s, T: 'static>(view: &'s DenseMut<'_, T>) -> &'s [T] {
        debug_assert_eq!(view.base, 0);
        view.rest
    }

    #[inline(always)]
    fn share_from<'s, T: 'static>(view: &'s DenseMut<'_, T>) -> (&'s [T], usize) {
        (view.rest, view.base)
    }

    #[inline(always)]
    fn split<'q, T: 'static>(view: &mut Self::Mut<'q, T>, end: usize) -> Self::Mut<'q, T> {
        let base = view.base;
        DenseMut { rest: Self::slice_mut(view, base..end), base }
    }

    #[inline(always)]
    fn narrow<'q, T: 'static>(
        view: Self::Ref<'q, T>,
        slots: Range<usize>,
    ) -> (Self::Ref<'q, T>, usize) {
        (Self::slice(view, slots.clone()), slots.start)
    }

    #[inline(always)]
    fn focus<T: 'static>(view: &mut &[T], first: usize) {
        *view = &view[..first / WORD * WORD + WORD];
    }

    #[inline(always)]
    fn focus_mut<T: 'static>(view: &mut DenseMut<'_, T>, first: usize) {
        let rest = Self::slice_mut(view, first..first / WORD * WORD + WORD);
        *view = DenseMut { rest, base: first };
    }

    #[inline(always)]
    fn at<'q, T: 'static>(view: Self::Ref<'q, T>, slot: usize) -> &'q T {
        &view[slot]
    }

    #[inline(always)]
    fn slice<'q, T: 'static>(view: Self::Ref<'q, T>, slots: Range<usize>) -> &'q [T] {
        &view[slots.start..][..run_len(&slots)]
    }

    #[inline(always)]
    fn slice_mut<'q, T: 'static>(view: &mut Self::Mut<'q, T>, slots: Range<usize>) -> &'q mut [T] {
        let ahead = &mut mem::take(&mut view.rest)[slots.start - view.base..];
        let (taken, rest) = ahead.split_at_mut(run_len(&slots));
        *view = DenseMut { rest, base: slots.end };
        taken
    }
}
