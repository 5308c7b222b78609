//! Filling one client's packet: its avatar, departures, the most urgent records, and then, if there
//! is room, repeats of unacknowledged records.

use std::convert::identity;
use std::slice;

use fearless_simd::Simd;

use super::block::Block;
use super::net_ids::NetIds;
use super::packet::{Packet, longest_record};
use super::records::{Composer, Record, Source};
use super::transfer::{Pick, Transfer};
use crate::replicate::schema::Schema;
use crate::replicate::trailer::Staleness;
use crate::replicate::wire::tag;
use crate::runtime::simd::{prefetch, prefetch_whole};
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
    /// The next client's blocks, to prefetch one at a time: all at once would stall.
    pub(super) next: slice::Iter<'a, Block>,
}

/// Picks half of the ticks, by the golden ratio, so that no regular pattern of loss hits them all.
fn is_for_fragments(tick: u32) -> bool {
    tick.wrapping_mul(0x9e37_79b9) >> 31 != 0
}

impl Writer<'_> {
    /// Returns whether the packet has any records. If so, they are yet to be launched.
    #[inline(always)]
    pub(super) fn fill<V: Simd>(&mut self, simd: V, is_silent: bool) -> bool {
        let (room, now) = (self.packet.room(), self.source.now);
        self.raise_urgencies(simd);
        if is_silent || self.net_ids.flights.is_full() || self.net_ids.is_at_rest() {
            return false;
        }
        self.write_avatar(simd);
        self.begin_transfer();
        self.write_insisted();
        self.write_departures(|block| block.unannounced);
        if is_for_fragments(now) {
            self.write_fragment(Pick::Due);
        }
        self.write_records(simd);
        while self.write_fragment(Pick::Due) {}
        if self.packet.room() >= MIN_ROOM_FOR_REPEATS {
            self.write_repeats(simd);
        }
        self.packet.room() != room
    }

    /// Lists the net ids with news that the packet does not have.
    pub(super) fn list_stale<V: Simd>(&mut self, simd: V, stale: &mut Staleness) {
        stale.0.clear();
        for nth in 0..self.net_ids.blocks.len() {
            let block = &self.net_ids.blocks[nth];
            let waiting = block.urgent(simd, 1) | block.pending | block.arriving | block.large;
            let (doubtful, leaving) =
                (waiting & block.known & !block.written, block.leaving & !block.written);
            let has_news = |&net_id: &usize| self.composer.news(self.net_ids, net_id).is_some();
            stale
                .0
                .push(ones(nth, doubtful).filter(has_news).fold(leaving, |all, it| all | bit(it)));
        }
    }

    /// Raises the urgency of all that waits or has changed.
    #[inline(always)]
    fn raise_urgencies<V: Simd>(&mut self, simd: V) {
        let Source { now, schema, store, .. } = *self.source;
        let has_changed = store.has_changed.as_slice();
        for block in &mut self.net_ids.blocks {
            for at in ones(0, block.arriving) {
                let values = store.values(&store.entries[block.keys[at] as usize]);
                values.first().inspect(|value| prefetch(*value));
            }
            let mut due = block.urgent(simd, 1);
            for at in ones(0, if store.has_changes { block.known & !due } else { 0 }) {
                due |= u64::from(has_changed[block.keys[at] as usize]) << at;
            }
            for at in ones(0, if schema.has_private_parts { block.owned } else { 0 }) {
                due |=
                    u64::from(store.entries[block.keys[at] as usize].private_changed == now) << at;
            }
            block.raise(simd, due);
            block.calm(simd, block.large);
        }
    }

    /// While the avatar's record is in fragments, its small fields go ahead. Those do not count as
    /// sent.
    #[inline(always)]
    fn write_avatar<V: Simd>(&mut self, simd: V) {
        let Some(net_id) = self.net_ids.each(|block| block.avatar).next() else { return };
        let block = &self.net_ids.blocks[net_id / WORD];
        let has_news = block.urgency[net_id % WORD] != 0 || block.pending & bit(net_id) != 0;
        if has_news
            && block.large & bit(net_id) == 0
            && self.write_latest(simd, net_id / WORD, bit(net_id)) != Ok(0)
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

    #[inline(always)]
    fn write_repeats<V: Simd>(&mut self, simd: V) {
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
        if let Err(net_id) = self.write_all(simd, self.pace.repeat_at, unacknowledged) {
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
        let tag = if self.net_ids.deaths.contains(net_id) { tag::DEATH } else { tag::LEAVE };
        if self.packet.push(net_id, &[tag as u8]) {
            let block = &mut self.net_ids.blocks[net_id / WORD];
            block.written |= bit(net_id);
            block.unannounced &= !bit(net_id);
        }
    }

    /// Writes the most urgent records. It guesses from the last packet how many will fit, and
    /// counts urgencies to find the level that so many reach. Counting takes a few vector compares,
    /// where sorting would take a branch for each record.
    #[inline(always)]
    fn write_records<V: Simd>(&mut self, simd: V) {
        let (budget, room) = (self.source.budget, self.packet.room());
        let before = self.net_ids.count(|block| block.written);
        // The records with the highest possible urgency go first, however wrong the guess is.
        // After those come the ones above the cut, and then as many at the cut as fit.
        let mut levels = u8::MAX..=u8::MAX;
        'filling: loop {
            for level in levels.clone().rev() {
                if self.net_ids.blocks.iter().all(|block| block.urgent(simd, level) == 0) {
                    continue;
                }
                let is_urgent = identity(
                    #[inline(always)]
                    |block: &Block| block.urgent(simd, level),
                );
                if let Err(net_id) = self.write_all(simd, self.pace.resume_at, is_urgent) {
                    self.pace.resume_at = net_id;
                    break 'filling;
                }
            }
            if *levels.start() == 1 {
                break;
            }
            let cut = self.level_of(simd, self.pace.records * self.packet.room() / budget + 1);
            levels = cut.max(1)..=cut.saturating_add(1);
        }
        if let Some(records) = ((self.net_ids.count(|block| block.written) - before) * budget)
            .checked_div(room - self.packet.room())
        {
            self.pace.records = records;
        }
    }

    /// The highest urgency that so many net ids reach.
    #[inline(always)]
    fn level_of<V: Simd>(&self, simd: V, wanted: usize) -> u8 {
        let mut cut = 0;
        for level in (0..u8::BITS).rev().map(|nth| 1 << nth) {
            let mut count = 0;
            for block in &self.net_ids.blocks {
                count += block.urgent(simd, cut | level).count_ones() as usize;
            }
            cut |= if count >= wanted { level } else { 0 };
        }
        cut
    }

    /// Writes the net ids that `which` picks from each block, going round from `start`. The error
    /// is the first net id that did not fit.
    #[inline(always)]
    fn write_all<V: Simd>(
        &mut self,
        simd: V,
        start: usize,
        which: impl Fn(&Block) -> u64,
    ) -> Result<(), usize> {
        let (count, first) = (self.net_ids.blocks.len(), start / WORD);
        let order = (first..count).chain(0..count.min(first + 1));
        for (turn, nth) in order.enumerate() {
            self.next.next().inspect(|next| prefetch_whole(*next));
            let passed = if turn == 0 && nth == first { low_bits(start % WORD) } else { 0 };
            let mut due = which(&self.net_ids.blocks[nth]) & !passed;
            while due != 0 {
                due = self.write_latest(simd, nth, due)?;
                let Some(net_id) = ones(nth, due).next() else { break };
                if !self.write_any(net_id) {
                    return Err(net_id);
                }
                due &= !bit(net_id);
            }
        }
        Ok(())
    }

    /// Copies the store's ready updates, up to the first net id that needs a record of its own.
    /// Returns the net ids that are left, or as an error the first that did not fit.
    #[inline(always)]
    fn write_latest<V: Simd>(&mut self, simd: V, nth: usize, all: u64) -> Result<u64, usize> {
        let Source { schema, store, .. } = *self.source;
        let (block, latest) = (&mut self.net_ids.blocks[nth], store.latest.as_slice());
        let plain = all & low_bits((all & special(block, schema)).trailing_zeros() as usize);
        let ready = identity(
            #[inline(always)]
            |at: usize| {
                let latest = &latest[block.keys[at] as usize];
                (latest.since..latest.changed).contains(&block.acked[at]).then_some(latest)
            },
        );
        let (left, is_full) = self.packet.push_latest(ones(nth, plain), ready);
        block.written |= plain & !left.mask;
        block.calm(simd, plain & !left.mask);
        if is_full {
            Err(left.base + left.mask.trailing_zeros() as usize)
        } else {
            Ok(all & !plain | left.mask)
        }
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
        self.net_ids.flights.all().recall(net_id / WORD, bit(net_id));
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
