//! Entities in the cells of an area.

mod births;
mod changes;
mod counting;
mod here;
mod neighbours;
mod occupied;
mod rings;
#[cfg(feature = "persist")]
mod saving;
mod vacancies;

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::sync::MutexGuard;
use std::{fmt, iter};

pub use self::births::NoRoom;
use self::counting::LANES;
pub use self::here::{Ground, Here};
use self::neighbours::Neighbours;
use self::occupied::Cells;
use self::rings::Rings;
use self::vacancies::Vacancies;
use super::hidden::{Deaths, Hidden};
use super::live::IdOf;
use super::{Area, Dice, Neighbourhood};
use crate::bounds::{ArchetypeOrFamily, Identifier};

/// A seat's position and its generation. They make an id, so the occupant of a single lattice's cell is
/// known without a look at its seat.
#[derive(Clone, Copy, Default)]
struct Occupant {
    position: u32,
    generation: u32,
}

/// Where an entity is.
#[derive(Clone, Copy, Default)]
struct Seat {
    /// Zero if no entity with this index is in the lattice.
    generation: u32,
    cell: u32,
}

/// A resource that says which entities of the archetype or family `A` are in which cell. Change it
/// through [`Here`] in an entity's turn, and elsewhere through [`Live`](super::Live). Unlike a grid, a lattice shows each change at once. An entity
/// that dies leaves the lattice.
///
/// Each occupant can carry a small `T`, such as its group, so that
/// [`count_around`](Self::count_around) need not look any entity up.
///
/// [The module](crate::sim) has an example.
///
/// # Panics
/// Every method that takes a cell panics if the cell is outside the area.
pub struct Lattice<A, T = (), const N: usize = 2> {
    area: Area<N>,
    is_shared: bool,
    len: usize,
    /// Empty if cells are shared.
    vacancies: Vacancies,
    /// By packed id index.
    seats: Vec<Seat>,
    /// Indexed like `seats`. A seat keeps the value of its last entity.
    values: Vec<T>,
    /// Empty unless cells are shared.
    rings: Rings,
    /// By cell, and empty if cells are shared: the latest occupant, and a one if it is still there.
    holders: Vec<Occupant>,
    is_taken: Vec<u8>,
    /// Likewise its value, so that counting reads rows of those. The first entity's value fills the list.
    by_cell: Vec<T>,
    deaths: Deaths,
    of: PhantomData<fn() -> A>,
}

/// A lattice in a [box](Area::cubic), whose cells are `[x, y, z]`.
pub type Lattice3<A, T = ()> = Lattice<A, T, 3>;

impl<A: ArchetypeOrFamily, T: Copy, const N: usize> Lattice<A, T, N> {
    /// Makes an empty lattice with room for one entity in each cell.
    pub fn single(area: Area<N>) -> Self {
        let (holders, is_taken) =
            (vec![Occupant::default(); area.len()], vec![0; area.len() + LANES]);
        Self {
            holders,
            is_taken,
            vacancies: Vacancies::all(area.len()),
            ..Self::without_cells(area)
        }
    }

    /// Makes an empty lattice with room for any number in each cell.
    pub fn shared(area: Area<N>) -> Self {
        Self { is_shared: true, rings: Rings::new(area.len()), ..Self::without_cells(area) }
    }

    fn without_cells(area: Area<N>) -> Self {
        let (seats, values, rings, holders, is_taken, by_cell, deaths, of) = Default::default();
        let (is_shared, len, vacancies) = (false, 0, Vacancies::all(0));
        Self {
            area,
            is_shared,
            len,
            vacancies,
            seats,
            values,
            rings,
            holders,
            is_taken,
            by_cell,
            deaths,
            of,
        }
    }

    /// The lattice's shape.
    #[inline]
    pub fn area(&self) -> Area<N> {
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
        self.vacancies().len() + self.hidden().map_or(0, |it| it.emptied.len())
    }

    /// Where an entity is, if it is in the lattice.
    #[inline(always)]
    pub fn cell_of(&self, entity: impl Into<IdOf<A>>) -> Option<[u32; N]> {
        Some(self.area.cell(self.seats[self.position(entity.into())?].cell as usize))
    }

    /// What an entity carries, if it is in the lattice.
    #[inline]
    pub fn value_of(&self, entity: impl Into<IdOf<A>>) -> Option<T> {
        Some(self.values[self.position(entity.into())?])
    }

    /// The entities in a cell, the latest to have come first.
    #[inline]
    #[track_caller]
    pub fn occupants(&self, cell: [u32; N]) -> impl Iterator<Item = IdOf<A>> + Clone {
        self.positions_in(self.area.index(cell)).map(|position| self.id(position))
    }

    /// The entities in the cells [around](Area::around) a cell.
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(
        &self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> impl Iterator<Item = IdOf<A>> + Clone {
        Neighbours::around(self, cell, neighbourhood)
    }

    /// Whether a cell has no occupant.
    #[inline]
    #[track_caller]
    pub fn is_vacant(&self, cell: [u32; N]) -> bool {
        let mut seats = self.seats_in(self.area.index(cell));
        seats.clone().next().is_none()
            || self.deaths.watch.is_pending() && !seats.any(|position| self.is_shown(position))
    }

    /// One of the entities in a cell, each as likely as any other.
    #[inline(always)]
    #[track_caller]
    pub fn random_occupant(&self, cell: [u32; N], dice: &mut Dice) -> Option<IdOf<A>> {
        self.draw_from(self.area.index(cell), usize::MAX, dice)
    }

    /// A random occupant of a cell, but not the one in the seat `except`.
    #[inline(always)]
    fn draw_from(&self, cell: usize, except: usize, dice: &mut Dice) -> Option<IdOf<A>> {
        let (mut drawn, mut count) = (usize::MAX, 0_u32);
        for position in self.seats_in(cell) {
            if position != except && self.is_shown(position) {
                // One walk, in which the `nth` replaces the choice with a chance of one in `n`.
                count += 1;
                let is_drawn = count == 1 || dice.range(0..count) == 0;
                drawn = select_unpredictable(is_drawn, position, drawn);
            }
        }
        (count > 0).then(|| self.id(drawn))
    }

    #[inline(always)]
    fn vacancies(&self) -> &Vacancies {
        if self.is_shared { self.rings.vacancies() } else { &self.vacancies }
    }

    /// The lattice must have no dead entries.
    #[inline]
    fn random_vacancy_around(
        &self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
        dice: &mut Dice,
    ) -> Option<[u32; N]> {
        let empty = Cells::<N, true>::around(self.vacancies(), self.area, cell, neighbourhood);
        dice.choose(empty).map(|cell| self.area.cell(cell))
    }

    /// A cell without an occupant, each as likely as any other, in constant time however few there are.
    #[inline]
    pub fn random_empty(&self, dice: &mut Dice) -> Option<[u32; N]> {
        let emptied = self.hidden().filter(|it| !it.emptied.is_empty()).and_then(|hidden| {
            hidden
                .emptied
                .get(dice.range(0..hidden.emptied.len() + self.vacancies().len()))
                .copied()
        });
        Some(
            self.area
                .cell(emptied.map(|cell| cell as usize).or_else(|| self.vacancies().draw(dice))?),
        )
    }

    /// Every entity with its cell, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (IdOf<A>, [u32; N])> {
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
    fn is_seated(&self, position: usize) -> bool {
        self.seats.get(position).is_some_and(|seat| seat.generation != 0)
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

    #[inline]
    fn positions_in(&self, cell: usize) -> impl Iterator<Item = usize> + Clone {
        self.seats_in(cell).filter(|&position| self.is_shown(position))
    }

    /// Like `positions_in`, but including the hidden entities.
    #[inline(always)]
    fn seats_in(&self, cell: usize) -> impl Iterator<Item = usize> + Clone {
        let first = match self.is_shared {
            true => self.rings.first_if_any(cell),
            // The bits fit the cache, and the cells may not.
            false => (!self.vacancies.contains(cell)).then(|| self.holders[cell].position as usize),
        };
        iter::successors(first, move |&it| if self.is_shared { self.rings.after(it) } else { None })
    }
}

impl<A, T: Copy, const N: usize> Clone for Lattice<A, T, N> {
    fn clone(&self) -> Self {
        let (seats, values, rings, holders, is_taken, by_cell, deaths) = Default::default();
        let vacancies = Vacancies::all(0);
        let mut copy =
            Self { vacancies, seats, values, rings, holders, is_taken, by_cell, deaths, ..*self };
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        (self.area, self.is_shared, self.len) = (source.area, source.is_shared, source.len);
        self.rings.copy_from(&source.rings);
        self.holders.clone_from(&source.holders);
        self.vacancies.copy_from(&source.vacancies);
        self.seats.clone_from(&source.seats);
        self.values.clone_from(&source.values);
        self.is_taken.clone_from(&source.is_taken);
        self.by_cell.clone_from(&source.by_cell);
        self.deaths.clone_from(&source.deaths);
    }
}

impl<A, T, const N: usize> fmt::Debug for Lattice<A, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lattice")
            .field("area", &self.area)
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
