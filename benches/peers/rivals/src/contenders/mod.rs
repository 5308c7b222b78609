//! How each library spawns, despawns, and adds and removes components. Its loops are in the
//! workloads, beside everyone else's.
//!
//! A contender has one configuration for all workloads, with room for everything [`Optional`].
//! Every timed method takes a whole batch, so that a library can look its storages up once.

pub mod bevy;
pub mod flecs;
pub mod gecs;
pub mod hand;
pub mod hecs;
pub mod shipyard;
pub mod sparsey;
pub mod specs;

use crate::creature::{Creature, Optional};
use crate::race::{Contender, Race};
use crate::rng::hash;

/// A world of creatures.
pub trait Population: Sized + 'static {
    type Id: Copy + 'static;

    /// Spawns a batch into an empty world, and returns the ids in order.
    fn populate(&mut self, creatures: &[Creature]) -> Vec<Self::Id>;

    /// Spawns with a call for each, and returns the ids in order.
    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<Self::Id>;

    /// Despawns some, spawns others and leaves no work for later. Returns the new ids in order.
    fn replace(&mut self, dead: &[Self::Id], born: &[Creature]) -> Vec<Self::Id>;

    /// Of all the creatures, in any order.
    fn checksum(&self) -> u64;

    fn populated(mut self, creatures: &[Creature]) -> Self {
        self.populate(creatures);
        self
    }

    /// For a step whose work all shows in the creatures.
    fn contender(self, step: impl FnMut(&mut Self) + 'static) -> Contender {
        Contender::new(self, step, |world| world.checksum())
    }
}

/// A world whose creatures can gain and lose a `C`.
pub trait Attach<C: Optional>: Population {
    fn attach(&mut self, values: impl Iterator<Item = (Self::Id, C)> + Clone);

    fn detach(&mut self, ids: &[Self::Id]);

    /// Removes one and returns it. This is for checksums, and is never timed.
    fn take(&mut self, id: Self::Id) -> Option<C>;

    /// Attaches the `n`th value to the `n`th id.
    fn attach_to(&mut self, ids: &[Self::Id]) {
        self.attach(ids.iter().enumerate().map(|(n, &id)| (id, C::nth(n))));
    }

    /// Takes the `C` of whoever has one, and hashes who had what.
    fn confiscate(&mut self, ids: &[Self::Id]) -> u64 {
        hash(ids.iter().map(|&id| self.take(id).map_or(u64::MAX, C::fingerprint)))
    }
}

/// A workload that is written once, for any [`Population`].
pub trait ForAll {
    fn contender<W: Population>(&self, empty: fn() -> W) -> Contender;
}

pub(crate) fn enter_all(race: Race, workload: &impl ForAll) -> Race {
    race.enter("hand", || workload.contender(<hand::Hand>::default))
        .enter("bevy", || workload.contender(bevy::Tables::default))
        .enter("flecs", || workload.contender(flecs::Tables::default))
        .enter("gecs", || workload.contender(gecs::Gecs::new))
        .enter("hecs", || workload.contender(hecs::World::new))
        .enter("shipyard", || workload.contender(shipyard::World::new))
        .enter("sparsey", || workload.contender(sparsey::ungrouped))
        .enter("sparsey_grouped", || workload.contender(sparsey::grouped))
        .enter("specs", || workload.contender(<specs::Specs>::default))
}
