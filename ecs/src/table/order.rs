//! When a table is worth putting in order.
//!
//! Regrouping every tick loses from about 1% churn a tick, so an inserted step waits until
//! scattered rows have cost about as much as moving them would. The step reads counts of the
//! world's state alone, never a clock, so the row order is the same in every run.

use super::{Edits, Groups, Scan};
use crate::macros::reusing_clone;

/// The counters that decide when a table is cleaned up and regrouped.
#[derive(Default)]
pub(crate) struct Order {
    pub(crate) groups: Groups,
    /// The groups' edit count at the last scan. No scan is needed until that count changes.
    pub(crate) scanned_at: Option<Edits>,
    pub(crate) policy: RegroupPolicy,
    pub(crate) runs_with_dead: u32,
    /// For a table that is kept in a grid's order: how many of its windows have been sorted.
    pub(crate) sweeps: u32,
}

reusing_clone!(Order { groups, scanned_at, policy, runs_with_dead, sweeps });

#[derive(Clone, Copy, Default)]
pub(crate) struct RegroupPolicy {
    scan: Scan,
    /// The partly filled words that the last regroup left.
    unavoidable_words: usize,
    /// The partly filled words beyond `unavoidable_words`, summed over all runs since the last
    /// regroup.
    debt: usize,
    /// The latest estimate of a regroup's cost.
    last_cost: usize,
    /// The live rows when the step last ran.
    population: usize,
}

impl RegroupPolicy {
    /// Whether the table has grown by half since the step last ran. Such a table is regrouped at
    /// once, unless it is so small that rewriting the links into it would be most of the cost.
    pub(crate) fn after_bulk_spawn(&self, live: usize, linked_rows: usize) -> bool {
        live > self.population + self.population / 2 && live >= linked_rows / 32
    }

    /// Counts one run, with a new scan if anything changed. Returns whether a regroup may pay.
    pub(crate) fn accrue(&mut self, scan: Option<Scan>, live: usize) -> bool {
        self.scan = scan.unwrap_or(Scan { changes: 0, ..self.scan });
        self.population = live;
        let gained = self.scan.partial_words.saturating_sub(self.unavoidable_words);
        self.debt += gained;
        // With more churn than this, the order would be lost again before it had paid.
        2 * self.scan.changes < gained && self.debt >= self.last_cost
    }

    /// Whether the debt covers the cost of a regroup. `linked_rows` is the number of rows that
    /// rewriting the links into the table would visit.
    pub(crate) fn pays(&mut self, moves: usize, linked_rows: usize) -> bool {
        self.last_cost = 2 * moves + linked_rows / 32;
        self.debt >= self.last_cost
    }

    pub(crate) fn regrouped(&mut self, scan: Scan, live: usize) {
        *self = Self {
            scan,
            unavoidable_words: scan.partial_words,
            debt: 0,
            last_cost: 0,
            population: live,
        };
    }
}

impl RegroupPolicy {
    /// The counters on which later decisions depend, provided that the next run scans.
    pub(crate) fn counts(&self) -> [usize; 4] {
        [self.unavoidable_words, self.debt, self.last_cost, self.population]
    }

    pub(crate) fn resume(&mut self, counts: [usize; 4]) {
        [self.unavoidable_words, self.debt, self.last_cost, self.population] = counts;
    }
}
