//! Spawning entities into a lattice, so that none is left without a cell.

use std::fmt;

use super::{Ground, Lattice};
use crate::bounds::{ArchetypeOrFamily, ListedIn};
use crate::sim::live::IdOf;
use crate::sim::{Clock, Clocked, Live};
use crate::{Archetype, HasArchetype, HasResource, Id, Key};

/// So many births before its own, the seat of a newborn is prefetched.
const BIRTHS_AHEAD: usize = 3;

/// A lattice has fewer empty cells than there are entities to put into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoRoom {
    wanted: usize,
    empty: usize,
}

impl fmt::Display for NoRoom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entities do not fit into a lattice's {} empty cells", self.wanted, self.empty)
    }
}

impl std::error::Error for NoRoom {}

impl<A: ArchetypeOrFamily, const N: usize> Lattice<A, (), N> {
    /// Spawns entities into a world, each in a random cell of its lattice that has room, and returns their ids.
    ///
    /// # Errors
    /// If there is no room for them all. None is spawned then.
    pub fn scatter<W, B: Archetype>(
        world: &mut W,
        rows: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Id<B>>, NoRoom>
    where
        W: HasResource<Self> + HasResource<Clock> + HasArchetype<B>,
        A: ListedIn<W>,
        Id<B>: Into<IdOf<A>>,
    {
        Self::scatter_with(world, rows.into_iter().map(|row| (row, ())))
    }
}

impl<A: ArchetypeOrFamily, T: Copy + 'static, const N: usize> Lattice<A, T, N> {
    /// Like [`scatter`](Lattice::scatter), for entities that each come with the value that they carry.
    ///
    /// # Errors
    /// If there is no room for them all. None is spawned then.
    pub fn scatter_with<W, B: Archetype>(
        world: &mut W,
        rows: impl IntoIterator<Item = (B, T)>,
    ) -> Result<Vec<Id<B>>, NoRoom>
    where
        W: HasResource<Self> + HasResource<Clock> + HasArchetype<B>,
        A: ListedIn<W>,
        Id<B>: Into<IdOf<A>>,
    {
        let (lattice, mut rows) = (Live::<Self>::of(world), rows.into_iter());
        let room = if lattice.is_shared { usize::MAX } else { lattice.empty_cells() };
        let (fitting, values): (Vec<_>, Vec<_>) = rows.by_ref().take(room).unzip();
        if rows.next().is_some() {
            return Err(NoRoom { wanted: room + 1 + rows.size_hint().0, empty: room });
        }
        let (ids, mut dice) = (world.spawn_batch(fitting), world.dice());
        let Live { roster, entities, .. } = Live::<Self>::of(world);
        for (id, value) in ids.iter().map(|&id| id.into()).zip(values) {
            let cell = match roster.is_shared {
                true => Some(dice.range(0..roster.area.len())),
                false => roster.vacancies.draw(&mut dice),
            };
            // One whose owner is dead has died at once.
            if let Some(cell) = cell.filter(|_| entities.is_alive(id)) {
                roster.put(id, cell, value);
            }
        }
        Ok(ids)
    }
}

impl<A: ArchetypeOrFamily, const N: usize> Live<'_, Lattice<A, (), N>> {
    /// Calls `spawn` if there is a cell and it has room, and puts the entity that it returns there:
    /// `ground.spawn_at(cell, || born.spawn(Ant))`.
    #[inline]
    #[track_caller]
    pub fn spawn_at<K: Key<A>>(
        &mut self,
        cell: impl Into<Option<[u32; N]>>,
        spawn: impl FnOnce() -> K,
    ) -> Option<K> {
        self.spawn_with(cell, (), spawn)
    }
}

impl<A: ArchetypeOrFamily, T: Copy + 'static, const N: usize> Live<'_, Lattice<A, T, N>> {
    /// Like [`spawn_at`](Live::spawn_at), with the value that the entity carries.
    #[inline(always)]
    #[track_caller]
    pub fn spawn_with<K: Key<A>>(
        &mut self,
        cell: impl Into<Option<[u32; N]>>,
        value: T,
        spawn: impl FnOnce() -> K,
    ) -> Option<K> {
        let cell = self.area.index(cell.into()?);
        self.catch_up();
        self.spawn_in(cell, value, spawn)
    }

    /// The lattice must have no dead entries.
    #[inline(always)]
    pub(super) fn spawn_in<K: Key<A>>(
        &mut self,
        cell: usize,
        value: T,
        spawn: impl FnOnce() -> K,
    ) -> Option<K> {
        let newborn = (self.is_shared || self.vacancies.contains(cell)).then(spawn)?;
        if let Some(id) = self.id(newborn)
            && self.entities.is_alive(id)
        {
            self.roster.put(id, cell, value);
            if let Some(position) = self.entities.birth_ahead(id, BIRTHS_AHEAD) {
                self.prefetch(position, None);
            }
        }
        Some(newborn)
    }
}
