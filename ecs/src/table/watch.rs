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
    pub(crate) index: Option<Box<LinkIndex>>,
}

reusing_clone!(Watch { written, lent, history, index });

impl Watch {
    pub(crate) fn new(field: &FieldInfo) -> Self {
        Self {
            written: SlotSet::new(),
            lent: 0..0,
            history: field.tracked.then(History::default),
            index: field.indexed.then(Box::default),
        }
    }

    /// The tick of the column's latest change.
    pub(crate) fn clock(&self) -> u64 {
        self.history.as_ref().map_or(0, |history| history.clock)
    }

    pub(crate) fn history(&self) -> &History {
        self.history.as_ref().expect("the column is tracked")
    }

    #[inline(always)]
    pub(crate) fn index(&self) -> &LinkIndex {
        self.index.as_ref().expect("the link is indexed")
    }

    /// Lets a borrower raise the flags of some slots. The watch must be settled.
    #[inline]
    pub(crate) fn lend(&mut self, slots: Range<usize>) {
        self.written.grow(slots.end);
        self.lent = words_of(slots);
        if let Some(index) = &mut self.index {
            index.pending.take();
        }
    }

    /// Lowers the flags of the next word that has any, and returns the word with them.
    #[inline]
    pub(crate) fn take_written(&mut self) -> Option<(usize, u64)> {
        let found = self.written.take_first_in(self.lent.clone());
        self.lent.start = found.map_or(self.lent.end, |(word, _)| word + 1);
        found
    }

    /// Lowers all flags, and gives their rows the tick `now`.
    #[inline]
    pub(crate) fn stamp_written(&mut self, now: u64) {
        let Self { written, lent, history: Some(history), .. } = self else { return };
        written.drain(mem::take(lent), |word, rows| {
            history.clock = now;
            history.stamp(word, rows, now);
        });
    }

    /// Forgets every row. The clock goes on, since cursors remember it.
    pub(crate) fn clear(&mut self) {
        self.written.clear();
        self.lent = 0..0;
        self.index = self.index.take().map(|_| Box::default());
    }

    /// Follows a remap.
    pub(super) fn apply(&mut self, remap: &Remap) {
        self.written.trim(remap.len);
        if let Some(history) = &mut self.history {
            history.swap(&remap.swaps);
            history.trim(remap.len);
        }
        if let Some(index) = &mut self.index {
            index.move_children(remap);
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
            + self.index.as_ref().map_or(0, |index| index.bytes())
    }
}
