//! Changes wait in a list of ids, which is faster than a `CommandBuffer`.

use hecs::{Entity, Satisfies, World};

use super::{Dice, components, with_hunger};
use crate::creature::{BirthT, Energy, Hungry, Key, Pos, Vel, advance, component_fingerprint};
use crate::race::Contender;
use crate::rng::unordered;

fn tick(world: &mut World, dice: Dice, pending: &mut Vec<Entity>) {
    let movers = world.query_mut::<(&mut Pos, &Vel)>();
    movers.into_iter().for_each(|(pos, vel)| advance(&mut pos.0, &vel.0));

    world.query_mut::<&mut Energy>().into_iter().for_each(|energy| energy.0 -= 1.0);

    let sated = world.query_mut::<(Entity, &Energy)>().without::<&Hungry>();
    sated.into_iter().filter(|(_, energy)| energy.0 < 0.0).for_each(|row| pending.push(row.0));
    pending.drain(..).for_each(|entity| world.insert_one(entity, Hungry).expect("it is alive"));

    let eaters = world.query_mut::<(Entity, &mut Energy, &Key)>().with::<&Hungry>();
    eaters.into_iter().for_each(|(entity, energy, key)| {
        if dice.feed(energy, key) {
            pending.push(entity);
        }
    });
    pending.drain(..).for_each(|entity| _ = world.remove_one::<Hungry>(entity));

    let all = world.query_mut::<(Entity, &Key)>();
    all.into_iter().filter(|(_, key)| dice.dies(key.0)).for_each(|row| pending.push(row.0));
    pending.drain(..).for_each(|entity| world.despawn(entity).expect("it is alive"));

    world.spawn_batch(dice.births().map(components));
}

fn checksum(world: &mut World) -> u64 {
    let mut all = world.query::<((&Pos, &Energy, &BirthT), Satisfies<&Hungry>)>();
    unordered(all.iter().map(|(it, hungry)| with_hunger(component_fingerprint(it), hungry)))
}

pub fn contender(dice: Dice) -> Contender {
    let mut world = World::new();
    world.spawn_batch(dice.founders().map(components));
    dice.ticking(world, tick, checksum)
}
