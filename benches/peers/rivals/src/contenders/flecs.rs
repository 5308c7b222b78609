//! flecs. What comes and goes either moves a creature to another table, or with `CanToggle` is on
//! every creature, and a bit says whether it counts.

use flecs_ecs::prelude::*;

use super::{Attach, Population};
use crate::creature::{
    BirthT, Boost, Creature, Drift, Energy, Hungry, Key, Optional, Pos, Vel, Wind, advance,
    component_fingerprint,
};

pub struct Flecs<const TOGGLE: bool> {
    pub world: World,
    /// What a new creature has besides its fields.
    dormant: Vec<Id>,
}

type Columns<'a> = (&'a [Pos], &'a [Vel], &'a [Energy], &'a [BirthT]);

pub type Tables = Flecs<false>;
pub type Toggles = Flecs<true>;

impl<const TOGGLE: bool> Flecs<TOGGLE> {
    /// A world that knows only a creature's fields.
    pub(crate) fn bare() -> Self {
        Self { world: World::new(), dormant: Vec::new() }
    }

    pub(crate) fn allowing<C: ComponentId>(mut self) -> Self {
        if TOGGLE {
            let id = *self.world.component::<C>().add_trait::<flecs::CanToggle>().id();
            // The second is the column of bits, which start clear.
            self.dormant.extend([id, id | flecs::id_flags::Toggle::ID].map(Id::new));
        }
        self
    }

    /// The columns are equally long. Only the tick's creatures have keys.
    pub(crate) fn spawn(&self, columns: Columns, keys: Option<&[Key]>) -> Vec<Entity> {
        let (pos, vel, energy, birth_t) = columns;
        let mut bulk = self.world.entity_bulk(pos.len() as u32);
        self.dormant.iter().for_each(|&id| _ = bulk.add_id(id));
        let bulk = bulk.set(pos).set(vel).set(energy).set(birth_t);
        match keys {
            Some(keys) => bulk.set(keys).build(),
            None => bulk.build(),
        }
    }

    pub(crate) fn despawn(&self, dead: &[Entity]) {
        dead.iter().for_each(|&id| self.world.entity_from_id(id).destruct());
    }
}

impl<const TOGGLE: bool> Default for Flecs<TOGGLE> {
    fn default() -> Self {
        Self::bare().allowing::<Hungry>().allowing::<Boost>().allowing::<Drift>().allowing::<Wind>()
    }
}

/// A cached query's `each` is a loop over the columns of each table.
pub fn motion(world: &World) -> impl Fn() + use<> {
    let all = world.query::<(&mut Pos, &Vel)>().set_cached().build();
    move || all.each(|(pos, vel)| advance(&mut pos.0, &vel.0))
}

impl<const TOGGLE: bool> Population for Flecs<TOGGLE> {
    type Id = Entity;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        let (pos, vel, energy, birth_t): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            creatures.iter().map(Creature::components).collect();
        self.spawn((&pos, &vel, &energy, &birth_t), None)
    }

    /// A bulk of one goes straight to its table, where each `set` would move it to the next.
    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<Entity> {
        let spawn = |(pos, vel, energy, birth_t)| {
            self.spawn((&[pos], &[vel], &[energy], &[birth_t]), None)[0]
        };
        creatures.iter().map(Creature::components).map(spawn).collect()
    }

    fn replace(&mut self, dead: &[Entity], born: &[Creature]) -> Vec<Entity> {
        self.despawn(dead);
        self.populate(born)
    }

    fn checksum(&self) -> u64 {
        let mut sum = 0_u64;
        let all = self.world.new_query::<(&Pos, &Energy, &BirthT)>();
        all.each(|it| sum = sum.wrapping_add(component_fingerprint(it)));
        sum
    }
}

/// flecs has different calls for a marker and for a component with data.
pub trait Carried: Optional + ComponentId {
    fn give(self, entity: EntityView);
    fn read(entity: EntityView) -> Self;
}

impl Carried for Hungry {
    #[inline]
    fn give(self, entity: EntityView) {
        entity.add(Self::id());
    }

    fn read(_: EntityView) -> Self {
        Self
    }
}

macro_rules! payloads {
    ($($name:ident),*) => {$(
        impl Carried for $name {
            #[inline]
            fn give(self, entity: EntityView) {
                entity.set(self);
            }

            fn read(entity: EntityView) -> Self {
                entity.cloned::<&Self>()
            }
        }
    )*};
}

payloads!(Boost, Drift, Wind);

impl<const TOGGLE: bool> Flecs<TOGGLE> {
    pub(crate) fn holds<C: Carried>(entity: EntityView) -> bool {
        let component = C::entity_id(entity.world());
        if TOGGLE { entity.is_enabled(component) } else { entity.has(component) }
    }
}

impl<C: Carried, const TOGGLE: bool> Attach<C> for Flecs<TOGGLE> {
    fn attach(&mut self, values: impl Iterator<Item = (Entity, C)>) {
        let component = C::entity_id(&self.world);
        for (id, value) in values {
            let entity = self.world.entity_from_id(id);
            if !TOGGLE || size_of::<C>() > 0 {
                value.give(entity);
            }
            if TOGGLE {
                entity.enable(component);
            }
        }
    }

    fn detach(&mut self, ids: &[Entity]) {
        let component = C::entity_id(&self.world);
        for entity in ids.iter().map(|&id| self.world.entity_from_id(id)) {
            _ = if TOGGLE { entity.disable(component) } else { entity.remove(component) };
        }
    }

    fn take(&mut self, id: Entity) -> Option<C> {
        let entity = self.world.entity_from_id(id);
        let value = Self::holds::<C>(entity).then(|| C::read(entity))?;
        Attach::<C>::detach(self, &[id]);
        Some(value)
    }
}
