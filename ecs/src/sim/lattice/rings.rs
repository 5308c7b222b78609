//! The occupants of cells that can have several.

use crate::extend::prefetch;

/// A ring through each cell and its occupants, the latest first. Since a ring is never empty, a move has no
/// branch to mispredict.
#[derive(Default)]
pub(super) struct Rings {
    /// One for each cell, and then one for each seat.
    nodes: Vec<Node>,
    cells: usize,
}

#[derive(Clone, Copy)]
struct Node {
    previous: u32,
    next: u32,
}

impl Rings {
    pub(super) fn new(cells: usize) -> Self {
        let nodes = (0..cells as u32).map(|cell| Node { previous: cell, next: cell }).collect();
        Self { nodes, cells }
    }

    /// Like `clone_from`, and reuses the memory.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.nodes.clone_from(&source.nodes);
        self.cells = source.cells;
    }

    /// Makes room for so many seats.
    pub(super) fn grow(&mut self, seats: usize) {
        let len = self.cells + seats;
        assert!(u32::try_from(len).is_ok(), "a lattice has under 2³² cells and entities together");
        self.nodes.resize(len, Node { previous: 0, next: 0 });
    }

    #[inline(always)]
    pub(super) fn link(&mut self, position: usize, cell: usize) {
        let (nodes, node) = (&mut self.nodes[..], self.cells + position);
        let next = std::mem::replace(&mut nodes[cell].next, node as u32);
        nodes[next as usize].previous = node as u32;
        nodes[node] = Node { previous: cell as u32, next };
    }

    /// Returns whether the seat was the last of its cell.
    #[inline(always)]
    pub(super) fn unlink(&mut self, position: usize) -> bool {
        let nodes = &mut self.nodes[..];
        let Node { previous, next } = nodes[self.cells + position];
        nodes[previous as usize].next = next;
        nodes[next as usize].previous = previous;
        previous == next
    }

    /// The position of a cell's latest occupant.
    #[inline(always)]
    pub(super) fn first(&self, cell: usize) -> Option<usize> {
        (self.nodes[cell].next as usize).checked_sub(self.cells)
    }

    /// The position of the occupant that came to the cell before this one.
    #[inline(always)]
    pub(super) fn after(&self, position: usize) -> Option<usize> {
        self.first(self.cells + position)
    }

    #[inline(always)]
    pub(super) fn prefetch_seat(&self, position: usize) {
        self.nodes.get(self.cells + position).into_iter().for_each(prefetch);
    }

    /// Starts to load what `unlink` writes.
    #[inline(always)]
    pub(super) fn prefetch_ring(&self, position: usize) {
        if let Some(&Node { previous, next }) = self.nodes.get(self.cells + position) {
            [previous, next]
                .iter()
                .filter_map(|&at| self.nodes.get(at as usize))
                .for_each(prefetch);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_cell(&self, cell: usize) {
        self.nodes.get(cell).into_iter().for_each(prefetch);
    }
}
