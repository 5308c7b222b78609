//! A grid of cells, and the cells that a region touches.

use std::array;
use std::ops::Range;

use crate::spatial::geometry::layout::whole_cells;

/// In cells. It covers the rounding by which an entry's cell and a search's can differ.
const SLACK: f64 = 1e-6;

/// All that lies within `reach` of a box. A tree that is not cubic ignores the heights.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(crate) low: [f64; 3],
    pub(crate) high: [f64; 3],
    pub(crate) reach: f64,
}

impl Region {
    #[inline(always)]
    pub(crate) fn around<C: Copy + Into<f64>>(corners: [[C; 3]; 2], reach: f64) -> Self {
        let wide = |[x, y, z]: [C; 3]| [x.into(), y.into(), z.into()];
        Self { low: wide(corners[0]), high: wide(corners[1]), reach }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    origin: [f64; 3],
    pub(super) cell_size: f64,
    cells_per_unit: f64,
    pub(crate) cells: [u32; 3],
    /// Where its cells begin in `Tree::starts`.
    pub(super) first_cell: usize,
    /// The cell of its parent that it subdivides.
    pub(super) parent_cell: usize,
    /// In `Tree::nodes`, in the order of their `parent_cell`.
    pub(super) children: Range<usize>,
    pub(super) depth: u32,
}

impl Node {
    pub(super) fn new(origin: [f64; 3], cell_size: f64, cells: [u32; 3]) -> Self {
        let cells_per_unit = cell_size.recip();
        let (first_cell, parent_cell, children, depth) = Default::default();
        Self { origin, cell_size, cells_per_unit, cells, first_cell, parent_cell, children, depth }
    }

    #[inline(always)]
    pub(super) fn is_root(&self) -> bool {
        self.depth == 0
    }

    /// Moves a region's corners to the nearest points of the node's box.
    #[inline(always)]
    pub(super) fn pull_inside(&self, region: &Region) -> Region {
        let end = |axis: usize| self.origin[axis] + self.cell_size * f64::from(self.cells[axis]);
        let inside = |corner: [f64; 3]| {
            array::from_fn(|axis| corner[axis].max(self.origin[axis]).min(end(axis)))
        };
        Region { low: inside(region.low), high: inside(region.high), ..*region }
    }

    pub(super) fn cell_count(&self) -> usize {
        self.cells.iter().map(|&count| count as usize).product()
    }

    #[inline(always)]
    fn in_cells(&self, axis: usize, value: f64) -> f64 {
        (value - self.origin[axis]) * self.cells_per_unit
    }

    #[inline(always)]
    fn clamp(&self, axis: usize, cells: f64) -> usize {
        whole_cells(cells, self.cells[axis]) as usize
    }

    #[inline(always)]
    pub(crate) fn indices_at(&self, point: [f64; 3]) -> [usize; 3] {
        array::from_fn(|axis| self.clamp(axis, self.in_cells(axis, point[axis])))
    }

    #[inline(always)]
    pub(crate) fn number(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.cells[1] as usize + y) * self.cells[0] as usize + x
    }

    /// The cells along an axis that lie within `reach` of a region's box. The root's outer cells also
    /// hold what lies beyond them, so no region misses the root.
    #[inline(always)]
    pub(super) fn span(&self, axis: usize, region: &Region, reach: f64) -> Range<usize> {
        let low = self.in_cells(axis, region.low[axis] - reach) - SLACK;
        let high = self.in_cells(axis, region.high[axis] + reach) + SLACK;
        if !self.is_root() && (high < 0.0 || low > f64::from(self.cells[axis])) {
            return 0..0;
        }
        self.clamp(axis, low)..self.clamp(axis, high) + 1
    }

    /// The squared distance along an axis between a region's box and the cells with an index.
    #[inline(always)]
    fn gap_sq(&self, axis: usize, region: &Region, index: usize) -> f64 {
        let start = f64::from(index as u32);
        let before = start - self.in_cells(axis, region.high[axis]);
        let after = self.in_cells(axis, region.low[axis]) - (start + 1.0);
        let cells = if before > after { before } else { after } - SLACK;
        if cells > 0.0 { (cells * self.cell_size).powi(2) } else { 0.0 }
    }

    /// Visits the cells of each row that a region touches.
    #[inline(always)]
    pub(super) fn rows(
        &self,
        region: &Region,
        is_cubic: bool,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let reach = region.reach;
        for layer in if is_cubic { self.span(2, region, reach) } else { 0..1 } {
            let in_layer =
                reach * reach - if is_cubic { self.gap_sq(2, region, layer) } else { 0.0 };
            for row in self.span(1, region, reach) {
                let left = in_layer - self.gap_sq(1, region, row);
                let half_chord = if left <= 0.0 { 0.0 } else { left.sqrt().min(reach) };
                let (first, columns) =
                    (self.number([0, row, layer]), self.span(0, region, half_chord));
                visit(first + columns.start..first + columns.end);
            }
        }
    }
}
