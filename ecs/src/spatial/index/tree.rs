//! Which runs of a snapshot a region can touch.
//!
//! The layout's cells are the root node. A crowded cell has a node of its own, a finer grid over
//! the box around its occupants, and so on down. Every node lists its cells row by row, so the cells
//! of one row that a region touches are one run of entries.

use std::array;
use std::f64::consts::PI;
use std::ops::Range;

use super::cells::Cells;
use super::node::{Node, Region};

/// A cell with more entries than this is subdivided.
pub(crate) const CROWDED: usize = 128;
/// With no crowd and this few rows, testing the corners of the box around a region is cheaper
/// than working out each row's chord.
const MAX_BOX_ROWS: usize = 9;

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
