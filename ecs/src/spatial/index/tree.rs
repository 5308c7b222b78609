//! Which runs of a snapshot a circle can touch.
//!
//! The layout's cells are the root node. A crowded cell has a node of its own, a finer grid over
//! the box around its occupants, and so on down. Every node lists its cells row by row, so the cells
//! of one row that a circle touches are one run of entries.

use std::ops::Range;

use crate::spatial::geometry::layout::whole_cells;

/// A cell with more entries than this is subdivided.
pub(crate) const CROWDED: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) origin: [f64; 2],
    pub(crate) cell_size: [f64; 2],
    pub(crate) cells_per_unit: [f64; 2],
    pub(crate) cells: [u32; 2],
    /// Where its cells begin in `Tree::starts`.
    pub(crate) first_cell: usize,
    /// The cell that it subdivides, as an index into `Tree::starts`.
    pub(crate) parent_cell: usize,
    /// In the order of their `parent_cell`.
    pub(crate) children: Range<usize>,
    pub(crate) depth: u32,
}

/// In cells. It covers the rounding by which an entry's cell and a search's can differ.
const SLACK: f64 = 1e-6;

/// With no crowd and this few rows, testing the corners of the square around a circle is cheaper
/// than working out each row's chord.
const MAX_SQUARE_ROWS: usize = 8;

impl Node {
    pub(crate) fn new(origin: [f64; 2], cell_size: [f64; 2], cells: [u32; 2]) -> Self {
        let cells_per_unit = cell_size.map(f64::recip);
        let (first_cell, parent_cell, children, depth) = Default::default();
        Self { origin, cell_size, cells_per_unit, cells, first_cell, parent_cell, children, depth }
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.cells[0] as usize * self.cells[1] as usize
    }

    #[inline(always)]
    fn in_cells(&self, axis: usize, value: f64) -> f64 {
        (value - self.origin[axis]) * self.cells_per_unit[axis]
    }

    #[inline(always)]
    fn clamp(&self, axis: usize, cells: f64) -> usize {
        whole_cells(cells, self.cells[axis]) as usize
    }

    #[inline(always)]
    pub(crate) fn cell_at(&self, [x, y]: [f64; 2]) -> [usize; 2] {
        [self.clamp(0, self.in_cells(0, x)), self.clamp(1, self.in_cells(1, y))]
    }

    /// The cells along an axis that lie within `reach` of `center`.
    #[inline(always)]
    fn span(&self, axis: usize, center: f64, reach: f64) -> Range<usize> {
        let low = self.in_cells(axis, center - reach) - SLACK;
        let high = self.in_cells(axis, center + reach) + SLACK;
        if high < 0.0 || low > f64::from(self.cells[axis]) {
            return 0..0;
        }
        self.clamp(axis, low)..self.clamp(axis, high) + 1
    }

    #[inline(always)]
    fn row_start(&self, row: usize) -> usize {
        self.first_cell + row * self.cells[0] as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    /// The root first.
    pub(crate) nodes: Vec<Node>,
    /// For each node: the first entry of each cell, then the end of its last cell.
    pub(crate) starts: Vec<u32>,
}

impl Tree {
    #[inline(always)]
    pub(crate) fn entries(&self, cells: Range<usize>) -> Range<usize> {
        self.starts[cells.start] as usize..self.starts[cells.end] as usize
    }

    /// The children of `node` that subdivide one of `cells`.
    #[inline(always)]
    fn children_in(&self, node: &Node, cells: Range<usize>) -> &[Node] {
        let children = &self.nodes[node.children.clone()];
        let children = &children[children.partition_point(|it| it.parent_cell < cells.start)..];
        &children[..children.partition_point(|it| it.parent_cell < cells.end)]
    }

    /// Calls `visit` with rising runs that hold every entry within `reach` of `center`.
    #[inline(always)]
    pub(crate) fn runs(&self, center: [f64; 2], reach: f64, visit: &mut impl FnMut(Range<usize>)) {
        // What lies outside the root is in its outer cells, so measure from inside too.
        let root = &self.nodes[0];
        let inside = [0, 1].map(|axis| {
            let end = root.origin[axis] + root.cell_size[axis] * f64::from(root.cells[axis]);
            center[axis].max(root.origin[axis]).min(end)
        });
        let (columns, rows) = (root.span(0, inside[0], reach), root.span(1, inside[1], reach));
        if self.nodes.len() > 1 || rows.len() > MAX_SQUARE_ROWS {
            return self.runs_in(root, [inside, center], reach, visit);
        }
        for row in rows {
            visit(
                self.entries(
                    root.row_start(row) + columns.start..root.row_start(row) + columns.end,
                ),
            );
        }
    }

    /// `center` is for this node, and `true_center` for those below it.
    fn runs_in(
        &self,
        node: &Node,
        [center, true_center]: [[f64; 2]; 2],
        reach: f64,
        visit: &mut impl FnMut(Range<usize>),
    ) {
        let center_row = node.in_cells(1, center[1]);
        for row in node.span(1, center[1], reach) {
            let rows_away = (center_row - (row as u32 as f64 + 0.5)).abs() - (0.5 + SLACK);
            let dy = if rows_away > 0.0 { rows_away * node.cell_size[1] } else { 0.0 };
            let half_chord = if dy < reach { (reach * reach - dy * dy).sqrt() } else { 0.0 };
            let columns = node.span(0, center[0], half_chord.min(reach));
            let cells = node.row_start(row) + columns.start..node.row_start(row) + columns.end;
            let mut run = self.entries(cells.clone());
            if run.len() > CROWDED {
                for child in self.children_in(node, cells) {
                    let crowd = self.entries(child.parent_cell..child.parent_cell + 1);
                    visit(run.start..crowd.start);
                    self.runs_in(child, [true_center; 2], reach, visit);
                    run.start = crowd.end;
                }
            }
            visit(run);
        }
    }

    /// The area that there is for each entry around a point, judged by the finest cells there.
    #[inline]
    pub(crate) fn area_per_entry(&self, point: [f64; 2]) -> f64 {
        let mut node = &self.nodes[0];
        loop {
            let [x, y] = node.cell_at(point);
            let cell = node.row_start(y) + x;
            if let [child] = self.children_in(node, cell..cell + 1) {
                node = child;
                continue;
            }
            let around = |at: usize, axis: usize| {
                at.saturating_sub(1)..(at + 2).min(node.cells[axis] as usize)
            };
            let (columns, rows) = (around(x, 0), around(y, 1));
            let in_row = |row| {
                self.entries(node.row_start(row) + columns.start..node.row_start(row) + columns.end)
            };
            let entries: usize = rows.clone().map(|row| in_row(row).len()).sum();
            let area = node.cell_size[0]
                * node.cell_size[1]
                * f64::from((columns.len() * rows.len()) as u32);
            return area / f64::from(entries.max(1) as u32);
        }
    }
}
