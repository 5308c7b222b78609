//! How each library spawns, despawns, and adds and removes components. Its loops are in the
//! workloads, beside everyone else's.
//!
//! Every timed method takes a whole batch, so that a library can look its storages up once.

pub mod bevy;
pub mod gecs;
pub mod hand;
mod hecs;
pub mod shipyard;
pub mod slotwise;
pub mod sparsey;

use crate::creature::{Creature, Pos, Vel};
use crate::race::Race;

/// A world of creatures.
pub trait Population: Sized + 'static {
    type Id: Copy + 'static;

    /// Spawns a batch into an empty world, and returns the ids in order.
    fn populate(&mut self, creatures: &[Creature]) -> Vec<Self::Id>;

    /// Despawns some, spawns others and leaves no work for later. Returns the new ids in order.
    fn replace(&mut self, dead: &[Self::Id], born: &[Creature]) -> Vec<Self::Id>;

    /// Of all the creatures, in any order.
    fn checksum(&self) -> u64;

    fn populated(mut self, creatures: &[Creature]) -> Self {
        self.populate(creatures);
        self
    }
}

/// A world whose creatures can gain and lose a `C`.
pub trait Attach<C>: Population {
    fn attach(&mut self, values: impl Iterator<Item = (Self::Id, C)> + Clone);

    fn detach(&mut self, ids: &[Self::Id]);

    /// Removes one and returns it. This is for checksums, and is never timed.
    fn take(&mut self, id: Self::Id) -> Option<C>;
}

impl Race {
    /// Enters a world whose creatures show all the work that was done.
    pub(crate) fn enter_world<W: Population>(
        self,
        name: &'static str,
        world: W,
        step: impl FnMut(&mut W) + 'static,
    ) -> Self {
        self.enter(name, world, step, W::checksum)
    }
}

/// A workload that is written once, for any [`Population`].
pub(crate) trait ForAll: Sized {
    fn enter<W: Population>(&self, race: Race, name: &'static str, empty: fn() -> W) -> Race;

    fn enter_all(&self, race: Race) -> Race {
        let race = self.enter(race, "hand", <hand::Hand>::default);
        let race = self.enter(race, "slotwise", slotwise::Plain::default);
        let race = self.enter(race, "bevy", bevy::Tables::default);
        let race = self.enter(race, "hecs", ::hecs::World::new);
        let race = self.enter(race, "shipyard", ::shipyard::World::new);
        let race = self.enter(race, "sparsey", sparsey::ungrouped::<(Pos, Vel)>);
        let race = self.enter(race, "sparsey_grouped", sparsey::grouped::<(Pos, Vel)>);
        self.enter(race, "gecs", gecs::Gecs::new)
    }
}
