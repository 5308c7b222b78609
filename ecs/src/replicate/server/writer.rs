//! Filling one client's packet: its avatar, departures, the most urgent records, and in the room
//! that is left whatever it has not acknowledged.

use std::slice;

use super::block::Block;
use super::packet::{Packet, longest_record};
use super::places::Places;
use super::records::{Composer, Record, Source};
use super::transfer::{Pick, Transfer};
use crate::replicate::schema::Schema;
use crate::replicate::wire::tag;
use crate::runtime::simd::prefetch;
use crate::storage::bits::{WORD, bit, low_bits, ones};

/// Less than this is what a full packet has left.
const MIN_ROOM_FOR_REPEATS: usize = 12;

/// What one packet leaves for the next.
#[derive(Default)]
pub(super) struct Pace {
    /// The first place that did not fit. Among equals it goes first, so that none starves.
    resume_at: usize,
    /// The same for repeats.
    repeat_at: usize,
    /// The place after that of the last transfer.
    next_large: usize,
    /// How many records a whole packet held.
    records: usize,
}

pub(super) struct Writer<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) composer: Composer<'a>,
    pub(super) places: &'a mut Places,
    pub(super) packet: Packet<'a>,
    pub(super) pace: &'a mut Pace,
    /// The blocks of the client that comes next.
    pub(super) next: slice::Iter<'a, Block>,
}

/// Half of the ticks, by the golden ratio, so that no regular loss falls on all of them.
fn is_for_fragments(tick: u32) -> bool {
    tick.wrapping_mul(0x9e37_79b9) >> 31 != 0
}

impl Writer<'_> {
    /// Returns whether the packet has any records.
    pub(super) fn fill(&mut self, is_silent: bool) -> bool {
        let (room, now) = (self.packet.room(), self.source.now);
        self.raise_urgencies();
        if is_silent || self.places.is_stalled() {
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
            self.places.launch(now);
        }
        has_records
    }

    fn raise_urgencies(&mut self) {
        let Source { now, schema, store, .. } = *self.source;
        let latest = store.latest.as_slice();
        for block in &mut self.places.blocks {
            self.next.next().inspect(|next| next.prefetch());
            for at in ones(0, block.arriving) {
                store
                    .cells(&store.entries[block.keys[at] as usize])
                    .first()
                    .inspect(|cell| prefetch(*cell));
            }
            // This is also what brings their records into the cache.
            let mut has_changed = [false; WORD];
            for (has_changed, &key) in has_changed.iter_mut().zip(&block.keys) {
                *has_changed = latest[key as usize].changed == now;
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

    /// While its record is in fragments, its small fields go ahead. They are not counted as sent.
    fn write_avatar(&mut self) {
        let Some(place) = self.places.each(|block| block.avatar).next() else { return };
        let block = &self.places.blocks[place / WORD];
        let has_news = block.urgency[place % WORD] != 0 || block.pending & bit(place) != 0;
        if has_news
            && block.large & bit(place) == 0
            && self.write_latest(place / WORD, bit(place)) != 0
        {
            self.write_any(place);
        }
        if self.places.blocks[place / WORD].large & bit(place) != 0
            && let Record::InBuffer = self.composer.compose_small(self.places, place)
        {
            self.packet.push(place, self.composer.buffer);
        }
    }

    /// Full packets have no room for repeats, and every resend could fall on a lost one. So of
    /// the places that were lost twice, the same ones get a quarter of each packet until they arrive.
    fn write_insisted(&mut self) {
        if self.places.blocks.iter().all(|block| block.insisted == 0) {
            self.places.blocks.iter_mut().for_each(|block| block.insisted = block.starved);
            return;
        }
        let floor = self.packet.room().saturating_sub(self.source.budget / 4);
        for nth in 0..self.places.blocks.len() {
            let block = &self.places.blocks[nth];
            for place in ones(nth, block.insisted & !block.written) {
                if self.packet.room() <= floor {
                    return;
                }
                let block = &mut self.places.blocks[nth];
                if block.leaving & bit(place) != 0 {
                    self.write_departure(place);
                } else if block.large & bit(place) == 0 {
                    self.write_any(place);
                } else if self.places.transfer.as_ref().is_some_and(|it| it.place == place) {
                    self.write_fragment(Pick::First);
                } else {
                    block.put_to_rest(bit(place));
                }
            }
        }
    }

    fn write_repeats(&mut self) {
        let Source { schema, store, .. } = *self.source;
        for block in &mut self.places.blocks {
            let plain = block.pending
                & !(block.written | block.arriving | block.large | special(block, schema));
            let is_acked =
                |&at: &usize| block.acked[at] >= store.latest[block.keys[at] as usize].changed;
            block.put_to_rest(ones(0, plain).filter(is_acked).fold(0, |all, at| all | bit(at)));
        }
        self.write_departures(|block| block.leaving & !block.written);
        let unacknowledged = |block: &Block| block.pending & !(block.written | block.large);
        if let Err(place) = self.write_all(self.pace.repeat_at, unacknowledged) {
            self.pace.repeat_at = place;
        }
        while self.write_fragment(Pick::Repeat) {}
    }

    fn write_departures(&mut self, which: impl Fn(&Block) -> u64) {
        for nth in 0..self.places.blocks.len() {
            ones(nth, which(&self.places.blocks[nth]))
                .for_each(|place| self.write_departure(place));
        }
    }

    fn write_departure(&mut self, place: usize) {
        if self.packet.push(place, &[tag::LEAVE as u8]) {
            let block = &mut self.places.blocks[place / WORD];
            block.written |= bit(place);
            block.unannounced &= !bit(place);
        }
    }

    /// It guesses from the last packet how many records will fit, and finds by counting how urgent
    /// those are. That takes a few vector compares, where sorting would take a branch for each.
    fn write_records(&mut self) {
        let (budget, room) = (self.source.budget, self.packet.room());
        let before = self.places.count(|block| block.written);
        // However wrong the guess, what has waited longest goes first.
        let mut has_room = self.write_from(u8::MAX);
        while has_room {
            let wanted = self.pace.records * self.packet.room() / budget + 1;
            let count = |level| {
                self.places.blocks.iter().map(|block| count_from(block, level)).sum::<usize>()
            };
            let cut = (0..u8::BITS).rfold(0, |cut, nth| {
                if count(cut | 1 << nth) >= wanted { cut | 1 << nth } else { cut }
            });
            has_room = self.write_from(cut.saturating_add(1)) && cut != 0 && self.write_from(cut);
        }
        if let Some(records) = ((self.places.count(|block| block.written) - before) * budget)
            .checked_div(room - self.packet.room())
        {
            self.pace.records = records;
        }
    }

    /// Writes all that are at least this urgent, and returns whether they fitted.
    fn write_from(&mut self, level: u8) -> bool {
        let outcome = self.write_all(self.pace.resume_at, |block| mask_from(block, level));
        outcome.map_err(|place| self.pace.resume_at = place).is_ok()
    }

    /// Writes some places of each block, in a round from `start`. An error is the first that did not fit.
    #[inline]
    fn write_all(&mut self, start: usize, which: impl Fn(&Block) -> u64) -> Result<(), usize> {
        let (count, first) = (self.places.blocks.len(), start / WORD);
        let order = (first..count).chain(0..count.min(first + 1));
        for (turn, nth) in order.enumerate() {
            let passed = if turn == 0 && nth == first { low_bits(start % WORD) } else { 0 };
            let mut due = which(&self.places.blocks[nth]) & !passed;
            loop {
                due = self.write_latest(nth, due);
                let Some(place) = ones(nth, due).next() else { break };
                if !self.write_any(place) {
                    return Err(place);
                }
                due &= !bit(place);
            }
        }
        Ok(())
    }

    /// Copies ready records up to the first place that needs another or does not fit, and returns
    /// the places that are left.
    #[inline(always)]
    fn write_latest(&mut self, nth: usize, all: u64) -> u64 {
        let Source { schema, store, .. } = *self.source;
        let (block, latest, mut due) = (&mut self.places.blocks[nth], store.latest.as_slice(), all);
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

    /// Returns `false` if the place's record has to wait for room.
    fn write_any(&mut self, place: usize) -> bool {
        let record = self.composer.compose(self.places, place, longest_record(self.source.budget));
        let block = &mut self.places.blocks[place / WORD];
        match record {
            Record::Nothing => block.put_to_rest(bit(place)),
            Record::TooLong => block.large |= bit(place),
            Record::InBuffer if self.packet.push(place, self.composer.buffer) => {
                block.written |= bit(place)
            }
            Record::InBuffer => return false,
        }
        block.urgency[place % WORD] = 0;
        true
    }

    /// Large places take turns, but an avatar that has yet to arrive interrupts them.
    fn begin_transfer(&mut self) {
        let Source { now, budget, .. } = *self.source;
        let avatar = self.places.each(|block| block.large & block.avatar & block.arriving).next();
        let goes_on =
            |it: &Transfer| it.suits(budget) && avatar.is_none_or(|place| place == it.place);
        if self.places.transfer.as_deref().is_some_and(goes_on) {
            return;
        }
        self.places.transfer = None;
        let turn = |&place: &usize| (place < self.pace.next_large, place);
        let next = avatar.or_else(|| self.places.each(|block| block.large).min_by_key(turn));
        let Some(place) = next else { return };
        self.pace.next_large = place + 1;
        let Record::InBuffer = self.composer.compose(self.places, place, usize::MAX) else {
            self.places.blocks[place / WORD].large &= !bit(place);
            return;
        };
        self.places.recall(place / WORD, bit(place));
        self.places.blocks[place / WORD].told |= bit(place);
        let record = self.composer.buffer.clone();
        self.places.transfer = Some(Box::new(Transfer::new(place, now, record, budget)));
    }

    fn write_fragment(&mut self, pick: Pick) -> bool {
        let (transfer, buffer) = (self.places.transfer.as_mut(), &mut *self.composer.buffer);
        transfer.is_some_and(|it| it.send(pick, &mut self.packet, self.source.now, buffer))
    }
}

/// The places that an entity's latest update may not serve.
#[inline]
fn special(block: &Block, schema: &Schema) -> u64 {
    block.relinked | if schema.has_private_parts { block.owned } else { 0 }
}

#[inline]
fn count_from(block: &Block, level: u8) -> usize {
    block.urgency.iter().fold(0_u8, |count, &it| count + u8::from(it >= level)).into()
}

#[inline]
fn mask_from(block: &Block, level: u8) -> u64 {
    // The product has the low bit of each of eight bytes in its highest one.
    let gather =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let flags = block.urgency.map(|urgency| u8::from(urgency >= level));
    flags.as_chunks().0.iter().rfold(0, |mask, flags| mask << 8 | gather(flags))
}
