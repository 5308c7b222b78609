//! bevy_ecs. A creature's fields are always in tables; what comes and goes is in either storage.

use bevy_ecs::component::{Mutable, StorageType};
use bevy_ecs::prelude::*;

use super::{Attach, Population};
use crate::creature::{
    BirthT, Creature, Energy, Optional, Pos, Vel, advance_all, component_fingerprint,
};
use crate::rng::unordered;

#[derive(Default)]
pub struct Bevy<const SPARSE: bool>(pub World);

pub type Tables = Bevy<false>;
pub type SparseSets = Bevy<true>;

/// A `C` as a component, kept in a sparse set or in the tables.
pub struct Stored<C, const SPARSE: bool>(pub C);

impl<C: Send + Sync + 'static, const SPARSE: bool> Component for Stored<C, SPARSE> {
    const STORAGE_TYPE: StorageType =
        if SPARSE { StorageType::SparseSet } else { StorageType::Table };
    type Mutability = Mutable;
}

/// Why `contiguous_iter` cannot fail.
pub const DENSE: &str = "the query names only table components";

pub fn motion(mut all: Query<(&mut Pos, &Vel)>) {
    for (mut pos, vel) in all.contiguous_iter_mut().expect(DENSE) {
        advance_all(pos.bypass_change_detection(), vel);
    }
}

impl<const SPARSE: bool> Population for Bevy<SPARSE> {
    type Id = Entity;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        self.0.spawn_batch(creatures.iter().map(Creature::components)).collect()
    }

    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        creatures.iter().map(|it| self.0.spawn(it.components()).id()).collect()
    }

    fn replace(&mut self, dead: &[Entity], born: &[Creature]) -> Vec<Entity> {
        for &entity in dead {
            self.0.despawn(entity);
        }
        // An app does this once a frame. Without it the log of removals grows for ever.
        self.0.clear_trackers();
        self.populate(born)
    }

    fn checksum(&self) -> u64 {
        let mut all = self.0.try_query::<(&Pos, &Energy, &BirthT)>().expect("some were spawned");
        unordered(all.iter(&self.0).map(component_fingerprint))
    }
}

impl<C: Optional, const SPARSE: bool> Attach<C> for Bevy<SPARSE> {
    fn attach(&mut self, values: impl Iterator<Item = (Entity, C)>) {
        self.0.insert_batch(values.map(|(entity, value)| (entity, Stored::<C, SPARSE>(value))));
    }

    fn detach(&mut self, ids: &[Entity]) {
        for &entity in ids {
            self.0.entity_mut(entity).remove::<Stored<C, SPARSE>>();
        }
        self.0.clear_trackers();
    }

    fn take(&mut self, entity: Entity) -> Option<C> {
        self.0.entity_mut(entity).take::<Stored<C, SPARSE>>().map(|stored| stored.0)
    }
}

/// For systems that each wait for the last, this is faster than the default.
pub(crate) fn schedule_on_one_thread() -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(bevy_ecs::schedule::SingleThreadedExecutor::new());
    schedule
}
