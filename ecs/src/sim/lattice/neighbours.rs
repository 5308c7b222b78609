//! The entities in the cells around a cell.

use super::occupied::Occupied;
use super::{Lattice, NONE};
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::sim::Neighbourhood;
use crate::sim::area::Cell;

pub(super) struct Neighbours<'a, A, T> {
    lattice: &'a Lattice<A, T>,
    cells: Occupied<'a>,
    /// The position of the next occupant of the present cell.
    next: u32,
}

impl<'a, A, T> Neighbours<'a, A, T> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn around(
        lattice: &'a Lattice<A, T>,
        cell: Cell,
        neighbourhood: Neighbourhood,
    ) -> Self {
        let cells = Occupied::around(&lattice.vacancies, lattice.area, cell, neighbourhood);
        Self { lattice, cells, next: NONE }
    }
}

impl<A: ArchetypeOrFamily, T: Copy> Iterator for Neighbours<'_, A, T> {
    type Item = A::Id;

    #[inline(always)]
    fn next(&mut self) -> Option<A::Id> {
        let lattice = self.lattice;
        loop {
            let occupant = match self.next {
                NONE => lattice.heads[self.cells.next()?],
                next => lattice.occupant(next),
            };
            let position = occupant.position as usize;
            if lattice.is_shared {
                self.next = lattice.seats[position].next;
            }
            if lattice.is_shown(position) {
                return Some(Identifier::from_index(position, occupant.generation));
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

impl<A, T> Clone for Neighbours<'_, A, T> {
    fn clone(&self) -> Self {
        Self { cells: self.cells.clone(), ..*self }
    }
}
