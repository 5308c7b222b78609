//! The flags of one word, held where a loop reaches them fastest.

use std::convert::identity;

use fearless_simd::Simd;

use super::Term;
use crate::storage::bits::{SlotSet, bit};
use crate::storage::{FlagBytes, from_bytes, to_bytes};

/// The most items of a query, each of which can have a set of flags.
pub(super) const MAX_ITEMS: usize = 16;

/// Gives each buffer of flags a cache line, wherever the stack lies.
#[repr(align(64))]
pub(super) struct Aligned(pub(super) [FlagBytes; MAX_ITEMS]);

/// A word's flags in their buffers. Dropping it puts them back, so that a panic loses none.
pub(super) struct Buffered<'a, 'w, 'q, T: Term, V: Simd> {
    pub(super) simd: V,
    pub(super) view: &'a mut T::View<'w, 'q>,
    pub(super) buffers: &'a mut [FlagBytes; MAX_ITEMS],
    pub(super) word: usize,
}

impl<T: Term, V: Simd> Buffered<'_, '_, '_, T, V> {
    /// Returns the number of sets.
    #[inline(always)]
    pub(super) fn transfer<const LOAD: bool>(&mut self) -> usize {
        let (simd, word, mut nth) = (self.simd, self.word, 0);
        let mut each = identity(
            #[inline(always)]
            |set: &SlotSet| {
                if LOAD {
                    to_bytes(simd, set.word(word), &mut self.buffers[nth]);
                } else {
                    set.store_word(word, from_bytes(simd, &self.buffers[nth]));
                }
                nth += 1;
            },
        );
        T::flag_sets(self.view, &mut each);
        nth
    }
}

impl<T: Term, V: Simd> Drop for Buffered<'_, '_, '_, T, V> {
    #[inline(always)]
    fn drop(&mut self) {
        self.transfer::<false>();
    }
}

/// A copy of one row's flags, which is written back whether or not the row matches. A write that
/// depends on a condition cannot be vectorised, but a choice of what to write can.
pub(super) struct RowFlags<'a> {
    pub(super) flags: [[u8; 1]; MAX_ITEMS],
    pub(super) buffers: &'a mut [FlagBytes],
    pub(super) nth: usize,
}

impl RowFlags<'_> {
    #[inline(always)]
    pub(super) fn transfer<const LOAD: bool>(&mut self) {
        for set in 0..self.buffers.len() {
            let ([copy], flag) = (&mut self.flags[set], &mut self.buffers[set][self.nth]);
            if LOAD { *copy = *flag } else { *flag = *copy }
        }
    }
}

impl Drop for RowFlags<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.transfer::<false>();
    }
}

/// A word's flags in registers, with a byte for each of one row's. Dropping it puts them back.
pub(super) struct WordFlags<'a, 'w, 'q, T: Term> {
    pub(super) view: &'a mut T::View<'w, 'q>,
    pub(super) word: usize,
    words: [u64; MAX_ITEMS],
    pub(super) flags: [[u8; 1]; MAX_ITEMS],
    /// The row that `flags` are about.
    pub(super) nth: usize,
}

impl<'a, 'w, 'q, T: Term> WordFlags<'a, 'w, 'q, T> {
    #[inline(always)]
    pub(super) fn new(view: &'a mut T::View<'w, 'q>, word: usize) -> Self {
        let (mut words, mut sets) = ([0; MAX_ITEMS], 0);
        let mut each = identity(
            #[inline(always)]
            |set: &SlotSet| {
                words[sets] = set.word(word);
                sets += 1;
            },
        );
        T::flag_sets(view, &mut each);
        let mut this = Self { view, word, words, flags: [[0]; MAX_ITEMS], nth: 0 };
        this.load_row(0);
        this
    }

    #[inline(always)]
    pub(super) fn load_row(&mut self, nth: usize) {
        self.nth = nth;
        for set in 0..const { T::SHAPE.flag_sets } {
            self.flags[set] = [(self.words[set] >> nth & 1) as u8];
        }
    }

    #[inline(always)]
    pub(super) fn store_row(&mut self) {
        for set in 0..const { T::SHAPE.flag_sets } {
            self.words[set] =
                self.words[set] & !bit(self.nth) | u64::from(self.flags[set][0]) << self.nth;
        }
    }

    #[inline(always)]
    pub(super) fn store_words(&self) {
        let mut nth = 0;
        let mut each = identity(
            #[inline(always)]
            |set: &SlotSet| {
                set.store_word(self.word, self.words[nth]);
                nth += 1;
            },
        );
        T::flag_sets(self.view, &mut each);
    }
}

impl<T: Term> Drop for WordFlags<'_, '_, '_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.store_row();
        self.store_words();
    }
}
