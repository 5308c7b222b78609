//! The deaths of a running system, in their order.

use std::num::NonZeroU32;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::{lock, unshared};
use crate::names::id::RawId;

#[derive(Clone, Copy)]
pub(crate) struct Death {
    pub(crate) table: usize,
    pub(crate) slot: usize,
    pub(crate) id: RawId,
}

/// One thread at a time adds to it. A lock would take most of a death's time, so only the deaths for which
/// earlier runs have not made room need one.
#[derive(Default)]
pub(crate) struct DeathLog {
    len: AtomicUsize,
    first: Vec<[AtomicU32; 4]>,
    rest: Mutex<Vec<Death>>,
}

impl DeathLog {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn push(&self, death: Death) {
        let (len, Death { table, slot, id }) = (self.len(), death);
        match self.first.get(len) {
            Some([its_table, its_slot, index, generation]) => {
                its_table.store(table as u32, Relaxed);
                its_slot.store(slot as u32, Relaxed);
                index.store(id.index, Relaxed);
                generation.store(id.generation.get(), Relaxed);
            }
            None => self.push_to_rest(table, slot, id),
        }
        self.len.store(len + 1, Release);
    }

    #[cold]
    fn push_to_rest(&self, table: usize, slot: usize, id: RawId) {
        lock(&self.rest).push(Death { table, slot, id });
    }

    #[inline(always)]
    pub(crate) fn get(&self, nth: usize) -> Option<Death> {
        if nth >= self.len.load(Acquire) {
            return None;
        }
        let Some(place) = self.first.get(nth) else { return Some(self.get_from_rest(nth)) };
        let [table, slot, index, generation] = place.each_ref().map(|part| part.load(Relaxed));
        let id = RawId { index, generation: NonZeroU32::new(generation)? };
        Some(Death { table: table as usize, slot: slot as usize, id })
    }

    #[cold]
    fn get_from_rest(&self, nth: usize) -> Death {
        lock(&self.rest)[nth - self.first.len()]
    }

    pub(super) fn clear(&mut self) {
        let len = std::mem::take(self.len.get_mut());
        if len > self.first.len() {
            self.first.resize_with(len + len / 2, Default::default);
            *unshared(&mut self.rest) = Vec::new();
        }
    }
}
