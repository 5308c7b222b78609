//! A list of partners for each entity, all in one array.

use std::ops::Range;

use crate::macros::reusing_clone;

#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    len: u32,
    capacity: u32,
}

impl Span {
    #[inline(always)]
    fn used(self) -> Range<usize> {
        self.start..self.start + self.len as usize
    }
}

/// The capacity that packing leaves a list of this length.
fn with_room(len: u32) -> u32 {
    if len == 0 { 0 } else { len + len / 8 + 1 }
}

/// An entity is a packed slot. No result depends on where a list lies.
#[derive(Default)]
pub(super) struct Lists {
    spans: Vec<Span>,
    /// Kept apart from `halves`, so that a walk that needs no payload reads less.
    partners: Vec<u32>,
    /// For each partner: twice the pair's number, plus the end at which the list's owner is.
    halves: Vec<u32>,
    /// How often a list has been moved out of the entities' order since the last packing.
    strays: usize,
    /// The sum of the lists' lengths.
    entries: usize,
    /// The highest value of `entries` at which a list has grown since the last packing.
    peak: usize,
}

reusing_clone!(Lists { spans, partners, halves, strays, entries, peak });

impl Lists {
    /// An entity's partners, and its half of each pair.
    #[inline(always)]
    pub(super) fn of(&self, entity: u32) -> (&[u32], &[u32]) {
        let used = self.spans.get(entity as usize).copied().unwrap_or_default().used();
        (&self.partners[used.clone()], &self.halves[used])
    }

    /// Returns the partner's place in the list.
    #[inline]
    pub(super) fn push(&mut self, entity: u32, partner: u32, half: u32) -> u32 {
        if self.spans.get(entity as usize).is_none_or(|span| span.len == span.capacity) {
            self.make_room(entity as usize);
        }
        let span = &mut self.spans[entity as usize];
        (self.partners[span.used().end], self.halves[span.used().end]) = (partner, half);
        self.entries += 1;
        span.len += 1;
        span.len - 1
    }

    /// Moves a full list to the end of the array. The list's capacity doubles, so the gaps that it
    /// leaves stay smaller than the list.
    #[cold]
    fn make_room(&mut self, entity: usize) {
        // Doubling takes at most four places for an entry. Further places belong to lists that have
        // shrunk.
        self.peak = self.peak.max(self.entries);
        if self.partners.len() / 4 > self.peak + self.spans.len() / 4 + 16 {
            self.pack(with_room);
        }
        self.spans.resize(self.spans.len().max(entity + 1), Span::default());
        let (old, start) = (self.spans[entity], self.partners.len());
        let capacity = old.capacity.saturating_mul(2).max(2);
        for values in [&mut self.partners, &mut self.halves] {
            values.extend_from_within(old.used());
            values.resize(start + capacity as usize, 0);
        }
        self.spans[entity] = Span { start, capacity, ..old };
        self.strays += 1;
    }

    /// Fills a place with the list's last entry, and returns the half that has moved there.
    #[inline]
    pub(super) fn swap_remove(&mut self, entity: u32, place: u32) -> Option<u32> {
        let span = &mut self.spans[entity as usize];
        self.entries -= 1;
        span.len -= 1;
        let (hole, last) = (span.start + place as usize, span.used().end);
        (self.partners[hole], self.halves[hole]) = (self.partners[last], self.halves[last]);
        (hole != last).then_some(self.halves[hole])
    }

    #[inline]
    pub(super) fn set_partner(&mut self, entity: u32, place: u32, partner: u32) {
        self.partners[self.spans[entity as usize].start + place as usize] = partner;
    }

    #[inline]
    pub(super) fn set_half(&mut self, entity: u32, place: u32, half: u32) {
        self.halves[self.spans[entity as usize].start + place as usize] = half;
    }

    pub(super) fn swap(&mut self, a: u32, b: u32) {
        if self.of(a).0.len() + self.of(b).0.len() > 0 {
            self.spans.resize(self.spans.len().max(a.max(b) as usize + 1), Span::default());
            self.spans.swap(a as usize, b as usize);
            self.strays += 2;
        }
    }

    /// Packs the lists once many are out of order. The moves so far have paid for the packing.
    #[inline]
    pub(super) fn tidy(&mut self) {
        if self.strays > (self.spans.len() + self.partners.len() / 16) / 16 + 64 {
            self.pack(with_room);
        }
    }

    /// Puts the lists in the order of their entities.
    #[cold]
    pub(super) fn pack(&mut self, capacity: fn(u32) -> u32) {
        while self.spans.pop_if(|span| span.len == 0).is_some() {}
        let total = self.spans.iter().map(|span| capacity(span.len) as usize).sum();
        let (mut partners, mut halves, mut start) = (vec![0; total], vec![0; total], 0);
        for span in &mut self.spans {
            let packed = Span { start, len: span.len, capacity: capacity(span.len) };
            partners[packed.used()].copy_from_slice(&self.partners[span.used()]);
            halves[packed.used()].copy_from_slice(&self.halves[span.used()]);
            (*span, start) = (packed, start + packed.capacity as usize);
        }
        (self.partners, self.halves) = (partners, halves);
        (self.strays, self.peak) = (0, self.entries);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.pack(|len| len);
        self.spans.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        self.spans.capacity() * size_of::<Span>()
            + (self.partners.capacity() + self.halves.capacity()) * size_of::<u32>()
    }
}
