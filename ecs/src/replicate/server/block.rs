//! The state of a client's net ids, laid out so that filling a packet has few cache misses.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, mask32x16, u8x64, u32x16};

use super::store::{Key, NO_KEY};
use crate::storage::bits::{WORD, bit, ones};

/// Why an entity is in a view, and how much it matters.
#[derive(Clone, Copy)]
pub(super) struct Interest {
    /// What the entity's urgency gains in each tick that it waits.
    pub(super) weight: u8,
    pub(super) reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    /// Owned and followed.
    Avatar,
    Owned,
    Always,
    Near,
    /// Near, and close to the radius.
    Fringe,
}

/// The state of 64 net ids. Each array has an item for each net id, and each `u64` a bit.
#[repr(C, align(64))]
pub(super) struct Block {
    pub(super) keys: [Key; WORD],
    /// The tick of the last acknowledged record, or zero.
    pub(super) acked: [u32; WORD],
    /// Zero if there is nothing to send.
    pub(super) urgency: [u8; WORD],
    pub(super) weights: [u8; WORD],
    pub(super) known: u64,
    pub(super) avatar: u64,
    pub(super) owned: u64,
    /// The entity is owned or always relevant.
    pub(super) pinned: u64,
    pub(super) fringe: u64,
    /// No record has been acknowledged yet.
    pub(super) arriving: u64,
    /// The client may have heard of the net id.
    pub(super) told: u64,
    /// The entity has left the view, and the client has not acknowledged the departure.
    pub(super) leaving: u64,
    /// The net id is `leaving`, and no departure record is on its way.
    pub(super) unannounced: u64,
    /// The net id is in `NetIds::relinks`.
    pub(super) relinked: u64,
    /// The record needs fragments, and is in the transfer or waits for it.
    pub(super) large: u64,
    /// A record was sent, and some change may still be unacknowledged.
    pub(super) pending: u64,
    /// The last record was lost.
    missed: u64,
    /// The last two records were lost.
    pub(super) starved: u64,
    /// The net id is `starved`, and gets a record in every packet until one arrives.
    pub(super) insisted: u64,
    /// The packet that is being written has a record for the net id.
    pub(super) written: u64,
}

impl Block {
    pub(super) fn empty() -> Self {
        Self {
            keys: [NO_KEY; WORD],
            acked: [0; WORD],
            urgency: [0; WORD],
            weights: [0; WORD],
            known: 0,
            avatar: 0,
            owned: 0,
            pinned: 0,
            fringe: 0,
            arriving: 0,
            told: 0,
            leaving: 0,
            unannounced: 0,
            relinked: 0,
            large: 0,
            pending: 0,
            missed: 0,
            starved: 0,
            insisted: 0,
            written: 0,
        }
    }

    /// Gives these net ids some urgency. They may turn out to have nothing new.
    pub(super) fn make_due(&mut self, net_ids: u64) {
        ones(0, net_ids & self.known).for_each(|at| self.urgency[at] = self.urgency[at].max(1));
    }

    /// Notes whether the last records for these net ids were delivered.
    #[inline]
    pub(super) fn note_outcome(&mut self, net_ids: u64, was_delivered: bool) {
        if was_delivered {
            self.missed &= !net_ids;
            self.starved &= !net_ids;
            self.insisted &= !net_ids;
        } else {
            self.starved |= self.missed & net_ids;
            self.missed |= net_ids;
        }
    }

    /// Notes that these net ids have nothing to send or to repeat.
    #[inline]
    pub(super) fn put_to_rest(&mut self, net_ids: u64) {
        self.pending &= !net_ids;
        self.note_outcome(net_ids, true);
    }

    #[inline]
    pub(super) fn describe(&mut self, net_id: usize, interest: Interest) {
        self.weights[net_id % WORD] = interest.weight;
        match interest.reason {
            Reason::Near => {}
            Reason::Fringe => self.fringe |= bit(net_id),
            Reason::Always => self.pinned |= bit(net_id),
            Reason::Owned | Reason::Avatar => {
                (self.pinned, self.owned) = (self.pinned | bit(net_id), self.owned | bit(net_id));
                self.avatar |= if interest.reason == Reason::Avatar { bit(net_id) } else { 0 };
            }
        }
    }

    /// Clears the reasons why these net ids are in the view.
    pub(super) fn undescribe(&mut self, net_ids: u64) {
        [&mut self.avatar, &mut self.owned, &mut self.pinned, &mut self.fringe]
            .into_iter()
            .for_each(|mask| *mask &= !net_ids);
    }

    /// Without a branch, since about half of the net ids are in any one packet.
    #[inline(always)]
    pub(super) fn acknowledge<V: Simd>(&mut self, simd: V, net_ids: u64, tick: u32) {
        for (nth, acked) in self.acked.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let is_named = mask32x16::from_bitmask(simd, net_ids >> (16 * nth) & 0xffff);
            let before = u32x16::from_slice(simd, acked);
            is_named.select(u32x16::splat(simd, tick), before).store_slice(acked);
        }
    }

    /// The net ids that are at least this urgent.
    #[inline(always)]
    pub(super) fn urgent<V: Simd>(&self, simd: V, level: u8) -> u64 {
        u8x64::from_slice(simd, &self.urgency).simd_ge(u8x64::splat(simd, level)).to_bitmask()
    }

    /// Adds their weights to the urgencies of these net ids.
    #[inline(always)]
    pub(super) fn raise<V: Simd>(&mut self, simd: V, net_ids: u64) {
        let before = u8x64::from_slice(simd, &self.urgency);
        let raised = before + u8x64::from_slice(simd, &self.weights).min(!before);
        mask8x64::from_bitmask(simd, net_ids).select(raised, before).store_slice(&mut self.urgency);
    }

    /// Clears the urgencies of these net ids. It is one store, since a wide load would wait for
    /// narrow ones.
    #[inline(always)]
    pub(super) fn calm<V: Simd>(&mut self, simd: V, net_ids: u64) {
        let (zero, before) = (u8x64::splat(simd, 0), u8x64::from_slice(simd, &self.urgency));
        mask8x64::from_bitmask(simd, net_ids).select(zero, before).store_slice(&mut self.urgency);
    }
}
