//! The slots of a table that are written or filled.

use std::ops::Range;

use crate::storage::bits::{SlotSet, WORD, bits_within, ones, words_of};
use crate::table::Rows;

#[derive(Clone)]
pub enum Slots {
    Run(Range<usize>),
    List(Vec<u32>),
}

impl Slots {
    pub(super) fn list(slots: impl Iterator<Item = usize>) -> Self {
        Self::List(slots.map(|slot| slot as u32).collect())
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Run(run) => run.len(),
            Self::List(list) => list.len(),
        }
    }

    #[inline]
    pub(super) fn nth(&self, nth: usize) -> usize {
        match self {
            Self::Run(run) => run.start + nth,
            Self::List(list) => list[nth] as usize,
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).map(|nth| self.nth(nth))
    }

    /// The slots that are alive and in a set.
    pub(super) fn within(&self, set: &SlotSet, rows: &Rows) -> Self {
        match self {
            Self::Run(run) => {
                let mut slots = Vec::new();
                for (word, mask) in set.words_in(words_of(run.clone())) {
                    for slot in
                        ones(word, mask & rows.live_word(word) & bits_within(run, word * WORD))
                    {
                        slots.push(slot as u32);
                    }
                }
                Self::List(slots)
            }
            Self::List(_) => {
                Self::list(self.iter().filter(|&slot| set.contains(slot) && rows.is_live(slot)))
            }
        }
    }
}
