//! Which entities one client knows, and which of their records have reached it.
//!
//! Each entity in a view has a *net id*, a small number by which this client's packets name it. A
//! net id is used again only once the client has acknowledged the entity's departure.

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
/// The most packets with records that can be on their way, and so the longest round trip in ticks.
const MAX_FLIGHTS: usize = 1024;

/// A packet with records that is not yet known to be delivered or lost.
struct Flight {
    tick: u32,
    /// How many words of `NetIds::flown` belong to this packet.
    blocks: u32,
}

#[derive(Default)]
pub(super) struct NetIds {
    pub(super) blocks: Vec<Block>,
    flights: VecDeque<Flight>,
    /// For each flight and block: the net ids that the packet has records for.
    flown: VecDeque<u64>,
    pub(super) transfer: Option<Box<Transfer>>,
    /// By net id: the parts whose links or ids have changed their target, and the last tick in
    /// which one did.
    relinks: HashMap<usize, (Mask, u32)>,
}

impl NetIds {
    /// The net ids in a mask that is taken from each block.
    pub(super) fn each(&self, mask: impl Fn(&Block) -> u64) -> impl Iterator<Item = usize> {
        self.blocks.iter().enumerate().flat_map(move |(nth, block)| ones(nth, mask(block)))
    }

    #[inline]
    pub(super) fn key(&self, net_id: usize) -> Key {
        self.blocks.get(net_id / WORD).map_or(NO_KEY, |block| block.keys[net_id % WORD])
    }

    #[inline]
    pub(super) fn acked(&self, net_id: usize) -> u32 {
        self.blocks[net_id / WORD].acked[net_id % WORD]
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.each(|block| block.known).map(|net_id| self.key(net_id))
    }

    pub(super) fn prefetch_flights(&self) {
        self.flights.front().inspect(|it| prefetch(*it));
        [self.flown.front(), self.flown.back()].into_iter().flatten().for_each(prefetch);
    }

    pub(super) fn count(&self, mask: impl Fn(&Block) -> u64) -> usize {
        self.blocks.iter().map(|block| mask(block).count_ones() as usize).sum()
    }

    /// How many net ids are free.
    pub(super) fn room(&self) -> usize {
        usize::from(u16::MAX) - self.count(|block| block.known | block.leaving)
    }

    /// Allocates the blocks for a first view at once, with some room for departures.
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

    /// Takes an entity out of the view, and returns its key.
    pub(super) fn remove(&mut self, net_id: usize) -> Key {
        self.start_over(net_id);
        let block = &mut self.blocks[net_id / WORD];
        block.undescribe(bit(net_id));
        block.known &= !bit(net_id);
        block.arriving &= !bit(net_id);
        block.put_to_rest(bit(net_id));
        block.leaving |= block.told & bit(net_id);
        block.unannounced |= block.told & bit(net_id);
        (block.urgency[net_id % WORD], block.weights[net_id % WORD]) = (0, 0);
        std::mem::replace(&mut block.keys[net_id % WORD], NO_KEY)
    }

    /// Makes the next record for a net id an arrival. The records that are on their way no longer
    /// count.
    pub(super) fn start_over(&mut self, net_id: usize) {
        self.recall(net_id / WORD, bit(net_id));
        self.transfer.take_if(|transfer| transfer.net_id == net_id);
        self.forget_relinks(net_id);
        let block = &mut self.blocks[net_id / WORD];
        block.make_due(bit(net_id));
        block.acked[net_id % WORD] = 0;
        block.arriving |= bit(net_id);
        block.large &= !bit(net_id);
    }

    /// Forgets that the packets on their way have records for these net ids of a block.
    pub(super) fn recall(&mut self, nth: usize, net_ids: u64) {
        let mut first = 0;
        for flight in &self.flights {
            if nth < flight.blocks as usize {
                self.flown[first + nth] &= !net_ids;
            }
            first += flight.blocks as usize;
        }
    }

    pub(super) fn relink(&mut self, net_id: usize, parts: Mask, now: u32) {
        let parts = parts | self.relinked(net_id);
        self.relinks.insert(net_id, (parts, now));
        self.blocks[net_id / WORD].relinked |= bit(net_id);
        self.blocks[net_id / WORD].make_due(bit(net_id));
    }

    /// The parts whose targets have changed, unless the client has acknowledged the change.
    #[inline]
    pub(super) fn relinked(&mut self, net_id: usize) -> Mask {
        if self.blocks[net_id / WORD].relinked & bit(net_id) == 0 {
            return 0;
        }
        let (parts, tick) = self.relinks[&net_id];
        if tick > self.acked(net_id) {
            return parts;
        }
        self.forget_relinks(net_id);
        0
    }

    fn forget_relinks(&mut self, net_id: usize) {
        if self.blocks[net_id / WORD].relinked & bit(net_id) != 0 {
            self.blocks[net_id / WORD].relinked &= !bit(net_id);
            self.relinks.remove(&net_id);
        }
    }

    /// Whether so many packets are on their way that no more records are sent.
    pub(super) fn is_stalled(&self) -> bool {
        self.flights.len() >= MAX_FLIGHTS
    }

    /// Notes the packet just written as a flight.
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

    /// Marks each flight up to the receipt's newest as delivered or lost.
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
                    block.acknowledge(flown, tick);
                    block.arriving &= !flown;
                    block.told &= !left;
                    block.leaving &= !left;
                    block.unannounced &= !left;
                    // Repeats of a departure say nothing about the next entity with that net id.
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
        // A teleport doubles the net ids in use for a moment.
        while self.flights.is_empty()
            && self.blocks.pop_if(|it| it.known | it.leaving == 0).is_some()
        {}
    }

    fn land_fragments(&mut self, tick: u32, was_delivered: bool) {
        let Some(transfer) = &mut self.transfer else { return };
        if !transfer.note_outcome(tick, was_delivered) {
            return;
        }
        let (net_id, block) = (transfer.net_id, &mut self.blocks[transfer.net_id / WORD]);
        block.note_outcome(bit(net_id), was_delivered);
        if transfer.is_delivered() {
            block.acked[net_id % WORD] = transfer.as_of;
            block.arriving &= !bit(net_id);
            block.large &= !bit(net_id);
            block.make_due(bit(net_id));
            self.transfer = None;
        }
    }

    /// Whether the client has acknowledged all that there was to send.
    pub(super) fn are_acknowledged(&self) -> bool {
        self.blocks.iter().all(|block| {
            block.arriving | block.leaving | block.large | block.pending == 0
                && block.urgency == [0; WORD]
        })
    }

    /// Whether there is nothing to write.
    #[inline]
    pub(super) fn is_at_rest(&self) -> bool {
        let is_troubled = |block: &Block| block.starved | block.insisted != 0;
        self.are_acknowledged() && self.transfer.is_none() && !self.blocks.iter().any(is_troubled)
    }
}

/// Finds the net id of a key, for one client at a time. The table is never cleared, so each look-up
/// is verified.
#[derive(Default)]
pub(super) struct Finder(Vec<u16>);

impl Finder {
    pub(super) fn turn_to(&mut self, net_ids: &NetIds, keys: usize) {
        self.0.resize(self.0.len().max(keys), 0);
        for (nth, block) in net_ids.blocks.iter().enumerate() {
            for (at, &key) in block.keys.iter().enumerate() {
                self.0[key as usize] = (nth * WORD + at) as u16;
            }
        }
    }

    #[inline]
    pub(super) fn net_id(&self, net_ids: &NetIds, key: Key) -> Option<usize> {
        let net_id = usize::from(self.0[key as usize]);
        (key != NO_KEY && net_ids.key(net_id) == key).then_some(net_id)
    }
}
