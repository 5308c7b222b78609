//! A bit set that can be filled through a shared borrow.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fixedbitset::FixedBitSet;

use crate::storage::bits::{BLOCK, WORD, bit, is_oversized, ones};

/// Locks a mutex and ignores poisoning. Use it only where a panic leaves the guarded value valid.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn unshared<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// A set of slots or id indices that fills through a shared borrow, on one thread at a time.
#[derive(Default)]
pub(crate) struct SharedSet {
    words: Vec<AtomicU64>,
    /// A bit for each word that is not zero, so that clearing is quick. A small set has none.
    summary: Vec<AtomicU64>,
    /// The numbers past the words, which belong to newborns.
    beyond: Mutex<FixedBitSet>,
    has_beyond: AtomicBool,
    has_any: AtomicBool,
}

/// The part of a [`SharedSet`] that covers all but newborns, for a loop that should find it once.
#[derive(Clone, Copy, Default)]
pub(crate) struct Elders<'a>(&'a [AtomicU64]);

impl Elders<'_> {
    #[inline(always)]
    pub(crate) fn contains(self, number: usize) -> bool {
        self.0.get(number / WORD).is_some_and(|word| word.load(Relaxed) & bit(number) != 0)
    }
}

impl SharedSet {
    #[inline(always)]
    pub(crate) fn contains(&self, number: usize) -> bool {
        match self.words.get(number / WORD) {
            Some(word) => word.load(Relaxed) & bit(number) != 0,
            None => self.has_beyond.load(Relaxed) && self.is_beyond(number),
        }
    }

    #[cold]
    fn is_beyond(&self, number: usize) -> bool {
        lock(&self.beyond).contains(number - self.words.len() * WORD)
    }

    #[inline(always)]
    pub(crate) fn elders(&self) -> Elders<'_> {
        Elders(&self.words)
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        !self.has_any.load(Relaxed)
    }

    /// Returns whether the number is new to the set.
    #[inline(always)]
    pub(super) fn insert(&self, number: usize) -> bool {
        let Some(word) = self.words.get(number / WORD) else { return self.insert_beyond(number) };
        let old = word.load(Relaxed);
        word.store(old | bit(number), Relaxed);
        if let Some(summary) = self.summary.get(number / BLOCK) {
            summary.store(summary.load(Relaxed) | bit(number / WORD), Relaxed);
        }
        self.has_any.store(true, Relaxed);
        old & bit(number) == 0
    }

    #[cold]
    fn insert_beyond(&self, number: usize) -> bool {
        self.has_any.store(true, Relaxed);
        self.has_beyond.store(true, Relaxed);
        let (mut beyond, nth) = (lock(&self.beyond), number - self.words.len() * WORD);
        beyond.grow(nth + 1);
        !beyond.put(nth)
    }

    /// Empties the set, and makes its words reach at least so many numbers.
    #[inline]
    pub(super) fn restart(&mut self, capacity: usize) {
        if mem::take(self.has_any.get_mut()) {
            if self.summary.is_empty() {
                self.words.fill_with(AtomicU64::default);
            }
            for (block, summary) in self.summary.iter_mut().enumerate() {
                for word in ones(block, mem::take(summary.get_mut())) {
                    *self.words[word].get_mut() = 0;
                }
            }
            if mem::take(self.has_beyond.get_mut()) {
                unshared(&mut self.beyond).clear();
            }
        }
        let reach = self.words.len() * WORD;
        if reach < capacity || is_oversized(reach, capacity) {
            self.words.resize_with(capacity.div_ceil(WORD), AtomicU64::default);
            let blocks = if capacity > 2 * BLOCK { capacity.div_ceil(BLOCK) } else { 0 };
            self.summary.resize_with(blocks, AtomicU64::default);
        }
    }
}
