//! Subdividing the cells that are crowded.

use std::ops::Range;
use std::{array, iter};

use super::chunk::Intake;
use super::node::Node;
use super::snapshot::CellSnapshot;
use super::sort::Destination;
use super::tree::CROWDED;
use crate::spatial::{Coord, Point};

/// The entries that a subdivision aims at for each of its cells.
const ENTRIES_PER_SUBCELL: usize = 12;
/// Each level cuts a crowd's box by at least four, so only points all but equal get this deep.
const MAX_DEPTH: u32 = 12;

impl<P: Point> CellSnapshot<P> {
    /// Gives a cell of the root the nodes that its entries call for, in place of its old nodes.
    /// The entries must be in the order of the input.
    pub(super) fn subdivide(&mut self, cell: usize) {
        let crowd = self.tree.cells.of(cell);
        let first_node = self.tree.nodes.len();
        let node = self.sort_crowd(crowd.start, crowd.clone(), cell, 1).map(|mut node| {
            node.children = self.subdivide_further(&node, crowd.start);
            node
        });
        let mut parent = first_node;
        while let Some(node) = self.tree.nodes.get(parent).cloned() {
            self.tree.nodes[parent].children = self.subdivide_further(&node, crowd.start);
            parent += 1;
        }
        let crowds = &mut self.tree.crowds;
        let old = crowds.binary_search_by_key(&cell, |node| node.parent_cell);
        crowds.splice(old.map_or_else(|at| at..at, |at| at..at + 1), node);
    }

    /// Adds a node's children, and returns where they are.
    fn subdivide_further(&mut self, node: &Node, base: usize) -> Range<usize> {
        let first = self.tree.nodes.len();
        for cell in (0..node.cell_count()).filter(|_| node.depth < MAX_DEPTH) {
            let entries = self.tree.entries(node, base, cell..cell + 1);
            let child = self.sort_crowd(base, entries, cell, node.depth + 1);
            self.tree.nodes.extend(child);
        }
        first..self.tree.nodes.len()
    }

    /// Sorts a cell's entries by a node of their own, if they are a crowd that a node can divide.
    #[inline]
    fn sort_crowd(
        &mut self,
        base: usize,
        crowd: Range<usize>,
        parent_cell: usize,
        depth: u32,
    ) -> Option<Node> {
        let mut node = (crowd.len() > CROWDED).then(|| self.node_for(crowd.clone()))??;
        (node.first_cell, node.parent_cell, node.depth) =
            (self.tree.starts.len(), parent_cell, depth);
        self.items.clear();
        self.items.extend(crowd.clone().map(|at| self.lists.item::<P>(at)));
        for item in &mut self.items {
            item.cell = node.number(node.indices_at(item.point.xyz().map(Into::into))) as u32;
        }
        let starts = &mut self.tree.starts;
        starts.resize(node.first_cell + node.cell_count() + 1, (crowd.end - base) as u32);
        let destination = Destination {
            starts: &mut starts[node.first_cell..][..node.cell_count()],
            first_cell: 0,
            entries: self.lists.entries_mut().split_at(crowd.start).1,
            first_entry: crowd.start - base,
        };
        destination.sort(iter::once((&Intake::default(), &self.items[..])));
        Some(node)
    }

    /// A grid of roughly square or cubic cells over a crowd, unless the whole crowd stands on one spot.
    fn node_for(&self, crowd: Range<usize>) -> Option<Node> {
        let spans: [_; 3] = array::from_fn(|axis| match axis < 2 || self.tree.is_cubic {
            true => bounds(&self.lists.axes[axis][crowd.clone()]),
            false => (0.0, 0.0),
        });
        let (origin, extents) = (spans.map(|span| span.0), spans.map(|span| span.1));
        let ([width, depth, height], wanted) =
            (extents, (crowd.len() / ENTRIES_PER_SUBCELL) as f64);
        // A crowd may lie along a line or in a plane.
        let longest = width.max(depth).max(height) / wanted;
        let widest = ((width * depth).max(height * width.max(depth)) / wanted).sqrt();
        let mut side = longest.max(widest);
        if !side.is_normal() {
            return None;
        }
        // The order of hits follows from `side`, and a cube root may differ between platforms.
        while (width / side) * (depth / side) * (height / side) > wanted {
            side *= 1.125;
        }
        Some(Node::new(origin, side, extents.map(|extent| (extent / side).ceil().max(1.0) as u32)))
    }
}

/// The least of some values, and how far the greatest is from it.
fn bounds<C: Coord>(values: &[C]) -> (f64, f64) {
    let widen = |(min, max): (f64, f64), &value: &C| (min.min(value.into()), max.max(value.into()));
    let (min, max) = values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    (min, max - min)
}
