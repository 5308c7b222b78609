//! Counts of a set's slots, by which the `nth` is found without a scan.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::bits::{ALL_WORDS, BLOCK, SlotSet, WORD};
use crate::runtime::simd::vectorized;

/// Slots to a region.
const REGION: usize = BLOCK * WORD;

/// It counts only once somebody has asked, so that other sets pay a test and no more.
#[derive(Default)]
pub(super) struct Tally {
    /// Whether there are counts. Unlike the lock, it can be read without ordering a loop's other reads.
    is_kept: AtomicBool,
    counts: OnceLock<Box<Counts>>,
}

#[derive(Default)]
struct Counts {
    by_block: Vec<AtomicU32>,
    by_region: Vec<AtomicU32>,
}

impl Counts {
    fn resize(&mut self, slots: usize) {
        self.by_block.resize_with(slots.div_ceil(BLOCK), AtomicU32::default);
        self.by_region.resize_with(slots.div_ceil(REGION), AtomicU32::default);
    }

    fn note<const ALONE: bool>(&self, word: usize, old: u64, new: u64) {
        let gain = new.count_ones().wrapping_sub(old.count_ones());
        if gain == 0 {
            return;
        }
        for count in [&self.by_block[word / WORD], &self.by_region[word / BLOCK]] {
            match ALONE {
                true => count.store(count.load(Relaxed).wrapping_add(gain), Relaxed),
                false => _ = count.fetch_add(gain, Relaxed),
            }
        }
    }

    #[inline]
    fn total(&self) -> usize {
        self.by_region.iter().map(|count| count.load(Relaxed) as usize).sum()
    }
}

impl Tally {
    pub(super) const fn new() -> Self {
        Self { is_kept: AtomicBool::new(false), counts: OnceLock::new() }
    }

    /// Follows a change of one word. Unless the caller is `ALONE`, other threads may be writing other words.
    #[inline(always)]
    pub(super) fn note<const ALONE: bool>(&self, word: usize, old: u64, new: u64) {
        if self.is_kept.load(Relaxed) {
            self.note_in_counts::<ALONE>(word, old, new);
        }
    }

    #[cold]
    #[inline(never)]
    fn note_in_counts<const ALONE: bool>(&self, word: usize, old: u64, new: u64) {
        self.counts.get().inspect(|counts| counts.note::<ALONE>(word, old, new));
    }

    pub(super) fn resize(&mut self, slots: usize) {
        self.counts.get_mut().into_iter().for_each(|counts| counts.resize(slots));
    }

    #[inline]
    pub(super) fn total(&self) -> Option<usize> {
        self.counts.get().map(|counts| counts.total())
    }

    #[inline]
    pub(super) fn total_of(&self, set: &SlotSet) -> usize {
        self.counts_of(set).total()
    }

    #[inline]
    fn counts_of(&self, set: &SlotSet) -> &Counts {
        self.counts.get_or_init(|| {
            let mut counts = Box::<Counts>::default();
            counts.resize(set.reach());
            set.words_in(ALL_WORDS).for_each(|(word, mask)| counts.note::<true>(word, 0, mask));
            self.is_kept.store(true, Relaxed);
            counts
        })
    }

    /// The `nth` slot that is in the set, or that is not. There must be one.
    pub(super) fn nth(&self, set: &SlotSet, nth: usize, is_in: bool) -> usize {
        // The baseline has no instruction that counts bits.
        vectorized!(_ => self.find(set, nth, is_in))
    }

    #[inline(always)]
    fn find(&self, set: &SlotSet, mut nth: usize, is_in: bool) -> usize {
        let Counts { by_block, by_region } = self.counts_of(set);
        let count = |of: &[AtomicU32], at: usize| of.get(at).map_or(0, |it| it.load(Relaxed));
        let mut passes = |members: u32, slots: usize| {
            let wanted = if is_in { members as usize } else { slots - members as usize };
            nth.checked_sub(wanted).map(|rest| nth = rest).is_some()
        };
        let mut at = 0;
        while passes(count(by_region, at), REGION) {
            at += 1;
        }
        at *= WORD;
        while passes(count(by_block, at), BLOCK) {
            at += 1;
        }
        at *= WORD;
        while passes(set.word(at).count_ones(), WORD) {
            at += 1;
        }
        let word = if is_in { set.word(at) } else { !set.word(at) };
        at * WORD + (0..nth).fold(word, |bits, _| bits & (bits - 1)).trailing_zeros() as usize
    }
}
