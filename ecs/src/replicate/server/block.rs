//! The state of a client's places, laid out so that a packet is chosen with few cache misses.

use super::store::{Key, NO_KEY};
use crate::runtime::simd::prefetch;
use crate::storage::bits::{WORD, bit, ones};

/// How an entity is in a view.
#[derive(Clone, Copy)]
pub(super) struct Interest {
    /// What its urgency gains in each tick that it waits.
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
    pub(super) avatar: u64,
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
    /// Those that are in [`Places::relinks`].
    pub(super) relinked: u64,
    /// Those that wait for a transfer, or are in one.
    pub(super) large: u64,
    /// Those that were sent, and not found since to have had all acknowledged.
    pub(super) pending: u64,
    /// Those whose last record was lost.
    missed: u64,
    /// Those whose last two were.
    pub(super) starved: u64,
    /// Those of them that are in every packet until one arrives.
    pub(super) insisted: u64,
    /// Those in the packet that is being written.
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
    pub(super) fn make_due(&mut self, places: u64) {
        ones(0, places & self.known).for_each(|at| self.urgency[at] = self.urgency[at].max(1));
    }

    /// Notes whether the client has got what was last sent of these.
    #[inline]
    pub(super) fn note_outcome(&mut self, places: u64, was_delivered: bool) {
        if was_delivered {
            self.missed &= !places;
            self.starved &= !places;
            self.insisted &= !places;
        } else {
            self.starved |= self.missed & places;
            self.missed |= places;
        }
    }

    /// For places that have nothing to send or to repeat.
    #[inline]
    pub(super) fn put_to_rest(&mut self, places: u64) {
        self.pending &= !places;
        self.note_outcome(places, true);
    }

    #[inline]
    pub(super) fn describe(&mut self, place: usize, interest: Interest) {
        self.weights[place % WORD] = interest.weight;
        match interest.reason {
            Reason::Near => {}
            Reason::Fringe => self.fringe |= bit(place),
            Reason::Always => self.pinned |= bit(place),
            Reason::Owned | Reason::Avatar => {
                (self.pinned, self.owned) = (self.pinned | bit(place), self.owned | bit(place));
                self.avatar |= if interest.reason == Reason::Avatar { bit(place) } else { 0 };
            }
        }
    }

    /// Takes back why these places are in the view.
    pub(super) fn undescribe(&mut self, places: u64) {
        [&mut self.avatar, &mut self.owned, &mut self.pinned, &mut self.fringe]
            .into_iter()
            .for_each(|mask| *mask &= !places);
    }
}
