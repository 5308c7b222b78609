//! A two-level bit set of slots.

use std::mem;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fixedbitset::FixedBitSet;

use super::tally::Tally;

/// Slots to a word, and words to a block.
pub(crate) const WORD: usize = 64;
/// Slots to a block, which one summary word describes.
pub(crate) const BLOCK: usize = WORD * WORD;
/// Words to a cache line, which a loop can rule out at once.
pub(crate) const LINE: usize = 8;
pub(crate) const ALL_WORDS: Range<usize> = 0..usize::MAX;

#[inline(always)]
pub(crate) const fn bit(slot: usize) -> u64 {
    1 << (slot % WORD)
}

/// A word with its lowest `count` bits set; all of them from 64 on.
#[inline(always)]
pub(crate) const fn low_bits(count: usize) -> u64 {
    if count >= WORD { u64::MAX } else { (1 << count) - 1 }
}

/// The part of `range` that falls into the word whose first bit stands for `base`.
#[inline(always)]
pub(crate) const fn bits_within(range: &Range<usize>, base: usize) -> u64 {
    low_bits(range.end.saturating_sub(base)) & !low_bits(range.start.saturating_sub(base))
}

/// Every slice of a run must get its length from this one expression. Only then does LLVM see that
/// the slices end together, and vectorise the whole loop rather than all but its last iterations.
#[inline(always)]
pub(crate) const fn run_len(slots: &Range<usize>) -> usize {
    slots.end.wrapping_sub(slots.start)
}

/// Whether something that reaches `reach` slots should follow a table that has shrunk to `len`, so
/// that scans and copies do not go on paying for the table's peak. Small changes of size do not count.
pub(crate) const fn is_oversized(reach: usize, len: usize) -> bool {
    reach / 2 > len + BLOCK
}

pub(crate) const fn words_of(slots: Range<usize>) -> Range<usize> {
    slots.start / WORD..slots.end.div_ceil(WORD)
}

/// The positions of a word's set bits, counted from `base`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ones {
    pub(crate) base: usize,
    pub(crate) mask: u64,
}

#[inline(always)]
pub(crate) const fn ones(word: usize, mask: u64) -> Ones {
    Ones { base: word * WORD, mask }
}

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.mask == 0 {
            return None;
        }
        let position = self.base + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        Some(position)
    }
}

impl DoubleEndedIterator for Ones {
    fn next_back(&mut self) -> Option<usize> {
        let highest = self.mask.checked_ilog2()?;
        self.mask ^= 1 << highest;
        Some(self.base + highest as usize)
    }
}

/// Adds a number to a plain set that grows as needed, and returns whether the number is new.
#[inline(always)]
pub(crate) fn insert_growing(set: &mut FixedBitSet, number: usize) -> bool {
    if number >= set.len() {
        set.grow(number.saturating_add(number / 4 + 4 * WORD));
    }
    !set.put(number)
}

/// fixedbitset's blocks are `usize`s, of which a 32-bit target needs two for a word.
const BLOCK_BITS: usize = usize::BITS as usize;

/// A plain set of `len` bits, from its words.
pub(crate) fn to_fixed(len: usize, word: impl Fn(usize) -> u64) -> FixedBitSet {
    let block = |first: usize| (word(first / WORD) >> (first % WORD)) as usize;
    FixedBitSet::with_capacity_and_blocks(len, (0..len).step_by(BLOCK_BITS).map(block))
}

/// One word of a plain set. A word past the set's end is zero.
#[inline]
pub(crate) fn fixed_word(set: &FixedBitSet, word: usize) -> u64 {
    let blocks = set.as_slice().chunks(WORD / BLOCK_BITS).nth(word).unwrap_or_default();
    (0..).zip(blocks).fold(0, |word, (nth, &block)| word | (block as u64) << (nth * BLOCK_BITS))
}

/// A set of slots that loops read and write a word at a time. It grows on demand, and reads past
/// its end find nothing.
///
/// It is not a `FixedBitSet`, as every other set is, because its words are atomic: a loop can
/// change the set that it filters by, and threads can share it. Each word has one writer at a time,
/// so plain loads and stores suffice.
#[derive(Default)]
pub struct SlotSet {
    words: Vec<AtomicU64>,
    /// Bit `i` is set exactly when word `i` is not zero.
    summary: Vec<AtomicU64>,
    tally: Tally,
}

impl SlotSet {
    pub(crate) const fn new() -> Self {
        Self { words: Vec::new(), summary: Vec::new(), tally: Tally::new() }
    }

    #[inline(always)]
    pub(crate) fn word(&self, word: usize) -> u64 {
        if word < self.words.len() { self.words[word].load(Relaxed) } else { 0 }
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn words<const N: usize>(&self, first: usize) -> [u64; N] {
        if const { N == 1 } {
            return [self.word(first); N];
        }
        // The two ways join before the loads, or else all the words would be spilled where they do.
        let padded;
        let words = match self.words.get(first..).and_then(<[_]>::first_chunk::<N>) {
            Some(words) => words,
            None => {
                padded = self.padded(first);
                &padded
            }
        };
        std::array::from_fn(|nth| words[nth].load(Relaxed))
    }

    #[cold]
    fn padded<const N: usize>(&self, first: usize) -> [AtomicU64; N] {
        std::array::from_fn(|nth| self.word(first + nth).into())
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn summary(&self, block: usize) -> u64 {
        if block < self.summary.len() { self.summary[block].load(Relaxed) } else { 0 }
    }

    /// No slot from this one on is in the set.
    pub(crate) fn reach(&self) -> usize {
        self.words.len() * WORD
    }

    #[inline(always)]
    pub(crate) fn contains(&self, slot: usize) -> bool {
        self.word(slot / WORD) & bit(slot) != 0
    }

    /// Returns whether the slot was new.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn insert(&mut self, slot: usize) -> bool {
        if slot / WORD >= self.words.len() {
            self.resize(slot + 1);
        }
        // The word and the summary are both found before either is written: a look-up may have to
        // wait for earlier writes.
        let (word, summary) =
            (self.words[slot / WORD].get_mut(), self.summary[slot / BLOCK].get_mut());
        let (old, others) = (*word, *summary);
        (*summary, *word) = (others | bit(slot / WORD), old | bit(slot));
        self.tally.note::<true>(slot / WORD, old, old | bit(slot));
        old & bit(slot) == 0
    }

    /// Adds some slots of a word that the set reaches.
    #[inline(always)]
    pub(crate) fn insert_word(&mut self, word: usize, mask: u64) {
        if mask != 0 {
            let old = self.word(word);
            self.tally.note::<true>(word, old, old | mask);
            *self.words[word].get_mut() = old | mask;
            *self.summary[word / WORD].get_mut() |= bit(word);
        }
    }

    /// Returns whether the slot was there.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn remove(&mut self, slot: usize) -> bool {
        let Some(word) = self.words.get_mut(slot / WORD).map(AtomicU64::get_mut) else {
            return false;
        };
        let (old, summary) = (*word, self.summary[slot / BLOCK].get_mut());
        let emptied = u64::from(old & !bit(slot) == 0) << (slot / WORD % WORD);
        (*summary, *word) = (*summary & !emptied, old & !bit(slot));
        self.tally.note::<true>(slot / WORD, old, old & !bit(slot));
        old & bit(slot) != 0
    }

    /// Inserts or removes a slot, and returns whether that changed the set. Unlike `insert` and
    /// `remove` it branches before it stores to the summary, which pays where the caller has a
    /// payload to store too.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set(&mut self, slot: usize, is_in: bool) -> bool {
        if is_in && slot / WORD >= self.words.len() {
            self.resize(slot + 1);
        }
        let word = self.words.get_mut(slot / WORD).map(AtomicU64::get_mut);
        let Some(word) = word.filter(|word| (**word & bit(slot) != 0) != is_in) else {
            return false;
        };
        *word ^= bit(slot);
        self.tally.note::<true>(slot / WORD, *word ^ bit(slot), *word);
        if *word & !bit(slot) == 0 {
            *self.summary[slot / BLOCK].get_mut() ^= bit(slot / WORD);
        }
        true
    }

    /// Replaces a word that no other thread is writing. The set must already reach that far.
    #[inline(always)]
    pub(crate) fn store_word(&self, word: usize, mask: u64) {
        let old = self.words[word].load(Relaxed);
        self.words[word].store(mask, Relaxed);
        self.tally.note::<false>(word, old, mask);
        if (old == 0) != (mask == 0) {
            self.summary[word / WORD].fetch_xor(bit(word), Relaxed);
        }
    }

    #[inline]
    pub(crate) fn grow(&mut self, slots: usize) {
        if slots > self.words.len() * WORD {
            self.resize(slots);
        }
    }

    #[cold]
    fn resize(&mut self, slots: usize) {
        self.words.resize_with(slots.div_ceil(WORD), AtomicU64::default);
        self.summary.resize_with(slots.div_ceil(BLOCK), AtomicU64::default);
        self.tally.resize(slots);
    }

    #[inline]
    pub(crate) fn swap(&mut self, a: usize, b: usize) {
        let holds_a = self.contains(a);
        if holds_a != self.contains(b) {
            let (from, to) = if holds_a { (a, b) } else { (b, a) };
            self.remove(from);
            self.insert(to);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.drain(ALL_WORDS, |_, _| ());
    }

    /// Removes every slot from `len` on.
    pub(crate) fn truncate(&mut self, len: usize) {
        let kept = self.word(len / WORD) & low_bits(len % WORD);
        self.drain(len / WORD..usize::MAX, |_, _| ());
        self.insert_word(len / WORD, kept);
    }

    /// Drops the words from slot `len` on, if those are most of the words. They must be empty.
    pub(crate) fn trim(&mut self, len: usize) {
        if is_oversized(self.words.len() * WORD, len) {
            self.resize(len);
        }
    }

    /// Gives back the memory for the slots from `len` on, which must not be in the set.
    pub(crate) fn shrink_to(&mut self, len: usize) {
        self.resize(len.min(self.words.len() * WORD));
        self.words.shrink_to_fit();
        self.summary.shrink_to_fit();
    }

    /// The words in `range` that are not zero, each with its index.
    pub(crate) fn words_in(&self, range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
        let range = range.start..range.end.min(self.words.len());
        words_of(range.clone())
            .flat_map(move |block| {
                ones(block, self.summary(block) & bits_within(&range, block * WORD))
            })
            .map(|word| (word, self.word(word)))
    }

    /// Empties the words in `range`, and visits those that were not zero.
    #[inline(always)]
    pub(crate) fn drain(&mut self, range: Range<usize>, mut visit: impl FnMut(usize, u64)) {
        for block in words_of(range.start..range.end.min(self.words.len())) {
            let summary = self.summary[block].get_mut();
            let words = *summary & bits_within(&range, block * WORD);
            *summary &= !words;
            for word in ones(block, words) {
                let old = mem::take(self.words[word].get_mut());
                self.tally.note::<true>(word, old, 0);
                visit(word, old);
            }
        }
    }

    /// Empties the first word in `range` that is not zero, and returns its index and what it held.
    #[inline]
    pub(crate) fn take_first_in(
        &mut self,
        Range { mut start, end }: Range<usize>,
    ) -> Option<(usize, u64)> {
        while start < end {
            let summary = self.summary.get_mut(start / WORD)?.get_mut();
            let word = start + (*summary >> (start % WORD)).trailing_zeros() as usize;
            if word / WORD == start / WORD && word < end {
                *summary &= !bit(word);
                let old = mem::take(self.words[word].get_mut());
                self.tally.note::<true>(word, old, 0);
                return Some((word, old));
            }
            start = (start + 1).next_multiple_of(WORD);
        }
        None
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        self.words_in(ALL_WORDS).flat_map(|(word, mask)| ones(word, mask))
    }

    /// The number of slots, if they are being counted.
    #[inline]
    pub(crate) fn counted_len(&self) -> Option<usize> {
        self.tally.total()
    }

    /// The number of slots. From here on the set keeps count of them.
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.tally.total_of(self)
    }

    /// The `nth` slot that is in the set, or that is not, after a call of `count`.
    #[inline]
    pub(crate) fn nth(&self, nth: usize, is_in: bool) -> usize {
        self.tally.nth(self, nth, is_in)
    }

    pub(crate) fn bytes(&self) -> usize {
        (self.words.capacity() + self.summary.capacity()) * size_of::<u64>()
    }
}

impl Clone for SlotSet {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.tally = Tally::new();
        for (to, from) in [(&mut self.words, &source.words), (&mut self.summary, &source.summary)] {
            to.clear();
            to.extend(from.iter().map(|word| AtomicU64::new(word.load(Relaxed))));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set_of(slots: &[usize]) -> SlotSet {
        let mut set = SlotSet::new();
        slots.iter().for_each(|&slot| assert!(set.insert(slot)));
        set
    }

    #[test]
    fn the_summary_follows_the_words() {
        let mut set = set_of(&[0, 63, 64, 5000]);
        assert!(!set.insert(63));
        assert!(set.remove(64) && !set.remove(64) && !set.remove(1 << 30));
        assert_eq!((set.summary(0), set.summary(1)), (1, bit(5000 / WORD)));
        set.store_word(0, 0);
        set.store_word(2, 4);
        assert_eq!(set.iter().collect::<Vec<_>>(), [130, 5000]);
    }

    #[test]
    fn truncation_keeps_what_lies_below() {
        let mut set = set_of(&[3, 69, 70, 71, 9000]);
        set.truncate(70);
        set.shrink_to(70);
        assert_eq!(set.iter().collect::<Vec<_>>(), [3, 69]);
        assert_eq!(set.bytes(), 24);
    }
}
