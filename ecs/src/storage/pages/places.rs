//! Memory for values, which does not know whether it holds any.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};
use std::{iter, ptr};

use crate::runtime::simd::unlikely;
use crate::storage::bits::{WORD, bit, low_bits, run_len};

#[repr(transparent)]
pub(super) struct Place<T>(UnsafeCell<MaybeUninit<T>>);

// SAFETY: a place is only reached through `Pages` and its views, whose markers ask as much of `T`
// as a `Vec`, a `&` and a `&mut` do.
unsafe impl<T> Send for Place<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Place<T> {}
impl<T> RefUnwindSafe for Place<T> {}

impl<T> Place<T> {
    pub(super) fn empty() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    #[inline(always)]
    pub(super) fn holding(value: T) -> Self {
        Self(UnsafeCell::new(MaybeUninit::new(value)))
    }

    /// # Safety
    /// The place holds a value.
    #[inline(always)]
    pub(super) unsafe fn into_value(self) -> T {
        // SAFETY: the caller says so.
        unsafe { self.0.into_inner().assume_init() }
    }

    /// Valid for writes to all of `places`, which are cells.
    #[inline(always)]
    pub(super) fn first_of(places: &[Self]) -> *mut T {
        places.as_ptr().cast_mut().cast()
    }
}

pub(super) type Page<T> = Box<[Place<T>]>;

/// What all blocks of a column share.
pub(super) struct Common<T> {
    pub(super) spare: SparePages<T>,
    /// A bit for each block that views have edited since the last `tidy`, or that is dense for a while.
    pub(super) ragged_blocks: Vec<AtomicU64>,
}

/// Pages that no block is using, so that a steady tick allocates none.
pub(super) struct SparePages<T>(Mutex<Vec<Page<T>>>);

impl<T> SparePages<T> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub(super) fn take(&self) -> Page<T> {
        let spare = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        spare.unwrap_or_else(|| iter::repeat_with(Place::empty).take(WORD).collect())
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).reserve(additional);
    }

    pub(super) fn give(&mut self, page: Page<T>) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).push(page);
    }

    pub(super) fn bytes(&self) -> usize {
        let pages = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pages.capacity() * size_of::<Page<T>>() + pages.len() * WORD * size_of::<T>()
    }
}

/// The values of a word that lie in one array, with the word's bits as they were when read.
pub(super) struct Stretch<T> {
    pub(super) word: usize,
    pub(super) filled: u64,
    /// The slots that have a place in the array. Every `filled` slot has one.
    pub(super) placed: u64,
    pub(super) first: *mut T,
}

// SAFETY: `first` points into a block that its holder also borrows, and is only used as that is.
unsafe impl<T> Send for Stretch<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Stretch<T> {}

impl<T> Clone for Stretch<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Stretch<T> {}

impl<T> Stretch<T> {
    #[inline(always)]
    pub(super) fn place(self, slot: usize) -> *mut T {
        if self.placed == u64::MAX {
            return self.first.wrapping_add(slot % WORD);
        }
        // As a branch, a dense block's addresses do not wait for the count.
        unlikely();
        self.first.wrapping_add((self.placed & (bit(slot) - 1)).count_ones() as usize)
    }

    /// The values of `slots`, if the range is not empty and the stretch has all its values.
    #[inline(always)]
    pub(super) fn values(self, slots: Range<usize>) -> Option<*mut [T]> {
        let (first, len) = (slots.start % WORD, run_len(&slots));
        let is_inside = slots.start / WORD == self.word && !slots.is_empty() && len <= WORD - first;
        (is_inside && !self.filled >> first & low_bits(len) == 0)
            .then(|| ptr::slice_from_raw_parts_mut(self.place(slots.start), len))
    }
}
