//! gecs. Its entities never gain or lose a component, so it sits out the workloads where they do.

use gecs::prelude::*;

use super::Population;
use crate::creature::{BirthT, Creature, Energy, Pos, Vel, component_fingerprint};
use crate::rng::unordered;

ecs_world! {
    ecs_name!(Gecs);
    ecs_archetype!(Creatures, dyn, Pos, Vel, Energy, BirthT);
}

/// The fingerprints of an archetype's creatures, in row order.
pub fn fingerprints<A>(archetype: &A) -> Vec<u64>
where
    A: Archetype + ArchetypeHas<Pos> + ArchetypeHas<Energy> + ArchetypeHas<BirthT>,
{
    let pos = archetype.borrow_slice::<Pos>();
    let (energy, birth_t) =
        (archetype.borrow_slice::<Energy>(), archetype.borrow_slice::<BirthT>());
    (0..pos.len())
        .map(|row| component_fingerprint((&pos[row], &energy[row], &birth_t[row])))
        .collect()
}

impl Population for Gecs {
    type Id = Entity<Creatures>;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<Self::Id> {
        // Only a new world can reserve.
        *self = Self::with_capacity(creatures.len());
        self.spawn_each(creatures)
    }

    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<Self::Id> {
        creatures.iter().map(|it| self.creatures.create(it.components())).collect()
    }

    fn replace(&mut self, dead: &[Self::Id], born: &[Creature]) -> Vec<Self::Id> {
        for &entity in dead {
            self.creatures.destroy(entity);
        }
        self.spawn_each(born)
    }

    fn checksum(&self) -> u64 {
        unordered(fingerprints(&self.creatures))
    }
}
