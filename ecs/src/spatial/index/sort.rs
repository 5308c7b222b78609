//! Sorting entries by cell.

use std::mem;

use super::chunk::{CHUNK, Chunk, Intake, band_shift};
use super::lists::Item;
use crate::runtime::threads;
use crate::spatial::Point;
use crate::spatial::geometry::kernel::EntriesMut;

/// Where some consecutive cells and their entries go.
pub(super) struct Destination<'a, C> {
    pub(super) starts: &'a mut [u32],
    pub(super) first_cell: usize,
    pub(super) entries: EntriesMut<'a, C>,
    /// What `starts` calls the first of `entries`.
    pub(super) first_entry: usize,
}

impl<C: Copy + Send> Destination<'_, C> {
    /// A counting sort that keeps the order within each cell. Each part of the input is two lists.
    #[inline]
    pub(super) fn sort<'i, P: Point<Coord = C>>(
        mut self,
        parts: impl Iterator<Item = (&'i Intake<P>, &'i [Item<P>])> + Clone,
    ) {
        self.starts.fill(0);
        for (intake, items) in parts.clone() {
            self.count(intake.items());
            self.count(items.iter().copied());
        }
        let first = self.first_entry as u32;
        self.starts.iter_mut().fold(first, |start, count| start + mem::replace(count, start));
        for (intake, items) in parts {
            self.append(intake.items());
            self.append(items.iter().copied());
        }
        // Each start has moved on to its cell's end.
        self.starts.copy_within(..self.starts.len() - 1, 1);
        self.starts[0] = first;
    }

    #[inline(always)]
    fn count<P>(&mut self, items: impl Iterator<Item = Item<P>>) {
        let (starts, first_cell) = (&mut *self.starts, self.first_cell);
        for item in items {
            starts[item.cell as usize - first_cell] += 1;
        }
    }

    #[inline(always)]
    fn append<P: Point<Coord = C>>(&mut self, items: impl Iterator<Item = Item<P>>) {
        let Self { first_cell, first_entry, .. } = *self;
        let (starts, EntriesMut { ids, axes: [xs, ys, zs] }) =
            (&mut *self.starts, &mut self.entries);
        let mut entries = EntriesMut { ids, axes: [xs, ys, zs] };
        for item in items {
            let start = &mut starts[item.cell as usize - first_cell];
            let at = mem::replace(start, *start + 1) as usize - first_entry;
            entries.set(at, item.id, item.point.xyz(), P::HAS_HEIGHT);
        }
    }

    /// Sorts the chunks into all of a layout's cells: band by band, if they have bands.
    pub(super) fn merge<P: Point<Coord = C>>(self, chunks: &[Chunk<P>], is_parallel: bool) {
        if chunks.iter().all(|chunk| chunk.len() == 0) || !chunks.iter().all(Chunk::has_bands) {
            return self.sort(chunks.iter().map(Chunk::lists));
        }
        let shift = band_shift(self.starts.len());
        self.merge_bands(chunks, shift, is_parallel);
    }

    fn merge_bands<P: Point<Coord = C>>(self, chunks: &[Chunk<P>], shift: u32, is_parallel: bool) {
        let (first, bands) = (self.first_cell >> shift, self.starts.len().div_ceil(1 << shift));
        if bands == 1 {
            let none = &Intake::default();
            return self.sort(chunks.iter().map(|chunk| (none, chunk.in_bands(first..first + 1))));
        }
        let (cells, middle) = ((bands / 2) << shift, first + bands / 2);
        let len = chunks.iter().map(|chunk| chunk.in_bands(first..middle).len()).sum();
        let (starts, entries) = (self.starts.split_at_mut(cells), self.entries.split_at(len));
        let front = Self { starts: starts.0, entries: entries.0, ..self };
        let (first_cell, first_entry) = (self.first_cell + cells, self.first_entry + len);
        let back = Self { starts: starts.1, first_cell, entries: entries.1, first_entry };
        threads::join_if(
            is_parallel,
            || front.merge_bands(chunks, shift, is_parallel),
            || back.merge_bands(chunks, shift, is_parallel),
        );
    }
}

/// Whether a pass over this many entries should be shared out. With fewer, waking the threads and moving the
/// entries between their caches takes longer than they save.
pub(crate) fn is_worth_threads(entries: usize) -> bool {
    entries >= 5 * CHUNK && threads::available()
}
