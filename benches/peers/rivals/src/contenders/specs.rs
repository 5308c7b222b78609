//! specs. A creature's fields lie at its id's index; what comes and goes is in either layout.

use std::marker::PhantomData;

use specs::prelude::*;
use specs::storage::SharedGetMutStorage;

use super::{Attach, Population};
use crate::creature::{
    BirthT, Boost, Creature, Drift, Energy, Hungry, Optional, Pos, Vel, Wind, advance_all,
    component_fingerprint,
};
use crate::rng::unordered;

pub trait Layout: Send + Sync + 'static {
    type Storage<T: Send + Sync + 'static>: SharedGetMutStorage<T> + Default + 'static;
}

/// At the id's index, which is best for joins and changes.
pub struct Indexed;

impl Layout for Indexed {
    type Storage<T: Send + Sync + 'static> = VecStorage<T>;
}

/// Packed, which is best for a loop over that component alone.
pub struct Dense;

impl Layout for Dense {
    type Storage<T: Send + Sync + 'static> = DenseVecStorage<T>;
}

/// A `C` as a component with the layout `L`.
pub struct Stored<C, L = Indexed>(pub C, PhantomData<L>);

impl<C, L> Stored<C, L> {
    pub fn new(value: C) -> Self {
        Self(value, PhantomData)
    }
}

impl<C: Send + Sync + 'static, L: Layout> Component for Stored<C, L> {
    type Storage = L::Storage<Self>;
}

pub struct Specs<L = Indexed>(pub World, PhantomData<L>);

/// A world that knows only a creature's fields.
pub(crate) fn bare_world() -> World {
    let mut world = World::new();
    world.register::<Pos>();
    world.register::<Vel>();
    world.register::<Energy>();
    world.register::<BirthT>();
    world
}

impl<L: Layout> Default for Specs<L> {
    fn default() -> Self {
        let mut world = bare_world();
        world.register::<Stored<Hungry, L>>();
        world.register::<Stored<Boost, L>>();
        world.register::<Stored<Drift, L>>();
        world.register::<Stored<Wind, L>>();
        Self(world, PhantomData)
    }
}

/// The slices have holes where the dead were. Moving those too is harmless, and beats a join.
pub fn motion(world: &World) {
    let (mut pos, vel) = (world.write_storage::<Pos>(), world.read_storage::<Vel>());
    advance_all(pos.as_mut_slice(), vel.as_slice());
}

pub fn fill<C: Component>(world: &World, values: impl Iterator<Item = (Entity, C)>) {
    let mut storage = world.write_storage::<C>();
    values.for_each(|(entity, value)| _ = storage.insert(entity, value).expect("it is alive"));
}

pub fn strip<C: Component>(world: &World, ids: &[Entity]) {
    let mut storage = world.write_storage::<C>();
    ids.iter().for_each(|&entity| _ = storage.remove(entity));
}

/// Storage by storage, which is faster than a builder for each.
pub fn spawn(world: &mut World, creatures: &[Creature]) -> Vec<Entity> {
    let mut ids = Vec::with_capacity(creatures.len());
    ids.extend(world.create_iter().take(creatures.len()));
    let rows = || ids.iter().copied().zip(creatures);
    fill(world, rows().map(|(id, it)| (id, Pos(it.pos))));
    fill(world, rows().map(|(id, it)| (id, Vel(it.vel))));
    fill(world, rows().map(|(id, it)| (id, Energy(it.energy))));
    fill(world, rows().map(|(id, it)| (id, BirthT(it.birth_t))));
    ids
}

impl<L: Layout> Population for Specs<L> {
    type Id = Entity;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        spawn(&mut self.0, creatures)
    }

    /// specs has no batches, so `spawn` is a call for each already.
    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        spawn(&mut self.0, creatures)
    }

    fn replace(&mut self, dead: &[Entity], born: &[Creature]) -> Vec<Entity> {
        self.0.delete_entities(dead).expect("they are alive");
        spawn(&mut self.0, born)
    }

    fn checksum(&self) -> u64 {
        let (pos, energy, birth_t): (ReadStorage<Pos>, ReadStorage<Energy>, ReadStorage<BirthT>) =
            self.0.system_data();
        unordered((&pos, &energy, &birth_t).join().map(component_fingerprint))
    }
}

impl<C: Optional, L: Layout> Attach<C> for Specs<L> {
    fn attach(&mut self, values: impl Iterator<Item = (Entity, C)>) {
        fill(&self.0, values.map(|(entity, value)| (entity, Stored::<C, L>::new(value))));
    }

    fn detach(&mut self, ids: &[Entity]) {
        strip::<Stored<C, L>>(&self.0, ids);
    }

    fn take(&mut self, entity: Entity) -> Option<C> {
        self.0.write_storage::<Stored<C, L>>().remove(entity).map(|stored| stored.0)
    }
}
