//! Positions in cell order.

use std::ops::Range;
use std::{fmt, mem};

use super::tree::{CROWDED, Node, Tree};
use super::unsorted::Unsorted;
use crate::simd::vectorized;
use crate::spatial::geometry::kernel::{Entries, PADDING};
use crate::spatial::{Coord, GridLayout, Point, Position};

/// The entries that a subdivision aims at for each of its cells.
const ENTRIES_PER_SUBCELL: usize = 12;
/// Each level cuts a crowd's box by at least four, so only points all but equal get this deep.
const MAX_DEPTH: u32 = 12;

/// A copy of some ids and positions, sorted by cell. Search it with the methods of
/// [`Search`](crate::spatial::Search).
///
/// ```
/// use ecs::spatial::{CellSnapshot, GridLayout, Hits, Search};
///
/// let positions = [[1.0_f32, 1.0], [4.0, 5.0], [90.0, 90.0]];
/// let mut snapshot = CellSnapshot::new(GridLayout::bounded([0.0; 2], [100.0; 2], 8.0)?);
/// snapshot.rebuild((0..).zip(&positions));
///
/// let mut hits = Hits::new();
/// let found = snapshot.gather([1.0, 1.0], 5.0, &mut hits);
/// assert_eq!(found.map(|hit| (hit.id, hit.dist_sq)).collect::<Vec<_>>(), [(0, 0.0), (1, 25.0)]);
/// # Ok::<(), ecs::spatial::LayoutError>(())
/// ```
#[derive(Clone)]
pub struct CellSnapshot<P: Point> {
    pub(crate) layout: GridLayout<P::Coord>,
    pub(crate) tree: Tree,
    /// These and the axes in use have `PADDING` more elements than there are entries.
    ids: Vec<u32>,
    axes: [Vec<P::Coord>; 3],
    pub(crate) unplaced: usize,
    unsorted: Unsorted<P>,
    spare: Unsorted<P>,
}

impl<P: Point> CellSnapshot<P> {
    const AXES: usize = 2 + P::HAS_HEIGHT as usize;

    /// Makes an empty snapshot.
    #[must_use]
    pub fn new(layout: GridLayout<P::Coord>) -> Self {
        let mut snapshot = Self::unbuilt(layout);
        snapshot.tree.starts = vec![0; snapshot.tree.nodes[0].cell_count() + 1];
        snapshot
    }

    /// It has no memory for its cells, so it must be rebuilt before a search.
    pub(crate) fn unbuilt(layout: GridLayout<P::Coord>) -> Self {
        let root =
            Node::new(layout.min.map(Into::into), [layout.cell_size.into(); 2], layout.cells);
        let tree = Tree { starts: Vec::new(), nodes: vec![root] };
        let (ids, axes, unsorted, spare) = Default::default();
        Self { layout, tree, ids, axes, unplaced: 0, unsorted, spare }
    }

    /// Replaces the contents with these ids and positions: `rebuild((0..).zip(&positions))`, or for
    /// a slice per axis `rebuild((0..).zip(xs.iter().zip(&ys)))`.
    ///
    /// It is a counting sort, linear in the entries and the cells, and reuses its memory.
    ///
    /// # Panics
    /// With 2³² entries or more.
    pub fn rebuild(&mut self, entries: impl IntoIterator<Item = (u32, impl Position<Point = P>)>) {
        // If `entries` panics, the old contents stand.
        let (mut unsorted, mut unplaced) = (mem::take(&mut self.unsorted), 0);
        unsorted.clear();
        let layout = self.layout;
        entries.into_iter().for_each(|(id, position)| match layout.place(position.point()) {
            Some(xyz) => {
                unsorted.ids.push(id);
                unsorted.points.push(P::from_xyz(xyz));
            }
            None => unplaced += 1,
        });
        let len = unsorted.ids.len();
        assert!(u32::try_from(len).is_ok(), "a snapshot holds at most {} entries", u32::MAX);
        unsorted.cells.resize(len, 0);
        let (cells, points) = (&mut unsorted.cells, &unsorted.points);
        vectorized!(_ => for (index, point) in cells.iter_mut().zip(points) {
            let cell = layout.cell_at(point.xyz());
            *index = cell.y * layout.cells[0] + cell.x;
        });

        unsorted.sort_into_bands(self.tree.nodes[0].cell_count(), &mut self.spare);

        self.unplaced = unplaced;
        self.ids.resize(len + PADDING, 0);
        for axis in &mut self.axes[..Self::AXES] {
            axis.resize(len + PADDING, P::Coord::default());
        }
        self.tree.nodes.truncate(1);
        self.tree.starts.clear();
        self.sort_into(0, 0, &unsorted);
        self.subdivide(&mut unsorted);
        self.unsorted = unsorted;
    }

    /// Appends a node's cells to the tree, and writes its entries from `first` on.
    fn sort_into(&mut self, node: usize, first: usize, unsorted: &Unsorted<P>) {
        let Tree { nodes, starts } = &mut self.tree;
        nodes[node].first_cell = starts.len();
        starts.resize(starts.len() + nodes[node].cell_count() + 1, 0);
        let starts = &mut starts[nodes[node].first_cell..];
        unsorted.cells.iter().for_each(|&cell| starts[cell as usize + 1] += 1);
        // Each cell's start is kept one place late, and ends up as the next cell's start.
        starts[0] = first as u32;
        starts[1..].iter_mut().fold(first as u32, |start, cell| start + mem::replace(cell, start));

        let (ids, [xs, ys, zs]) = (&mut self.ids[..], self.axes.each_mut().map(Vec::as_mut_slice));
        for ((&cell, &id), point) in unsorted.cells.iter().zip(&unsorted.ids).zip(&unsorted.points)
        {
            let next = &mut starts[cell as usize + 1];
            let (at, [x, y, z]) = (*next as usize, point.xyz());
            *next += 1;
            (ids[at], xs[at], ys[at]) = (id, x, y);
            if P::HAS_HEIGHT {
                zs[at] = z;
            }
        }
    }

    fn subdivide(&mut self, scratch: &mut Unsorted<P>) {
        let mut parent = 0;
        while let Some(node) = self.tree.nodes.get(parent).cloned() {
            let first_child = self.tree.nodes.len();
            for cell in node.first_cell..node.first_cell + node.cell_count() {
                let crowd = self.tree.entries(cell..cell + 1);
                if crowd.len() > CROWDED
                    && node.depth < MAX_DEPTH
                    && let Some(child) = self.node_for(crowd.clone())
                {
                    self.unsort(crowd.clone(), &child, scratch);
                    self.tree.nodes.push(Node {
                        parent_cell: cell,
                        depth: node.depth + 1,
                        ..child
                    });
                    self.sort_into(self.tree.nodes.len() - 1, crowd.start, scratch);
                }
            }
            self.tree.nodes[parent].children = first_child..self.tree.nodes.len();
            parent += 1;
        }
    }

    /// A grid of roughly square cells over a crowd, unless it all stands on one spot.
    fn node_for(&self, crowd: Range<usize>) -> Option<Node> {
        let [(x, width), (y, depth)] = [0, 1].map(|axis| bounds(&self.axes[axis][crowd.clone()]));
        let wanted = (crowd.len() / ENTRIES_PER_SUBCELL) as f64;
        let side = (width * depth / wanted).sqrt().max(width.max(depth) / wanted);
        if !side.is_normal() {
            return None;
        }
        let cells = [width, depth].map(|extent| (extent / side).ceil().max(1.0) as u32);
        Some(Node::new([x, y], [side; 2], cells))
    }

    fn unsort(&self, entries: Range<usize>, node: &Node, unsorted: &mut Unsorted<P>) {
        let [xs, ys, zs] = &self.axes;
        unsorted.clear();
        for at in entries {
            let [column, row] = node.cell_at([xs[at].into(), ys[at].into()]);
            unsorted.ids.push(self.ids[at]);
            unsorted.points.push(P::from_xyz([
                xs[at],
                ys[at],
                zs.get(at).copied().unwrap_or_default(),
            ]));
            unsorted.cells.push(row as u32 * node.cells[0] + column as u32);
        }
    }

    pub(crate) fn entry_count(&self) -> usize {
        self.ids.len().saturating_sub(PADDING)
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> Entries<'_, P::Coord> {
        Entries {
            has_height: P::HAS_HEIGHT,
            ids: &self.ids,
            axes: self.axes.each_ref().map(Vec::as_slice),
        }
    }
}

/// The least of some values, and how far the greatest is from it.
fn bounds<C: Coord>(values: &[C]) -> (f64, f64) {
    let widen = |(min, max): (f64, f64), &value: &C| (min.min(value.into()), max.max(value.into()));
    let (min, max) = values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    (min, max - min)
}

impl<P: Point> fmt::Debug for CellSnapshot<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("CellSnapshot");
        fields.field("layout", &self.layout).field("len", &self.entry_count()).finish()
    }
}
