//! What one client knows, and how much of that has reached it.
//!
//! Each entity in a view has a *place*, a small number by which packets name it. A place is used
//! again only once the client has acknowledged that it is empty.

use std::collections::VecDeque;

use super::store::{Key, NO_KEY};
use super::transfer::Transfer;
use crate::bits::{WORD, bit, ones};
use crate::replicate::wire::{HISTORY, Receipt};
use crate::simd::prefetch;

/// The urgency that an entity arrives with: more than any update gains in a tick.
const ARRIVING: u8 = 64;

/// How an entity is in a view.
#[derive(Clone, Copy)]
pub(super) struct Interest {
    /// What its urgency gains in each tick that it waits.
    pub(super) weight: u8,
    pub(super) reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Owned,
    Always,
    Near,
    /// Near, and close to the radius.
    Fringe,
}

/// 64 places. Each `u64` has a bit for each.
#[repr(C, align(64))]
pub(super) struct Block {
    pub(super) keys: [Key; WORD],

    /// The tick of its last record that was acknowledged, or zero.
    pub(super) acked: [u32; WORD],
    /// Zero if it has nothing to send.
    pub(super) urgency: [u8; WORD],
    pub(super) weights: [u8; WORD],
    pub(super) known: u64,
    pub(super) owned: u64,
    /// Those that are owned or always relevant.
    pub(super) pinned: u64,
    pub(super) fringe: u64,
    /// Those with no acknowledged record.
    pub(super) arriving: u64,
    /// Those that the client may have heard of.
    pub(super) told: u64,
    /// Those that are empty, unless the client does not know yet.
    pub(super) leaving: u64,
    /// Those of them for which no word of that is on its way.
    pub(super) unannounced: u64,
    /// Those with a link whose target has come or gone since their last acknowledged record.
    pub(super) relinked: u64,
    /// Those that wait for a transfer, or are in one.
    pub(super) large: u64,
    /// Those in the packet that is being written.
    pub(super) written: u64,
}

impl Block {
    fn empty() -> Self {
        Self {
            keys: [NO_KEY; WORD],
            acked: [0; WORD],
            urgency: [0; WORD],
            weights: [0; WORD],
            known: 0,
            owned: 0,
            pinned: 0,
            fringe: 0,
            arriving: 0,
            told: 0,
            leaving: 0,
            unannounced: 0,
            relinked: 0,
            large: 0,
            written: 0,
        }
    }

    /// Thousands of clients do not stay in the cache from one tick to the next.
    #[inline]
    pub(super) fn prefetch(&self) {
        [0, 16, 32, 48]
            .into_iter()
            .flat_map(|at| [&self.keys[at], &self.acked[at]])
            .for_each(prefetch);
        [&self.urgency, &self.weights].into_iter().for_each(prefetch);
        [&self.known, &self.written].into_iter().for_each(prefetch);
    }

    /// They may turn out to have nothing new.
    fn make_due(&mut self, places: u64) {
        ones(0, places & self.known).for_each(|at| self.urgency[at] = self.urgency[at].max(1));
    }

    #[inline]
    pub(super) fn describe(&mut self, place: usize, interest: Interest) {
        self.weights[place % WORD] = interest.weight;
        match interest.reason {
            Reason::Near => {}
            Reason::Fringe => self.fringe |= bit(place),
            Reason::Always => self.pinned |= bit(place),
            Reason::Owned => {
                (self.pinned, self.owned) = (self.pinned | bit(place), self.owned | bit(place))
            }
        }
    }

    /// Takes back why these places are in the view.
    pub(super) fn undescribe(&mut self, places: u64) {
        [&mut self.owned, &mut self.pinned, &mut self.fringe]
            .into_iter()
            .for_each(|mask| *mask &= !places);
    }
}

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
        block.leaving |= block.told & bit(place);
        block.unannounced |= block.told & bit(place);
        (block.urgency[place % WORD], block.weights[place % WORD]) = (0, 0);
        std::mem::replace(&mut block.keys[place % WORD], NO_KEY)
    }

    /// Makes the next record of a place a whole one.
    pub(super) fn start_over(&mut self, place: usize) {
        self.recall(place);
        self.transfer.take_if(|transfer| transfer.place == place);
        let block = &mut self.blocks[place / WORD];
        block.acked[place % WORD] = 0;
        block.arriving |= bit(place);
        block.large &= !bit(place);
        block.relinked &= !bit(place);
    }

    /// Makes a record due, and those that are on their way count for nothing.
    pub(super) fn recall(&mut self, place: usize) {
        self.blocks[place / WORD].make_due(bit(place));
        let mut first = 0;
        for flight in &self.flights {
            if place / WORD < flight.blocks as usize {
                self.flown[first + place / WORD] &= !bit(place);
            }
            first += flight.blocks as usize;
        }
    }

    /// Whether so many packets are unanswered that no more records are sent.
    pub(super) fn is_stalled(&self) -> bool {
        self.flights.len() >= HISTORY as usize
    }

    /// Remembers the records that were written.
    pub(super) fn launch(&mut self, tick: u32) {
        self.flights.push_back(Flight { tick, blocks: self.blocks.len() as u32 });
        for block in &mut self.blocks {
            block.told |= block.written;
            self.flown.push_back(std::mem::take(&mut block.written));
        }
    }

    /// Settles every packet up to the receipt's newest.
    pub(super) fn land(&mut self, receipt: &Receipt) {
        while let Some(Flight { tick, blocks }) =
            self.flights.pop_front_if(|it| it.tick <= receipt.newest)
        {
            let was_delivered = receipt.has(tick);
            for (block, flown) in self.blocks.iter_mut().zip(self.flown.drain(..blocks as usize)) {
                if was_delivered {
                    ones(0, flown).for_each(|at| block.acked[at % WORD] = tick);
                    block.arriving &= !flown;
                    block.relinked &= !flown;
                    block.told &= !(flown & block.leaving);
                    block.leaving &= !flown;
                } else {
                    block.make_due(flown);
                    block.unannounced |= flown & block.leaving;
                }
            }
            if let Some(done) =
                self.transfer.take_if(|transfer| transfer.settle(tick, was_delivered))
            {
                let block = &mut self.blocks[done.place / WORD];
                block.acked[done.place % WORD] = done.as_of;
                block.arriving &= !bit(done.place);
                block.large &= !bit(done.place);
                block.make_due(bit(done.place));
            }
        }
        // A teleport doubles the places for a moment.
        while self.flights.is_empty()
            && self.blocks.pop_if(|it| it.known | it.leaving == 0).is_some()
        {}
    }

    /// Whether the client has acknowledged all that there was to send.
    pub(super) fn are_settled(&self) -> bool {
        let is_settled = |block: &Block| {
            block.arriving | block.leaving | block.large == 0 && block.urgency == [0; WORD]
        };
        self.flights.is_empty() && self.blocks.iter().all(is_settled)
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
