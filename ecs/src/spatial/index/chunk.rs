//! The input of a rebuild, in pieces that fit the cache.
//!
//! Entries that come in no order are sorted into a few hundred bands of cells first. Otherwise each entry
//! would miss the cache several times on the way to its cell. Bands can also go to threads.

use std::mem;
use std::ops::Range;

use super::lists::Item;
use crate::runtime::simd::vectorized;
use crate::spatial::{GridLayout, Point};

/// The most entries in a chunk.
pub(crate) const CHUNK: usize = 1 << 14;
const BANDS: usize = 256;
/// Up to this many cells, sorting straight into them stays within the cache.
const CACHED_CELLS: usize = 1 << 14;

/// A cell's band is its number shifted right by this.
pub(super) fn band_shift(cell_count: usize) -> u32 {
    cell_count.div_ceil(BANDS).next_power_of_two().ilog2()
}

/// The entries of a chunk as they come.
#[derive(Clone)]
pub(crate) struct Intake<P> {
    pub(crate) ids: Vec<u32>,
    pub(crate) points: Vec<P>,
    cells: Vec<u32>,
}

impl<P> Default for Intake<P> {
    fn default() -> Self {
        Self { ids: Vec::new(), points: Vec::new(), cells: Vec::new() }
    }
}

impl<P: Point> Intake<P> {
    pub(crate) fn clear(&mut self) {
        self.ids.clear();
        self.points.clear();
    }

    /// Wraps the points, drops those that are not finite, and finds the cells of the other points.
    fn place(&mut self, layout: GridLayout<P::Coord>) {
        let points = &self.points[..];
        if !vectorized!(_ => points.iter().fold(true, |all, &point| all & layout.stands(point))) {
            let mut kept = 0;
            for at in 0..self.ids.len() {
                if let Some(point) = layout.place(self.points[at]) {
                    (self.ids[kept], self.points[kept]) = (self.ids[at], point);
                    kept += 1;
                }
            }
            self.ids.truncate(kept);
            self.points.truncate(kept);
        }
        self.cells.resize(self.ids.len(), 0);
        let (cells, points) = (&mut self.cells[..], &self.points[..]);
        vectorized!(_ => for (cell, &point) in cells.iter_mut().zip(points) {
            *cell = layout.number_at(point);
        });
    }

    fn is_scattered(&self, cell_count: usize) -> bool {
        let sample = self.cells.array_windows().step_by(61);
        let leaps = sample.clone().filter(|&&[a, b]| a.abs_diff(b) as usize > cell_count / 16);
        cell_count > CACHED_CELLS && 2 * leaps.count() > sample.count()
    }

    #[inline(always)]
    pub(super) fn items(&self) -> impl Iterator<Item = Item<P>> {
        let entries = self.cells.iter().zip(&self.ids).zip(&self.points);
        entries.map(|((&cell, &id), &point)| Item { cell, id, point })
    }
}

/// Some of the input, with its cells. Either `as_given` or `by_band` is empty.
#[derive(Clone)]
pub(crate) struct Chunk<P> {
    as_given: Intake<P>,
    by_band: Vec<Item<P>>,
    /// Where each band starts, and then the end.
    bands: [u16; BANDS + 1],
    pub(super) unplaced: usize,
}

impl<P> Default for Chunk<P> {
    fn default() -> Self {
        Self { as_given: Intake::default(), by_band: Vec::new(), bands: [0; _], unplaced: 0 }
    }
}

impl<P: Point> Chunk<P> {
    /// Takes over the entries of `intake`, which is left with any contents.
    pub(crate) fn fill(
        &mut self,
        layout: &GridLayout<P::Coord>,
        intake: &mut Intake<P>,
        needs_bands: bool,
    ) {
        let (given, cell_count) = (intake.ids.len(), layout.cell_count_for::<P>());
        intake.place(*layout);
        self.unplaced = given - intake.ids.len();
        if needs_bands || intake.is_scattered(cell_count) {
            self.as_given.clear();
            self.as_given.cells.clear();
            self.sort_into_bands(intake, band_shift(cell_count));
        } else {
            self.by_band.clear();
            mem::swap(&mut self.as_given, intake);
        }
    }

    fn sort_into_bands(&mut self, intake: &Intake<P>, shift: u32) {
        let band = |cell: u32| (cell >> shift) as usize % BANDS;
        let mut next = [0_u32; BANDS];
        intake.cells.iter().for_each(|&cell| next[band(cell)] += 1);
        let len = next.iter_mut().fold(0, |start, band| start + mem::replace(band, start));
        let starts = next.iter().chain([&len]);
        self.bands.iter_mut().zip(starts).for_each(|(start, &next)| *start = next as u16);

        let point = P::from_xyz(Default::default());
        self.by_band.resize(len as usize, Item { cell: 0, id: 0, point });
        let items = &mut self.by_band[..];
        for item in intake.items() {
            let at = next[band(item.cell)];
            next[band(item.cell)] = at + 1;
            items[at as usize] = item;
        }
    }

    pub(super) fn len(&self) -> usize {
        self.as_given.ids.len() + self.by_band.len()
    }

    /// All entries. The entries of one cell are in the order in which they came.
    #[inline(always)]
    pub(super) fn lists(&self) -> (&Intake<P>, &[Item<P>]) {
        (&self.as_given, &self.by_band)
    }

    pub(super) fn has_bands(&self) -> bool {
        self.as_given.ids.is_empty()
    }

    /// For a chunk that has bands.
    #[inline(always)]
    pub(super) fn in_bands(&self, bands: Range<usize>) -> &[Item<P>] {
        let places = self.bands[bands.start].into()..self.bands[bands.end].into();
        if self.by_band.is_empty() { &[] } else { &self.by_band[places] }
    }
}
