//! The entities in the cells around a cell.

use super::occupied::Cells;
use super::{Lattice, Occupant};
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::sim::Neighbourhood;

pub(super) struct Neighbours<'a, A, T, const N: usize> {
    lattice: &'a Lattice<A, T, N>,
    cells: Cells<'a, N, false>,
    /// The position of the next occupant of the present cell.
    next: Option<usize>,
}

impl<'a, A: ArchetypeOrFamily, T: Copy, const N: usize> Neighbours<'a, A, T, N> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn around(
        lattice: &'a Lattice<A, T, N>,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> Self {
        let cells = Cells::around(lattice.vacancies(), lattice.area, cell, neighbourhood);
        Self { lattice, cells, next: None }
    }
}

impl<A: ArchetypeOrFamily, T: Copy, const N: usize> Iterator for Neighbours<'_, A, T, N> {
    type Item = A::Id;

    #[inline(always)]
    fn next(&mut self) -> Option<A::Id> {
        let lattice = self.lattice;
        loop {
            let (position, generation) = if lattice.is_shared {
                let position = match self.next {
                    None => lattice.rings.first(self.cells.next()?)?,
                    Some(next) => next,
                };
                self.next = lattice.rings.after(position);
                (position, lattice.seats[position].generation)
            } else {
                let Occupant { position, generation } = lattice.holders[self.cells.next()?];
                (position as usize, generation)
            };
            if lattice.is_shown(position) {
                return Some(Identifier::from_index(position, generation));
            }
        }
    }

    /// The provided `fold` is too long to be inlined, and then the fields stay in memory.
    #[inline(always)]
    fn fold<B, F: FnMut(B, A::Id) -> B>(self, mut folded: B, mut add: F) -> B {
        for id in self {
            folded = add(folded, id);
        }
        folded
    }
}

impl<A, T, const N: usize> Clone for Neighbours<'_, A, T, N> {
    fn clone(&self) -> Self {
        Self { cells: self.cells.clone(), ..*self }
    }
}
