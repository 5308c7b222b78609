//! Entities in the cells of an area.

mod changes;
mod neighbours;
mod occupied;
#[cfg(feature = "persist")]
mod saving;
mod vacancies;

use std::marker::PhantomData;
use std::sync::MutexGuard;
use std::{fmt, iter};

use self::neighbours::Neighbours;
use self::vacancies::Vacancies;
use super::hidden::{Deaths, Hidden};
use super::live::IdOf;
use super::{Area, Dice, Neighbourhood};
use crate::bounds::{ArchetypeOrFamily, Identifier};

/// The position of no seat.
const NONE: u32 = u32::MAX;

/// A seat's position and its generation. They make an id, so a cell's first occupant is known
/// without a look at its seat.
#[derive(Clone, Copy)]
struct Occupant {
    position: u32,
    generation: u32,
}

const NOBODY: Occupant = Occupant { position: NONE, generation: 0 };

/// An entity's node in the linked list of its cell's occupants. The latest occupant comes first.
#[derive(Clone, Copy, Default)]
struct Seat {
    /// Zero if no entity with this index is in the lattice.
    generation: u32,
    cell: u32,
    previous: u32,
    next: u32,
}

/// A resource that says which entities of the archetype or family `A` are in which cell. Change it
/// through [`Live`](super::Live). Unlike a grid, a lattice shows each change at once. An entity
/// that dies leaves the lattice.
///
/// Each occupant can carry a small `T`, such as its group, so that
/// [`count_around`](Self::count_around) need not look any entity up.
///
/// [The module](crate::sim) has an example.
///
/// # Panics
/// Every method that takes a cell panics if the cell is outside the area.
pub struct Lattice<A, T = ()> {
    area: Area,
    is_shared: bool,
    len: usize,
    /// By cell: the position of the first seat.
    heads: Vec<Occupant>,
    vacancies: Vacancies,
    /// By packed id index.
    seats: Vec<Seat>,
    /// Indexed like `seats`.
    values: Vec<Option<T>>,
    /// The same by cell, so that counting reads rows of them. It is empty if cells are shared.
    by_cell: Vec<Option<T>>,
    deaths: Deaths,
    of: PhantomData<fn() -> A>,
}

impl<A: ArchetypeOrFamily, T: Copy> Lattice<A, T> {
    /// Makes an empty lattice with room for one entity in each cell.
    pub fn single(area: Area) -> Self {
        Self { is_shared: false, by_cell: vec![None; area.len()], ..Self::shared(area) }
    }

    /// Makes an empty lattice with room for any number in each cell.
    pub fn shared(area: Area) -> Self {
        let (heads, vacancies) = (vec![NOBODY; area.len()], Vacancies::all(area.len()));
        Self {
            area,
            is_shared: true,
            len: 0,
            heads,
            vacancies,
            seats: Vec::new(),
            values: Vec::new(),
            by_cell: Vec::new(),
            deaths: Deaths::default(),
            of: PhantomData,
        }
    }

    /// The lattice's shape.
    #[inline]
    pub fn area(&self) -> Area {
        self.area
    }

    /// The number of entities in the lattice.
    pub fn len(&self) -> usize {
        self.len - self.hidden().map_or(0, |it| it.len)
    }

    /// Whether the lattice has no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of cells without an occupant.
    pub fn empty_cells(&self) -> usize {
        self.vacancies.len() + self.hidden().map_or(0, |it| it.emptied.len())
    }

    /// Where an entity is, if it is in the lattice.
    #[inline]
    pub fn cell_of(&self, entity: impl Into<IdOf<A>>) -> Option<[u32; 2]> {
        Some(self.area.cell(self.seats[self.position(entity.into())?].cell as usize))
    }

    /// What an entity carries, if it is in the lattice.
    #[inline]
    pub fn value_of(&self, entity: impl Into<IdOf<A>>) -> Option<T> {
        self.values[self.position(entity.into())?]
    }

    /// The entities in a cell, the latest to have come first.
    #[inline]
    #[track_caller]
    pub fn occupants(&self, cell: [u32; 2]) -> impl Iterator<Item = IdOf<A>> + Clone {
        self.positions_in(self.area.index(cell)).map(|position| self.id(position))
    }

    /// The entities in the cells [around](Area::around) a cell.
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(
        &self,
        cell: [u32; 2],
        neighbourhood: Neighbourhood,
    ) -> impl Iterator<Item = IdOf<A>> + Clone {
        Neighbours::around(self, cell, neighbourhood)
    }

    /// How many of the [`neighbours`](Self::neighbours) carry a value for which `is_it` holds.
    /// `is_it` may also be called with the values of other entities.
    #[inline]
    #[track_caller]
    pub fn count_around(
        &self,
        cell: [u32; 2],
        neighbourhood: Neighbourhood,
        is_it: impl Fn(T) -> bool,
    ) -> usize {
        let count = |value: &Option<T>| usize::from(value.is_some_and(&is_it));
        if self.is_shared || self.deaths.watch.is_pending() {
            let neighbours = Neighbours::around(self, cell, neighbourhood);
            return neighbours.map(|id| count(&self.values[id.to_index().0])).sum();
        }
        let (mut all, width) = (0, self.area.size()[0] as usize);
        for (down, across) in self.area.rows_around(cell, neighbourhood) {
            let Some(first) = self.area.step(cell, [*across.start(), down]) else { continue };
            let (row, len) = (
                &self.by_cell[first[1] as usize * width..][..width],
                (across.end() - across.start()) as usize + 1,
            );
            let to_the_edge = &row[first[0] as usize..];
            all += match to_the_edge.get(..len) {
                Some(values) => values.iter().map(count).sum::<usize>(),
                None => to_the_edge.iter().chain(row).take(len).map(count).sum(),
            };
        }
        all - count(&self.by_cell[self.area.index(cell)])
    }

    /// A cell without an occupant, each as likely as any other, in constant time however few there are.
    #[inline]
    pub fn random_empty(&self, dice: &mut Dice) -> Option<[u32; 2]> {
        let emptied = self.hidden().filter(|it| !it.emptied.is_empty()).and_then(|hidden| {
            hidden.emptied.get(dice.range(0..hidden.emptied.len() + self.vacancies.len())).copied()
        });
        Some(
            self.area
                .cell(emptied.map(|cell| cell as usize).or_else(|| self.vacancies.draw(dice))?),
        )
    }

    /// Every entity with its cell, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (IdOf<A>, [u32; 2])> {
        (0..self.area.len()).flat_map(move |cell| {
            self.positions_in(cell).map(move |at| (self.id(at), self.area.cell(cell)))
        })
    }

    /// The entries that are hidden because the running system has despawned their entities.
    #[inline]
    fn hidden(&self) -> Option<MutexGuard<'_, Hidden>> {
        let note = |hidden: &mut Hidden, entity| {
            let Some(position) = self.seat_of(entity) else { return };
            let cell = self.seats[position].cell;
            let survivors = hidden
                .survivors
                .entry(cell)
                .or_insert_with(|| self.seats_in(cell as usize).count());
            (*survivors, hidden.len) = (*survivors - 1, hidden.len + 1);
            hidden.emptied.extend((*survivors == 0).then_some(cell));
        };
        self.deaths.hidden(note)
    }

    #[inline(always)]
    fn is_shown(&self, position: usize) -> bool {
        !(self.deaths.watch.is_pending() && self.deaths.watch.hides::<IdOf<A>>(position))
    }

    #[inline]
    fn position(&self, entity: IdOf<A>) -> Option<usize> {
        self.seat_of(entity).filter(|&position| self.is_shown(position))
    }

    /// Like `position`, but also for a hidden entity.
    #[inline]
    fn seat_of(&self, entity: IdOf<A>) -> Option<usize> {
        let (position, generation) = entity.to_index();
        (self.seats.get(position)?.generation == generation).then_some(position)
    }

    #[inline]
    fn id(&self, position: usize) -> IdOf<A> {
        Identifier::from_index(position, self.seats[position].generation)
    }

    #[inline(always)]
    fn occupant(&self, position: u32) -> Occupant {
        self.seats
            .get(position as usize)
            .map_or(NOBODY, |it| Occupant { position, generation: it.generation })
    }

    #[inline]
    fn positions_in(&self, cell: usize) -> impl Iterator<Item = usize> + Clone {
        self.seats_in(cell).filter(|&position| self.is_shown(position))
    }

    /// Like `positions_in`, but including the hidden entities.
    #[inline]
    fn seats_in(&self, cell: usize) -> impl Iterator<Item = usize> + Clone {
        let some = |position: u32| (position != NONE).then_some(position as usize);
        // Test the bits first: they fit the cache, and the heads may not.
        let first =
            if self.vacancies.contains(cell) { None } else { some(self.heads[cell].position) };
        iter::successors(first, move |&position| some(self.seats[position].next))
    }
}

impl<A, T: Copy> Clone for Lattice<A, T> {
    fn clone(&self) -> Self {
        let (heads, vacancies, seats, values) =
            (self.heads.clone(), self.vacancies.clone(), self.seats.clone(), self.values.clone());
        Self {
            heads,
            vacancies,
            seats,
            values,
            by_cell: self.by_cell.clone(),
            deaths: self.deaths.clone(),
            ..*self
        }
    }

    fn clone_from(&mut self, source: &Self) {
        (self.area, self.is_shared, self.len) = (source.area, source.is_shared, source.len);
        self.heads.clone_from(&source.heads);
        self.vacancies.copy_from(&source.vacancies);
        self.seats.clone_from(&source.seats);
        self.values.clone_from(&source.values);
        self.by_cell.clone_from(&source.by_cell);
        self.deaths.clone_from(&source.deaths);
    }
}

impl<A, T> fmt::Debug for Lattice<A, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lattice")
            .field("area", &self.area)
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
