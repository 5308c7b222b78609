//! Which runs of a snapshot a region can touch.
//!
//! The layout's cells are the root node. A crowded cell has a node of its own, a finer grid over
//! the box around its occupants, and so on down. Every node lists its cells row by row, so the cells
//! of one row that a region touches are one run of entries.

use std::array;
use std::f64::consts::PI;
use std::ops::Range;

use super::cells::{Cells, Pieces};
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
    /// The root's cells.
    pub(crate) cells: Cells,
    /// The root's children, in the order of their `parent_cell`.
    pub(super) crowds: Vec<Node>,
    /// All further nodes. The old nodes of a crowd that has changed stay behind until the next rebuild.
    pub(super) nodes: Vec<Node>,
    /// For each node but the root: the first entry of each cell, then the end of its last cell.
    /// These entries are counted from the start of the root's cell, so that the crowd can be moved.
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

    #[inline(always)]
    fn children(&self, node: &Node) -> &[Node] {
        if node.is_root() { &self.crowds } else { &self.nodes[node.children.clone()] }
    }

    /// A node's *base* is the first entry of the root's cell that it lies in. The root has no use for one.
    #[inline(always)]
    fn base_of(&self, child: &Node, base_of_parent: usize) -> usize {
        if child.depth == 1 { self.cells.of(child.parent_cell).start } else { base_of_parent }
    }

    /// Cuts some cells of a node into pieces whose entries are one run.
    #[inline(always)]
    fn pieces(&self, node: &Node, cells: Range<usize>) -> Pieces {
        if node.is_root() { self.cells.pieces(cells) } else { Pieces::tight(cells) }
    }

    /// The entries of one such piece.
    #[inline(always)]
    pub(super) fn entries(&self, node: &Node, base: usize, cells: Range<usize>) -> Range<usize> {
        if node.is_root() {
            return self.cells.entries(cells);
        }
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
            return self.runs_in(&self.root, 0, region, visit);
        }
        self.runs_of([columns, rows, layers], visit);
    }

    /// The root's columns, rows and layers in the box around a region.
    #[inline(always)]
    pub(crate) fn rows_around(&self, region: &Region, has_height: bool) -> [Range<usize>; 3] {
        let layers = if has_height && self.is_cubic {
            self.root.span(2, region, region.reach)
        } else {
            0..1
        };
        [self.root.span(0, region, region.reach), self.root.span(1, region, region.reach), layers]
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

    /// Like `runs`, for the cells of a node that a region's chords touch, and their subdivisions.
    fn runs_in(
        &self,
        node: &Node,
        base: usize,
        region: &Region,
        visit: &mut impl FnMut(Range<usize>),
    ) {
        // What lies outside the root is in its outer cells, so measure from inside too.
        let measured = if node.is_root() { &node.pull_inside(region) } else { region };
        node.rows(measured, self.is_cubic, |cells| {
            for piece in self.pieces(node, cells) {
                let mut run = self.entries(node, base, piece.clone());
                if run.len() > CROWDED {
                    for child in subdividing(self.children(node), piece) {
                        let crowd =
                            self.entries(node, base, child.parent_cell..child.parent_cell + 1);
                        visit(run.start..crowd.start);
                        self.runs_in(child, self.base_of(child, base), region, visit);
                        run.start = crowd.end;
                    }
                }
                visit(run);
            }
        });
    }

    /// The squared radius around a point that should hold `count` entries, judged by the finest cells
    /// there.
    #[inline]
    pub(crate) fn radius_sq_for(&self, point: [f64; 3], count: f64) -> f64 {
        let (mut node, mut base) = (&self.root, 0);
        let mut indices = node.indices_at(point);
        while let [child] =
            subdividing(self.children(node), node.number(indices)..node.number(indices) + 1)
        {
            (node, base) = (child, self.base_of(child, base));
            indices = node.indices_at(point);
        }
        let [columns, rows, layers] = array::from_fn(|axis| {
            indices[axis].saturating_sub(1)..(indices[axis] + 2).min(node.cells[axis] as usize)
        });
        let mut entries = 0;
        for layer in layers.clone() {
            for first in rows.clone().map(|row| node.number([0, row, layer])) {
                for piece in self.pieces(node, first + columns.start..first + columns.end) {
                    entries += self.entries(node, base, piece).len();
                }
            }
        }
        let cells = count * f64::from((columns.len() * rows.len() * layers.len()) as u32)
            / f64::from(entries.max(1) as u32);
        let is_flat = node.cells[2] == 1;
        node.cell_size.powi(2)
            * if is_flat { cells / PI } else { (0.75 * cells / PI).cbrt().powi(2) }
    }
}
