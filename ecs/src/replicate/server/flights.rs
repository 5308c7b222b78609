//! A client's packets with records that are not yet known to be delivered or lost.

use crate::runtime::simd::prefetch_address;

/// The most packets that can be on their way, and so the longest round trip in ticks.
const MAX_FLIGHTS: usize = 1024;

#[derive(Default)]
pub(super) struct Flights {
    /// For each packet, oldest first: a word with its tick and its number of blocks, and then for
    /// each block the net ids that it has records for. One array misses the cache once.
    words: Vec<u64>,
    len: usize,
}

/// The flights from some packet on.
pub(super) struct Later<'a>(&'a mut [u64]);

impl<'a> Later<'a> {
    /// Takes the oldest flight, unless it is after the tick `newest`.
    #[inline(always)]
    fn pop(&mut self, newest: u32) -> Option<(u32, &'a mut [u64])> {
        let head = *self.0.first().filter(|&&head| head as u32 <= newest)?;
        let flight = self.0.split_off_mut(..=(head >> u32::BITS) as usize)?;
        Some((head as u32, &mut flight[1..]))
    }

    /// Forgets that these packets have records for some net ids of a block.
    pub(super) fn recall(&mut self, nth: usize, net_ids: u64) {
        let mut rest = Later(self.0);
        while let Some((_, flown)) = rest.pop(u32::MAX) {
            if let Some(word) = flown.get_mut(nth) {
                *word &= !net_ids;
            }
        }
    }
}

impl Flights {
    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether so many packets are on their way that no more records are sent.
    pub(super) fn is_full(&self) -> bool {
        self.len >= MAX_FLIGHTS
    }

    pub(super) fn all(&mut self) -> Later<'_> {
        Later(&mut self.words)
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        // Enough for a few ticks of a usual view, without a look at the length.
        (0..4).for_each(|line| prefetch_address(self.words.as_ptr().addr() + 64 * line));
    }

    #[inline(always)]
    pub(super) fn push(&mut self, tick: u32, flown: impl ExactSizeIterator<Item = u64>) {
        // Doubling would add kilobytes for a client that is slow to answer.
        if self.words.capacity() - self.words.len() <= flown.len() {
            self.words.reserve_exact(1 + flown.len() + self.words.len() / 8);
        }
        self.words.push((flown.len() as u64) << u32::BITS | u64::from(tick));
        self.words.extend(flown);
        self.len += 1;
    }

    /// Takes out the flights up to the tick `newest`, and shows each with those after it.
    #[inline(always)]
    pub(super) fn land(&mut self, newest: u32, mut visit: impl FnMut(u32, &[u64], &mut Later)) {
        let (before, mut later) = (self.words.len(), Later(&mut self.words));
        while let Some((tick, flown)) = later.pop(newest) {
            self.len -= 1;
            visit(tick, flown, &mut later);
        }
        let landed = before - later.0.len();
        self.words.drain(..landed);
    }
}
