//! sparsey, with a group for each hot loop and with none.

use sparsey::component::GroupDescriptor;
use sparsey::world::WorldBuilder;
use sparsey::{Entity, World};

use super::{Attach, Population};
use crate::creature::{
    BirthT, Boost, Components, Creature, Drift, Energy, Hungry, Optional, Pos, Vel, Wind, advance,
    advance_all, component_fingerprint,
};
use crate::rng::unordered;

/// For creatures and the components `G`.
pub(crate) fn builder<G: GroupDescriptor>() -> WorldBuilder {
    let mut builder = World::builder();
    for &component in Components::COMPONENTS.iter().chain(G::COMPONENTS) {
        builder.register_dyn(component);
    }
    builder
}

type Optionals = (Hungry, Boost, Drift, Wind);

pub fn ungrouped() -> World {
    builder::<Optionals>().build()
}

pub fn grouped() -> World {
    builder::<Optionals>()
        .add_group::<(Pos, Vel)>()
        .add_group::<(Pos, Vel, Energy, Hungry)>()
        .add_group::<(Drift, Wind)>()
        .build()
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

    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        creatures.iter().map(|it| self.create(it.components())).collect()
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

impl<C: Optional> Attach<C> for World {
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
