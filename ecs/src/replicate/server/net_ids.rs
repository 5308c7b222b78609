//! Which entities one client knows, and which of their records have reached it.
//!
//! Each entity in a view has a *net id*, a small number by which this client's packets name it. A
//! net id is used again only once the client has acknowledged the entity's departure.

use std::collections::HashMap;
use std::mem;

use fearless_simd::Simd;
use fixedbitset::FixedBitSet;

use super::block::{Block, Interest};
use super::flights::Flights;
use super::store::{Key, NO_KEY, Store};
use super::timeline::Timeline;
use super::transfer::Transfer;
use crate::replicate::schema::Mask;
use crate::replicate::wire::Receipt;
use crate::storage::bits::{WORD, bit, ones};

/// The urgency that an entity arrives with: more than any update gains in a tick.
const ARRIVING: u8 = 64;

#[derive(Default)]
pub(super) struct NetIds {
    pub(super) blocks: Vec<Block>,
    pub(super) flights: Flights,
    pub(super) transfer: Option<Box<Transfer>>,
    /// By net id: the parts whose links or ids have changed their target, and the last tick in
    /// which one did.
    relinks: HashMap<usize, (Mask, u32)>,
    /// The leaving net ids whose entities have died.
    pub(super) deaths: FixedBitSet,
    /// Only for a schema that is timed.
    pub(super) timeline: Option<Box<Timeline>>,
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

    #[inline(always)]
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

    pub(super) fn add(&mut self, key: Key, interest: Interest, now: u32) {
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
        if let Some(timeline) = &mut self.timeline {
            timeline.note_arrival(nth * WORD + at, now);
        }
    }

    /// Takes some entities of a block out of the view, and lists their keys.
    pub(super) fn remove(&mut self, nth: usize, net_ids: u64, store: &Store, keys: &mut Vec<Key>) {
        for net_id in ones(nth, net_ids) {
            match store.is_disturbed && store.has_died(self.key(net_id)) {
                true => self.deaths.grow_and_insert(net_id),
                false if net_id < self.deaths.len() => self.deaths.remove(net_id),
                false => {}
            }
            if let Some(timeline) = &mut self.timeline {
                timeline.note_departure(net_id, &self.blocks[nth], store);
            }
        }
        self.start_over(nth, net_ids);
        let block = &mut self.blocks[nth];
        block.undescribe(net_ids);
        block.known &= !net_ids;
        block.arriving &= !net_ids;
        block.put_to_rest(net_ids);
        block.leaving |= block.told & net_ids;
        block.unannounced |= block.told & net_ids;
        for at in ones(0, net_ids) {
            (block.urgency[at], block.weights[at]) = (0, 0);
            keys.push(mem::replace(&mut block.keys[at], NO_KEY));
        }
    }

    /// Makes the next records for some net ids of a block arrivals. The records that are on their
    /// way no longer count.
    pub(super) fn start_over(&mut self, nth: usize, net_ids: u64) {
        if net_ids == 0 {
            return;
        }
        self.flights.all().recall(nth, net_ids);
        self.transfer.take_if(|it| it.net_id / WORD == nth && net_ids & bit(it.net_id) != 0);
        ones(nth, net_ids & self.blocks[nth].relinked).for_each(|it| self.forget_relinks(it));
        let block = &mut self.blocks[nth];
        ones(0, net_ids).for_each(|at| block.acked[at] = 0);
        block.make_due(net_ids);
        block.arriving |= net_ids;
        block.large &= !net_ids;
    }

    /// For a net id that an event names: puts what it has to send before all other updates. The client must
    /// hear when it is freed, even if its arrival never gets there.
    pub(super) fn hasten(&mut self, net_id: usize) {
        let block = &mut self.blocks[net_id / WORD];
        if block.known & bit(net_id) != 0 {
            block.urgency[net_id % WORD] = u8::MAX;
            block.told |= bit(net_id);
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
        self.blocks[net_id / WORD].relinked &= !bit(net_id);
        self.relinks.remove(&net_id);
    }

    /// Notes the packet just written as a flight.
    #[inline(always)]
    pub(super) fn launch(&mut self, tick: u32) {
        let flown = self.blocks.iter_mut().map(|block| {
            block.told |= block.written;
            block.pending |= block.written & block.known;
            mem::take(&mut block.written)
        });
        self.flights.push(tick, flown);
    }

    /// Marks each flight up to the receipt's newest as delivered or lost.
    #[inline(always)]
    pub(super) fn land<V: Simd>(&mut self, simd: V, receipt: &Receipt) {
        let Self { blocks, flights, transfer, .. } = self;
        flights.land(
            receipt.newest,
            #[inline(always)]
            |tick, flown, later| {
                let was_delivered = receipt.has(tick);
                for (nth, (block, &flown)) in blocks.iter_mut().zip(flown).enumerate() {
                    block.note_outcome(flown & (block.pending | block.leaving), was_delivered);
                    let left = flown & block.leaving;
                    if was_delivered {
                        block.acknowledge(simd, flown, tick);
                        block.arriving &= !flown;
                        block.told &= !left;
                        block.leaving &= !left;
                        block.unannounced &= !left;
                        // Repeats of a departure say nothing about the next entity with that net id.
                        if left != 0 {
                            later.recall(nth, left);
                        }
                    } else {
                        block.make_due(flown & block.pending);
                        block.unannounced |= left;
                    }
                }
                transfer.take_if(|it| land_fragments(it, blocks, tick, was_delivered));
            },
        );
        // A teleport doubles the net ids in use for a moment.
        while flights.is_empty() && blocks.pop_if(|it| it.known | it.leaving == 0).is_some() {}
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

/// Returns whether the whole record has now been delivered.
fn land_fragments(
    transfer: &mut Transfer,
    blocks: &mut [Block],
    tick: u32,
    was_delivered: bool,
) -> bool {
    if !transfer.note_outcome(tick, was_delivered) {
        return false;
    }
    let (net_id, block) = (transfer.net_id, &mut blocks[transfer.net_id / WORD]);
    block.note_outcome(bit(net_id), was_delivered);
    if transfer.is_delivered() {
        block.acked[net_id % WORD] = transfer.as_of;
        block.arriving &= !bit(net_id);
        block.large &= !bit(net_id);
        block.make_due(bit(net_id));
    }
    transfer.is_delivered()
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
