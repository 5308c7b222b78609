//! Filling one client's packet: its avatar, departures, the most urgent records, and then, if there
//! is room, repeats of unacknowledged records.

use std::slice;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::block::Block;
use super::net_ids::NetIds;
use super::packet::{Packet, longest_record};
use super::records::{Composer, Record, Source};
use super::transfer::{Pick, Transfer};
use crate::replicate::schema::Schema;
use crate::replicate::wire::tag;
use crate::runtime::simd::{prefetch, vectorized};
use crate::storage::bits::{WORD, bit, low_bits, ones};

/// A packet with less room than this counts as full.
const MIN_ROOM_FOR_REPEATS: usize = 12;

/// What one packet leaves for the next.
#[derive(Default)]
pub(super) struct Pace {
    /// The first net id that did not fit. Among equally urgent net ids it goes first, so that none
    /// starves.
    resume_at: usize,
    /// The first net id whose repeat did not fit.
    repeat_at: usize,
    /// The net id after the last transfer's.
    next_large: usize,
    /// How many records fit a whole packet, judging by the last packet.
    records: usize,
}

pub(super) struct Writer<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) composer: Composer<'a>,
    pub(super) net_ids: &'a mut NetIds,
    pub(super) packet: Packet<'a>,
    pub(super) pace: &'a mut Pace,
    /// The next client's blocks, to prefetch.
    pub(super) next: slice::Iter<'a, Block>,
}

/// Picks half of the ticks, by the golden ratio, so that no regular pattern of loss hits them all.
fn is_for_fragments(tick: u32) -> bool {
    tick.wrapping_mul(0x9e37_79b9) >> 31 != 0
}

impl Writer<'_> {
    /// Returns whether the packet has any records.
    pub(super) fn fill(&mut self, is_silent: bool) -> bool {
        let (room, now) = (self.packet.room(), self.source.now);
        self.raise_urgencies();
        if is_silent || self.net_ids.is_stalled() || self.net_ids.is_at_rest() {
            return false;
        }
        self.write_avatar();
        self.begin_transfer();
        self.write_insisted();
        self.write_departures(|block| block.unannounced);
        if is_for_fragments(now) {
            self.write_fragment(Pick::Due);
        }
        self.write_records();
        while self.write_fragment(Pick::Due) {}
        if self.packet.room() >= MIN_ROOM_FOR_REPEATS {
            self.write_repeats();
        }
        let has_records = self.packet.room() != room;
        if has_records {
            self.net_ids.launch(now);
        }
        has_records
    }

    fn raise_urgencies(&mut self) {
        let Source { now, schema, store, .. } = *self.source;
        let latest = store.latest.as_slice();
        for block in &mut self.net_ids.blocks {
            self.next.next().inspect(|next| next.prefetch());
            for at in ones(0, block.arriving) {
                store
                    .values(&store.entries[block.keys[at] as usize])
                    .first()
                    .inspect(|value| prefetch(*value));
            }
            let mut has_changed = [false; WORD];
            let keys = has_changed.iter_mut().zip(&block.keys);
            if store.changes > latest.len() / 4 {
                // This way also brings the latest updates into the cache.
                keys.for_each(|(it, &key)| *it = latest[key as usize].changed == now);
            } else if store.changes > 0 {
                keys.for_each(|(it, &key)| *it = store.has_changed[key as usize]);
            }
            for at in ones(0, if schema.has_private_parts { block.owned } else { 0 }) {
                has_changed[at] |= store.entries[block.keys[at] as usize].private_changed == now;
            }
            for ((urgency, weight), has_changed) in
                block.urgency.iter_mut().zip(block.weights).zip(has_changed)
            {
                *urgency =
                    urgency.saturating_add(if has_changed | (*urgency != 0) { weight } else { 0 });
            }
            ones(0, block.large).for_each(|at| block.urgency[at] = 0);
        }
    }

    /// While the avatar's record is in fragments, its small fields go ahead. Those do not count as
    /// sent.
    fn write_avatar(&mut self) {
        let Some(net_id) = self.net_ids.each(|block| block.avatar).next() else { return };
        let block = &self.net_ids.blocks[net_id / WORD];
        let has_news = block.urgency[net_id % WORD] != 0 || block.pending & bit(net_id) != 0;
        if has_news
            && block.large & bit(net_id) == 0
            && self.write_latest(net_id / WORD, bit(net_id)) != 0
        {
            self.write_any(net_id);
        }
        if self.net_ids.blocks[net_id / WORD].large & bit(net_id) != 0
            && let Record::InBuffer = self.composer.compose_small(self.net_ids, net_id)
        {
            self.packet.push(net_id, self.composer.buffer);
        }
    }

    /// Full packets have no room for repeats, and every resend could fall on a lost packet. So the
    /// net ids that were lost twice get a quarter of each packet, until their records arrive.
    fn write_insisted(&mut self) {
        if self.net_ids.blocks.iter().all(|block| block.insisted == 0) {
            self.net_ids.blocks.iter_mut().for_each(|block| block.insisted = block.starved);
            return;
        }
        let floor = self.packet.room().saturating_sub(self.source.budget / 4);
        for nth in 0..self.net_ids.blocks.len() {
            let block = &self.net_ids.blocks[nth];
            for net_id in ones(nth, block.insisted & !block.written) {
                if self.packet.room() <= floor {
                    return;
                }
                let block = &mut self.net_ids.blocks[nth];
                if block.leaving & bit(net_id) != 0 {
                    self.write_departure(net_id);
                } else if block.large & bit(net_id) == 0 {
                    self.write_any(net_id);
                } else if self.net_ids.transfer.as_ref().is_some_and(|it| it.net_id == net_id) {
                    self.write_fragment(Pick::First);
                } else {
                    block.put_to_rest(bit(net_id));
                }
            }
        }
    }

    fn write_repeats(&mut self) {
        let Source { schema, store, .. } = *self.source;
        for block in &mut self.net_ids.blocks {
            let plain = block.pending
                & !(block.written | block.arriving | block.large | special(block, schema));
            let is_acked =
                |&at: &usize| block.acked[at] >= store.latest[block.keys[at] as usize].changed;
            block.put_to_rest(ones(0, plain).filter(is_acked).fold(0, |all, at| all | bit(at)));
        }
        self.write_departures(|block| block.leaving & !block.written);
        let unacknowledged = |block: &Block| block.pending & !(block.written | block.large);
        if let Err(net_id) = self.write_all(self.pace.repeat_at, unacknowledged) {
            self.pace.repeat_at = net_id;
        }
        while self.write_fragment(Pick::Repeat) {}
    }

    fn write_departures(&mut self, which: impl Fn(&Block) -> u64) {
        for nth in 0..self.net_ids.blocks.len() {
            ones(nth, which(&self.net_ids.blocks[nth]))
                .for_each(|net_id| self.write_departure(net_id));
        }
    }

    fn write_departure(&mut self, net_id: usize) {
        if self.packet.push(net_id, &[tag::LEAVE as u8]) {
            let block = &mut self.net_ids.blocks[net_id / WORD];
            block.written |= bit(net_id);
            block.unannounced &= !bit(net_id);
        }
    }

    /// Writes the most urgent records. It guesses from the last packet how many will fit, and
    /// counts urgencies to find the level that so many reach. Counting takes a few vector compares,
    /// where sorting would take a branch for each record.
    fn write_records(&mut self) {
        let (budget, room) = (self.source.budget, self.packet.room());
        let before = self.net_ids.count(|block| block.written);
        // The records with the highest possible urgency go first, however wrong the guess is.
        let mut has_room = self.write_from(u8::MAX);
        while has_room {
            let wanted = self.pace.records * self.packet.room() / budget + 1;
            let blocks = self.net_ids.blocks.as_slice();
            let cut = vectorized!(simd => {
                let mut cut = 0;
                for level in (0..u8::BITS).rev().map(|nth| 1 << nth) {
                    let mut count = 0;
                    for block in blocks {
                        count += urgent(simd, block, cut | level).count_ones() as usize;
                    }
                    cut |= if count >= wanted { level } else { 0 };
                }
                cut
            });
            has_room = self.write_from(cut.saturating_add(1)) && cut != 0 && self.write_from(cut);
        }
        if let Some(records) = ((self.net_ids.count(|block| block.written) - before) * budget)
            .checked_div(room - self.packet.room())
        {
            self.pace.records = records;
        }
    }

    /// Writes all records that are at least this urgent, and returns whether they fitted.
    fn write_from(&mut self, level: u8) -> bool {
        let this = &mut *self;
        let outcome = vectorized!(simd => {
            this.write_all(this.pace.resume_at, #[inline(always)] |block| urgent(simd, block, level))
        });
        outcome.map_err(|net_id| self.pace.resume_at = net_id).is_ok()
    }

    /// Writes the net ids that `which` picks from each block, going round from `start`. The error
    /// is the first net id that did not fit.
    #[inline(always)]
    fn write_all(&mut self, start: usize, which: impl Fn(&Block) -> u64) -> Result<(), usize> {
        let (count, first) = (self.net_ids.blocks.len(), start / WORD);
        let order = (first..count).chain(0..count.min(first + 1));
        for (turn, nth) in order.enumerate() {
            let passed = if turn == 0 && nth == first { low_bits(start % WORD) } else { 0 };
            let mut due = which(&self.net_ids.blocks[nth]) & !passed;
            loop {
                due = self.write_latest(nth, due);
                let Some(net_id) = ones(nth, due).next() else { break };
                if !self.write_any(net_id) {
                    return Err(net_id);
                }
                due &= !bit(net_id);
            }
        }
        Ok(())
    }

    /// Copies the store's ready updates, up to the first net id that needs a record of its own or
    /// does not fit. Returns the net ids that are left.
    #[inline(always)]
    fn write_latest(&mut self, nth: usize, all: u64) -> u64 {
        let Source { schema, store, .. } = *self.source;
        let (block, latest, mut due) =
            (&mut self.net_ids.blocks[nth], store.latest.as_slice(), all);
        let special = special(block, schema);
        self.packet.in_registers(
            #[inline(always)]
            |packet| {
                while due != 0 {
                    let at = due.trailing_zeros() as usize;
                    let latest = &latest[block.keys[at] as usize];
                    if special & bit(at) != 0
                        || !(latest.since..latest.changed).contains(&block.acked[at])
                        || !packet.push_latest(nth * WORD + at, latest)
                    {
                        break;
                    }
                    block.urgency[at] = 0;
                    due &= due - 1;
                }
            },
        );
        block.written |= all & !due;
        due
    }

    /// Composes and writes one record. Returns `false` if the record has to wait for room.
    fn write_any(&mut self, net_id: usize) -> bool {
        let record =
            self.composer.compose(self.net_ids, net_id, longest_record(self.source.budget));
        let block = &mut self.net_ids.blocks[net_id / WORD];
        match record {
            Record::Nothing => block.put_to_rest(bit(net_id)),
            Record::TooLong => block.large |= bit(net_id),
            Record::InBuffer if self.packet.push(net_id, self.composer.buffer) => {
                block.written |= bit(net_id)
            }
            Record::InBuffer => return false,
        }
        block.urgency[net_id % WORD] = 0;
        true
    }

    /// Large records take turns, but an avatar that has yet to arrive interrupts them.
    fn begin_transfer(&mut self) {
        let Source { now, budget, .. } = *self.source;
        let avatar = self.net_ids.each(|block| block.large & block.avatar & block.arriving).next();
        let goes_on =
            |it: &Transfer| it.suits(budget) && avatar.is_none_or(|net_id| net_id == it.net_id);
        if self.net_ids.transfer.as_deref().is_some_and(goes_on) {
            return;
        }
        self.net_ids.transfer = None;
        let turn = |&net_id: &usize| (net_id < self.pace.next_large, net_id);
        let next = avatar.or_else(|| self.net_ids.each(|block| block.large).min_by_key(turn));
        let Some(net_id) = next else { return };
        self.pace.next_large = net_id + 1;
        let Record::InBuffer = self.composer.compose(self.net_ids, net_id, usize::MAX) else {
            self.net_ids.blocks[net_id / WORD].large &= !bit(net_id);
            return;
        };
        self.net_ids.recall(net_id / WORD, bit(net_id));
        self.net_ids.blocks[net_id / WORD].told |= bit(net_id);
        let record = self.composer.buffer.clone();
        self.net_ids.transfer = Some(Box::new(Transfer::new(net_id, now, record, budget)));
    }

    fn write_fragment(&mut self, pick: Pick) -> bool {
        let (transfer, buffer) = (self.net_ids.transfer.as_mut(), &mut *self.composer.buffer);
        transfer.is_some_and(|it| it.send(pick, &mut self.packet, self.source.now, buffer))
    }
}

/// The net ids for which the store's ready update may not be enough.
#[inline]
fn special(block: &Block, schema: &Schema) -> u64 {
    block.relinked | if schema.has_private_parts { block.owned } else { 0 }
}

/// The net ids that are at least this urgent.
#[inline(always)]
fn urgent<V: Simd>(simd: V, block: &Block, level: u8) -> u64 {
    u8x64::from_slice(simd, &block.urgency).simd_ge(u8x64::splat(simd, level)).to_bitmask()
}
