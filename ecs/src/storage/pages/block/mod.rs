//! The values of 4,096 slots.

mod layout;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{array, mem, ptr};

use super::places::{Common, Page, Place, SparePages, Stretch};
use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::{BLOCK, WORD, bit, ones};

const TAKEN: &str = "the slot already has a payload";

#[derive(Default)]
struct Word {
    /// The slots whose place holds a value. One thread at a time writes the word, so it needs no
    /// locked instruction. It is atomic because other threads may read the bits of their own slots.
    filled: AtomicU64,
    /// The slots whose place is in `Block::places`. Any other slot's place is in the word's page.
    listed: u64,
}

/// Methods take a slot or a word as the table numbers it, and ignore which block the number lies in.
///
/// Unless some words are `ragged`, `len` is right and the block has one layout: just the filled slots
/// are listed, or all are, or none.
#[repr(C)]
pub(super) struct Block<T> {
    /// A place for each listed slot, in slot order.
    places: Vec<Place<T>>,
    len: usize,
    /// The words in which values were added or removed through `&self` since the last `tidy`.
    ragged: AtomicU64,
    /// The words that may have a page.
    paged: AtomicU64,
    /// For each word, the listed slots of the words before it.
    before: [u16; WORD],
    /// Words that are missing at the end have no slot filled or listed.
    words: Vec<Word>,
    pages: OnceLock<Box<[OnceLock<Page<T>>; WORD]>>,
    /// One if the last `tidy` found the block busy. Above that, the tidies for which it stays dense.
    heat: u8,
}

/// Sets some bits. Threads that find them set keep sharing the cache line.
#[inline(always)]
fn raise(bits: &AtomicU64, mask: u64) {
    if bits.load(Relaxed) & mask != mask {
        bits.fetch_or(mask, Relaxed);
    }
}

impl<T> Block<T> {
    pub(super) fn empty() -> Self {
        Self {
            places: Vec::new(),
            len: 0,
            ragged: AtomicU64::new(0),
            paged: AtomicU64::new(0),
            before: [0; WORD],
            words: Vec::new(),
            pages: OnceLock::new(),
            heat: 0,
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

    /// Views can put values into this many slots.
    pub(super) fn reach(&self) -> usize {
        self.words.len() * WORD
    }

    /// Lets values be put into the first `words` words.
    #[cold]
    pub(super) fn grow(&mut self, words: usize) {
        let was_dense = self.is_dense() && !self.is_packed();
        self.words.reserve_exact(words.next_power_of_two().saturating_sub(self.words.len()));
        self.words.resize_with(words.max(self.words.len()), Word::default);
        if was_dense {
            self.list_all();
        }
    }

    #[inline(always)]
    fn is_listed(&self, slot: usize) -> bool {
        self.listed(slot / WORD) & bit(slot) != 0
    }

    /// Whether every slot of the block's words is listed.
    #[inline(always)]
    fn is_dense(&self) -> bool {
        self.places.len() == self.words.len() * WORD && !self.words.is_empty()
    }

    /// Whether `places` holds all the values and nothing else, as in a dense block that is full.
    #[inline(always)]
    pub(super) fn is_packed(&self) -> bool {
        self.places.len() == self.len && self.ragged.load(Relaxed) == 0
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

    #[inline(never)]
    fn make_page(&self, word: usize, spare: &SparePages<T>) {
        raise(&self.paged, bit(word));
        let pages = self.pages.get_or_init(|| Box::new([const { OnceLock::new() }; WORD]));
        pages[word % WORD].get_or_init(|| spare.take());
    }

    /// Adds a value and moves none.
    ///
    /// # Safety
    /// Nothing else reaches the slot, and no other thread puts or takes in its word.
    #[inline(always)]
    pub(super) unsafe fn put_shared(&self, slot: usize, value: T, common: &Common<T>) {
        let filled = &self.words[slot / WORD % WORD].filled;
        let before = filled.load(Relaxed);
        assert!(before & bit(slot) == 0, "{TAKEN}");
        self.fray(slot, common);
        let place = self.place(slot, &common.spare);
        filled.store(before | bit(slot), Relaxed);
        // SAFETY: `place` is valid for writes, and the caller has the slot to itself.
        unsafe { place.write(value) };
    }

    /// Notes that a slot is about to gain or lose its value through `&self`.
    #[inline(always)]
    fn fray(&self, slot: usize, common: &Common<T>) {
        if self.ragged.load(Relaxed) & bit(slot / WORD) == 0 {
            // A dense block is counted whole, so one locked write serves for all its words.
            raise(&self.ragged, if self.is_dense() { u64::MAX } else { bit(slot / WORD) });
            raise(&common.ragged_blocks[slot / BLOCK / WORD], bit(slot / BLOCK));
        }
    }

    /// Removes a value and moves no other.
    ///
    /// # Safety
    /// As for `put_shared`.
    #[inline(always)]
    pub(super) unsafe fn take_shared(&self, slot: usize, common: &Common<T>) -> Option<T> {
        let filled = &self.words.get(slot / WORD % WORD)?.filled;
        let before = filled.load(Relaxed);
        let value = self.stretch(slot / WORD, bit(slot)).values(slot..slot + 1)?;
        self.fray(slot, common);
        filled.store(before & !bit(slot), Relaxed);
        // SAFETY: the place was filled, and is the caller's alone. Its bit is clear now, so the
        // value is not read again.
        Some(unsafe { value.cast::<T>().read() })
    }

    /// The bits and the place of a slot, if the block is dense and has all its words.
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
        if self.is_dense() {
            return Some(mem::replace(&mut self.places[slot % BLOCK], Place::empty()));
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
        (self.len, self.before, *self.ragged.get_mut()) = (0, [0; WORD], 0);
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
        let is_short =
            source.is_dense() && !source.is_packed() && source.words.len() < self.words.len();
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
        *self.ragged.get_mut() = source.ragged.load(Relaxed);
        for (word, from) in self.words.iter_mut().zip(&source.words) {
            *word = Word { filled: from.filled.load(Relaxed).into(), listed: from.listed };
        }
        if is_short {
            self.list_all();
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
                let value = self.stretch(slot / WORD, bit(slot)).place(slot);
                // SAFETY: the slot is filled, and the block is not used again.
                panic.attempt(|| unsafe { value.drop_in_place() });
            }
        }
        panic.resume();
    }
}
