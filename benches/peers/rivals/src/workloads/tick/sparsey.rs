use sparsey::component::Component;
use sparsey::{Entity, World};

use super::{Dice, components, with_hunger};
use crate::bits::places;
use crate::contenders::sparsey::{builder, motion};
use crate::creature::{BirthT, Energy, Hungry, Key, Pos, Vel, component_fingerprint};
use crate::race::Contender;
use crate::rng::unordered;

type Eaters = (Energy, Key, Hungry);

fn find<C: Component>(world: &World, found: &mut Vec<Entity>, test: impl Fn(&C) -> bool) {
    let view = world.borrow::<C>();
    let entities = view.entities();
    places(view.as_slice(), test).for_each(|at| found.push(entities[at]));
}

fn tick(world: &mut World, dice: Dice, pending: &mut Vec<Entity>) {
    motion(world);

    world.borrow_mut::<Energy>().as_mut_slice().iter_mut().for_each(|energy| energy.0 -= 1.0);

    find(world, pending, |energy: &Energy| energy.0 < 0.0);
    pending.drain(..).for_each(|entity| _ = world.insert(entity, (Hungry,)));

    world.query_all::<(Entity, &mut Energy, &Key)>().include::<&Hungry>().for_each(
        |(entity, energy, key)| {
            if dice.feed(energy, key) {
                pending.push(entity);
            }
        },
    );
    pending.drain(..).for_each(|entity| world.delete::<(Hungry,)>(entity));

    find(world, pending, |key: &Key| dice.dies(key.0));
    pending.drain(..).for_each(|entity| _ = world.destroy(entity));
    world.maintain();

    world.extend(dice.births().map(components));
}

fn checksum(world: &mut World) -> u64 {
    let mut all = world.query_all::<(&Pos, &Energy, &BirthT, Option<&Hungry>)>();
    unordered(all.iter().map(|(pos, energy, birth_t, hungry)| {
        with_hunger(component_fingerprint((pos, energy, birth_t)), hungry.is_some())
    }))
}

fn contender(mut world: World, dice: Dice) -> Contender {
    world.extend(dice.founders().map(components));
    dice.ticking(world, tick, checksum)
}

pub fn ungrouped(dice: Dice) -> Contender {
    contender(builder::<Eaters>().build(), dice)
}

/// The two groups share no component, so hunger moves no position.
pub fn grouped(dice: Dice) -> Contender {
    let world = builder::<Eaters>().add_group::<(Pos, Vel)>().add_group::<Eaters>().build();
    contender(world, dice)
}
