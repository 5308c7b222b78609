//! A list for each entity, all in one array: the partners of a relation, or the children of a link.

use std::ops::Range;
use std::{array, iter};

use super::bits::is_oversized;
use crate::runtime::simd::prefetch;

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

/// An entity is a packed slot, and an entry of a list is `N` numbers. No result depends on where a
/// list lies.
pub(crate) struct Lists<const N: usize> {
    spans: Vec<Span>,
    /// Kept apart, so that a walk that needs one number of each entry reads no other.
    columns: [Vec<u32>; N],
    counts: Counts,
}

/// What decides when the lists are packed.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// How often a list has been moved out of the entities' order since the last packing.
    strays: usize,
    /// The sum of the lists' lengths.
    entries: usize,
    /// The highest value of `entries` at which a list has grown since the last packing.
    peak: usize,
}

impl<const N: usize> Default for Lists<N> {
    fn default() -> Self {
        Self { spans: Vec::new(), columns: [const { Vec::new() }; N], counts: Counts::default() }
    }
}

impl<const N: usize> Clone for Lists<N> {
    fn clone(&self) -> Self {
        Self { spans: self.spans.clone(), columns: self.columns.clone(), counts: self.counts }
    }

    fn clone_from(&mut self, Self { spans, columns, counts }: &Self) {
        self.spans.clone_from(spans);
        self.columns.clone_from(columns);
        self.counts = *counts;
    }
}

impl<const N: usize> Lists<N> {
    /// An entity's list, column by column.
    #[inline(always)]
    pub(crate) fn of(&self, entity: u32) -> [&[u32]; N] {
        let Some(span) = self.spans.get(entity as usize) else { return [&[]; N] };
        array::from_fn(|column| self.columns[column].get(span.used()).unwrap_or_default())
    }

    #[inline(always)]
    pub(crate) fn of_mut(&mut self, entity: u32, column: usize) -> &mut [u32] {
        let used = self.spans.get(entity as usize).copied().unwrap_or_default().used();
        &mut self.columns[column][used]
    }

    #[inline(always)]
    pub(crate) fn prefetch_span(&self, entity: u32) {
        self.spans.get(entity as usize).inspect(|span| prefetch(*span));
    }

    /// Prefetches one entry of a list.
    #[inline(always)]
    pub(crate) fn prefetch_entry(&self, entity: u32, place: u32) {
        self.of(entity).iter().filter_map(|column| column.get(place as usize)).for_each(prefetch);
    }

    /// Returns the entry's place in the list.
    #[inline(always)]
    pub(crate) fn push(&mut self, entity: u32, entry: [u32; N]) -> u32 {
        if self.spans.get(entity as usize).is_none_or(|span| span.len == span.capacity) {
            self.make_room(entity as usize);
        }
        let span = &mut self.spans[entity as usize];
        iter::zip(&mut self.columns, entry).for_each(|(all, it)| all[span.used().end] = it);
        self.counts.entries += 1;
        span.len += 1;
        span.len - 1
    }

    /// Moves a full list to the end of the array. The list's capacity doubles, so the gaps that it
    /// leaves stay smaller than the list.
    #[inline(never)]
    fn make_room(&mut self, entity: usize) {
        // Doubling takes at most four places for an entry. Further places belong to lists that have
        // shrunk.
        self.counts.peak = self.counts.peak.max(self.counts.entries);
        if self.places() / 4 > self.counts.peak + self.spans.len() / 4 + 16 {
            self.pack(with_room);
        }
        self.reach(entity);
        let (old, end) = (self.spans[entity], self.places());
        let is_last = old.capacity > 0 && old.start + old.capacity as usize == end;
        let start = if is_last { old.start } else { end };
        let capacity = old.capacity.saturating_mul(2).max(4);
        for column in &mut self.columns {
            if !is_last {
                column.extend_from_within(old.used());
            }
            column.resize(start + capacity as usize, 0);
        }
        self.spans[entity] = Span { start, capacity, ..old };
        self.counts.strays += 1;
    }

    fn places(&self) -> usize {
        self.columns[0].len()
    }

    #[inline]
    fn reach(&mut self, entity: usize) {
        if entity >= self.spans.len() {
            self.spans.resize(entity + 1, Span::default());
        }
    }

    /// Shortens a list that has at least `len` entries.
    #[inline]
    pub(crate) fn truncate(&mut self, entity: u32, len: usize) {
        if let Some(span) = self.spans.get_mut(entity as usize) {
            self.counts.entries -= span.len as usize - len;
            span.len = len as u32;
        }
    }

    /// Fills a place with the list's last entry, and returns that entry if it has moved.
    #[inline]
    pub(crate) fn swap_remove(&mut self, entity: u32, place: u32) -> Option<[u32; N]> {
        let span = &mut self.spans[entity as usize];
        self.counts.entries -= 1;
        span.len -= 1;
        let (hole, last) = (span.start + place as usize, span.used().end);
        let moved = self.columns.each_mut().map(|column| {
            column[hole] = column[last];
            column[hole]
        });
        (hole != last).then_some(moved)
    }

    /// Lets two entities trade their lists, and returns whether either has an entry.
    #[inline]
    pub(crate) fn swap(&mut self, a: u32, b: u32) -> bool {
        let is_any = self.of(a)[0].len() + self.of(b)[0].len() > 0;
        if is_any {
            self.reach(a.max(b) as usize);
            self.spans.swap(a as usize, b as usize);
            self.counts.strays += 2;
        }
        is_any
    }

    /// Forgets the entities from `len` on, whose lists are empty.
    pub(crate) fn trim(&mut self, len: usize) {
        self.spans.truncate(len);
        if is_oversized(self.places() / 4, self.counts.entries + self.spans.len()) {
            self.pack(with_room);
        }
    }

    /// Packs the lists once many are out of order. The moves so far have paid for the packing.
    #[inline]
    pub(crate) fn tidy(&mut self) {
        if self.counts.strays > (self.spans.len() + self.places() / 16) / 16 + 64 {
            self.pack(with_room);
        }
    }

    /// Puts the lists in the order of their entities.
    #[cold]
    fn pack(&mut self, capacity: fn(u32) -> u32) {
        while self.spans.pop_if(|span| span.len == 0).is_some() {}
        let total = self.spans.iter().map(|span| capacity(span.len) as usize).sum();
        let (mut columns, mut start) = (array::from_fn(|_| vec![0; total]), 0);
        for span in &mut self.spans {
            let packed = Span { start, len: span.len, capacity: capacity(span.len) };
            for (new, old) in iter::zip(&mut columns, &self.columns) {
                new[packed.used()].copy_from_slice(&old[span.used()]);
            }
            (*span, start) = (packed, start + packed.capacity as usize);
        }
        self.columns = columns;
        self.counts = Counts { strays: 0, peak: self.counts.entries, ..self.counts };
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.pack(|len| len);
        self.spans.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        let places: usize = self.columns.iter().map(Vec::capacity).sum();
        self.spans.capacity() * size_of::<Span>() + places * size_of::<u32>()
    }
}
