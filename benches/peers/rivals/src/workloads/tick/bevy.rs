//! Each system queues its structural changes as one command, which is faster than one for each.

use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;

use super::{Dice, components, with_hunger};
use crate::bits::places;
use crate::contenders::bevy::{DENSE, Stored, motion, schedule_on_one_thread};
use crate::creature::{self, BirthT, Energy, Key, Pos, component_fingerprint};
use crate::race::Contender;
use crate::rng::unordered;

type Hungry<const SPARSE: bool> = Stored<creature::Hungry, SPARSE>;

fn burn(mut all: Query<&mut Energy>) {
    for mut energies in all.contiguous_iter_mut().expect(DENSE) {
        energies.bypass_change_detection().iter_mut().for_each(|energy| energy.0 -= 1.0);
    }
}

fn hunger<const SPARSE: bool, F: ArchetypeFilter>(
    candidates: Query<(Entity, &Energy), F>,
    mut commands: Commands,
) {
    let mut starving = Vec::new();
    for (entities, energies) in candidates.contiguous_iter().expect(DENSE) {
        places(energies, |energy| energy.0 < 0.0).for_each(|at| {
            starving.push((entities[at], Stored::<_, SPARSE>(creature::Hungry)));
        });
    }
    commands.insert_batch(starving);
}

fn eat<const SPARSE: bool>(
    mut eaters: Query<(Entity, &mut Energy, &Key), With<Hungry<SPARSE>>>,
    dice: Res<Dice>,
    mut commands: Commands,
) {
    let (dice, mut fed) = (*dice, Vec::new());
    eaters.iter_mut().for_each(|(entity, mut energy, key)| {
        if dice.feed(energy.bypass_change_detection(), key) {
            fed.push(entity);
        }
    });
    commands.queue(move |world: &mut World| {
        fed.into_iter().for_each(|entity| _ = world.entity_mut(entity).remove::<Hungry<SPARSE>>());
    });
}

fn die(all: Query<(Entity, &Key)>, dice: Res<Dice>, mut commands: Commands) {
    let (dice, mut dead) = (*dice, Vec::new());
    for (entities, keys) in all.contiguous_iter().expect(DENSE) {
        places(keys, |key| dice.dies(key.0)).for_each(|at| dead.push(entities[at]));
    }
    commands.queue(move |world: &mut World| dead.into_iter().for_each(|it| _ = world.despawn(it)));
}

fn breed(mut dice: ResMut<Dice>, mut commands: Commands) {
    commands.spawn_batch(dice.births().map(components));
    *dice = dice.next();
}

fn checksum<const SPARSE: bool>(world: &mut World) -> u64 {
    let mut all = world.query::<((&Pos, &Energy, &BirthT), Has<Hungry<SPARSE>>)>();
    unordered(all.iter(world).map(|(it, hungry)| with_hunger(component_fingerprint(it), hungry)))
}

fn contender<const SPARSE: bool, F: ArchetypeFilter + 'static>(dice: Dice) -> Contender {
    let (mut world, mut tick) = (World::new(), schedule_on_one_thread());
    world.insert_resource(dice);
    world.spawn_batch(dice.founders().map(components));
    tick.add_systems((motion, burn, hunger::<SPARSE, F>, eat::<SPARSE>, die, breed).chain());
    let step = move |world: &mut World| {
        tick.run(world);
        world.clear_trackers();
    };
    Contender::new(world, step, checksum::<SPARSE>)
}

pub fn tables(dice: Dice) -> Contender {
    contender::<false, Without<Hungry<false>>>(dice)
}

/// Leaving the hungry out of `hunger` would cost it its slices, and none of them is below zero.
pub fn sparse_sets(dice: Dice) -> Contender {
    contender::<true, ()>(dice)
}
