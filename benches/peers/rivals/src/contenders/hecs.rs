//! hecs.

pub use hecs::World;
use hecs::{ColumnBatchBuilder, ColumnBatchType, Component, Entity};

use super::{Attach, Population};
use crate::creature::{
    BirthT, Components, Creature, Energy, Optional, Pos, Vel, component_fingerprint,
};
use crate::rng::unordered;

fn write_column<C: Component>(batch: &ColumnBatchBuilder, values: impl Iterator<Item = C>) {
    let mut column = batch.writer().expect("the batch has this column");
    values.for_each(|value| _ = column.push(value));
}

impl Population for World {
    type Id = Entity;

    /// A batch of columns is faster than `spawn_batch`.
    fn populate(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        let mut columns = ColumnBatchType::new();
        columns.add_bundle::<Components>();
        let batch = columns.into_batch(creatures.len() as u32);
        write_column(&batch, creatures.iter().map(|it| Pos(it.pos)));
        write_column(&batch, creatures.iter().map(|it| Vel(it.vel)));
        write_column(&batch, creatures.iter().map(|it| Energy(it.energy)));
        write_column(&batch, creatures.iter().map(|it| BirthT(it.birth_t)));
        self.spawn_column_batch(batch.build().expect("every column is full")).collect()
    }

    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        creatures.iter().map(|it| self.spawn(it.components())).collect()
    }

    fn replace(&mut self, dead: &[Entity], born: &[Creature]) -> Vec<Entity> {
        for &entity in dead {
            self.despawn(entity).expect("it is alive");
        }
        self.populate(born)
    }

    fn checksum(&self) -> u64 {
        unordered(self.query::<(&Pos, &Energy, &BirthT)>().iter().map(component_fingerprint))
    }
}

impl<C: Optional> Attach<C> for World {
    fn attach(&mut self, values: impl Iterator<Item = (Entity, C)>) {
        for (entity, value) in values {
            self.insert_one(entity, value).expect("it is alive");
        }
    }

    fn detach(&mut self, ids: &[Entity]) {
        for &entity in ids {
            _ = self.remove_one::<C>(entity);
        }
    }

    fn take(&mut self, entity: Entity) -> Option<C> {
        self.remove_one(entity).ok()
    }
}
