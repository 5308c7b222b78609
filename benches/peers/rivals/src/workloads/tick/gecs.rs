//! The passes over the flag have no branches, so that they are vectorised.

use gecs::prelude::*;

use super::{Dice, FED, components, with_hunger};
use crate::bits::places;
use crate::contenders::gecs::fingerprints;
use crate::creature::{BirthT, Energy, Key, Pos, Vel, advance_all};
use crate::race::Contender;
use crate::rng::unordered;

pub struct IsHungry(bool);

ecs_world! {
    ecs_archetype!(Creatures, dyn, Pos, Vel, Energy, BirthT, Key, IsHungry);
}

fn spawn(creatures: &mut Creatures, n: usize) {
    let (pos, vel, energy, birth_t, key) = components(n);
    creatures.create((pos, vel, energy, birth_t, key, IsHungry(false)));
}

fn tick(creatures: &mut Creatures, dice: Dice, dead: &mut Vec<Entity<Creatures>>) {
    let all = creatures.get_all_slices_mut();
    advance_all(all.pos, all.vel);

    all.energy.iter_mut().for_each(|energy| energy.0 -= 1.0);

    for (energy, hungry) in all.energy.iter().zip(&mut *all.is_hungry) {
        hungry.0 |= energy.0 < 0.0;
    }

    for ((energy, key), hungry) in all.energy.iter_mut().zip(&*all.key).zip(all.is_hungry) {
        let meal = dice.meal(key.0);
        energy.0 += if hungry.0 { meal } else { 0.0 };
        hungry.0 &= energy.0 < FED;
    }

    places(all.key, |key| dice.dies(key.0)).for_each(|at| dead.push(all.entity[at]));
    dead.drain(..).for_each(|entity| _ = creatures.destroy(entity));

    dice.births().for_each(|n| spawn(creatures, n));
}

fn checksum(world: &mut EcsWorld) -> u64 {
    let hungry = world.creatures.borrow_slice::<IsHungry>();
    let all = fingerprints(&world.creatures).into_iter().zip(hungry.iter());
    unordered(all.map(|(fingerprint, hungry)| with_hunger(fingerprint, hungry.0)))
}

pub fn contender(dice: Dice) -> Contender {
    let mut world = EcsWorld::with_capacity(dice.founders().len());
    dice.founders().for_each(|n| spawn(&mut world.creatures, n));
    dice.ticking(world, |world, dice, dead| tick(&mut world.creatures, dice, dead), checksum)
}
