//! Putting entities into a lattice, moving them and taking them out.

use super::{Lattice, Occupant, Seat};
use crate::Key;
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::extend::{DeathWatch, Roster};
use crate::sim::Live;
use crate::sim::live::{IdOf, TakeLiveInASystemOrCallLiveOf};

impl<A: ArchetypeOrFamily, const N: usize> Live<'_, Lattice<A, (), N>> {
    /// Puts an entity into a cell, or moves it there. Returns `false`, and changes nothing, if the
    /// entity is dead, the cell is `None`, or the cell has no room.
    ///
    /// A system fails if `insert` refuses one of its newborns. To prevent that, the system can find
    /// another cell for the entity, despawn it, or call [`remove`](Self::remove) to let it live
    /// without a cell.
    #[inline]
    #[track_caller]
    #[must_use = "without room, the entity is left without a cell"]
    pub fn insert(&mut self, entity: impl Key<A>, cell: impl Into<Option<[u32; N]>>) -> bool {
        self.insert_with(entity, cell, ())
    }
}

impl<A: ArchetypeOrFamily, T: Copy + 'static, const N: usize> Live<'_, Lattice<A, T, N>> {
    /// Like [`insert`](Self::insert), with the value that the entity carries from now on.
    #[inline]
    #[track_caller]
    #[must_use = "without room, the entity is left without a cell"]
    pub fn insert_with(
        &mut self,
        entity: impl Key<A>,
        cell: impl Into<Option<[u32; N]>>,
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
    pub fn move_to(&mut self, entity: impl Key<A>, cell: impl Into<Option<[u32; N]>>) -> bool {
        let (Some(position), Some(cell)) = (self.find(entity), cell.into()) else { return false };
        self.roster.shift_if_room(position, self.area.index(cell))
    }

    /// Lets two entities trade cells, and returns whether both are in the lattice.
    pub fn swap(&mut self, a: impl Key<A>, b: impl Key<A>) -> bool {
        let (Some(a), Some(b)) = (self.find(a), self.find(b)) else { return false };
        self.roster.trade(a, b);
        true
    }

    /// Changes what an entity carries, and returns whether it is in the lattice.
    #[inline]
    pub fn set_value(&mut self, entity: impl Key<A>, value: T) -> bool {
        self.find(entity).map(|position| self.roster.carry(position, value)).is_some()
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
        self.roster.vacate(position);
        Some(self.values[position])
    }

    #[inline]
    pub(super) fn find(&mut self, entity: impl Key<A>) -> Option<usize> {
        let entity = self.id(entity)?;
        self.seat_of(entity)
    }
}

impl<A: ArchetypeOrFamily, T: Copy, const N: usize> Lattice<A, T, N> {
    #[inline(always)]
    fn has_room(&self, position: usize, cell: usize) -> bool {
        // The seat is in the cache, and the cell's holder is not.
        self.is_shared
            || self.vacancies.contains(cell)
            || self.is_seated(position) && self.seats[position].cell as usize == cell
    }

    /// Returns whether there was room.
    #[inline(always)]
    pub(super) fn put(&mut self, entity: IdOf<A>, cell: usize, value: T) -> bool {
        let (position, generation) = entity.to_index();
        if !self.has_room(position, cell) {
            return false;
        }
        if self.seats.get(position).is_none_or(|seat| seat.generation != 0) {
            self.clear_seat(position, value);
        }
        (self.seats[position].generation, self.values[position]) = (generation, value);
        self.len += 1;
        self.enter_cell(position, cell);
        true
    }

    /// Makes sure that a seat exists and is free.
    #[inline(never)]
    fn clear_seat(&mut self, position: usize, value: T) {
        if position < self.seats.len() {
            return self.vacate(position);
        }
        let len = (position + 1).next_multiple_of(64);
        if self.is_shared {
            self.rings.grow(len);
        }
        self.by_cell.resize(self.is_taken.len(), value);
        self.seats.resize(len, Seat::default());
        self.values.resize(len, value);
    }

    #[inline(always)]
    fn vacate(&mut self, position: usize) {
        (self.seats[position].generation, self.len) = (0, self.len - 1);
        self.leave_cell(position);
    }

    #[inline]
    pub(super) fn carry(&mut self, position: usize, value: T) {
        self.values[position] = value;
        if !self.is_shared {
            self.by_cell[self.seats[position].cell as usize] = value;
        }
    }

    #[inline(always)]
    pub(super) fn shift_if_room(&mut self, position: usize, cell: usize) -> bool {
        self.has_room(position, cell).then(|| self.shift(position, cell)).is_some()
    }

    #[inline(always)]
    pub(super) fn shift(&mut self, position: usize, cell: usize) {
        if self.is_shared {
            let from = std::mem::replace(&mut self.seats[position].cell, cell as u32);
            return self.rings.shift(position, Some(from as usize), Some(cell));
        }
        self.leave_cell(position);
        self.enter_cell(position, cell);
    }

    pub(super) fn trade(&mut self, a: usize, b: usize) {
        if a != b {
            let (first, second) = (self.seats[a].cell as usize, self.seats[b].cell as usize);
            self.leave_cell(a);
            self.leave_cell(b);
            self.enter_cell(a, second);
            self.enter_cell(b, first);
        }
    }

    #[inline(always)]
    fn leave_cell(&mut self, position: usize) {
        let cell = self.seats[position].cell as usize;
        if self.is_shared {
            self.rings.shift(position, Some(cell), None);
        } else {
            self.is_taken[cell] = 0;
            self.vacancies.set(cell, true);
        }
    }

    #[inline(always)]
    fn enter_cell(&mut self, position: usize, cell: usize) {
        let Seat { generation, cell: its } = &mut self.seats[position];
        *its = cell as u32;
        if self.is_shared {
            self.rings.shift(position, None, Some(cell));
        } else {
            self.holders[cell] = Occupant { position: position as u32, generation: *generation };
            (self.is_taken[cell], self.by_cell[cell]) = (1, self.values[position]);
            self.vacancies.set(cell, false);
        }
    }
}

#[doc(hidden)]
impl<A, T, const N: usize> Lattice<A, T, N>
where
    Self: TakeLiveInASystemOrCallLiveOf,
{
    pub fn insert_with(&self) {}
    pub fn move_to(&self) {}
    pub fn swap(&self) {}
    pub fn set_value(&self) {}
    pub fn spawn_with(&self) {}
    pub fn remove(&self) {}
}

/// Like [`TakeLiveInASystemOrCallLiveOf`], for the methods that `Live` lacks if the lattice has values.
pub trait TakeLiveAndWithValuesCallInsertWithOrSpawnWith {}

#[doc(hidden)]
impl<A, T, const N: usize> Lattice<A, T, N>
where
    Self: TakeLiveAndWithValuesCallInsertWithOrSpawnWith,
{
    pub fn insert(&self) {}
    pub fn spawn_at(&self) {}
}

impl<A: ArchetypeOrFamily, T: Copy + 'static, const N: usize> Roster for Lattice<A, T, N> {
    type Id = A::Id;

    const DEATH_WATCH: Option<fn(&mut Self) -> Option<&mut DeathWatch>> =
        Some(|it| Some(&mut it.deaths.watch));
    const REFUSES_THE_DEAD: bool = true;

    fn ids(&self) -> Vec<A::Id> {
        self.iter().map(|it| it.0).collect()
    }

    #[inline(always)]
    fn forget(&mut self, entity: A::Id) -> bool {
        self.seat_of(entity).map(|position| self.vacate(position)).is_some()
    }
}
