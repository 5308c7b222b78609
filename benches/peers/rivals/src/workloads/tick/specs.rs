//! The passes are plain functions, which is faster than a dispatcher. Slices have holes where the
//! dead were, so what a search finds is checked against the storage's mask.

use std::ops::Range;

use specs::prelude::*;

use super::{Dice, with_hunger};
use crate::bits::places;
use crate::contenders::specs::{Stored, bare_world, fill, motion, spawn, strip};
use crate::creature::{self, BirthT, Energy, Key, Pos, component_fingerprint, creature_and_key};
use crate::race::Contender;
use crate::rng::unordered;

type Hungry = Stored<creature::Hungry>;

fn breed(world: &mut World, numbers: Range<usize>) {
    let (creatures, keys): (Vec<_>, Vec<_>) = numbers.map(creature_and_key).unzip();
    let ids = spawn(world, &creatures);
    fill(world, ids.into_iter().zip(keys.into_iter().map(Key)));
}

fn find<C>(world: &World, found: &mut Vec<Entity>, test: impl Fn(&C) -> bool)
where
    C: Component<Storage = DefaultVecStorage<C>>,
{
    let (storage, entities) = (world.read_storage::<C>(), world.entities());
    found.clear();
    places(storage.as_slice(), test).for_each(|at| {
        if storage.mask().contains(at as u32) {
            found.push(entities.entity(at as u32));
        }
    });
}

fn eat(world: &World, dice: Dice, fed: &mut Vec<Entity>) {
    let (hungry, mut energies, keys): (
        ReadStorage<Hungry>,
        WriteStorage<Energy>,
        ReadStorage<Key>,
    ) = world.system_data();
    let entities = world.entities();
    fed.clear();
    (hungry.mask(), &mut energies, &keys).join().for_each(|(index, energy, key)| {
        if dice.feed(energy, key) {
            fed.push(entities.entity(index));
        }
    });
}

fn tick(world: &mut World, dice: Dice, pending: &mut Vec<Entity>) {
    motion(world);

    world.write_storage::<Energy>().as_mut_slice().iter_mut().for_each(|energy| energy.0 -= 1.0);

    find(world, pending, |energy: &Energy| energy.0 < 0.0);
    fill(world, pending.iter().map(|&entity| (entity, Hungry::new(creature::Hungry))));

    eat(world, dice, pending);
    strip::<Hungry>(world, pending);

    find(world, pending, |key: &Key| dice.dies(key.0));
    world.delete_entities(pending).expect("they are alive");

    breed(world, dice.births());
}

fn checksum(world: &mut World) -> u64 {
    let (pos, energy) = (world.read_storage::<Pos>(), world.read_storage::<Energy>());
    let (birth_t, hungry) = (world.read_storage::<BirthT>(), world.read_storage::<Hungry>());
    let all = ((&pos, &energy, &birth_t), hungry.maybe()).join();
    unordered(all.map(|(it, hungry)| with_hunger(component_fingerprint(it), hungry.is_some())))
}

pub fn contender(dice: Dice) -> Contender {
    let mut world = bare_world();
    world.register::<Key>();
    world.register::<Hungry>();
    breed(&mut world, dice.founders());
    dice.ticking(world, tick, checksum)
}
