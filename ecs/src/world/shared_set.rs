//! A bit set that can be filled through a shared borrow.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fixedbitset::FixedBitSet;

use crate::storage::bits::{SlotSet, WORD, bit};

/// Locks a mutex and ignores poisoning. Use it only where a panic leaves the guarded value valid.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn unshared<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// A set of slots or id indices that fills through a shared borrow.
#[derive(Default)]
pub(crate) struct SharedSet {
    set: SlotSet,
    capacity: usize,
    /// The numbers from `capacity` on, which belong to newborns.
    beyond: Mutex<FixedBitSet>,
    has_beyond: AtomicBool,
    has_any: AtomicBool,
}

impl SharedSet {
    #[inline(always)]
    pub(crate) fn contains(&self, number: usize) -> bool {
        match number.checked_sub(self.capacity) {
            None => self.set.contains(number),
            Some(nth) => self.has_beyond.load(Relaxed) && self.is_beyond(nth),
        }
    }

    #[cold]
    fn is_beyond(&self, nth: usize) -> bool {
        lock(&self.beyond).contains(nth)
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        !self.has_any.load(Relaxed)
    }

    /// Returns whether the number is new to the set.
    #[inline(always)]
    pub(super) fn insert(&self, number: usize) -> bool {
        self.has_any.store(true, Relaxed);
        let Some(nth) = number.checked_sub(self.capacity) else {
            let old = self.set.word(number / WORD);
            self.set.insert_alone(number);
            return old & bit(number) == 0;
        };
        self.insert_beyond(nth)
    }

    #[cold]
    fn insert_beyond(&self, nth: usize) -> bool {
        self.has_beyond.store(true, Relaxed);
        let mut beyond = lock(&self.beyond);
        beyond.grow(nth + 1);
        !beyond.put(nth)
    }

    pub(super) fn restart(&mut self, capacity: usize) {
        if std::mem::take(self.has_any.get_mut()) {
            self.set.truncate(0);
        }
        self.set.trim(capacity);
        self.set.grow(capacity);
        self.capacity = capacity;
        if std::mem::take(self.has_beyond.get_mut()) {
            lock(&self.beyond).clear();
        }
    }
}
