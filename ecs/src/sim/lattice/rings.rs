//! The occupants of cells that can have several.

use std::sync::OnceLock;

use super::vacancies::Vacancies;
use crate::extend::prefetch;

/// From so many cells on, their links do not stay in the cache, though their bits do.
const LARGE: usize = 1 << 17;

/// A ring through each cell and its occupants, the latest first. Since a ring is never empty, a move has no
/// branch to mispredict.
///
/// A *node* is a cell or a seat, and is known by the place of its link to the next node. A seat's link to the
/// previous node follows that. A cell needs none, so all cells write theirs to one spare seat.
#[derive(Default)]
pub(super) struct Rings {
    /// One for each cell, two for the spare seat, and two for each seat.
    links: Vec<u32>,
    cells: usize,
    /// They double the cost of a move, so a small lattice keeps them only once somebody has asked for them.
    vacancies: OnceLock<Vacancies>,
}

impl Rings {
    pub(super) fn new(cells: usize) -> Self {
        let vacancies = if cells < LARGE { OnceLock::new() } else { Vacancies::all(cells).into() };
        Self { links: (0..cells as u32).collect(), cells, vacancies }
    }

    /// Like `clone_from`, and reuses the memory.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.links.clone_from(&source.links);
        self.cells = source.cells;
        match self.vacancies.get_mut().zip(source.vacancies.get()) {
            Some((own, theirs)) => own.copy_from(theirs),
            None => self.vacancies = source.vacancies.clone(),
        }
    }

    #[inline(always)]
    pub(super) fn vacancies(&self) -> &Vacancies {
        self.vacancies.get_or_init(|| {
            let mut vacancies = Vacancies::all(self.cells);
            (0..self.cells).for_each(|cell| vacancies.set(cell, self.first(cell).is_none()));
            vacancies
        })
    }

    /// Makes room for so many seats.
    pub(super) fn grow(&mut self, seats: usize) {
        let fits = seats < (u32::MAX as usize - self.cells) / 2;
        assert!(fits, "a lattice with shared cells holds at most two thousand million entities");
        self.links.resize(self.node(seats), 0);
    }

    #[inline(always)]
    fn node(&self, position: usize) -> usize {
        self.cells + 2 + 2 * position
    }

    /// Takes a seat out of one cell, and puts it into another.
    #[inline(always)]
    pub(super) fn shift(&mut self, position: usize, from: Option<usize>, to: Option<usize>) {
        let (node, spare) = (self.node(position), self.cells);
        let (links, back) = (&mut self.links[..], |node: u32| (node as usize).max(spare) + 1);
        let (previous, next) = (links[node + 1], links[node]);
        if from.is_some() {
            (links[previous as usize], links[back(next)]) = (next, previous);
        }
        if let Some(cell) = to {
            let next = std::mem::replace(&mut links[cell], node as u32);
            (links[back(next)], links[node], links[node + 1]) = (node as u32, next, cell as u32);
        }
        if let Some(vacancies) = self.vacancies.get_mut() {
            from.inspect(|&cell| vacancies.set(cell, previous == next));
            to.inspect(|&cell| vacancies.set(cell, false));
        }
    }

    /// Like `first`, for a cell that may well be empty.
    #[inline(always)]
    pub(super) fn first_if_any(&self, cell: usize) -> Option<usize> {
        if self.cells >= LARGE && self.vacancies.get().is_some_and(|it| it.contains(cell)) {
            return None;
        }
        self.first(cell)
    }

    /// The position of a cell's latest occupant.
    #[inline(always)]
    pub(super) fn first(&self, cell: usize) -> Option<usize> {
        Some((self.links[cell] as usize).checked_sub(self.node(0))? / 2)
    }

    /// The position of the occupant that came to the cell before this one.
    #[inline(always)]
    pub(super) fn after(&self, position: usize) -> Option<usize> {
        self.first(self.node(position))
    }

    #[inline(always)]
    pub(super) fn prefetch_seat(&self, position: usize) {
        self.prefetch_cell(self.node(position));
    }

    /// Starts to load what leaving its cell writes.
    #[inline(always)]
    pub(super) fn prefetch_ring(&self, position: usize) {
        if let Some(&[next, previous, ..]) = self.links.get(self.node(position)..) {
            self.prefetch_cell(previous as usize);
            self.prefetch_cell(next as usize);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_cell(&self, cell: usize) {
        self.links.get(cell).into_iter().for_each(prefetch);
    }
}
