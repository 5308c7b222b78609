//! Turning raised flags into change ticks, index updates and lifecycle events.
//!
//! A loop only raises flags, which it can do on any thread. The flags are *settled* in slot order
//! once the borrow ends: after a system, or else by the next call that needs them.

use std::mem;
use std::ops::Range;

use super::{Layout, State};
use crate::storage::bits::{ALL_WORDS, WORD, bit, bits_within, low_bits, ones, words_of};
use crate::table::Table;

/// Which flags were lent outside a workload. A guard could be forgotten, so the world remembers.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Unsettled {
    #[default]
    Nothing,
    /// Only those of one row's watches.
    Row {
        table: usize,
        slot: u32,
    },
    Anything,
}

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(crate) fn settle(&mut self) {
        if W::WATCHED && self.unsettled != Unsettled::Nothing {
            self.settle_now();
        }
    }

    fn settle_now(&mut self) {
        if let Unsettled::Row { table, slot } = mem::take(&mut self.unsettled) {
            return self.settle_row(table, slot as usize);
        }
        self.settle_watches();
        for table in 0..self.tables.len() {
            (0..self.tables[table].members.len()).for_each(|at| self.settle_members(table, at));
        }
    }

    pub(super) fn settle_watches(&mut self) {
        // All watches get the same tick, so that a shared borrow can predict it.
        let now = self.clock + 1;
        for table in 0..self.tables.len() {
            (0..self.tables[table].watches.len())
                .for_each(|at| self.settle_watch_at(table, at, now));
        }
    }

    #[inline]
    fn settle_row(&mut self, table: usize, slot: usize) {
        let now = self.clock + 1;
        for at in 0..self.tables[table].watches.len() {
            let watch = &mut self.tables[table].watches[at];
            watch.lent = 0..0;
            if watch.written.set(slot, false) {
                self.record(table, at, (slot / WORD, bit(slot)), now);
            }
        }
    }

    /// The watches of an archetype's own columns, or of a payload's.
    pub(crate) fn watches_of(&self, table: usize, subscription: Option<usize>) -> Range<usize> {
        self.registry.tables[table].record(subscription).watches.clone()
    }

    /// Records a write to some rows in some watches, which are settled.
    #[inline(always)]
    pub(crate) fn settle_as_written(
        &mut self,
        table: usize,
        of: Range<usize>,
        slots: Range<usize>,
    ) {
        for watch in of {
            let (now, mut slot) = (self.clock + 1, slots.start);
            while slot < slots.end {
                let len = (slots.end - slot).min(WORD - slot % WORD);
                self.record(table, watch, (slot / WORD, low_bits(len) << (slot % WORD)), now);
                slot += len;
            }
        }
    }

    /// Records the writes to a column in its history and its index.
    pub(crate) fn settle_watch(&mut self, table: usize, watch: usize) {
        self.settle_watch_at(table, watch, self.clock + 1);
    }

    #[inline]
    fn settle_watch_at(&mut self, table: usize, watch: usize, now: u64) {
        let its = &mut self.tables[table].watches[watch];
        if its.index.is_none() && self.followers.is_empty() {
            its.stamp_written(now);
            self.clock = self.clock.max(its.clock());
        }
        while let Some(written) = self.tables[table].watches[watch].take_written() {
            self.record(table, watch, written, now);
        }
    }

    #[inline(always)]
    fn record(&mut self, table: usize, watch: usize, (word, written): (usize, u64), now: u64) {
        let Table { rows, watches, .. } = &mut self.tables[table];
        if let Some(history) = &mut watches[watch].history {
            history.stamp(word, written, now);
            (history.clock, self.clock) = (now, now);
        }
        let live = written & !rows.dead().word(word);
        let slots = || ones(word, live);
        self.followers.note(
            |it| (it.table, it.watch) == (table, Some(watch)),
            || slots().map(|slot| rows.index_at(slot)),
        );
        if watches[watch].index.is_some() {
            let slots = slots();
            self.relink(table, watch, slots);
        }
    }

    pub(crate) fn settle_members(&mut self, table: usize, at: usize) {
        if mem::take(&mut self.tables[table].members[at].is_lent) {
            self.report_members(table, at, ALL_WORDS);
        }
    }

    /// Sends an event for each row whose membership differs from the one last reported.
    pub(crate) fn report_members(&mut self, table: usize, at: usize, words: Range<usize>) {
        let len = self.tables[table].rows.len();
        let Some(reported) = &mut self.tables[table].members[at].reported else { return };
        reported.grow(len);
        let (members, entry) =
            (&self.tables[table].members[at], &self.registry.tables[table].subscriptions[at]);
        let Some(reported) = &members.reported else { return };
        let words = words.start..words.end.min(len.div_ceil(WORD));
        let in_either = |block| members.set.summary(block) | reported.summary(block);
        let candidates = |block| ones(block, in_either(block) & bits_within(&words, block * WORD));
        for word in words_of(words.clone()).flat_map(candidates) {
            let (now, before) = (members.set.word(word), reported.word(word));
            for slot in ones(word, now ^ before) {
                let hooks =
                    if members.set.contains(slot) { &entry.on_join } else { &entry.on_leave };
                hooks.iter().for_each(|send| send(&mut self.store, &self.tables, table, slot));
            }
            if now != before {
                reported.store_word(word, now);
            }
        }
    }
}
