//! Moving a block between its three layouts.
//!
//! - **Packed**, while there are few values: side by side in slot order, so that a loop has one slice.
//! - **Dense**, from a quarter of the slots on: a place for every slot, so that adding a value moves none.
//! - **Paged**: a page of 64 places for each word in use. This is for values that are too large to
//!   keep packed, and for values that a view adds, since a view must not move any value.

use super::Block;
use crate::storage::bits::{BLOCK, WORD, bit, ones};
use crate::storage::pages::places::{Place, SparePages};

/// With more values than this a block is dense.
const MAX_SPARSE: usize = BLOCK / 4;
/// Adding a value to a packed block moves at most this much.
const MAX_PACKED_BYTES: usize = 32 << 10;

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
            self.make_dense(spare);
        } else {
            self.make_paged(spare);
        }
    }

    fn recount(&mut self) {
        if *self.is_ragged.get_mut() {
            self.len = (0..WORD).map(|word| self.filled(word).count_ones() as usize).sum();
        }
    }

    /// The number of listed slots before `slot`.
    fn rank(&self, slot: usize) -> usize {
        let word = slot / WORD % WORD;
        usize::from(self.before[word])
            + (self.words[word].listed & (bit(slot) - 1)).count_ones() as usize
    }

    fn list(&mut self, slot: usize, place: Place<T>) {
        self.places.insert(self.rank(slot), place);
        self.flip_listed(slot, 1);
    }

    pub(super) fn unlist(&mut self, slot: usize) -> Place<T> {
        let place = self.places.remove(self.rank(slot));
        self.flip_listed(slot, -1);
        place
    }

    fn flip_listed(&mut self, slot: usize, change: i16) {
        let word = slot / WORD % WORD;
        self.words[word].listed ^= bit(slot);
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

    /// Lists each value that is in a page, and gives the pages back.
    pub(super) fn empty_pages(&mut self, spare: &mut SparePages<T>) {
        for word in 0..WORD {
            let Some(pages) = self.pages.get_mut() else { return };
            let Some(page) = pages[word].get() else { continue };
            let page = Place::first_of(page).cast::<Place<T>>();
            for slot in ones(word, self.filled(word) & !self.listed(word)) {
                // SAFETY: it is in the page, which is given back without being read again.
                self.list(slot, unsafe { page.add(slot % WORD).read() });
            }
            spare.give(self.pages.get_mut().and_then(|pages| pages[word].take()));
        }
    }

    fn make_dense(&mut self, spare: &mut SparePages<T>) {
        self.grow(WORD);
        self.places.reserve_exact(BLOCK - self.places.len());
        self.empty_pages(spare);
        let listed = (0..self.places.len()).rev().zip(self.slots(|_, listed| listed).rev());
        self.places.resize_with(BLOCK, Place::empty);
        listed.for_each(|(from, slot)| self.places.swap(from, slot));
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
        // From the back, so that each removal moves only the values that stay.
        for word in (0..WORD).rev() {
            let holes = ones(word, self.listed(word) & !self.filled(word));
            holes.rev().for_each(|slot| _ = self.unlist(slot));
        }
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
    pub(in super::super) fn tidy(&mut self, spare: &mut SparePages<T>) {
        if self.is_packed() {
            return;
        }
        self.recount();
        match (self.is_dense(), self.len) {
            (true, len) if len > Self::MAX_PACKED / 2 => {}
            (_, len) if len <= Self::MAX_PACKED => self.make_packed(spare),
            (_, len) if len <= MAX_SPARSE => self.make_paged(spare),
            _ => self.make_dense(spare),
        }
        *self.is_ragged.get_mut() = false;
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
