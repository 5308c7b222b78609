//! All that a world knows about an archetype's entities, except the values of their fields.

use fixedbitset::FixedBitSet;

use super::{Edits, Journal, Members, Order, Remap, Rows, Scan, Watch};
use crate::macros::reusing_clone;
use crate::storage::bits::{WORD, low_bits, to_fixed};

/// A table's durable state. A snapshot is a clone of it, a save takes it apart field by field, and
/// a load builds a new one, so none of the three compiles until it handles a newly added field.
pub struct Table {
    pub(crate) rows: Rows,
    /// For each subscription, in the order of `world!`.
    pub(crate) members: Box<[Members]>,
    /// For each tracked or indexed column, including those of payloads.
    pub(crate) watches: Box<[Watch]>,
    pub(crate) order: Order,
}

reusing_clone!(Table { rows, members, watches, order });

impl Table {
    /// Applies a remap to everything but the columns, which are not in the table.
    pub(crate) fn apply(&mut self, remap: &Remap) {
        let Self { rows, members, watches, order } = self;
        rows.apply(&remap.swaps, remap.len);
        members.iter_mut().for_each(|members| members.apply(remap));
        watches.iter_mut().for_each(|watch| watch.apply(remap));
        order.runs_with_dead = 0;
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        let Self { rows, members, watches, order } = self;
        rows.shrink_to_fit();
        members.iter_mut().for_each(|members| members.shrink_to(rows.len()));
        watches.iter_mut().for_each(|watch| watch.shrink_to(rows.len()));
        order.groups.release_scratch();
    }

    /// Scans the groups' members. `groups` lists each group's subscriptions.
    pub(crate) fn scan_groups(&mut self, groups: &[Vec<usize>]) -> Scan {
        self.order.scanned_at = Some(self.group_edits(groups));
        self.order.groups.scan(&self.rows, groups, &|at| &self.members[at].set)
    }

    /// Like `scan_groups`, but `None` if no group can have changed since the last scan.
    pub(crate) fn rescan_groups(&mut self, groups: &[Vec<usize>]) -> Option<Scan> {
        (self.order.scanned_at != Some(self.group_edits(groups))).then(|| self.scan_groups(groups))
    }

    fn group_edits(&self, groups: &[Vec<usize>]) -> Edits {
        groups.iter().flatten().fold(self.rows.edits, |sum, &at| sum + self.members[at].edits)
    }

    /// Notes the rows that are in, or are not in, each of some subscriptions.
    pub(crate) fn note_matches(&self, filters: &[(usize, bool)], journal: &mut Journal) {
        if filters.is_empty() {
            return journal.note_all();
        }
        let sets = || filters.iter().map(|&(at, is_in)| (&self.members[at].set, is_in));
        let words = self.rows.len().div_ceil(WORD);
        let summary = |block: usize| {
            let all = low_bits(words - block * WORD);
            sets().filter(|it| it.1).fold(all, |all, (set, _)| all & set.summary(block))
        };
        let slots = |word| {
            let wanted =
                sets().map(|(set, is_in)| if is_in { set.word(word) } else { !set.word(word) });
            wanted.fold(self.rows.live_word(word), |all, wanted| all & wanted)
        };
        journal.note_set(words, &summary, &slots);
    }

    /// The rows that have no subscription.
    pub(crate) fn idle_rows(&self) -> FixedBitSet {
        let idle = |word| self.members.iter().fold(u64::MAX, |idle, it| idle & !it.set.word(word));
        to_fixed(self.rows.len(), idle)
    }

    /// Counts the live rows that are in all of `with` and none of `without`, and the runs that
    /// those rows form.
    pub(crate) fn count_runs(&self, with: &[usize], without: &[usize]) -> (usize, usize) {
        let (mut len, mut runs, mut carry) = (0, 0, 0);
        for word in 0..self.rows.len().div_ceil(WORD) {
            let members = |&at: &usize| self.members[at].set.word(word);
            let wanted = with.iter().map(members).chain(without.iter().map(|at| !members(at)));
            let mask = wanted.fold(self.rows.live_word(word), |mask, set| mask & set);
            len += mask.count_ones() as usize;
            runs += (mask & !(mask << 1 | carry)).count_ones() as usize;
            carry = mask >> (WORD - 1);
        }
        (len, runs)
    }
}
