//! Matching what a search found with what a client knows, in passes that do not branch on the data.

use std::mem;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::replicate::server::block::{Interest, Reason};
use crate::replicate::server::net_ids::NetIds;
use crate::replicate::server::store::{Entity, Key, NO_KEY};
use crate::replicate::server::survey::{Hit, Survey};
use crate::runtime::simd::vectorized;
use crate::storage::bits::{WORD, ones};

/// The factor on a net type's priority for the closest entities, and for the always relevant ones.
pub(super) const CLOSEST: u8 = 4;

impl Interest {
    pub(super) fn always(priority: u8) -> Self {
        Self { weight: priority * CLOSEST, reason: Reason::Always }
    }
}

/// Why a search keeps an entity.
pub(super) mod mark {
    pub const NONE: u8 = 0;
    pub const NEAR: u8 = 1;
    pub const FRINGE: u8 = 2;
    pub const PINNED: u8 = 3;
}

/// An entity that may not get or keep a net id, if the view is full.
pub(super) struct Contender {
    pub(super) entity: Entity,
    pub(super) distance_sq: f64,
    pub(super) net_id: Option<u16>,
}

/// How much an entity matters at a distance.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// Of the farthest hit.
    pub(super) farthest_sq: f64,
    pub(super) fringe_sq: f64,
}

impl Scale {
    #[inline(always)]
    pub(super) fn weight(self, priority: u8, distance_sq: f64) -> u8 {
        let halves = |share: f64| u8::from(distance_sq > self.farthest_sq * share);
        priority * (CLOSEST >> (halves(0.125) + halves(0.5)))
    }

    #[inline(always)]
    pub(super) fn mark(self, distance_sq: f64) -> u8 {
        if distance_sq > self.fringe_sq { mark::FRINGE } else { mark::NEAR }
    }
}

#[derive(Default)]
pub struct Scratch {
    pub(super) hits: Vec<Hit>,
    /// The hits of one priority.
    pub(super) favoured: Vec<Hit>,
    /// The key of each hit.
    keys: Vec<Key>,
    /// By key: a mark and a weight. All are zero between searches.
    found: Vec<[u8; 2]>,
    pub(super) pinned: Vec<(Entity, Interest)>,
    pub(super) contenders: Vec<Contender>,
    /// For each contender: the high bits of its rank, and its place among the contenders.
    pub(super) ranks: Vec<u64>,
    /// By block and net id.
    pub(super) marks: Vec<[u8; WORD]>,
    /// By block: the net ids that were owned before the search.
    pub(super) owned: Vec<u64>,
}

/// The net ids of a block that have a mark.
pub(super) fn marked(marks: &[u8; WORD], mark: u8) -> u64 {
    vectorized!(simd => u8x64::from_slice(simd, marks).simd_eq(u8x64::splat(simd, mark)).to_bitmask())
}

impl Scratch {
    pub(super) fn note_finds(&mut self, survey: &Survey, scale: Scale) {
        let (Self { hits, keys, found, pinned, .. }, store) = (self, survey.store);
        found.resize(found.len().max(store.entries.len()), [mark::NONE; 2]);
        let found = found.as_mut_slice();
        keys.clear();
        for hits in hits.chunk_by(|a, b| a.net_type == b.net_type) {
            let net_type = hits[0].net_type as usize;
            let (by_slot, priority) =
                (store.keys_by_slot(net_type), survey.priorities.shared_by(net_type));
            keys.extend(hits.iter().map(|hit @ &Hit { slot, distance_sq, .. }| {
                let priority = priority.unwrap_or_else(|| survey.priority(hit));
                let key = by_slot.get(slot as usize).copied().unwrap_or(NO_KEY);
                found[key as usize] =
                    [scale.mark(distance_sq), scale.weight(priority, distance_sq)];
                key
            }));
        }
        pinned.iter().for_each(|it| found[store.key_of(it.0) as usize][0] = mark::PINNED);
        found[NO_KEY as usize] = [mark::NONE; 2];
    }

    /// Moves the marks and weights of the known entities to their net ids.
    pub(super) fn claim_finds(&mut self, net_ids: &mut NetIds, Survey { store, .. }: &Survey) {
        let Self { found, pinned, marks, .. } = self;
        let found = found.as_mut_slice();
        marks.resize(net_ids.blocks.len(), [mark::NONE; WORD]);
        for (block, marks) in net_ids.blocks.iter_mut().zip(marks) {
            let mut finds = [[mark::NONE; 2]; WORD];
            for (find, &key) in finds.iter_mut().zip(&block.keys) {
                *find = mem::take(&mut found[key as usize]);
            }
            for (at, &[mark, weight]) in finds.iter().enumerate() {
                (marks[at], block.weights[at]) = (mark, weight);
            }
            block.undescribe(u64::MAX);
            for at in ones(0, marked(marks, mark::PINNED)) {
                let entity = store.entries[block.keys[at] as usize].entity;
                let nth = pinned.binary_search_by_key(&entity, |it| it.0).expect("it was marked");
                block.describe(at, pinned[nth].1);
            }
        }
    }

    /// What has no net id arrives if it is pinned, and else becomes a contender.
    pub(super) fn list_unclaimed(
        &mut self,
        survey: &Survey,
        arrivals: &mut Vec<(Entity, Interest)>,
    ) {
        let Self { hits, keys, found, pinned, contenders, .. } = self;
        let found = found.as_mut_slice();
        let mut take =
            |key: Key| (key == NO_KEY) | (mem::take(&mut found[key as usize]) != [mark::NONE; 2]);
        arrivals.extend(pinned.iter().filter(|it| take(survey.store.key_of(it.0))));
        contenders.clear();
        for (word, keys) in keys.chunks(WORD).enumerate() {
            let new = keys.iter().rfold(0, |new, &key| new << 1 | u64::from(take(key)));
            for nth in ones(word, new) {
                let (entity, distance_sq) = (survey.entity(&hits[nth]), hits[nth].distance_sq);
                contenders.push(Contender { entity, distance_sq, net_id: None });
            }
        }
        contenders.retain(|it| pinned.binary_search_by_key(&it.entity, |pinned| pinned.0).is_err());
    }
}
