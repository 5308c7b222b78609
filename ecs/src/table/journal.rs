//! Which rows may have new values. Grids and servers read this, so that they visit only the
//! changed rows.

use std::sync::atomic::AtomicUsize;

use crate::storage::bits::{WORD, bit, bits_within, ones, words_of};

/// The latest rows that were moved or handed out for writing. A journal notes nothing until it has
/// been read. It is no part of a world's state: a reader that finds a gap looks at every row.
#[derive(Default)]
pub struct Journal {
    /// A word and some of its slots.
    entries: Vec<(u32, u64)>,
    /// How many older entries have been dropped.
    forgotten: u64,
    /// The capacity that the reader asks for. It is zero if there is no reader.
    wanted: AtomicUsize,
}

impl Journal {
    #[inline(always)]
    pub(crate) fn if_read(&mut self) -> Option<&mut Self> {
        (cfg!(feature = "spatial") && *self.wanted.get_mut() != 0).then_some(self)
    }

    #[cold]
    pub(crate) fn note(&mut self, slot: usize) {
        self.note_word(slot / WORD, bit(slot));
    }

    #[inline]
    pub(crate) fn note_word(&mut self, word: usize, slots: u64) {
        if self.entries.len() == self.entries.capacity() {
            self.make_room();
        }
        self.entries.push((word as u32, slots));
    }

    /// Grows to the wanted capacity in one step, so that a steady tick does not allocate. At that
    /// capacity, it drops the older half of the entries.
    #[cold]
    fn make_room(&mut self) {
        match *self.wanted.get_mut() {
            wanted if wanted > self.entries.len() => {
                self.entries.reserve(wanted - self.entries.len())
            }
            _ => self.forgotten += self.entries.drain(..self.entries.len() / 2).len() as u64,
        }
    }

    /// Notes the slots of a set with this many words, given its summaries and its words.
    #[cold]
    pub(crate) fn note_set(
        &mut self,
        words: usize,
        summary: &dyn Fn(usize) -> u64,
        slots: &dyn Fn(usize) -> u64,
    ) {
        for block in 0..words.div_ceil(WORD) {
            for word in ones(block, summary(block)) {
                match slots(word) {
                    0 => {}
                    slots => self.note_word(word, slots),
                }
            }
        }
    }

    #[cold]
    pub(crate) fn note_all(&mut self) {
        self.forgotten += self.entries.drain(..).len() as u64 + 1;
    }

    /// Notes the slots that a remap changes, when it makes `swaps` and then keeps `len` of `rows` rows.
    pub(super) fn note_remap(&mut self, swaps: &[(u32, u32)], len: usize, rows: usize) {
        if swaps.len() > rows / 4 {
            return self.note_all();
        }
        let moved = swaps.iter().flat_map(|&(a, b)| [a as usize, b as usize]);
        moved.filter(|&slot| slot < len).for_each(|slot| self.note(slot));
        let tail = len..rows;
        words_of(tail.clone()).for_each(|at| self.note_word(at, bits_within(&tail, at * WORD)));
    }

    /// The entries after `position`, unless some have been dropped, and the position of the
    /// journal's end.
    pub(crate) fn read(&self, position: u64, rows: usize) -> (Option<&[(u32, u64)]>, u64) {
        // Half of this capacity holds a few loops over every word, or as many single rows as are
        // worth updating one by one.
        self.wanted.store(rows / 8 + 2 * WORD, std::sync::atomic::Ordering::Relaxed);
        let first = position.checked_sub(self.forgotten).and_then(|first| first.try_into().ok());
        let unread = first.and_then(|first: usize| self.entries.get(first..));
        (unread, self.forgotten + self.entries.len() as u64)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.note_all();
        self.entries.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<(u32, u64)>()
    }
}
