//! Putting entities into a lattice, moving them and taking them out.

use std::mem;

use super::{Lattice, NONE, Seat};
use crate::Key;
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::extend::{DeathWatch, Roster};
use crate::sim::Live;
use crate::sim::live::{IdOf, TakeLiveInASystemOrCallLiveOf};

impl<A: ArchetypeOrFamily> Live<'_, Lattice<A>> {
    /// Puts an entity into a cell, or moves it there. Returns `false`, and changes nothing, if the
    /// entity is dead, the cell is `None`, or the cell has no room.
    ///
    /// A system fails if `insert` refuses one of its newborns. To prevent that, the system can find
    /// another cell for the entity, despawn it, or call [`remove`](Self::remove) to let it live
    /// without a cell.
    #[inline]
    #[track_caller]
    #[must_use = "without room, the entity is left without a cell"]
    pub fn insert(&mut self, entity: impl Key<A>, cell: impl Into<Option<[u32; 2]>>) -> bool {
        self.insert_with(entity, cell, ())
    }
}

impl<A: ArchetypeOrFamily, T: Copy + 'static> Live<'_, Lattice<A, T>> {
    /// Like [`insert`](Self::insert), with the value that the entity carries from now on.
    #[inline]
    #[track_caller]
    #[must_use = "without room, the entity is left without a cell"]
    pub fn insert_with(
        &mut self,
        entity: impl Key<A>,
        cell: impl Into<Option<[u32; 2]>>,
        value: T,
    ) -> bool {
        let Some(entity) = self.id(entity) else { return false };
        let cell = if let Some(cell) = cell.into() { Some(self.area.index(cell)) } else { None };
        if !self.entities.is_alive(entity) {
            return false;
        }
        let is_placed = cell.is_some_and(|cell| self.roster.put(entity, cell, value));
        if !is_placed || self.unplaced.as_ref().is_some_and(|all| !all.is_empty()) {
            self.review_placement(entity);
        }
        is_placed
    }

    /// Updates the list of newborns without a cell, which the system's commit checks.
    #[cold]
    fn review_placement(&mut self, entity: IdOf<A>) {
        let is_homeless = self.entities.is_newborn(entity) && self.seat_of(entity).is_none();
        let Some(unplaced) = &mut self.unplaced else { return };
        if is_homeless {
            unplaced.insert(A::to_any(entity));
        } else {
            unplaced.remove(&A::to_any(entity));
        }
    }

    /// Moves an entity with its value. Returns `false`, and changes nothing, if the entity is not
    /// in the lattice, the cell is `None`, or the cell has no room.
    #[inline(always)]
    #[track_caller]
    pub fn move_to(&mut self, entity: impl Key<A>, cell: impl Into<Option<[u32; 2]>>) -> bool {
        let (Some(position), Some(cell)) = (self.find(entity), cell.into()) else { return false };
        let cell = self.area.index(cell);
        let has_room = self.is_shared
            || self.vacancies.contains(cell)
            || self.seats[position].cell as usize == cell;
        if has_room {
            self.roster.shift(position, cell);
        }
        has_room
    }

    /// Lets two entities trade cells, and returns whether both are in the lattice.
    pub fn swap(&mut self, a: impl Key<A>, b: impl Key<A>) -> bool {
        let (Some(a), Some(b)) = (self.find(a), self.find(b)) else { return false };
        if a != b {
            let [first, second] = [a, b].map(|position| {
                (self.seats[position].cell as usize, self.roster.take_from_cell(position))
            });
            self.roster.put_in_cell(a, second.0, first.1);
            self.roster.put_in_cell(b, first.0, second.1);
        }
        true
    }

    /// Takes an entity out, and returns its value if it was there. An entity that dies leaves by
    /// itself.
    #[inline]
    pub fn remove(&mut self, entity: impl Key<A>) -> Option<T> {
        let entity = self.id(entity)?;
        let Some(position) = self.seat_of(entity) else {
            self.unplaced.as_mut()?.remove(&A::to_any(entity));
            return None;
        };
        self.roster.vacate(position)
    }

    #[inline]
    fn find(&mut self, entity: impl Key<A>) -> Option<usize> {
        let entity = self.id(entity)?;
        self.seat_of(entity)
    }
}

impl<A: ArchetypeOrFamily, T: Copy> Lattice<A, T> {
    #[inline]
    fn has_room(&self, position: usize, cell: usize) -> bool {
        self.is_shared
            || self.vacancies.contains(cell)
            || self.heads[cell].position as usize == position
    }

    /// Returns whether there was room.
    #[inline]
    pub(super) fn put(&mut self, entity: IdOf<A>, cell: usize, value: T) -> bool {
        let (position, generation) = entity.to_index();
        if !self.has_room(position, cell) {
            return false;
        }
        if position >= self.seats.len() {
            self.seats.resize(position + 1, Seat::default());
            self.values.resize(position + 1, None);
        } else if self.seats[position].generation != 0 {
            self.vacate(position);
        }
        (self.seats[position].generation, self.len) = (generation, self.len + 1);
        self.put_in_cell(position, cell, Some(value));
        true
    }

    #[inline]
    fn vacate(&mut self, position: usize) -> Option<T> {
        (self.seats[position].generation, self.len) = (0, self.len - 1);
        self.take_from_cell(position)
    }

    #[inline(always)]
    fn shift(&mut self, position: usize, cell: usize) {
        if self.is_shared {
            self.unlink(position);
            self.link(position, cell);
        } else {
            let from = mem::replace(&mut self.seats[position].cell, cell as u32) as usize;
            self.heads[cell] = self.occupant(position as u32);
            (self.by_cell[from], self.by_cell[cell]) = (None, self.values[position]);
            self.vacancies.set(from, true);
            self.vacancies.set(cell, false);
        }
    }

    #[inline]
    fn take_from_cell(&mut self, position: usize) -> Option<T> {
        self.unlink(position);
        if !self.is_shared {
            self.by_cell[self.seats[position].cell as usize] = None;
        }
        self.values[position].take()
    }

    #[inline]
    fn put_in_cell(&mut self, position: usize, cell: usize, value: Option<T>) {
        self.link(position, cell);
        self.values[position] = value;
        if !self.is_shared {
            self.by_cell[cell] = value;
        }
    }

    #[inline]
    fn unlink(&mut self, position: usize) {
        let Seat { cell, previous, next, .. } = self.seats[position];
        match previous {
            NONE => self.heads[cell as usize] = self.occupant(next),
            _ => self.seats[previous as usize].next = next,
        }
        if next != NONE {
            self.seats[next as usize].previous = previous;
        }
        self.vacancies.set(cell as usize, previous & next == NONE);
    }

    #[inline]
    fn link(&mut self, position: usize, cell: usize) {
        let next = if self.vacancies.contains(cell) { NONE } else { self.heads[cell].position };
        if next != NONE {
            self.seats[next as usize].previous = position as u32;
        }
        self.heads[cell] = self.occupant(position as u32);
        let seat = &mut self.seats[position];
        (seat.cell, seat.previous, seat.next) = (cell as u32, NONE, next);
        self.vacancies.set(cell, false);
    }
}

#[doc(hidden)]
impl<A, T> Lattice<A, T>
where
    Self: TakeLiveInASystemOrCallLiveOf,
{
    pub fn insert(&self) {}
    pub fn insert_with(&self) {}
    pub fn move_to(&self) {}
    pub fn swap(&self) {}
    pub fn remove(&self) {}
}

impl<A: ArchetypeOrFamily, T: Copy + 'static> Roster for Lattice<A, T> {
    type Id = A::Id;

    const DEATH_WATCH: Option<fn(&mut Self) -> Option<&mut DeathWatch>> =
        Some(|it| Some(&mut it.deaths.watch));
    const REFUSES_THE_DEAD: bool = true;

    fn ids(&self) -> Vec<A::Id> {
        self.iter().map(|it| it.0).collect()
    }

    #[inline]
    fn forget(&mut self, entity: A::Id) -> bool {
        self.seat_of(entity).map(|position| self.vacate(position)).is_some()
    }
}
