//! The pairs of a relation, and a list of partners for each entity.
//!
//! A pair knows its place in the lists of both its entities, and each entry knows its pair. So a pair is
//! removed in constant time, and a remap only visits the pairs of the rows that move.
//!
//! A *half* names one end of one pair: twice the pair's number, plus the end (0 or 1).

use std::mem;

use crate::macros::reusing_clone;
use crate::runtime::simd::prefetch;
use crate::storage::Lists;
use crate::table::{NONE, Packing, Remap};
use crate::world::{MAX_PAIRS, Pair};

/// The columns of a list: the partner, and the half at which the list's owner is.
const PARTNER: usize = 0;
const HALF: usize = 1;

/// Entities are packed slots.
pub(super) struct Graph {
    pub(super) pairs: Vec<Pair>,
    /// One for each end. A symmetric relation keeps both ends in the first.
    lists: [Lists<2>; 2],
    is_symmetric: bool,
    /// Scratch for a remap: the sides and entities whose lists have moved.
    stale: Vec<(usize, u32)>,
}

reusing_clone!(Graph { pairs, lists, is_symmetric, stale });

/// The ends at which a pair is listed. A symmetric pair of an entity with itself is listed once.
fn listed(pair: Pair) -> impl Iterator<Item = usize> {
    (0..2).filter(move |&end| pair.positions[end] != NONE)
}

#[inline(always)]
pub(super) fn pair_of(half: u32) -> usize {
    half as usize / 2
}

fn end_of(half: u32) -> usize {
    half as usize % 2
}

fn half(pair: usize, end: usize) -> u32 {
    (2 * pair + end) as u32
}

impl Graph {
    pub(super) fn new(is_symmetric: bool) -> Self {
        Self { pairs: Vec::new(), lists: Default::default(), is_symmetric, stale: Vec::new() }
    }

    #[inline(always)]
    fn side(&self, end: usize) -> usize {
        if self.is_symmetric { 0 } else { end }
    }

    /// An entity's partners, and its half of each pair.
    #[inline(always)]
    pub(super) fn of(&self, end: usize, entity: u32) -> (&[u32], &[u32]) {
        self.lists[self.side(end)].of(entity).into()
    }

    /// A pair's number, found by searching a short one of its entities' lists.
    #[inline]
    pub(super) fn find(&self, [from, to]: [u32; 2]) -> Option<usize> {
        // A short list is not worth the cache miss of looking at the other.
        let forth = self.of(0, from);
        let back = (forth.0.len() > 16).then(|| self.of(1, to));
        let ((partners, halves), wanted) = match back {
            Some(back) if back.0.len() < forth.0.len() => (back, from),
            _ => (forth, to),
        };
        Some(pair_of(halves[partners.iter().position(|&partner| partner == wanted)?]))
    }

    /// Appends a new pair.
    #[inline]
    pub(super) fn push(&mut self, ends: [u32; 2]) {
        let pair = self.add_unlisted(ends);
        (0..2).for_each(|end| self.list(pair, end));
    }

    fn add_unlisted(&mut self, ends: [u32; 2]) -> usize {
        assert!(self.pairs.len() < MAX_PAIRS, "a relation holds at most {MAX_PAIRS} pairs");
        self.pairs.push(Pair { ends, positions: [NONE; 2] });
        self.pairs.len() - 1
    }

    #[inline]
    fn list(&mut self, pair: usize, end: usize) {
        let (ends, side) = (self.pairs[pair].ends, self.side(end));
        if side == end || ends[0] != ends[1] {
            self.pairs[pair].positions[end] =
                self.lists[side].push(ends[end], [ends[1 - end], half(pair, end)]);
        }
    }

    /// Appends new pairs. Each entity's partners are listed in the order of their `positions`.
    #[cfg(feature = "persist")]
    pub(super) fn append(&mut self, pairs: &[Pair]) {
        let mut halves = Vec::with_capacity(2 * pairs.len());
        for &Pair { ends, positions } in pairs {
            let pair = self.add_unlisted(ends);
            halves.extend([0, 1].map(|end| (ends[end], positions[end], half(pair, end))));
        }
        halves.sort_unstable();
        halves.into_iter().for_each(|(.., half)| self.list(pair_of(half), end_of(half)));
    }

    /// Removes a pair. The last pair takes the removed pair's number.
    #[inline]
    pub(super) fn swap_remove(&mut self, pair: usize) -> Pair {
        for end in listed(self.pairs[pair]) {
            let (Pair { ends, positions }, side) = (self.pairs[pair], self.side(end));
            if let Some([_, moved]) = self.lists[side].swap_remove(ends[end], positions[end]) {
                self.pairs[pair_of(moved)].positions[end_of(moved)] = positions[end];
            }
        }
        let removed = self.pairs.swap_remove(pair);
        if let Some(&moved) = self.pairs.get(pair) {
            for end in listed(moved) {
                self.lists[self.side(end)].of_mut(moved.ends[end], HALF)
                    [moved.positions[end] as usize] = half(pair, end);
            }
        }
        removed
    }

    /// Prefetches for the coming removals, while an entity loses its pairs from the last on. Each
    /// removal touches the other end's list, and the lists of the pair that takes its number. So
    /// each step here reads what the step before it fetched, a few removals ago.
    #[inline]
    pub(super) fn look_ahead(&self, end: usize, entity: u32) {
        const STEP: usize = 4;
        const FITS_THE_CACHE: usize = 1 << 14;
        let (partners, halves) = self.of(end, entity);
        if halves.len() < 3 * STEP || self.pairs.len() < FITS_THE_CACHE {
            return;
        }
        let (far, tail) = (halves.len() - 3 * STEP, self.pairs.len() - 3 * STEP);
        // The list and the place of the far end of a pair.
        let other = |nth: usize| {
            let (pair, other) = (self.pairs[pair_of(halves[nth])], 1 - end_of(halves[nth]));
            (&self.lists[self.side(other)], partners[nth], pair.positions[other])
        };
        prefetch(&self.pairs[pair_of(halves[far])]);
        self.lists[self.side(1 - end)].prefetch_span(partners[far]);
        let (lists, partner, place) = other(far + STEP);
        lists.prefetch_entry(partner, place);
        let (lists, partner, _) = other(far + 2 * STEP);
        lists.of(partner)[HALF].last().inspect(|&&half| prefetch(&self.pairs[pair_of(half)]));
        for end in 0..2 {
            let (lists, near) = (&self.lists[self.side(end)], self.pairs[tail + STEP]);
            lists.prefetch_span(self.pairs[tail].ends[end]);
            lists.prefetch_entry(near.ends[end], near.positions[end]);
        }
    }

    /// Follows the rows that a remap moves. For each end that includes the remapped table, `members` has
    /// the end's packing and the table's position in the end's family.
    pub(super) fn follow(&mut self, remap: &Remap, members: [Option<(Packing, usize)>; 2]) {
        let sides = members.into_iter().enumerate().take(if self.is_symmetric { 1 } else { 2 });
        let swaps = sides.filter_map(|(side, member)| Some((side, member?))).flat_map(
            |(side, (packing, member))| {
                remap.swaps.iter().map(move |&(a, b)| {
                    (side, [a, b].map(|slot| packing.pack(member, slot as usize)))
                })
            },
        );
        swaps.clone().for_each(|(side, [a, b])| _ = self.lists[side].swap(a, b));

        // A slot can be in many swaps, and its list is visited once.
        let moved = swaps.flat_map(|(side, entities)| entities.map(|entity| (side, entity)));
        let mut stale = mem::take(&mut self.stale);
        for (side, entity) in moved {
            let first = self.lists[side].of(entity)[HALF].first();
            if first.is_none_or(|&half| self.pairs[pair_of(half)].ends[end_of(half)] == entity) {
                continue;
            }
            stale.push((side, entity));
            for &half in self.lists[side].of(entity)[HALF] {
                let pair = &mut self.pairs[pair_of(half)];
                pair.ends[end_of(half)] = entity;
                if pair.positions[1] == NONE {
                    pair.ends[1] = entity;
                }
            }
        }
        // Only now does every pair know where both its lists are.
        for (side, entity) in stale.drain(..) {
            for nth in 0..self.lists[side].of(entity)[HALF].len() {
                let half = self.lists[side].of(entity)[HALF][nth];
                let Pair { ends, positions } = self.pairs[pair_of(half)];
                let other = if positions[1] == NONE { 0 } else { 1 - end_of(half) };
                self.lists[self.side(other)].of_mut(ends[other], PARTNER)
                    [positions[other] as usize] = entity;
            }
        }
        self.stale = stale;
    }

    #[inline]
    pub(super) fn tidy(&mut self) {
        self.lists.iter_mut().for_each(Lists::tidy);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.pairs.shrink_to_fit();
        self.stale = Vec::new();
        self.lists.iter_mut().for_each(Lists::shrink_to_fit);
    }

    pub(super) fn bytes(&self) -> usize {
        self.pairs.capacity() * size_of::<Pair>()
            + self.lists.iter().map(Lists::bytes).sum::<usize>()
    }
}
