//! Which rows are in a subscription.

use super::{Edits, Remap};
use crate::macros::reusing_clone;
use crate::storage::bits::SlotSet;

/// Every member has a value in each payload column, and no other row has a value there.
#[derive(Default)]
pub struct Members {
    /// A dead row stays a member until cleanup.
    pub(crate) set: SlotSet,
    pub(crate) edits: Edits,
    /// If the world lists lifecycle events: the members according to the events sent so far.
    pub(crate) reported: Option<SlotSet>,
    /// Whether a loop may have changed `set` since it was last compared with `reported`.
    pub(crate) is_lent: bool,
}

reusing_clone!(Members { set, edits, reported, is_lent });

impl Members {
    /// Lets a loop change the membership of each of `len` rows.
    #[inline]
    pub(crate) fn lend(&mut self, len: usize) {
        self.set.grow(len);
        self.edits.note();
        self.is_lent = self.reported.is_some();
    }

    pub(crate) fn apply(&mut self, remap: &Remap) {
        for set in [Some(&mut self.set), self.reported.as_mut()].into_iter().flatten() {
            for &(a, b) in &remap.swaps {
                set.swap(a as usize, b as usize);
            }
            set.truncate(remap.len);
            set.trim(remap.len);
        }
    }

    pub(crate) fn shrink_to(&mut self, len: usize) {
        self.set.shrink_to(len);
        if let Some(reported) = &mut self.reported {
            reported.shrink_to(len);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.set.bytes() + self.reported.as_ref().map_or(0, SlotSet::bytes)
    }
}
