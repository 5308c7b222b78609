//! Turning raised flags into change ticks, index updates and lifecycle events.
//!
//! A loop only raises flags, which it can do on any thread. They are *settled* in slot order once
//! the borrow ends: after a system, or else by the next call that needs them.

use std::mem;
use std::ops::Range;

use super::{ColumnIn, HasSubscription, Layout, PlaceIn, State};
use crate::bits::{ALL_WORDS, WORD, ones};
use crate::table::{AnyColumn, Fields, Kind, Record};
use crate::{Archetype, Subscription};

/// What was lent for writing outside a workload. A guard could be forgotten, so the world
/// remembers instead.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Unsettled {
    #[default]
    Nothing,
    Word {
        table: usize,
        word: usize,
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

    pub(crate) fn expect_writes(&mut self) {
        self.settle();
        if W::WATCHED {
            self.unsettled = Unsettled::Anything;
        }
    }

    fn settle_now(&mut self) {
        let (tables, words) = match mem::replace(&mut self.unsettled, Unsettled::Nothing) {
            Unsettled::Nothing => return,
            Unsettled::Word { table, word } => (table..table + 1, word..word + 1),
            Unsettled::Anything => (0..self.tables.len(), ALL_WORDS),
        };
        self.pending_children.iter_mut().for_each(|pending| drop(pending.take()));
        for table in tables {
            self.registry.tables[table].each_column(&mut self.store, |column| {
                column.settle(words.clone(), table, &self.tables, &mut self.indexes);
            });
            for position in 0..self.registry.tables[table].subscriptions.len() {
                self.report_members(table, position, words.clone());
            }
        }
    }

    #[inline]
    pub(crate) fn settle_column<F: ColumnIn<W>>(&mut self) {
        if F::Kind::WATCHED {
            let column = F::column_mut(&mut self.store);
            column.settle(ALL_WORDS, F::TABLE, &self.tables, &mut self.indexes);
        }
    }

    #[inline(always)]
    pub(super) fn settle_columns<P: PlaceIn<W>>(&mut self, words: Range<usize>) {
        if <P::Record as Record>::Fields::WATCHED {
            <P::Record as Record>::Fields::visit_mut(
                P::columns_mut(&mut self.store),
                &mut |column| {
                    column.settle(words.clone(), P::TABLE, &self.tables, &mut self.indexes);
                },
            );
        }
    }

    #[inline(always)]
    pub(super) fn settle_member<A: Archetype, S: Subscription>(&mut self, slot: usize)
    where
        W: HasSubscription<A, S>,
    {
        self.settle_members::<A, S>(slot / WORD..slot / WORD + 1);
    }

    #[inline(always)]
    pub(crate) fn settle_members<A: Archetype, S: Subscription>(&mut self, words: Range<usize>)
    where
        W: HasSubscription<A, S>,
    {
        self.settle_columns::<super::PayloadOf<A, S>>(words.clone());
        if W::WATCHED && W::subscription(&self.store).members.reported.is_some() {
            self.report_members(W::TABLE, W::POSITION, words);
        }
    }

    /// Sends an event for each row whose membership differs from the one last reported.
    fn report_members(&mut self, table: usize, position: usize, words: Range<usize>) {
        let entry = &self.registry.tables[table].subscriptions[position];
        let len = self.tables[table].len();
        let Some(mut reported) = (entry.members_mut)(&mut self.store).reported.take() else {
            return;
        };
        reported.grow(len);
        let mut from = words.start;
        let end = words.end.min(len.div_ceil(WORD));
        loop {
            let members = &(entry.members)(&self.store).set;
            let Some(word) = (from..end).find(|&w| members.word(w) != reported.word(w)) else {
                break;
            };
            let (now, before) = (members.word(word), reported.word(word));
            reported.store_word(word, now);
            for slot in ones(word, now ^ before) {
                let hook = if reported.contains(slot) { entry.on_join } else { entry.on_leave };
                if let Some(send) = hook {
                    send(&mut self.store, &self.tables, slot);
                }
            }
            from = word + 1;
        }
        (entry.members_mut)(&mut self.store).reported = Some(reported);
    }
}
