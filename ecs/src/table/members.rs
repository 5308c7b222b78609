//! Which rows are in a subscription.

use super::{Edits, Remap};
use crate::macros::reusing_clone;
use crate::storage::bits::SlotSet;

/// Every member has a value in each payload column, and nothing else has one.
#[derive(Default)]
pub struct Members {
    /// A dead row stays a member until cleanup.
    pub(crate) set: SlotSet,
    pub(crate) edits: Edits,
    /// With lifecycle events: the members that the events so far add up to.
    pub(crate) reported: Option<SlotSet>,
    /// Whether a loop may have changed the set since that was compared with it.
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
