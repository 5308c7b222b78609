//! What one client knows, and how much of that has reached it.
//!
//! Each entity in a view has a *place*, a small number by which packets name it. A place is used
//! again only once the client has acknowledged that it is empty.

use std::collections::{HashMap, VecDeque};

use super::block::{Block, Interest};
use super::store::{Key, NO_KEY};
use super::transfer::Transfer;
use crate::replicate::schema::Mask;
use crate::replicate::wire::Receipt;
use crate::runtime::simd::prefetch;
use crate::storage::bits::{WORD, bit, ones};

/// The urgency that an entity arrives with: more than any update gains in a tick.
const ARRIVING: u8 = 64;
/// The most packets with records that can be on their way, which is the longest round trip in ticks.
const MAX_FLIGHTS: usize = 1024;

/// A packet with records, whose fate is not known yet.
struct Flight {
    tick: u32,
    /// How many of `Places::flown` are its.
    blocks: u32,
}

#[derive(Default)]
pub(super) struct Places {
    pub(super) blocks: Vec<Block>,
    flights: VecDeque<Flight>,
    /// For each flight and block, the places that it has records for.
    flown: VecDeque<u64>,
    pub(super) transfer: Option<Box<Transfer>>,
    /// By place: the parts whose links or ids have come to name something else, and the last tick
    /// in which one did.
    relinks: HashMap<usize, (Mask, u32)>,
}

impl Places {
    /// The places in a mask that is taken from each block.
    pub(super) fn each(&self, mask: impl Fn(&Block) -> u64) -> impl Iterator<Item = usize> {
        self.blocks.iter().enumerate().flat_map(move |(nth, block)| ones(nth, mask(block)))
    }

    #[inline]
    pub(super) fn key(&self, place: usize) -> Key {
        self.blocks.get(place / WORD).map_or(NO_KEY, |block| block.keys[place % WORD])
    }

    #[inline]
    pub(super) fn acked(&self, place: usize) -> u32 {
        self.blocks[place / WORD].acked[place % WORD]
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.each(|block| block.known).map(|place| self.key(place))
    }

    pub(super) fn prefetch_flights(&self) {
        self.flights.front().inspect(|it| prefetch(*it));
        [self.flown.front(), self.flown.back()].into_iter().flatten().for_each(prefetch);
    }

    pub(super) fn count(&self, mask: impl Fn(&Block) -> u64) -> usize {
        self.blocks.iter().map(|block| mask(block).count_ones() as usize).sum()
    }

    /// How many more a packet can name.
    pub(super) fn room(&self) -> usize {
        usize::from(u16::MAX) - self.count(|block| block.known | block.leaving)
    }

    /// Makes room at once for a first view and what will leave it.
    pub(super) fn reserve(&mut self, entities: usize) {
        if self.blocks.capacity() == 0 && entities != 0 {
            self.blocks.reserve_exact(entities / WORD + 1);
        }
    }

    pub(super) fn add(&mut self, key: Key, interest: Interest) {
        let has_room = |block: &Block| block.known | block.leaving != u64::MAX;
        let nth = self.blocks.iter().position(has_room).unwrap_or_else(|| {
            if self.blocks.len() == self.blocks.capacity() {
                self.blocks.reserve_exact(1 + self.blocks.len() / 8);
            }
            self.blocks.push(Block::empty());
            self.blocks.len() - 1
        });
        let block = &mut self.blocks[nth];
        let at = (block.known | block.leaving).trailing_ones() as usize;
        (block.keys[at], block.acked[at], block.urgency[at]) = (key, 0, ARRIVING);
        block.known |= bit(at);
        block.arriving |= bit(at);
        block.describe(at, interest);
    }

    /// Empties a place, and returns what was there.
    pub(super) fn remove(&mut self, place: usize) -> Key {
        self.start_over(place);
        let block = &mut self.blocks[place / WORD];
        block.undescribe(bit(place));
        block.known &= !bit(place);
        block.arriving &= !bit(place);
        block.put_to_rest(bit(place));
        block.leaving |= block.told & bit(place);
        block.unannounced |= block.told & bit(place);
        (block.urgency[place % WORD], block.weights[place % WORD]) = (0, 0);
        std::mem::replace(&mut block.keys[place % WORD], NO_KEY)
    }

    /// Makes the next record of a place a whole one. Those that are on their way count for nothing.
    pub(super) fn start_over(&mut self, place: usize) {
        self.recall(place / WORD, bit(place));
        self.transfer.take_if(|transfer| transfer.place == place);
        self.forget_relinks(place);
        let block = &mut self.blocks[place / WORD];
        block.make_due(bit(place));
        block.acked[place % WORD] = 0;
        block.arriving |= bit(place);
        block.large &= !bit(place);
    }

    /// Takes some places of a block out of the packets that are on their way.
    pub(super) fn recall(&mut self, nth: usize, places: u64) {
        let mut first = 0;
        for flight in &self.flights {
            if nth < flight.blocks as usize {
                self.flown[first + nth] &= !places;
            }
            first += flight.blocks as usize;
        }
    }

    pub(super) fn relink(&mut self, place: usize, parts: Mask, now: u32) {
        let parts = parts | self.relinked(place);
        self.relinks.insert(place, (parts, now));
        self.blocks[place / WORD].relinked |= bit(place);
        self.blocks[place / WORD].make_due(bit(place));
    }

    /// The parts that were relinked, unless the client has acknowledged that.
    #[inline]
    pub(super) fn relinked(&mut self, place: usize) -> Mask {
        if self.blocks[place / WORD].relinked & bit(place) == 0 {
            return 0;
        }
        let (parts, tick) = self.relinks[&place];
        if tick > self.acked(place) {
            return parts;
        }
        self.forget_relinks(place);
        0
    }

    fn forget_relinks(&mut self, place: usize) {
        if self.blocks[place / WORD].relinked & bit(place) != 0 {
            self.blocks[place / WORD].relinked &= !bit(place);
            self.relinks.remove(&place);
        }
    }

    /// Whether so many packets are on their way that no more records are sent.
    pub(super) fn is_stalled(&self) -> bool {
        self.flights.len() >= MAX_FLIGHTS
    }

    /// Remembers the records that were written.
    pub(super) fn launch(&mut self, tick: u32) {
        // Doubling would add kilobytes for a client that is slow to answer.
        if self.flown.capacity() - self.flown.len() < self.blocks.len() {
            self.flown.reserve_exact(self.blocks.len() + self.flown.len() / 8);
            self.flights.reserve_exact(1 + self.flights.len() / 8);
        }
        self.flights.push_back(Flight { tick, blocks: self.blocks.len() as u32 });
        for block in &mut self.blocks {
            block.told |= block.written;
            block.pending |= block.written & block.known;
            self.flown.push_back(std::mem::take(&mut block.written));
        }
    }

    /// Settles every packet up to the receipt's newest.
    pub(super) fn land(&mut self, receipt: &Receipt) {
        while let Some(&Flight { tick, blocks }) =
            self.flights.front().filter(|it| it.tick <= receipt.newest)
        {
            let (was_delivered, blocks) = (receipt.has(tick), blocks as usize);
            for nth in 0..blocks {
                let (block, flown) = (&mut self.blocks[nth], self.flown[nth]);
                block.note_outcome(flown & (block.pending | block.leaving), was_delivered);
                let left = flown & block.leaving;
                if was_delivered {
                    ones(0, flown).for_each(|at| block.acked[at % WORD] = tick);
                    block.arriving &= !flown;
                    block.told &= !left;
                    block.leaving &= !left;
                    block.unannounced &= !left;
                    // Repeats of a departure say nothing about the place's next entity.
                    if left != 0 {
                        self.recall(nth, left);
                    }
                } else {
                    block.make_due(flown & block.pending);
                    block.unannounced |= left;
                }
            }
            self.flights.pop_front();
            self.flown.drain(..blocks);
            self.land_fragments(tick, was_delivered);
        }
        // A teleport doubles the places for a moment.
        while self.flights.is_empty()
            && self.blocks.pop_if(|it| it.known | it.leaving == 0).is_some()
        {}
    }

    fn land_fragments(&mut self, tick: u32, was_delivered: bool) {
        let Some(transfer) = &mut self.transfer else { return };
        if !transfer.settle(tick, was_delivered) {
            return;
        }
        let (place, block) = (transfer.place, &mut self.blocks[transfer.place / WORD]);
        block.note_outcome(bit(place), was_delivered);
        if transfer.is_delivered() {
            block.acked[place % WORD] = transfer.as_of;
            block.arriving &= !bit(place);
            block.large &= !bit(place);
            block.make_due(bit(place));
            self.transfer = None;
        }
    }

    /// Whether the client has acknowledged all that there was to send.
    pub(super) fn are_settled(&self) -> bool {
        self.blocks.iter().all(|block| {
            block.arriving | block.leaving | block.large | block.pending == 0
                && block.urgency == [0; WORD]
        })
    }
}

/// Finds the place of a key, for one client at a time. It is never cleared, and checks instead.
#[derive(Default)]
pub(super) struct Finder(Vec<u16>);

impl Finder {
    pub(super) fn turn_to(&mut self, places: &Places, keys: usize) {
        self.0.resize(self.0.len().max(keys), 0);
        for (nth, block) in places.blocks.iter().enumerate() {
            for (at, &key) in block.keys.iter().enumerate() {
                self.0[key as usize] = (nth * WORD + at) as u16;
            }
        }
    }

    #[inline]
    pub(super) fn place(&self, places: &Places, key: Key) -> Option<usize> {
        let place = usize::from(self.0[key as usize]);
        (key != NO_KEY && places.key(place) == key).then_some(place)
    }
}
