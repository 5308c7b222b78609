//! One page of a book: places that never move, and a bit for each that says whether it is filled.
//!
//! Soundness rests on this file alone. Every filled place is pinned: nothing here moves a value or
//! lends it as `&mut` unless its type is `Unpin`, and each is dropped before its place is reused.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::pin::Pin;
use std::ptr::{self, NonNull};
use std::slice;

use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::{Ones, WORD, bit, ones};

pub(super) struct Leaf<T, const PAGE: usize> {
    /// `PAGE` places. Not a `Box`, whose moves would invalidate the pointers that were handed out.
    places: NonNull<T>,
    /// A set bit is below `PAGE`, and its place holds a value.
    filled: Box<[u64]>,
    /// Invariant in `T`, and owning it.
    owns: PhantomData<(T, fn(T))>,
}

// SAFETY: a leaf owns its values as a `Box<[T]>` would.
unsafe impl<T: Send, const PAGE: usize> Send for Leaf<T, PAGE> {}
// SAFETY: `&Leaf` only gives out `&T` and raw pointers.
unsafe impl<T: Sync, const PAGE: usize> Sync for Leaf<T, PAGE> {}

impl<T, const PAGE: usize> Leaf<T, PAGE> {
    pub(super) fn new() -> Self {
        let places = NonNull::from(Box::leak(Box::<[T]>::new_uninit_slice(PAGE))).cast();
        Self { places, filled: vec![0; PAGE.div_ceil(WORD)].into(), owns: PhantomData }
    }

    /// Fills the lowest free place, and returns it.
    #[inline]
    pub(super) fn insert(&mut self, value: T) -> usize {
        let word = self.filled.iter().position(|&word| word != u64::MAX).unwrap_or(PAGE);
        let place = word * WORD + self.filled[word].trailing_ones() as usize;
        assert!(place < PAGE, "the page is full");
        // SAFETY: the place is below `PAGE`, and free, so nothing refers to it.
        unsafe { self.places.add(place).write(value) };
        self.filled[word] |= bit(place);
        place
    }

    /// The address of a filled place.
    #[inline]
    pub(super) fn address(&self, place: usize) -> Option<NonNull<T>> {
        let is_filled = self.filled.get(place / WORD)? & bit(place) != 0;
        // SAFETY: a set bit is below `PAGE`.
        is_filled.then(|| unsafe { self.places.add(place) })
    }

    #[inline]
    pub(super) fn get(&self, place: usize) -> Option<&T> {
        // SAFETY: the place is filled, and stays so while `self` is borrowed.
        self.address(place).map(|value| unsafe { value.as_ref() })
    }

    #[inline]
    pub(super) fn get_pin_mut(&mut self, place: usize) -> Option<Pin<&mut T>> {
        // SAFETY: the place is filled and pinned, and `self` is borrowed exclusively.
        self.address(place).map(|mut value| unsafe { Pin::new_unchecked(value.as_mut()) })
    }

    /// Marks a filled place as free. The caller must move or drop its value at once.
    #[inline]
    fn vacate(&mut self, place: usize) -> Option<NonNull<T>> {
        self.address(place).inspect(|_| self.filled[place / WORD] &= !bit(place))
    }

    #[inline]
    pub(super) fn take(&mut self, place: usize) -> Option<T>
    where
        T: Unpin,
    {
        // SAFETY: the place held a value, which may move, and is no longer marked as holding it.
        self.vacate(place).map(|value| unsafe { value.read() })
    }

    #[inline]
    pub(super) fn discard(&mut self, place: usize) {
        if let Some(value) = self.vacate(place) {
            // SAFETY: the place held a value, and is no longer marked as holding it.
            unsafe { value.drop_in_place() };
        }
    }

    #[inline]
    fn cursor(&self) -> Cursor<'_, T> {
        Cursor {
            places: self.places,
            words: self.filled.iter(),
            next_word: 0,
            word: Ones::default(),
        }
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        // SAFETY: as for `get`.
        self.cursor().map(|value| unsafe { value.as_ref() })
    }

    #[inline]
    pub(super) fn iter_pin_mut(&mut self) -> impl Iterator<Item = Pin<&mut T>> {
        // SAFETY: as for `get_pin_mut`; a cursor yields each place once.
        self.cursor().map(|mut value| unsafe { Pin::new_unchecked(value.as_mut()) })
    }
}

impl<T, const PAGE: usize> Drop for Leaf<T, PAGE> {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        if mem::needs_drop::<T>() {
            (0..PAGE).for_each(|place| _ = panic.attempt(|| self.discard(place)));
        }
        let places =
            ptr::slice_from_raw_parts_mut(self.places.cast::<MaybeUninit<T>>().as_ptr(), PAGE);
        // SAFETY: this is the box that `new` leaked, with the same type and length.
        drop(unsafe { Box::from_raw(places) });
        panic.resume();
    }
}

/// The addresses of a leaf's values, rising. It reads the bits alone, and never a hole.
struct Cursor<'a, T> {
    places: NonNull<T>,
    words: slice::Iter<'a, u64>,
    next_word: usize,
    word: Ones,
}

impl<T> Iterator for Cursor<'_, T> {
    type Item = NonNull<T>;

    #[inline]
    fn next(&mut self) -> Option<NonNull<T>> {
        loop {
            if let Some(place) = self.word.next() {
                // SAFETY: a set bit is below `PAGE`.
                return Some(unsafe { self.places.add(place) });
            }
            self.word = ones(self.next_word, *self.words.next()?);
            self.next_word += 1;
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, NonNull<T>) -> B>(self, init: B, mut f: F) -> B {
        // SAFETY: it is only called with set bits, which are below `PAGE`.
        let mut visit = |folded, place| f(folded, unsafe { self.places.add(place) });
        let mut folded = self.word.fold(init, &mut visit);
        for (word, &mask) in (self.next_word..).zip(self.words) {
            folded = match mask {
                u64::MAX => (word * WORD..(word + 1) * WORD).fold(folded, &mut visit),
                _ => ones(word, mask).fold(folded, &mut visit),
            };
        }
        folded
    }
}
