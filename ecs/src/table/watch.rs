//! What is kept about the writes to a tracked or indexed column.

use std::mem;
use std::ops::Range;

use super::{FieldInfo, History, LinkIndex, Remap};
use crate::macros::reusing_clone;
use crate::storage::bits::{SlotSet, words_of};

/// Only `written` changes while a system runs, so anyone may read the rest beside a writer.
pub struct Watch {
    /// The rows written since the last settle.
    pub(crate) written: SlotSet,
    /// The words in which a borrower may have raised flags of `written`.
    pub(crate) lent: Range<usize>,
    /// For a tracked column.
    pub(crate) history: Option<History>,
    /// For an indexed link.
    pub(crate) index: Option<LinkIndex>,
}

reusing_clone!(Watch { written, lent, history, index });

impl Watch {
    pub(crate) fn new(field: &FieldInfo) -> Self {
        Self {
            written: SlotSet::new(),
            lent: 0..0,
            history: field.tracked.then(History::default),
            index: field.indexed.then(LinkIndex::default),
        }
    }

    /// The tick of the column's latest change.
    pub(crate) fn clock(&self) -> u64 {
        self.history.as_ref().map_or(0, |history| history.clock)
    }

    pub(crate) fn history(&self) -> &History {
        self.history.as_ref().expect("the column is tracked")
    }

    /// Lets a borrower raise the flags of some slots. The watch must be settled.
    #[inline]
    pub(crate) fn lend(&mut self, slots: Range<usize>) {
        self.written.grow(slots.end);
        self.lent = words_of(slots);
    }

    /// Lowers the flags, and gives their rows the tick `now`.
    pub(crate) fn stamp_written(&mut self, now: u64) {
        for (word, rows) in self.written.words_in(mem::take(&mut self.lent)) {
            self.written.store_word(word, 0);
            if let Some(history) = &mut self.history {
                history.clock = now;
                history.stamp(word, rows, now);
            }
        }
    }

    /// Forgets every row. The clock goes on, since cursors remember it.
    pub(crate) fn clear(&mut self) {
        self.written.truncate(0);
        self.lent = 0..0;
        self.index = self.index.take().map(|_| LinkIndex::default());
    }

    /// Follows a remap. The link index is keyed by id, so it does not change.
    pub(super) fn apply(&mut self, remap: &Remap) {
        self.written.trim(remap.len);
        if let Some(history) = &mut self.history {
            history.swap(&remap.swaps);
            history.trim(remap.len);
        }
    }

    pub(super) fn shrink_to(&mut self, len: usize) {
        self.written.shrink_to(0);
        if let Some(history) = &mut self.history {
            history.shrink_to(len);
        }
        if let Some(index) = &mut self.index {
            index.shrink_to_fit();
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.written.bytes()
            + self.history.as_ref().map_or(0, History::bytes)
            + self.index.as_ref().map_or(0, LinkIndex::bytes)
    }
}
