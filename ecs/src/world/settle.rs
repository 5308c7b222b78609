//! Turning raised flags into change ticks, index updates and lifecycle events.
//!
//! A loop only raises flags, which it can do on any thread. The flags are *settled* in slot order
//! once the borrow ends: after a system, or else by the next call that needs them.

use std::mem;
use std::ops::Range;

use super::{Layout, State};
use crate::storage::bits::{ALL_WORDS, WORD, bits_within, ones, words_of};
use crate::table::Table;

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(crate) fn settle(&mut self) {
        if W::WATCHED && self.is_unsettled {
            self.settle_now();
        }
    }

    fn settle_now(&mut self) {
        self.is_unsettled = false;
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
                .for_each(|watch| self.settle_watch_at(table, watch, now));
        }
    }

    /// The watches of an archetype's own columns, or of a payload's.
    pub(crate) fn watches_of(&self, table: usize, subscription: Option<usize>) -> Range<usize> {
        self.registry.tables[table].record(subscription).watches.clone()
    }

    /// Raises the flags of some rows in some watches, and settles them.
    pub(crate) fn settle_as_written(
        &mut self,
        table: usize,
        of: Range<usize>,
        slots: Range<usize>,
    ) {
        for at in of {
            let watch = &mut self.tables[table].watches[at];
            watch.lend(slots.clone());
            slots.clone().for_each(|slot| _ = watch.written.insert(slot));
            self.settle_watch(table, at);
        }
    }

    /// Records the writes to a column in its history and its index.
    pub(crate) fn settle_watch(&mut self, table: usize, watch: usize) {
        self.settle_watch_at(table, watch, self.clock + 1);
    }

    fn settle_watch_at(&mut self, table: usize, watch: usize, now: u64) {
        let words = self.tables[table].watches[watch].lent.clone();
        if words.is_empty() {
            return;
        }
        let Table { rows, watches, .. } = &self.tables[table];
        let written = || {
            let written = watches[watch].written.words_in(words.clone());
            written.flat_map(|(word, mask)| ones(word, mask & rows.live_word(word)))
        };
        self.followers.note(
            |it| (it.table, it.watch) == (table, Some(watch)),
            || written().map(|slot| rows.id_at(slot).index),
        );
        if let Some(mut index) = self.tables[table].watches[watch].index.take() {
            let link = &self.registry.columns[self.registry.tables[table].watched[watch]].at;
            let rows = &self.tables[table].rows;
            for (word, written) in link.watch(&self.tables).written.words_in(words) {
                for slot in ones(word, written & rows.live_word(word)) {
                    index.detach(rows.id_at(slot).index);
                    if let Some((parent, child)) = self.link_at(link, slot) {
                        index.attach(child, parent);
                    }
                }
            }
            index.pending.take();
            self.tables[table].watches[watch].index = Some(index);
        }
        self.tables[table].watches[watch].stamp_written(now);
        self.clock = self.clock.max(self.tables[table].watches[watch].clock());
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
