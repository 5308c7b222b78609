//! Positions in cell order.

use std::{fmt, mem};

use super::chunk::{CHUNK, Chunk, Intake};
use super::lists::{Item, Lists};
use super::node::Node;
use super::sort::Destination;
use super::tree::{CROWDED, Tree};
use crate::runtime::simd::unlikely;
use crate::spatial::geometry::kernel::Entries;
use crate::spatial::{GridLayout, Point, Position};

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
    pub(crate) lists: Lists<P::Coord>,
    /// Empty, or `0, 1, 2, ..`, which searches then report in place of the ids.
    pub(crate) places: Vec<u32>,
    pub(crate) placed: usize,
    pub(crate) unplaced: usize,
    /// Kept so that a steady rebuild allocates nothing.
    pub(crate) chunks: Vec<Chunk<P>>,
    intake: Intake<P>,
    pub(super) items: Vec<Item<P>>,
}

impl<P: Point> CellSnapshot<P> {
    /// Makes an empty snapshot.
    #[must_use]
    pub fn new(layout: GridLayout<P::Coord>) -> Self {
        let mut snapshot = Self::unbuilt(layout);
        snapshot.merge_chunks(0, false);
        snapshot
    }

    /// A snapshot without memory for its cells, which must be rebuilt before a search.
    pub(crate) fn unbuilt(layout: GridLayout<P::Coord>) -> Self {
        let ([columns, rows, layers], is_cubic) = (layout.cells, layout.is_cubic_for::<P>());
        let cells = [columns, rows, if is_cubic { layers } else { 1 }];
        let root = Node::new(layout.min.map(Into::into), layout.cell_size.into(), cells);
        let (tree, placed, unplaced) = (Tree::new(root, is_cubic), 0, 0);
        let (lists, places, chunks, intake, items) = Default::default();
        Self { layout, tree, lists, places, placed, unplaced, chunks, intake, items }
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
        let (mut intake, mut count) = (mem::take(&mut self.intake), 0);
        let mut pass_on = |intake: &mut Intake<P>| {
            self.chunks.resize_with(self.chunks.len().max(count + 1), Chunk::default);
            self.chunks[count].fill(&self.layout, intake, false);
            intake.clear();
            count += 1;
        };
        entries.into_iter().for_each(|(id, position)| {
            if intake.ids.len() == CHUNK {
                unlikely();
                pass_on(&mut intake);
            }
            intake.ids.push(id);
            intake.points.push(position.point());
        });
        pass_on(&mut intake);
        self.intake = intake;
        self.merge_chunks(count, false);
    }

    /// Replaces the contents with the entries of the first `count` chunks.
    pub(crate) fn merge_chunks(&mut self, count: usize, is_parallel: bool) {
        let Self { tree, lists, .. } = self;
        let chunks = &self.chunks[..count];
        let placed = chunks.iter().map(Chunk::len).sum();
        assert!(u32::try_from(placed).is_ok(), "a snapshot holds at most {} entries", u32::MAX);
        (self.placed, self.unplaced) = (placed, chunks.iter().map(|chunk| chunk.unplaced).sum());
        lists.resize::<P>(placed);
        let starts = tree.cells.restart(tree.root.cell_count(), placed);
        Destination { starts, first_cell: 0, entries: lists.entries_mut(), first_entry: 0 }
            .merge(chunks, is_parallel);

        tree.crowds.clear();
        tree.nodes.clear();
        tree.starts.clear();
        // Most stretches of cells have too few entries in all to hold a crowd.
        for first in (0..tree.cells.count()).step_by(8) {
            let cells = first..self.tree.cells.count().min(first + 8);
            if self.tree.cells.entries(cells.clone()).len() > CROWDED {
                cells.for_each(|cell| {
                    if self.tree.cells.of(cell).len() > CROWDED {
                        self.subdivide(cell);
                    }
                });
            }
        }
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> Entries<'_, P::Coord> {
        let entries = self.lists.entries::<P>();
        if self.places.is_empty() { entries } else { Entries { ids: &self.places, ..entries } }
    }
}

impl<P: Point> fmt::Debug for CellSnapshot<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("CellSnapshot");
        fields.field("layout", &self.layout).field("len", &self.placed).finish()
    }
}
