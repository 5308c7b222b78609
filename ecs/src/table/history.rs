//! When each row of a tracked column last changed.

use crate::macros::reusing_clone;
use crate::storage::bits::{BLOCK, WORD, bit, is_oversized, ones};

#[derive(Clone, Copy, Default)]
struct WordHistory {
    /// The rows that changed at the word's latest tick.
    latest_rows: u64,
    /// No other row of the word changed after this tick.
    earlier: u64,
}

/// Ticks have 64 bits, so they never wrap: at one a nanosecond they last five centuries.
///
/// A word's latest change is kept as a mask. A loop that writes the same rows every tick
/// therefore never touches the per-row ticks, and neither does a reader that keeps up.
#[derive(Default)]
pub struct History {
    /// The tick of the column's latest change. Ticks count from one.
    pub(crate) clock: u64,
    block_ticks: Vec<u64>,
    word_ticks: Vec<u64>,
    words: Vec<WordHistory>,
    /// Only valid for a row that is not among its word's `latest_rows`.
    row_ticks: Vec<u64>,
}

reusing_clone!(History { clock, block_ticks, word_ticks, words, row_ticks });

impl History {
    #[inline]
    pub(crate) fn tick(&self, slot: usize) -> u64 {
        match self.words.get(slot / WORD) {
            Some(word) if word.latest_rows & bit(slot) != 0 => self.word_ticks[slot / WORD],
            _ => self.row_ticks.get(slot).copied().unwrap_or(0),
        }
    }

    /// The words of a block that may hold a row which changed after `seen`.
    #[inline(always)]
    pub(crate) fn words_after(&self, block: usize, seen: u64) -> u64 {
        match self.block_ticks.get(block) {
            Some(&latest) if latest > seen => later_than(&self.word_ticks, block, seen),
            _ => 0,
        }
    }

    #[inline(always)]
    pub(crate) fn rows_after(&self, word: usize, seen: u64) -> u64 {
        if self.word_ticks.get(word).is_none_or(|&latest| latest <= seen) {
            return 0;
        }
        let WordHistory { latest_rows, earlier } = self.words[word];
        latest_rows | if earlier > seen { later_than(&self.row_ticks, word, seen) } else { 0 }
    }

    /// Sets the tick of some rows of a word.
    #[inline]
    pub(crate) fn stamp(&mut self, word: usize, rows: u64, tick: u64) {
        if word >= self.words.len() {
            self.resize((word + 1) * WORD);
        }
        let (latest, latest_rows) = (self.word_ticks[word], self.words[word].latest_rows);
        self.words[word].latest_rows = if tick > latest {
            self.stamp_rows(word, latest_rows & !rows, latest);
            self.word_ticks[word] = tick;
            self.block_ticks[word / WORD] = self.block_ticks[word / WORD].max(tick);
            rows
        } else if tick == latest {
            latest_rows | rows
        } else {
            self.stamp_rows(word, rows, tick);
            latest_rows & !rows
        };
    }

    #[inline]
    fn stamp_rows(&mut self, word: usize, rows: u64, tick: u64) {
        if rows != 0 {
            ones(word, rows).for_each(|slot| self.row_ticks[slot] = tick);
            self.words[word].earlier = self.words[word].earlier.max(tick);
        }
    }

    pub(crate) fn swap(&mut self, swaps: &[(u32, u32)]) {
        for &(a, b) in swaps {
            let (a, b) = (a as usize, b as usize);
            let (tick_a, tick_b) = (self.tick(a), self.tick(b));
            if tick_a != tick_b {
                self.stamp(a / WORD, bit(a), tick_b);
                self.stamp(b / WORD, bit(b), tick_a);
            }
        }
    }

    #[cold]
    fn resize(&mut self, slots: usize) {
        self.block_ticks.resize(slots.div_ceil(BLOCK), 0);
        self.word_ticks.resize(self.block_ticks.len() * WORD, 0);
        self.words.resize(slots.div_ceil(WORD), WordHistory::default());
        self.row_ticks.resize(self.words.len() * WORD, 0);
    }

    fn truncate(&mut self, slots: usize) {
        self.resize(slots.min(self.row_ticks.len()));
        self.word_ticks[self.words.len()..].fill(0);
    }

    /// Forgets the slots from `len` on, if they take most of the memory.
    pub(crate) fn trim(&mut self, len: usize) {
        if is_oversized(self.row_ticks.len(), len) {
            self.truncate(len);
        }
    }

    pub(crate) fn shrink_to(&mut self, slots: usize) {
        self.truncate(slots);
        self.block_ticks.shrink_to_fit();
        self.word_ticks.shrink_to_fit();
        self.words.shrink_to_fit();
        self.row_ticks.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        let ticks =
            self.block_ticks.capacity() + self.word_ticks.capacity() + self.row_ticks.capacity();
        ticks * size_of::<u64>() + self.words.capacity() * size_of::<WordHistory>()
    }
}

/// Looks at the `nth` chunk of 64 ticks, and sets a bit for each tick that is after `seen`.
#[inline(always)]
fn later_than(ticks: &[u64], nth: usize, seen: u64) -> u64 {
    let ticks = &ticks.as_chunks::<WORD>().0[nth];
    let mut mask = 0;
    for (i, &tick) in ticks.iter().enumerate() {
        mask |= u64::from(tick > seen) << i;
    }
    mask
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_holds_where_a_32_bit_counter_would_wrap() {
        let edge = u64::from(u32::MAX);
        let mut history = History::default();
        for (slot, tick) in [(0, 1), (1, edge), (2, edge + 1), (3, 3 * edge)] {
            history.stamp(0, bit(slot), tick);
        }
        let after = |seen| history.rows_after(0, seen);
        assert_eq!([0, 1, edge, edge + 1, 3 * edge].map(after), [15, 14, 12, 8, 0]);
        history.swap(&[(2, 5000), (0, 3)]);
        assert_eq!([0, 2, 3, 5000].map(|slot| history.tick(slot)), [3 * edge, 0, 1, edge + 1]);
        assert_eq!(history.words_after(1, edge), bit(5000 / WORD));
    }
}
