//! A subscription's table: its members and their payloads.

use super::{Fields, Payload, Remap, Rows, Subscription, Taken};
use crate::bits::SlotSet;
use crate::macros::reusing_clone;
use crate::storage::Loan;
use crate::unwind::HeldPanic;

#[derive(Default)]
pub struct Members {
    /// A dead row stays a member until cleanup.
    pub(crate) set: SlotSet,
    /// Rises whenever the set may have changed.
    pub(crate) edits: u64,
    /// With lifecycle events: the members that the events so far add up to.
    pub(crate) reported: Option<SlotSet>,
}

reusing_clone!(Members { set, edits, reported });

impl Members {
    pub(crate) fn apply(&mut self, remap: &Remap) {
        for set in [Some(&mut self.set), self.reported.as_mut()].into_iter().flatten() {
            for &(a, b) in &remap.swaps {
                set.swap(a as usize, b as usize);
            }
            set.truncate(remap.len);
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

/// Every member has a value in every column, and nothing else has one.
#[doc(hidden)]
pub struct SubscriptionTable<S: Subscription> {
    pub(crate) members: Members,
    pub(crate) columns: S::Columns,
}

impl<S: Subscription> Default for SubscriptionTable<S> {
    fn default() -> Self {
        Self { members: Members::default(), columns: Default::default() }
    }
}

impl<S: Subscription> SubscriptionTable<S> {
    #[inline(always)]
    pub(crate) fn insert(&mut self, slot: usize, payload: S, tables: &[Rows]) -> HeldPanic {
        let (values, mut panic) = (payload.into_values(), HeldPanic::default());
        self.members.edits += 1;
        if self.members.set.insert(slot) {
            S::Fields::put(values, &mut self.columns, slot, tables);
        } else {
            let mut places = S::Fields::lend(&mut S::lend(&mut self.columns), slot + 1, tables);
            S::Fields::assign(&mut places, slot, values, &mut panic);
        }
        panic
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, slot: usize, tables: &[Rows]) -> Option<Taken<S>> {
        if !self.members.set.remove(slot) {
            return None;
        }
        self.members.edits += 1;
        S::Fields::take(&mut self.columns, slot, tables)
    }

    #[inline(always)]
    pub(crate) fn lend(&mut self) -> SubscriptionLoans<'_, S> {
        let members = Loan::new(&mut self.members);
        SubscriptionLoans { members, columns: S::lend(&mut self.columns) }
    }
}

#[doc(hidden)]
pub struct SubscriptionLoans<'w, S: Subscription> {
    pub(crate) members: Loan<'w, Members>,
    pub(crate) columns: S::Loans<'w>,
}
