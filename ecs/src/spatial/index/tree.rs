//! Which runs of a snapshot a region can touch.
//!
//! The layout's cells are the root node. A crowded cell has a node of its own, a finer grid over
//! the box around its occupants, and so on down. Every node lists its cells row by row, so the cells
//! of one row that a region touches are one run of entries.

use std::array;
use std::f64::consts::PI;
use std::ops::Range;

use super::cells::Cells;
use crate::spatial::geometry::layout::whole_cells;

/// A cell with more entries than this is subdivided.
pub(crate) const CROWDED: usize = 128;
/// In cells. It covers the rounding by which an entry's cell and a search's can differ.
const SLACK: f64 = 1e-6;
/// With no crowd and this few rows, testing the corners of the box around a region is cheaper
/// than working out each row's chord.
const MAX_BOX_ROWS: usize = 9;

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
    cell_size: f64,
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
    pub(super) fn number(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.cells[1] as usize + y) * self.cells[0] as usize + x
    }

    /// The cells along an axis that lie within `reach` of a region's box.
    #[inline(always)]
    fn span(&self, axis: usize, region: &Region, reach: f64) -> Range<usize> {
        let low = self.in_cells(axis, region.low[axis] - reach) - SLACK;
        let high = self.in_cells(axis, region.high[axis] + reach) + SLACK;
        if high < 0.0 || low > f64::from(self.cells[axis]) {
            return 0..0;
        }
        self.clamp(axis, low)..self.clamp(axis, high) + 1
    }

    /// Like `span`, for the root, beyond which there is nothing.
    #[inline(always)]
    fn outer_span(&self, axis: usize, region: &Region) -> Range<usize> {
        let low = self.in_cells(axis, region.low[axis] - region.reach) - SLACK;
        let high = self.in_cells(axis, region.high[axis] + region.reach) + SLACK;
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
    fn rows(&self, region: &Region, is_cubic: bool, mut visit: impl FnMut(Range<usize>)) {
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

#[derive(Clone)]
pub(crate) struct Tree {
    pub(crate) root: Node,
    pub(crate) is_cubic: bool,
    /// The root's.
    pub(crate) cells: Cells,
    /// The root's children, in the order of their `parent_cell`.
    pub(super) crowds: Vec<Node>,
    /// All further nodes. Those of a crowd that has changed stay behind until the next rebuild.
    pub(super) nodes: Vec<Node>,
    /// For each node but the root: the first entry of each cell, then the end of its last cell.
    /// They count from the start of the root's cell, so that the crowd can be moved.
    pub(super) starts: Vec<u32>,
}

/// The nodes among these that subdivide one of `cells`.
#[inline(always)]
fn subdividing(nodes: &[Node], cells: Range<usize>) -> &[Node] {
    let nodes = &nodes[nodes.partition_point(|it| it.parent_cell < cells.start)..];
    &nodes[..nodes.partition_point(|it| it.parent_cell < cells.end)]
}

impl Tree {
    pub(super) fn new(root: Node, is_cubic: bool) -> Self {
        let (cells, crowds, nodes, starts) = Default::default();
        Self { root, is_cubic, cells, crowds, nodes, starts }
    }

    #[inline(always)]
    pub(crate) fn has_crowds(&self) -> bool {
        !self.crowds.is_empty()
    }

    /// The entries of some cells of a node that is not the root. Its crowd starts at `base`.
    #[inline(always)]
    pub(super) fn entries(&self, node: &Node, base: usize, cells: Range<usize>) -> Range<usize> {
        let start = |cell: usize| base + self.starts[node.first_cell + cell] as usize;
        start(cells.start)..start(cells.end)
    }

    /// Calls `visit` with runs, in cell order, that hold every entry of a region.
    #[inline(always)]
    pub(crate) fn runs(
        &self,
        region: &Region,
        has_height: bool,
        visit: &mut impl FnMut(Range<usize>),
    ) {
        let [columns, rows, layers] = self.rows_around(region, has_height);
        if self.has_crowds() || rows.len() * layers.len() > MAX_BOX_ROWS {
            return self.runs_by_chords(region, visit);
        }
        self.runs_of([columns, rows, layers], visit);
    }

    /// The root's columns, rows and layers in the box around a region.
    #[inline(always)]
    pub(crate) fn rows_around(&self, region: &Region, has_height: bool) -> [Range<usize>; 3] {
        let layers =
            if has_height && self.is_cubic { self.root.outer_span(2, region) } else { 0..1 };
        [self.root.outer_span(0, region), self.root.outer_span(1, region), layers]
    }

    #[inline(always)]
    pub(crate) fn runs_of(
        &self,
        [columns, rows, layers]: [Range<usize>; 3],
        visit: &mut impl FnMut(Range<usize>),
    ) {
        for layer in layers {
            for row in rows.clone() {
                let first = self.root.number([0, row, layer]);
                for piece in self.cells.pieces(first + columns.start..first + columns.end) {
                    visit(self.cells.entries(piece));
                }
            }
        }
    }

    fn runs_by_chords(&self, region: &Region, visit: &mut impl FnMut(Range<usize>)) {
        // What lies outside the root is in its outer cells, so measure from inside too.
        let Node { origin, cell_size, cells, .. } = self.root;
        let inside = |corner: [f64; 3]| {
            let end = |axis: usize| origin[axis] + cell_size * f64::from(cells[axis]);
            array::from_fn(|axis| corner[axis].max(origin[axis]).min(end(axis)))
        };
        let inside = Region { low: inside(region.low), high: inside(region.high), ..*region };
        self.root.rows(&inside, self.is_cubic, |cells| {
            for piece in self.cells.pieces(cells) {
                let mut run = self.cells.entries(piece.clone());
                if run.len() > CROWDED {
                    for child in subdividing(&self.crowds, piece) {
                        let crowd = self.cells.of(child.parent_cell);
                        visit(run.start..crowd.start);
                        self.runs_in(child, crowd.start, region, visit);
                        run.start = crowd.end;
                    }
                }
                visit(run);
            }
        });
    }

    fn runs_in(
        &self,
        node: &Node,
        base: usize,
        region: &Region,
        visit: &mut impl FnMut(Range<usize>),
    ) {
        node.rows(region, self.is_cubic, |cells| {
            let mut run = self.entries(node, base, cells.clone());
            if run.len() > CROWDED {
                for child in subdividing(&self.nodes[node.children.clone()], cells) {
                    let crowd = self.entries(node, base, child.parent_cell..child.parent_cell + 1);
                    visit(run.start..crowd.start);
                    self.runs_in(child, base, region, visit);
                    run.start = crowd.end;
                }
            }
            visit(run);
        });
    }

    /// The squared radius around a point that should hold `count` entries, judged by the finest cells
    /// there.
    #[inline]
    pub(crate) fn radius_sq_for(&self, point: [f64; 3], count: f64) -> f64 {
        let (mut node, mut children, mut base) = (&self.root, &self.crowds[..], None);
        let mut indices = node.indices_at(point);
        while let [child] = subdividing(children, node.number(indices)..node.number(indices) + 1) {
            base = base.or_else(|| Some(self.cells.of(child.parent_cell).start));
            (node, children) = (child, &self.nodes[child.children.clone()]);
            indices = node.indices_at(point);
        }
        let [columns, rows, layers] = array::from_fn(|axis| {
            indices[axis].saturating_sub(1)..(indices[axis] + 2).min(node.cells[axis] as usize)
        });
        let mut entries = 0;
        for layer in layers.clone() {
            for first in rows.clone().map(|row| node.number([0, row, layer])) {
                let cells = first + columns.start..first + columns.end;
                entries += match base {
                    Some(base) => self.entries(node, base, cells).len(),
                    None => self.cells.pieces(cells).map(|it| self.cells.entries(it).len()).sum(),
                };
            }
        }
        let cells = count * f64::from((columns.len() * rows.len() * layers.len()) as u32)
            / f64::from(entries.max(1) as u32);
        let is_flat = node.cells[2] == 1;
        node.cell_size.powi(2)
            * if is_flat { cells / PI } else { (0.75 * cells / PI).cbrt().powi(2) }
    }
}
