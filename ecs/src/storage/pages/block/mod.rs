//! The values of 4,096 slots.

mod layout;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::{array, mem, ptr};

use super::places::{Page, Place, SparePages, Stretch};
use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::{BLOCK, WORD, bit, ones};

const TAKEN: &str = "the slot already has a payload";

#[derive(Default)]
struct Word {
    /// The slots whose place holds a value. Atomic because views of different slots of one word may
    /// be on different threads. Only a slot's own view touches its bit, so they need no ordering.
    filled: AtomicU64,
    /// The slots whose place is in `Block::places`. Any other slot's place is in the word's page.
    listed: u64,
}

/// Methods take a slot or a word as the table numbers it, and ignore which block the number lies in.
///
/// Unless the block `is_ragged`, `len` is right and the block has one layout: just the filled slots
/// are listed, or all are, or none.
#[repr(C)]
pub(super) struct Block<T> {
    /// A place for each listed slot, in slot order.
    places: Vec<Place<T>>,
    len: usize,
    /// Whether values were added or removed through `&self` since the last `tidy`.
    is_ragged: AtomicBool,
    /// For each word, the listed slots of the words before it.
    before: [u16; WORD],
    /// Words that are missing at the end have no slot filled or listed.
    words: Vec<Word>,
    pages: OnceLock<Box<[OnceLock<Page<T>>; WORD]>>,
}

impl<T> Block<T> {
    pub(super) fn empty() -> Self {
        Self {
            places: Vec::new(),
            len: 0,
            is_ragged: AtomicBool::new(false),
            before: [0; WORD],
            words: Vec::new(),
            pages: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub(super) fn filled(&self, word: usize) -> u64 {
        self.words.get(word % WORD).map_or(0, |word| word.filled.load(Relaxed))
    }

    #[inline(always)]
    fn listed(&self, word: usize) -> u64 {
        self.words.get(word % WORD).map_or(0, |word| word.listed)
    }

    /// Lets values be put into the first `words` words.
    #[cold]
    pub(super) fn grow(&mut self, words: usize) {
        self.words.reserve_exact(words.next_power_of_two().saturating_sub(self.words.len()));
        self.words.resize_with(words.max(self.words.len()), Word::default);
    }

    #[inline(always)]
    fn is_listed(&self, slot: usize) -> bool {
        self.listed(slot / WORD) & bit(slot) != 0
    }

    #[inline(always)]
    fn is_dense(&self) -> bool {
        self.places.len() == BLOCK
    }

    /// Whether `places` holds all the values and nothing else, as in a dense block that is full.
    #[inline(always)]
    pub(super) fn is_packed(&self) -> bool {
        self.places.len() == self.len && !self.is_ragged.load(Relaxed)
    }

    /// The word's listed values if any of the slots in `mask` is listed, and else the values in its page.
    #[inline(always)]
    pub(super) fn stretch(&self, word: usize, mask: u64) -> Stretch<T> {
        let (filled, listed) = (self.filled(word), self.listed(word));
        if listed & mask != 0 {
            let first = Place::first_of(&self.places).wrapping_add(self.before[word % WORD].into());
            return Stretch { word, filled: filled & listed, placed: listed, first };
        }
        let page = self.pages.get().and_then(|pages| pages[word % WORD].get());
        // Not an empty literal: LLVM would take two columns that may both be that literal for overlapping.
        let (filled, page) = page.map_or((0, &self.places[..]), |page| (filled & !listed, page));
        Stretch { word, filled, placed: u64::MAX, first: Place::first_of(page) }
    }

    /// All values of some words, which are numbered within the block, if the block is packed.
    #[inline(always)]
    pub(super) fn packed(&self, words: Range<usize>) -> Option<*mut [T]> {
        let before = |word| self.before.get(word).map_or(self.places.len(), |&n: &u16| n.into());
        let places = self.places.get(before(words.start)..before(words.end))?;
        self.is_packed()
            .then(|| ptr::slice_from_raw_parts_mut(Place::first_of(places), places.len()))
    }

    /// Where a slot's value belongs: valid for writes.
    #[inline(always)]
    fn place(&self, slot: usize, spare: &SparePages<T>) -> *mut T {
        if !self.is_listed(slot) {
            self.make_page(slot / WORD, spare);
        }
        self.stretch(slot / WORD, bit(slot)).place(slot)
    }

    fn make_page(&self, word: usize, spare: &SparePages<T>) {
        let pages = self.pages.get_or_init(|| Box::new([const { OnceLock::new() }; WORD]));
        pages[word % WORD].get_or_init(|| spare.take());
    }

    /// Adds a value and moves none.
    ///
    /// # Safety
    /// Nothing else reaches the slot.
    #[inline]
    pub(super) unsafe fn put_shared(&self, slot: usize, value: T, spare: &SparePages<T>) {
        let filled = &self.words[slot / WORD % WORD].filled;
        assert!(filled.load(Relaxed) & bit(slot) == 0, "{TAKEN}");
        self.is_ragged.store(true, Relaxed);
        // SAFETY: `place` is valid for writes, and the caller has the slot to itself.
        unsafe { self.place(slot, spare).write(value) };
        filled.fetch_or(bit(slot), Relaxed);
    }

    /// Removes a value and moves no other.
    ///
    /// # Safety
    /// Nothing else reaches the slot.
    #[inline]
    pub(super) unsafe fn take_shared(&self, slot: usize) -> Option<T> {
        let value = self.stretch(slot / WORD, bit(slot)).values(slot..slot + 1)?;
        self.is_ragged.store(true, Relaxed);
        self.words[slot / WORD % WORD].filled.fetch_and(!bit(slot), Relaxed);
        // SAFETY: the place was filled, and is the caller's alone. Its bit is clear now, so the
        // value is not read again.
        Some(unsafe { value.cast::<T>().read() })
    }

    /// The bits and the place of a slot, if the block is dense.
    #[inline(always)]
    fn dense_parts(&mut self, slot: usize) -> Option<(&mut u64, &mut Place<T>)> {
        let (words, places) =
            (self.words.first_chunk_mut::<WORD>()?, self.places.first_chunk_mut::<BLOCK>()?);
        Some((words[slot / WORD % WORD].filled.get_mut(), &mut places[slot % BLOCK]))
    }

    #[inline(always)]
    pub(super) fn put(&mut self, slot: usize, value: T, spare: &mut SparePages<T>) {
        let Some((filled, place)) = self.dense_parts(slot) else {
            return self.put_sparse(slot, value, spare);
        };
        assert!(*filled & bit(slot) == 0, "{TAKEN}");
        *filled |= bit(slot);
        *place = Place::holding(value);
        self.len = self.len.wrapping_add(1);
    }

    #[inline(never)]
    fn put_sparse(&mut self, slot: usize, value: T, spare: &mut SparePages<T>) {
        assert!(self.filled(slot / WORD) & bit(slot) == 0, "{TAKEN}");
        if slot / WORD % WORD >= self.words.len() {
            self.grow(slot / WORD % WORD + 1);
        }
        if !self.is_listed(slot) {
            self.make_room(slot, spare);
        }
        // SAFETY: `place` is valid for writes, and `&mut self` excludes every view.
        unsafe { self.place(slot, spare).write(value) };
        *self.words[slot / WORD % WORD].filled.get_mut() |= bit(slot);
        self.len = self.len.wrapping_add(1);
    }

    #[inline(always)]
    pub(super) fn take(&mut self, slot: usize) -> Option<T> {
        let place = match self.dense_parts(slot) {
            Some((filled, _)) if *filled & bit(slot) == 0 => return None,
            Some((filled, place)) => {
                let place = mem::replace(place, Place::empty());
                *filled &= !bit(slot);
                place
            }
            None => self.take_sparse(slot)?,
        };
        self.len = self.len.wrapping_sub(1);
        // SAFETY: its bit was set, so it holds a value; it is clear now, so that is not read again.
        Some(unsafe { place.into_value() })
    }

    #[inline(never)]
    fn take_sparse(&mut self, slot: usize) -> Option<Place<T>> {
        let filled = self.words.get_mut(slot / WORD % WORD)?.filled.get_mut();
        if mem::replace(filled, *filled & !bit(slot)) & bit(slot) == 0 {
            return None;
        }
        if self.is_listed(slot) {
            return Some(self.unlist(slot));
        }
        let page = self.pages.get_mut().and_then(|pages| pages[slot / WORD % WORD].get_mut());
        Some(mem::replace(&mut page.expect("the slot was filled")[slot % WORD], Place::empty()))
    }

    /// The slots, counted within the block, whose bits `pick` sets given `filled` and `listed`.
    fn slots(&self, pick: fn(u64, u64) -> u64) -> impl DoubleEndedIterator<Item = usize> + use<T> {
        let masks: [_; WORD] = array::from_fn(|at| pick(self.filled(at), self.listed(at)));
        (0..WORD).flat_map(move |word| ones(word, masks[word]))
    }

    pub(super) fn for_each_mut(&mut self, visit: &mut impl FnMut(&mut T)) {
        for word in 0..WORD {
            for slot in ones(word, self.filled(word)) {
                // SAFETY: the slot is filled, and `&mut self` excludes every view.
                visit(unsafe { &mut *self.stretch(word, bit(slot)).place(slot) });
            }
        }
    }

    /// Empties the block without dropping a value, and keeps its memory.
    pub(super) fn forget_all(&mut self, spare: &mut SparePages<T>) {
        self.places.clear();
        (self.len, self.before, *self.is_ragged.get_mut()) = (0, [0; WORD], false);
        self.words.fill_with(Word::default);
        self.empty_pages(spare);
    }

    /// Fills an empty block with what `clone` makes of the values of `source`.
    ///
    /// # Safety
    /// Nothing writes to `source` meanwhile.
    pub(super) unsafe fn copy_with(
        &mut self,
        source: &Self,
        clone: &impl Fn(&T) -> T,
        spare: &mut SparePages<T>,
    ) {
        // SAFETY: it is only asked for filled places of `source`, which is shared.
        let clone = |value: *mut T| clone(unsafe { &*value });
        let is_listed = source.is_packed() || source.is_dense();
        if mem::needs_drop::<T>() || !is_listed {
            for slot in source.slots(|filled, _| filled) {
                self.put(slot, clone(source.stretch(slot / WORD, bit(slot)).place(slot)), spare);
            }
            return;
        }
        self.grow(source.words.len());
        // If `clone` panics, the block stays empty.
        let mut places = mem::take(&mut self.places);
        places.resize_with(source.places.len(), Place::empty);
        let (from, to) = (Place::first_of(&source.places), Place::first_of(&places));
        // SAFETY: it is only called for listed slots, which have a place in both arrays.
        let copy = |nth| unsafe { to.add(nth).write(clone(from.add(nth))) };
        if source.is_packed() {
            (0..source.len).for_each(copy);
        } else {
            (0..WORD).for_each(|word| match source.filled(word) {
                u64::MAX => (word * WORD..(word + 1) * WORD).for_each(copy),
                filled => ones(word, filled).for_each(copy),
            });
        }
        (self.places, self.len, self.before) = (places, source.len, source.before);
        *self.is_ragged.get_mut() = source.is_ragged.load(Relaxed);
        for (word, from) in self.words.iter_mut().zip(&source.words) {
            *word = Word { filled: from.filled.load(Relaxed).into(), listed: from.listed };
        }
    }

    /// For a tidy block.
    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bytes that the block has allocated.
    pub(super) fn bytes(&self) -> usize {
        let pages = self.pages.get().map_or(0, |pages| {
            let made = pages.iter().filter_map(OnceLock::get).count();
            size_of_val(&**pages) + made * WORD * size_of::<T>()
        });
        self.places.capacity() * size_of::<T>() + self.words.capacity() * size_of::<Word>() + pages
    }
}

impl<T> Drop for Block<T> {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        if mem::needs_drop::<T>() {
            for slot in self.slots(|filled, _| filled) {
                // SAFETY: `&mut self` excludes every view.
                panic.attempt(|| drop(unsafe { self.take_shared(slot) }));
            }
        }
        panic.resume();
    }
}
