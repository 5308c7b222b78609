//! A lattice as the entity whose turn it is sees it.

use std::fmt;

use super::Lattice;
use crate::Key;
use crate::SystemParam;
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::extend::{Acting, Actors, Roster, TakesTurns, prefetch};
use crate::sim::live::IdOf;
use crate::sim::{Area, Dice, Live, Neighbourhood};

/// So many turns before its own, an entity's seat is prefetched, and then the cells around it.
const SEAT_AHEAD: usize = 20;
const CELLS_AHEAD: usize = 8;

/// A [`Lattice`] of any entities, values and axes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a lattice",
    label = "`Here` takes a `Lattice`; for a grid in continuous space, take `Around`"
)]
pub trait Ground: Roster<Id: Identifier<Of: ArchetypeOrFamily>> {
    /// Starts to load a seat, or the cells within `reach` of one that has been loaded.
    #[doc(hidden)]
    fn prefetch(&self, position: usize, reach: Option<u32>);
}

impl<A: ArchetypeOrFamily, T: Copy + 'static, const N: usize> Ground for Lattice<A, T, N> {
    #[inline(always)]
    fn prefetch(&self, position: usize, reach: Option<u32>) {
        let Some(seat) = self.seats.get(position) else { return };
        let Some(reach) = reach else {
            prefetch(seat);
            return self.rings.prefetch_seat(position);
        };
        self.rings.prefetch_ring(position);
        let (width, reach) = (self.area.size()[0] as usize, reach.min(3) as usize);
        let top = (seat.cell as usize).wrapping_sub(reach * width);
        for cell in (0..2 * reach + 1).map(|row| top.wrapping_add(row * width)) {
            match self.by_cell.get(cell).zip(self.is_taken.get(cell)) {
                Some((value, is_taken)) => (prefetch(value), prefetch(is_taken)).0,
                None => self.rings.prefetch_cell(cell),
            }
        }
    }
}

/// The parameter of a [`#[system(turns)]`](macro@crate::system) that gives the acting entity its place in the
/// [`Lattice`] `L`. Every change shows at once. It has dice of its own.
///
/// [The module](crate::sim) has an example.
///
/// # Panics
/// A method that needs the entity's cell panics if the entity began its turn without one, which
/// [`is_inside`](Self::is_inside) tells. One that dies or leaves during its turn can still look around from
/// its last cell, but no longer moves.
#[derive(SystemParam)]
#[ecs(crate = crate, turns, from = Parts<'w, L>)]
pub struct Here<'w, L: Ground> {
    lattice: Live<'w, L>,
    dice: Dice,
    /// That of the entity's id, which is the position of its seat.
    index: usize,
    /// The index again, once the entity has had a seat that it may lose in this turn.
    may_have_left: usize,
    /// How far the latest turn looked or walked, and so the next ones will.
    reach: std::cell::Cell<u32>,
}

type Parts<'w, L> = (Live<'w, L>, Dice, Actors<<<L as Roster>::Id as Identifier>::Of>);

impl<'w, L: Ground> From<Parts<'w, L>> for Here<'w, L> {
    #[inline]
    fn from((lattice, dice, _): Parts<'w, L>) -> Self {
        Self { lattice, dice, index: usize::MAX, may_have_left: usize::MAX, reach: 0.into() }
    }
}

impl<L: Ground> TakesTurns for Here<'_, L> {
    #[inline(always)]
    fn begin_turn(&mut self, acting: &impl Acting) {
        if let Some(coming) = acting.ahead::<<L::Id as Identifier>::Of>(SEAT_AHEAD) {
            self.lattice.prefetch(coming, None);
            if let Some(coming) = acting.ahead::<<L::Id as Identifier>::Of>(CELLS_AHEAD) {
                self.lattice.prefetch(coming, Some(self.reach.get()));
            }
        }
        self.index = acting.index::<<L::Id as Identifier>::Of>().unwrap_or(usize::MAX);
    }
}

#[cold]
#[track_caller]
fn require_former_seat<A>(had_one: bool) {
    assert!(
        had_one,
        "a `{}` has its turn but no cell: put it into the lattice with `scatter`, `spawn_here`, \
         `spawn_near`, `spawn_at` or `insert`, or ask `is_inside` first",
        std::any::type_name::<A>().rsplit("::").next().unwrap_or_default()
    );
}

impl<'w, A: ArchetypeOrFamily, T: Copy + 'static, const N: usize> Here<'w, Lattice<A, T, N>> {
    /// Whether the entity is in the lattice.
    #[must_use]
    #[inline]
    pub fn is_inside(&self) -> bool {
        self.lattice.is_seated(self.index) && self.lattice.is_shown(self.index)
    }

    /// The entity's cell.
    #[must_use]
    #[inline(always)]
    #[track_caller]
    pub fn cell(&self) -> [u32; N] {
        self.area().cell(self.cell_index())
    }

    /// What the entity carries.
    #[must_use]
    #[inline(always)]
    #[track_caller]
    pub fn value(&self) -> T {
        self.lattice.values[self.seat()]
    }

    /// Changes what the entity carries.
    #[inline]
    #[track_caller]
    pub fn set_value(&mut self, value: T) {
        if let Some(position) = self.movable() {
            self.lattice.roster.carry(position, value);
        }
    }

    /// The lattice's shape.
    #[must_use]
    #[inline(always)]
    pub fn area(&self) -> Area<N> {
        self.lattice.area
    }

    /// The whole lattice, to read.
    #[must_use]
    #[inline(always)]
    pub fn lattice(&self) -> &Lattice<A, T, N> {
        &self.lattice
    }

    /// The whole lattice, to move other entities, or to put this one in.
    #[inline(always)]
    pub fn lattice_mut(&mut self) -> &mut Live<'w, Lattice<A, T, N>> {
        self.remember_seat();
        &mut self.lattice
    }

    /// The other entities in the cell, the latest to have come first.
    #[inline]
    #[track_caller]
    pub fn cell_mates(&self) -> impl Iterator<Item = IdOf<A>> + Clone {
        let (lattice, own) = (self.lattice(), self.index);
        let mates =
            lattice.positions_in(self.cell_index()).filter(move |&position| position != own);
        mates.map(|position| lattice.id(position))
    }

    /// The entity's [cell mates](Self::cell_mates), and then those in the cells around.
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(
        &self,
        neighbourhood: Neighbourhood,
    ) -> impl Iterator<Item = IdOf<A>> + Clone {
        self.reach.set(neighbourhood.radius());
        self.cell_mates().chain(self.lattice.neighbours(self.cell(), neighbourhood))
    }

    /// How many of the [`neighbours`](Self::neighbours) carry a value for which `is_it` holds. `is_it` may
    /// also be called with the values of other entities.
    #[inline(always)]
    #[track_caller]
    pub fn count_neighbours(
        &self,
        neighbourhood: Neighbourhood,
        is_it: impl Fn(T) -> bool,
    ) -> usize {
        self.reach.set(neighbourhood.radius());
        let lattice = self.lattice();
        let around = lattice.count_around(self.cell(), neighbourhood, &is_it);
        // Nobody else is in the cell of a single lattice, unless the entity has left it.
        if !lattice.is_shared && lattice.is_seated(self.index) {
            return around;
        }
        around + self.cell_mates().filter(|&id| lattice.value_of(id).is_some_and(&is_it)).count()
    }

    /// One of the [`cell_mates`](Self::cell_mates), each as likely as any other.
    #[inline(always)]
    #[track_caller]
    pub fn random_cell_mate(&mut self) -> Option<IdOf<A>> {
        self.lattice.draw_from(self.cell_index(), self.index, &mut self.dice)
    }

    /// One of the [`neighbours`](Self::neighbours), each as likely as any other.
    #[inline]
    #[track_caller]
    pub fn random_neighbour(&mut self, neighbourhood: Neighbourhood) -> Option<IdOf<A>> {
        self.choose(|here, dice| dice.choose(here.neighbours(neighbourhood)))
    }

    /// The cells around that have no occupant.
    #[inline]
    #[track_caller]
    pub fn empty_around(
        &self,
        neighbourhood: Neighbourhood,
    ) -> impl Iterator<Item = [u32; N]> + Clone {
        self.area().around(self.cell(), neighbourhood).filter(|&cell| self.lattice.is_vacant(cell))
    }

    /// Moves to a random cell of the neighbourhood that has room, if there is one. Returns where the entity
    /// is then.
    #[inline(always)]
    #[track_caller]
    pub fn walk(&mut self, neighbourhood: Neighbourhood) -> [u32; N] {
        if let Some(position) = self.movable()
            && let Some(cell) = self.room_around(neighbourhood)
        {
            self.lattice.roster.shift(position, self.area().index_inside(cell));
            return cell;
        }
        self.cell()
    }

    /// Moves to a cell. Returns `false`, and changes nothing, if the cell is `None` or has no room.
    #[inline(always)]
    #[track_caller]
    pub fn move_to(&mut self, cell: impl Into<Option<[u32; N]>>) -> bool {
        let (Some(position), Some(cell)) = (self.movable(), cell.into()) else { return false };
        self.lattice.roster.shift_if_room(position, self.area().index(cell))
    }

    /// Moves to a random empty cell anywhere, and returns whether there was one.
    #[inline(always)]
    #[track_caller]
    pub fn move_to_empty(&mut self) -> bool {
        let Some(position) = self.movable() else { return false };
        let cell = self.lattice.vacancies().draw(&mut self.dice);
        cell.map(|cell| self.lattice.roster.shift(position, cell)).is_some()
    }

    /// Trades cells with another entity, and returns whether that is in the lattice.
    #[inline]
    #[track_caller]
    pub fn swap(&mut self, other: impl Key<A>) -> bool {
        let (Some(own), Some(other)) = (self.movable(), self.lattice.find(other)) else {
            return false;
        };
        self.lattice.roster.trade(own, other);
        true
    }

    /// Calls `spawn`, and puts the entity that it returns into this one's cell, with this one's value:
    /// `town.spawn_here(|| born.spawn(Trader { wealth: 0 }))`. It does neither if the cell has no room.
    #[inline(always)]
    #[track_caller]
    pub fn spawn_here<K: Key<A>>(&mut self, spawn: impl FnOnce() -> K) -> Option<K> {
        let (cell, value) = (self.cell_index(), self.value());
        self.catch_up();
        self.lattice.spawn_in(cell, value, spawn)
    }

    /// Like [`spawn_here`](Self::spawn_here), in a random cell of the neighbourhood that has room.
    #[inline(always)]
    #[track_caller]
    pub fn spawn_near<K: Key<A>>(
        &mut self,
        neighbourhood: Neighbourhood,
        spawn: impl FnOnce() -> K,
    ) -> Option<K> {
        self.catch_up();
        let cell = self.room_around(neighbourhood)?;
        self.lattice.spawn_in(self.area().index_inside(cell), self.value(), spawn)
    }

    /// The position of the seat that the entity has, or has had in this turn.
    #[inline(always)]
    #[track_caller]
    fn seat(&self) -> usize {
        if !self.lattice.is_seated(self.index) {
            require_former_seat::<A>(self.may_have_left == self.index);
        }
        self.index
    }

    #[inline(always)]
    fn remember_seat(&mut self) {
        if self.lattice.is_seated(self.index) {
            self.may_have_left = self.index;
        }
    }

    /// Takes the dead out of the lattice.
    #[inline(always)]
    fn catch_up(&mut self) {
        while self.lattice.deaths.watch.is_pending() {
            self.remember_seat();
            self.lattice.forget_one_pending();
        }
    }

    #[inline(always)]
    #[track_caller]
    fn cell_index(&self) -> usize {
        self.lattice.seats[self.seat()].cell as usize
    }

    /// The entity's position, unless it has died or left. The lattice has no dead entries afterwards.
    #[inline(always)]
    #[track_caller]
    fn movable(&mut self) -> Option<usize> {
        self.catch_up();
        Some(self.seat()).filter(|&position| self.lattice.is_seated(position))
    }

    #[inline(always)]
    #[track_caller]
    fn room_around(&mut self, neighbourhood: Neighbourhood) -> Option<[u32; N]> {
        self.reach.set(neighbourhood.radius());
        let cell = self.area().draw_neighbour(self.cell(), neighbourhood, &mut self.dice)?;
        if self.lattice.is_shared || self.lattice.vacancies.contains(self.area().index_inside(cell))
        {
            return Some(cell);
        }
        self.choose(|here, dice| {
            here.lattice.random_vacancy_around(here.cell(), neighbourhood, dice)
        })
    }

    /// Lends the dice beside the rest.
    #[inline(always)]
    fn choose<R>(&mut self, draw: impl FnOnce(&Self, &mut Dice) -> R) -> R {
        let mut dice = self.dice.clone();
        let drawn = draw(self, &mut dice);
        self.dice = dice;
        drawn
    }
}

impl<L: Ground + fmt::Debug> fmt::Debug for Here<'_, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Here").field(&*self.lattice).finish()
    }
}
