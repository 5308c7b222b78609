//! Filling one client's packet: departures first, and then the most urgent records.
//!
//! A record has every part that changed since the last one that the client acknowledged. So
//! whichever records arrive, the entity is as it was in one tick.

use std::slice;

use super::packet::{Packet, longest_record};
use super::places::{Block, Finder, Places};
use super::store::{Key, Store};
use super::transfer::Transfer;
use crate::bits::{WORD, bit, low_bits, ones};
use crate::replicate::schema::{Schema, parts_in};
use crate::replicate::wire::{push_number, tag};
use crate::simd::prefetch;

/// What all clients' packets of one tick are made from.
pub(super) struct Source<'a> {
    pub(super) now: u32,
    pub(super) budget: usize,
    pub(super) schema: &'a Schema,
    pub(super) store: &'a Store,
}

/// What one packet leaves for the next.
#[derive(Default)]
pub(super) struct Pace {
    /// The first place that did not fit. Among equals it goes first, so that none starves.
    resume_at: usize,
    /// The place after that of the last transfer.
    next_large: usize,
    /// How many records a whole packet held.
    records: usize,
}

pub(super) struct Writer<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) places: &'a mut Places,
    pub(super) packet: Packet<'a>,
    pub(super) pace: &'a mut Pace,
    /// The blocks of the client that comes next.
    pub(super) next: slice::Iter<'a, Block>,
    /// Only for a schema with links.
    pub(super) finder: &'a Finder,
    pub(super) buffer: &'a mut Vec<u8>,
}

/// What a place has to send.
enum Record {
    Nothing,
    InBuffer,
    TooLong,
}

impl Writer<'_> {
    /// Makes a record due for whatever links to one of these, which have come or gone.
    pub(super) fn relink(&mut self, turned: &[Key]) {
        let Source { schema, store, .. } = *self.source;
        for nth in 0..self.places.blocks.len() {
            let block = &self.places.blocks[nth];
            for place in ones(nth, block.known & block.told) {
                let entry = &store.entries[self.places.key(place) as usize];
                let (kind, is_owned) = (
                    &schema.kinds[entry.entity.kind],
                    self.places.blocks[nth].owned & bit(place) != 0,
                );
                let mut links = parts_in(kind.links & kind.visible(is_owned));
                if links.any(|part| turned.binary_search(&store.cells(entry)[part].target).is_ok())
                {
                    self.places.recall(place);
                    self.places.blocks[nth].relinked |= bit(place);
                }
            }
        }
    }

    pub(super) fn fill(&mut self) {
        let (room, now) = (self.packet.room(), self.source.now);
        self.raise_urgencies();
        if self.places.is_stalled() {
            return;
        }

        self.write_departures();
        self.begin_transfer();
        if now % 2 == 1 {
            self.write_fragment();
        }
        self.write_records();
        while self.write_fragment() {}
        if self.packet.room() != room {
            self.places.launch(now);
        }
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

    fn write_departures(&mut self) {
        for (nth, block) in self.places.blocks.iter_mut().enumerate() {
            let fitting = ones(nth, block.unannounced)
                .take_while(|&place| self.packet.push(place, &[tag::LEAVE as u8]));
            block.written = fitting.fold(0, |all, place| all | bit(place));
            block.unannounced &= !block.written;
        }
    }

    /// It guesses from the last packet how many records will fit, and finds by counting how urgent
    /// those are. That takes a few vector compares, where sorting would take a branch for each.
    fn write_records(&mut self) {
        let (budget, room) = (self.source.budget, self.packet.room());
        let before = self.places.count(|block| block.written);
        // However wrong the guess, what is owned or has waited longest goes first.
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
        let (count, first) = (self.places.blocks.len(), self.pace.resume_at / WORD);
        let order = (first..count).chain(0..count.min(first + 1));
        for (turn, nth) in order.enumerate() {
            let passed =
                if turn == 0 && nth == first { low_bits(self.pace.resume_at % WORD) } else { 0 };
            let mut due = mask_from(&self.places.blocks[nth], level) & !passed;
            loop {
                due = self.write_latest(nth, due);
                let Some(place) = ones(nth, due).next() else { break };
                if !self.write_any(place) {
                    self.pace.resume_at = place;
                    return false;
                }
                due &= !bit(place);
            }
        }
        true
    }

    /// Copies ready records up to the first place that needs another or does not fit, and returns
    /// the places that are left.
    #[inline]
    fn write_latest(&mut self, nth: usize, all: u64) -> u64 {
        let Source { schema, store, .. } = *self.source;
        let (block, latest, mut due) = (&mut self.places.blocks[nth], store.latest.as_slice(), all);
        let special = block.relinked | if schema.has_private_parts { block.owned } else { 0 };
        self.packet.in_registers(|packet| {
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
        });
        block.written |= all & !due;
        due
    }

    /// Returns `false` if the place's record has to wait for room.
    fn write_any(&mut self, place: usize) -> bool {
        let record = self.compose(place, longest_record(self.source.budget));
        let block = &mut self.places.blocks[place / WORD];
        match record {
            Record::Nothing => {}
            Record::TooLong => block.large |= bit(place),
            Record::InBuffer if self.packet.push(place, self.buffer) => block.written |= bit(place),
            Record::InBuffer => return false,
        }
        block.urgency[place % WORD] = 0;
        true
    }

    fn compose(&mut self, place: usize, longest: usize) -> Record {
        let Source { schema, store, .. } = *self.source;
        let block = &self.places.blocks[place / WORD];
        let (entry, acked) =
            (&store.entries[block.keys[place % WORD] as usize], block.acked[place % WORD]);
        let (kind, cells, is_owned) =
            (&schema.kinds[entry.entity.kind], store.cells(entry), block.owned & bit(place) != 0);
        let mut mask = entry.present & kind.visible(is_owned);
        self.buffer.clear();
        if acked == 0 {
            push_number(self.buffer, tag::ARRIVAL);
            let id = entry.entity.id;
            for number in [kind.number << 1 | u32::from(is_owned), id.index, id.generation.get()] {
                push_number(self.buffer, number);
            }
            push_number(self.buffer, mask);
        } else {
            let relinked = if block.relinked & bit(place) != 0 { mask & kind.links } else { 0 };
            let parts = parts_in(mask | kind.memberships & kind.visible(is_owned));
            mask = parts
                .filter(|&part| cells[part].changed > acked)
                .fold(relinked, |mask, part| mask | 1 << part);
            push_number(self.buffer, mask << 1);
        }
        if entry.is_faulty || acked != 0 && mask == 0 {
            return Record::Nothing;
        }
        for part in parts_in(mask) {
            if kind.links >> part & 1 != 0 {
                let target = self.finder.place(self.places, cells[part].target);
                push_number(self.buffer, target.map_or(0, |place| place as u32 + 1));
                // The client must hear when that place is emptied, even if its entity never gets there.
                target.inspect(|&place| self.places.blocks[place / WORD].told |= bit(place));
            } else if self.buffer.len() + cells[part].bytes().len() > longest {
                return Record::TooLong;
            } else {
                cells[part].write(self.buffer);
            }
        }
        if self.buffer.len() > longest { Record::TooLong } else { Record::InBuffer }
    }

    /// Large places take turns.
    fn begin_transfer(&mut self) {
        let Source { now, budget, .. } = *self.source;
        match &self.places.transfer {
            Some(transfer) if transfer.suits(budget) => return,
            Some(transfer) => self.places.start_over(transfer.place),
            None => {}
        }
        let turn = |&place: &usize| (place < self.pace.next_large, place);
        let Some(place) = self.places.each(|block| block.large).min_by_key(turn) else { return };
        self.pace.next_large = place + 1;
        let Record::InBuffer = self.compose(place, usize::MAX) else {
            self.places.blocks[place / WORD].large &= !bit(place);
            return;
        };
        self.places.recall(place);
        self.places.transfer =
            Some(Box::new(Transfer::new(place, now, self.buffer.clone(), budget)));
        let block = &mut self.places.blocks[place / WORD];

        block.urgency[place % WORD] = 0;
        block.told |= bit(place);
        block.relinked &= !bit(place);
    }

    fn write_fragment(&mut self) -> bool {
        let transfer = self.places.transfer.as_mut();
        transfer
            .is_some_and(|transfer| transfer.send(&mut self.packet, self.source.now, self.buffer))
    }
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
