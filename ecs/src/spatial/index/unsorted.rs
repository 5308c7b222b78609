//! Entries on their way into a snapshot.

use std::mem;

/// Up to this many cells, sorting straight into them stays within the cache.
const CACHED_CELLS: usize = 1 << 14;
/// Few enough that the end of each band stays in the cache while it is filled.
const BANDS: usize = 256;

/// Each entry has its cell in the node that it is meant for.
#[derive(Clone)]
pub(crate) struct Unsorted<P> {
    pub(crate) ids: Vec<u32>,
    pub(crate) points: Vec<P>,
    pub(crate) cells: Vec<u32>,
}

impl<P> Default for Unsorted<P> {
    fn default() -> Self {
        Self { ids: Vec::new(), points: Vec::new(), cells: Vec::new() }
    }
}

impl<P: Copy> Unsorted<P> {
    pub(crate) fn clear(&mut self) {
        self.ids.clear();
        self.points.clear();
        self.cells.clear();
    }

    /// Sorts entries that are in no order into bands of cells first. Otherwise each would miss the
    /// cache several times on the way to its cell. The order within a cell does not change.
    pub(crate) fn sort_into_bands(&mut self, cell_count: usize, spare: &mut Self) {
        let shift = cell_count.div_ceil(BANDS).next_power_of_two().ilog2();
        let band = |cell: u32| (cell >> shift) as usize;
        let sample = self.cells.array_windows().step_by(61);
        let leaps =
            sample.clone().filter(|&&[a, b]| band(a).abs_diff(band(b)) > BANDS / 16).count();
        if cell_count <= CACHED_CELLS || 2 * leaps <= sample.count() {
            return;
        }
        let mut next = [0; BANDS];
        self.cells.iter().for_each(|&cell| next[band(cell)] += 1);
        next.iter_mut().fold(0, |start, band| start + mem::replace(band, start));

        let len = self.ids.len();
        spare.ids.resize(len, 0);
        spare.points.resize(len, self.points[0]);
        spare.cells.resize(len, 0);
        for ((&cell, &id), &point) in self.cells.iter().zip(&self.ids).zip(&self.points) {
            let at = next[band(cell)];
            next[band(cell)] += 1;
            (spare.ids[at], spare.points[at], spare.cells[at]) = (id, point, cell);
        }
        mem::swap(self, spare);
    }
}
