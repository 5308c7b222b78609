//! Sorting entries by cell, on as many threads as there are.
//!
//! Each chunk of the input is first sorted into a few hundred bands of cells. Each band then takes
//! its part of every chunk. Both steps stay within the cache, whatever the order of the input, and
//! neither changes the order within a cell.

use std::mem;
use std::ops::Range;

use super::lists::Item;
use crate::simd::vectorized;
use crate::spatial::geometry::kernel::EntriesMut;
use crate::spatial::{GridLayout, Point};
use crate::threads;

/// The most entries in a chunk.
pub(crate) const CHUNK: usize = 1 << 14;
const BANDS: usize = 256;
/// A band has at least 2⁶ cells, so that a small layout has few.
const MIN_SHIFT: u32 = 6;

/// A cell's band is its number shifted right by this.
fn band_shift(cell_count: usize) -> u32 {
    cell_count.div_ceil(BANDS).next_power_of_two().ilog2().max(MIN_SHIFT)
}

/// The entries of a chunk as they come.
#[derive(Clone)]
pub(crate) struct Intake<P> {
    ids: Vec<u32>,
    points: Vec<P>,
    cells: Vec<u32>,
    unplaced: usize,
}

impl<P> Default for Intake<P> {
    fn default() -> Self {
        Self { ids: Vec::new(), points: Vec::new(), cells: Vec::new(), unplaced: 0 }
    }
}

impl<P: Point> Intake<P> {
    /// Replaces the contents.
    #[inline(always)]
    pub(crate) fn fill(
        &mut self,
        layout: &GridLayout<P::Coord>,
        entries: impl Iterator<Item = (u32, P)>,
    ) {
        let (mut ids, mut points) = (mem::take(&mut self.ids), mem::take(&mut self.points));
        ids.clear();
        points.clear();
        self.unplaced = 0;
        entries.for_each(|(id, point)| match layout.place(point) {
            Some(point) => {
                ids.push(id);
                points.push(point);
            }
            None => self.unplaced += 1,
        });
        (self.ids, self.points) = (ids, points);
    }

    pub(super) fn is_full(&self) -> bool {
        self.ids.len() + self.unplaced == CHUNK
    }
}

/// Some of the input, sorted by band.
#[derive(Clone)]
pub(crate) struct Chunk<P> {
    items: Vec<Item<P>>,
    /// Where each band starts, and then the end.
    bands: [u16; BANDS + 1],
    pub(super) unplaced: usize,
}

impl<P> Default for Chunk<P> {
    fn default() -> Self {
        Self { items: Vec::new(), bands: [0; _], unplaced: 0 }
    }
}

impl<P: Point> Chunk<P> {
    pub(crate) fn fill(&mut self, layout: &GridLayout<P::Coord>, intake: &mut Intake<P>) {
        let Intake { ids, points, cells, unplaced } = intake;
        cells.resize(ids.len(), 0);
        let (layout, numbers, placed) = (*layout, &mut cells[..], &points[..]);
        vectorized!(_ => for (cell, &point) in numbers.iter_mut().zip(placed) {
            *cell = layout.number_at(point);
        });

        let shift = band_shift(layout.cell_count_for::<P>());
        let band = |cell: u32| (cell >> shift) as usize % BANDS;
        let mut next = [0_u32; BANDS];
        cells.iter().for_each(|&cell| next[band(cell)] += 1);
        next.iter_mut().fold(0, |start, band| start + mem::replace(band, start));
        self.bands.iter_mut().zip(next).for_each(|(start, next)| *start = next as u16);
        (self.bands[BANDS], self.unplaced) = (ids.len() as u16, *unplaced);

        let point = P::from_xyz(Default::default());
        self.items.resize(ids.len(), Item { cell: 0, id: 0, point });
        let items = &mut self.items[..];
        for ((&cell, &id), &point) in cells.iter().zip(&*ids).zip(&*points) {
            let at = next[band(cell)];
            next[band(cell)] = at + 1;
            items[at as usize] = Item { cell, id, point };
        }
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    fn in_bands(&self, bands: Range<usize>) -> &[Item<P>] {
        &self.items[self.bands[bands.start].into()..self.bands[bands.end].into()]
    }
}

/// Where some consecutive cells and their entries go.
pub(super) struct Destination<'a, C> {
    pub(super) starts: &'a mut [u32],
    pub(super) first_cell: usize,
    pub(super) entries: EntriesMut<'a, C>,
    /// What `starts` calls the first of `entries`.
    pub(super) first_entry: usize,
}

impl<C: Copy + Send> Destination<'_, C> {
    /// A counting sort that keeps the order within each cell.
    #[inline]
    pub(super) fn sort<'i, P: Point<Coord = C>>(
        mut self,
        lists: impl DoubleEndedIterator<Item = &'i [Item<P>]> + Clone,
    ) {
        let (starts, first_cell) = (self.starts, self.first_cell);
        starts.fill(0);
        lists.clone().flatten().for_each(|item| starts[item.cell as usize - first_cell] += 1);
        starts.iter_mut().fold(self.first_entry as u32, |end, count| {
            *count += end;
            *count
        });
        // From the back, so that each cell's end becomes its start.
        for list in lists.rev() {
            for item in list.iter().rev() {
                let start = &mut starts[item.cell as usize - first_cell];
                *start -= 1;
                let at = *start as usize - self.first_entry;
                self.entries.set(at, item.id, item.point.xyz(), P::HAS_HEIGHT);
            }
        }
    }

    /// Sorts the chunks into all of a layout's cells.
    pub(super) fn merge<P: Point<Coord = C>>(self, chunks: &[Chunk<P>], is_parallel: bool) {
        let shift = band_shift(self.starts.len());
        self.merge_bands(chunks, shift, is_parallel);
    }

    fn merge_bands<P: Point<Coord = C>>(self, chunks: &[Chunk<P>], shift: u32, is_parallel: bool) {
        let (first, bands) = (self.first_cell >> shift, self.starts.len().div_ceil(1 << shift));
        if bands == 1 {
            return self.sort(chunks.iter().map(|chunk| chunk.in_bands(first..first + 1)));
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

/// Whether a pass over this many entries should be shared out.
pub(crate) fn is_worth_threads(entries: usize) -> bool {
    entries >= 2 * CHUNK && threads::available()
}
