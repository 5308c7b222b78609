//! shipyard, with no component tracked.

pub use shipyard::World;
use shipyard::{
    AddComponent, AllStoragesViewMut, Component, Delete, EntitiesViewMut, EntityId, IntoIter, View,
    ViewMut,
};

use super::{Attach, Population};
use crate::creature::{
    BirthT, Creature, Energy, Optional, Pos, Vel, advance, component_fingerprint,
};
use crate::rng::unordered;

pub fn motion(mut pos: ViewMut<Pos>, vel: View<Vel>) {
    (&mut pos, &vel).iter().for_each(|(pos, vel)| advance(&mut pos.0, &vel.0));
}

/// Storage by storage, which is faster than `delete_entity` for each.
pub fn despawn(all: &mut AllStoragesViewMut, dead: &[EntityId]) {
    all.run(|mut entities: EntitiesViewMut| {
        dead.iter().for_each(|&id| _ = entities.delete_unchecked(id));
    });
    all.bulk_strip(dead.iter().copied());
}

impl Population for World {
    type Id = EntityId;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<EntityId> {
        self.bulk_add_entity(creatures.iter().map(Creature::components)).as_slice().to_vec()
    }

    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<EntityId> {
        type Views<'v> =
            (ViewMut<'v, Pos>, ViewMut<'v, Vel>, ViewMut<'v, Energy>, ViewMut<'v, BirthT>);
        self.run(
            |mut entities: EntitiesViewMut, (mut pos, mut vel, mut energy, mut birth_t): Views| {
                let spawn =
                    |it| entities.add_entity((&mut pos, &mut vel, &mut energy, &mut birth_t), it);
                creatures.iter().map(Creature::components).map(spawn).collect()
            },
        )
    }

    /// `bulk_add_entity` never reuses an id, so with it the world would grow without end.
    fn replace(&mut self, dead: &[EntityId], born: &[Creature]) -> Vec<EntityId> {
        self.run(|mut all: AllStoragesViewMut| despawn(&mut all, dead));
        self.spawn_each(born)
    }

    fn checksum(&self) -> u64 {
        self.run(|pos: View<Pos>, energy: View<Energy>, birth_t: View<BirthT>| {
            unordered((&pos, &energy, &birth_t).iter().map(component_fingerprint))
        })
    }
}

impl<C: Component + Optional> Attach<C> for World {
    /// To its advantage, this does not check that the entity is alive.
    fn attach(&mut self, values: impl Iterator<Item = (EntityId, C)>) {
        let mut view = self.borrow::<ViewMut<C>>().expect("nothing else is borrowed");
        values.for_each(|(id, value)| view.add_component_unchecked(id, value));
    }

    fn detach(&mut self, ids: &[EntityId]) {
        self.run(|mut view: ViewMut<C>| ids.iter().for_each(|&id| _ = view.delete(id)));
    }

    fn take(&mut self, id: EntityId) -> Option<C> {
        self.remove::<(C,)>(id).0
    }
}
