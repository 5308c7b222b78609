//! Moving a block between its three layouts.
//!
//! - **Packed**, while there are few values: side by side in slot order, so that a loop has one slice.
//! - **Dense**: a place for every slot, so that adding a value moves none. This is for a block with
//!   values in a quarter of its slots, for a small column that views edit, and for a block that is *busy*:
//!   views keep adding values all over it.
//! - **Paged**: a page of 64 places for each word in use. This is for values that are too large to
//!   keep packed, and for values that a view adds, since a view must not move any value.

use std::ops::Range;
use std::{mem, ptr};

use super::Block;
use crate::storage::bits::{BLOCK, WORD, bit, ones};
use crate::storage::pages::places::{Place, SparePages};

/// With more values than this a block is dense.
const MAX_SPARSE: usize = BLOCK / 4;
/// Adding a value to a packed block moves at most this much.
const MAX_PACKED_BYTES: usize = 32 << 10;

/// A block is busy if views have added values to so many words. Packing those costs more than loops gain by it.
const BUSY_WORDS: u32 = 24;
/// After so many tidies a busy block is packed again, since a dense one does not show how busy it still is.
const BUSY_TIDIES: u8 = 64;

impl<T> Block<T> {
    const MAX_PACKED: usize = match MAX_PACKED_BYTES.checked_div(size_of::<T>()) {
        Some(fitting) if fitting < MAX_SPARSE => fitting,
        _ => MAX_SPARSE,
    };

    /// Makes a place for a value in a slot that is not listed.
    pub(super) fn make_room(&mut self, slot: usize, spare: &mut SparePages<T>) {
        self.recount();
        if self.is_packed() && self.len < Self::MAX_PACKED {
            self.list(slot, Place::empty());
        } else if self.len >= MAX_SPARSE {
            self.make_dense(WORD, spare);
        } else {
            self.make_paged(spare);
        }
    }

    fn recount(&mut self) {
        if *self.ragged.get_mut() != 0 {
            self.len =
                self.words.iter_mut().map(|it| it.filled.get_mut().count_ones() as usize).sum();
        }
    }

    /// The number of values in a block that is not dense, without a look at its undisturbed words.
    fn count_from_ragged(&mut self) -> usize {
        let words = ones(0, *self.ragged.get_mut() | *self.paged.get_mut());
        let count = |mask: u64| mask.count_ones() as usize;
        words.fold(self.places.len(), |len, word| {
            len + count(self.filled(word)) - count(self.listed(word))
        })
    }

    /// The number of listed slots before `slot`.
    fn rank(&self, slot: usize) -> usize {
        let word = slot / WORD % WORD;
        usize::from(self.before[word])
            + (self.words[word].listed & (bit(slot) - 1)).count_ones() as usize
    }

    fn list(&mut self, slot: usize, place: Place<T>) {
        self.places.insert(self.rank(slot), place);
        self.flip_listed(slot / WORD % WORD, bit(slot), 1);
    }

    pub(super) fn unlist(&mut self, slot: usize) -> Place<T> {
        let place = self.places.remove(self.rank(slot));
        self.flip_listed(slot / WORD % WORD, bit(slot), -1);
        place
    }

    fn flip_listed(&mut self, word: usize, slots: u64, change: i16) {
        self.words[word].listed ^= slots;
        // Over all words, so that the loop is a few vector instructions and no branch.
        for (later, before) in (0..).zip(&mut self.before) {
            *before = before.wrapping_add_signed(if later > word as i16 { change } else { 0 });
        }
    }

    /// Brings `before` into line with `listed`.
    fn count_listed(&mut self) {
        let mut count = 0;
        for word in 0..WORD {
            self.before[word] = count;
            count += self.listed(word).count_ones() as u16;
        }
    }

    /// Copies some places to another position in the array.
    #[inline]
    fn shift(&mut self, from: Range<usize>, to: usize) {
        assert!(from.end <= self.places.len() && to + from.len() <= self.places.len());
        if from.start != to && !from.is_empty() {
            let first = self.places.as_mut_ptr();
            // SAFETY: both ranges are inside the array, and a place may hold any bytes.
            unsafe { ptr::copy(first.add(from.start), first.add(to), from.len()) };
        }
    }

    /// Unlists the slots whose values views have taken. Each value that stays moves at most once.
    fn close_holes(&mut self) {
        let (words, mut from, mut to) = (ones(0, *self.ragged.get_mut()), 0, 0);
        let holes = |block: &Self, word| block.listed(word) & !block.filled(word);
        for word in words {
            for slot in ones(word, holes(self, word)) {
                let hole = self.rank(slot);
                self.shift(from..hole, to);
                (from, to) = (hole + 1, to + hole - from);
            }
        }
        self.shift(from..self.places.len(), to);
        self.places.truncate(self.places.len() - (from - to));
        for word in words {
            let holes = holes(self, word);
            if holes != 0 {
                self.flip_listed(word, holes, -(holes.count_ones() as i16));
            }
        }
    }

    /// Lists each value that is in a page, and gives the pages back. Each value moves at most once.
    pub(super) fn empty_pages(&mut self, spare: &mut SparePages<T>) {
        let words = ones(0, *self.paged.get_mut());
        let strays = |block: &Self, word| block.filled(word) & !block.listed(word);
        let mut gap: usize = words.map(|word| strays(self, word).count_ones() as usize).sum();
        let mut end = self.places.len();
        self.places.resize_with(end + gap, Place::empty);
        spare.reserve(words.mask.count_ones() as usize);
        *self.paged.get_mut() = 0;
        for word in words.rev() {
            let page = self.pages.get_mut().and_then(|pages| pages[word].take());
            let Some(mut page) = page else { continue };
            let strays = strays(self, word);
            for slot in ones(word, strays).rev() {
                let rank = self.rank(slot);
                self.shift(rank..end, rank + gap);
                (end, gap) = (rank, gap - 1);
                self.places[rank + gap] = mem::replace(&mut page[slot % WORD], Place::empty());
            }
            // This changes only the ranks of the words that are done.
            if strays != 0 {
                self.flip_listed(word, strays, strays.count_ones() as i16);
            }
            spare.give(page);
        }
    }

    fn make_dense(&mut self, words: usize, spare: &mut SparePages<T>) {
        self.grow(words);
        self.places.reserve_exact(self.words.len() * WORD - self.places.len());
        self.empty_pages(spare);
        let listed = (0..self.places.len()).rev().zip(self.slots(|_, listed| listed).rev());
        self.list_all();
        listed.for_each(|(from, slot)| self.places.swap(from, slot));
    }

    /// Gives each slot a place, and moves no value.
    pub(super) fn list_all(&mut self) {
        self.places.reserve_exact(self.words.capacity().min(WORD) * WORD - self.places.len());
        self.places.resize_with(self.words.len() * WORD, Place::empty);
        self.words.iter_mut().for_each(|word| word.listed = u64::MAX);
        self.count_listed();
    }

    fn make_packed(&mut self, spare: &mut SparePages<T>) {
        if self.is_dense() {
            let filled = self.slots(|filled, _| filled).enumerate();
            filled.for_each(|(to, slot)| self.places.swap(to, slot));
            self.places.truncate(self.len);
            self.words.iter_mut().for_each(|word| word.listed = *word.filled.get_mut());
            return self.count_listed();
        }
        self.close_holes();
        self.empty_pages(spare);
    }

    /// From here on, what a view adds lies beside the values of its word. A dense block stays so.
    pub(in super::super) fn make_paged(&mut self, spare: &mut SparePages<T>) {
        if self.is_dense() || self.places.is_empty() {
            return;
        }
        self.slots(|_, listed| listed).for_each(|slot| self.make_page(slot / WORD, spare));
        for slot in self.slots(|_, listed| listed).rev() {
            let place = self.places.pop().expect("a listed slot has a place");
            let page = self.pages.get_mut().and_then(|pages| pages[slot / WORD].get_mut());
            page.expect("it was just made")[slot % WORD] = place;
        }
        self.words.iter_mut().for_each(|word| word.listed = 0);
        self.count_listed();
    }

    /// Puts the block into the layout that suits its number of values. A dense block stays dense until
    /// that number is well below the limit, so that a block near the limit does not keep switching.
    ///
    /// Returns whether the next `tidy` should come here even if nothing is edited.
    pub(in super::super) fn tidy(&mut self, is_small: bool, spare: &mut SparePages<T>) -> bool {
        if self.is_packed() {
            return false;
        }
        let (is_dense, is_ragged) = (self.is_dense(), *self.ragged.get_mut() != 0);
        if is_dense {
            self.recount();
        } else if is_ragged {
            self.len = self.count_from_ragged();
        }
        let is_busy = Self::MAX_PACKED == MAX_SPARSE
            && is_ragged
            && self.paged.get_mut().count_ones() >= BUSY_WORDS;
        self.heat = match self.heat {
            heat if is_dense => heat.saturating_sub(1),
            1.. if is_busy => BUSY_TIDIES,
            _ => is_busy.into(),
        };
        match self.len {
            len if is_dense && (is_small || self.heat > 1 || len > Self::MAX_PACKED / 2) => {}
            _ if self.heat > 1 => self.make_dense(self.words.len(), spare),
            _ if is_small && is_ragged => self.make_dense(self.words.len(), spare),
            len if len <= Self::MAX_PACKED => self.make_packed(spare),
            len if len <= MAX_SPARSE => self.make_paged(spare),
            _ => self.make_dense(WORD, spare),
        }
        *self.ragged.get_mut() = 0;
        self.heat > 1
    }

    /// For a tidy block. Views can no longer put values into its last words, if they are empty.
    pub(in super::super) fn shrink_to_fit(&mut self, spare: &mut SparePages<T>) {
        if self.len <= Self::MAX_PACKED {
            self.make_packed(spare);
        }
        self.release_places();
        while self.words.pop_if(|word| *word.filled.get_mut() | word.listed == 0).is_some() {}
        self.words.shrink_to_fit();
    }

    /// For a tidy block: gives back the places that its values do not need.
    pub(in super::super) fn release_places(&mut self) {
        self.places.shrink_to_fit();
        if self.places.len() >= self.len {
            *self.paged.get_mut() = 0;
            return drop(self.pages.take());
        }
        let pages = self.pages.get_mut().into_iter().flat_map(|pages| pages.iter_mut());
        for (page, word) in pages.zip(&mut self.words) {
            if *word.filled.get_mut() == 0 {
                page.take();
            }
        }
    }
}
