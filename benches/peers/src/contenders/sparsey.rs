//! sparsey. A despawn visits every registered storage, so a world has only those that it needs.

use sparsey::component::{Component, GroupDescriptor};
use sparsey::world::WorldBuilder;
use sparsey::{Entity, World};

use super::{Attach, Population};
use crate::creature::{
    BirthT, Components, Creature, Energy, Pos, Vel, advance, advance_all, component_fingerprint,
};
use crate::rng::unordered;

/// For creatures and the components `G`.
pub fn builder<G: GroupDescriptor>() -> WorldBuilder {
    let mut builder = World::builder();
    for &component in Components::COMPONENTS.iter().chain(G::COMPONENTS) {
        builder.register_dyn(component);
    }
    builder
}

pub fn ungrouped<G: GroupDescriptor>() -> World {
    builder::<G>().build()
}

pub fn grouped<G: GroupDescriptor>() -> World {
    builder::<G>().add_group::<G>().build()
}

pub fn motion(world: &mut World) {
    let mut all = world.query_all::<(&mut Pos, &Vel)>();
    match all.slice() {
        Some((pos, vel)) => advance_all(pos, vel),
        None => all.for_each(|(pos, vel)| advance(&mut pos.0, &vel.0)),
    }
}

impl Population for World {
    type Id = Entity;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        self.extend(creatures.iter().map(Creature::components)).to_vec()
    }

    fn replace(&mut self, dead: &[Entity], born: &[Creature]) -> Vec<Entity> {
        for &entity in dead {
            self.destroy(entity);
        }
        // This is what makes the dead ids free for reuse.
        self.maintain();
        self.populate(born)
    }

    fn checksum(&self) -> u64 {
        unordered(self.query_all::<(&Pos, &Energy, &BirthT)>().iter().map(component_fingerprint))
    }
}

impl<C: Component> Attach<C> for World {
    fn attach(&mut self, values: impl Iterator<Item = (Entity, C)>) {
        for (entity, value) in values {
            self.insert(entity, (value,));
        }
    }

    fn detach(&mut self, ids: &[Entity]) {
        for &entity in ids {
            self.delete::<(C,)>(entity);
        }
    }

    fn take(&mut self, entity: Entity) -> Option<C> {
        self.remove::<(C,)>(entity).0
    }
}
