//! When each entity was in one client's view, and which packets told the client that it was up to date.

use std::collections::VecDeque;

use super::block::Block;
use super::store::{Entity, Key, Store};
use crate::replicate::trailer::Staleness;
use crate::replicate::wire::{HISTORY, Receipt};
use crate::storage::bits::{WORD, bit};

/// One entity's time in a view.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub(super) entity: Entity,
    pub(super) key: Key,
    pub(super) net_id: usize,
    pub(super) is_owned: bool,
    /// Its first tick in the view, and the first after that.
    pub(super) entered: u32,
    pub(super) left: u32,
    pub(super) has_died: bool,
    /// Whether the client has acknowledged its arrival.
    is_known: bool,
}

impl Stay {
    /// For an entity in the view: whether a restore has taken its birth back, so that its id may be another's.
    pub(super) fn is_undone(&self, store: &Store) -> bool {
        store.key_of(self.entity) != self.key
    }

    /// For an entity that has had to wait for an update since before a tick.
    pub(super) fn had_arrived_before(&self, tick: u32) -> bool {
        self.is_known && self.entered < tick
    }
}

pub(super) struct Sent {
    pub(super) tick: u32,
    pub(super) was_delivered: bool,
    pub(super) stale: Staleness,
}

#[derive(Default)]
pub(super) struct Timeline {
    /// By net id.
    entered: Vec<u32>,
    /// Both are oldest first, and reach back as far as the server rewinds.
    pub(super) ended: VecDeque<Stay>,
    pub(super) packets: VecDeque<Sent>,
}

impl Timeline {
    pub(super) fn note_arrival(&mut self, net_id: usize, now: u32) {
        self.entered.resize(self.entered.len().max(net_id + 1), 0);
        self.entered[net_id] = now;
    }

    pub(super) fn entered(&self, net_id: usize) -> u32 {
        self.entered[net_id]
    }

    pub(super) fn first_tick(&self) -> u32 {
        self.packets.front().map_or(0, |sent| sent.tick)
    }

    /// The latest packet up to a tick that was up to date about a stay, whether or not it has arrived.
    pub(super) fn last_told(&self, stay: &Stay, until: u32) -> u32 {
        let tells = |it: &&Sent| it.tick <= until && !it.stale.contains(stay.net_id);
        self.packets.iter().rev().find(tells).map_or(0, |it| it.tick).max(stay.entered)
    }

    /// The stay of an entity that is in the view.
    pub(super) fn stay(&self, net_id: usize, block: &Block, store: &Store) -> Stay {
        let (key, is_owned) = (block.keys[net_id % WORD], block.owned & bit(net_id) != 0);
        let (entity, entered) = (store.entries[key as usize].entity, self.entered[net_id]);
        Stay {
            entity,
            key,
            net_id,
            is_owned,
            entered,
            left: u32::MAX,
            has_died: false,
            is_known: block.arriving & bit(net_id) == 0,
        }
    }

    pub(super) fn note_departure(&mut self, net_id: usize, block: &Block, store: &Store) {
        let stay = self.stay(net_id, block, store);
        if stay.is_undone(store) {
            return;
        }
        self.ended.push_back(Stay { left: store.now, has_died: store.has_died(stay.key), ..stay });
    }

    /// The entities that have died in view in this tick.
    pub(super) fn deaths(&self, now: u32) -> impl Iterator<Item = &Stay> {
        self.ended.iter().rev().take_while(move |it| it.left == now).filter(|it| it.has_died)
    }

    /// Forgets all but the last `kept` ticks, and returns the place for this tick's packet.
    pub(super) fn note_packet(&mut self, tick: u32, kept: u32) -> &mut Staleness {
        let (mut stale, is_old) =
            (Staleness::default(), |then: u32| then.saturating_add(kept) <= tick);
        while self.ended.pop_front_if(|stay| is_old(stay.left)).is_some() {}
        while let Some(old) = self.packets.pop_front_if(|sent| is_old(sent.tick)) {
            stale = old.stale;
        }
        self.packets.push_back(Sent { tick, was_delivered: false, stale });
        &mut self.packets.back_mut().expect("it was just added").stale
    }

    pub(super) fn note_receipt(&mut self, receipt: &Receipt) {
        let told = receipt.newest.saturating_sub(HISTORY)..=receipt.newest;
        for sent in self.packets.iter_mut().filter(|sent| told.contains(&sent.tick)) {
            sent.was_delivered = receipt.has(sent.tick);
        }
    }
}
