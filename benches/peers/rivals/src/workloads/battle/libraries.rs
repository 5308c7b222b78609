//! hecs on one thread, and the parallel loops of bevy and flecs.

use bevy_ecs::prelude::{IntoScheduleConfigs, Query};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use flecs_ecs::prelude::{ParSystemAPI, QueryAPI};

use super::rules::{self, Vector};
use super::{Unit, fingerprint, units};
use crate::battle_rules;
use crate::contenders::bevy::{DENSE, schedule_on_one_thread};
use crate::race::Contender;
use crate::rng::unordered;

macro_rules! components {
    ($($name:ident($field:ty)),*) => {$(
        #[derive(Default, bevy_ecs::component::Component, flecs_ecs::macros::Component)]
        struct $name($field);
    )*};
}

components!(Pos(Vector), Vel(Vector), Acc(Vector), Goal(Vector));
components!(Hp(f32), Energy(f32), Cooldown(f32), Age(u32));

fn components(unit: Unit) -> (Pos, Vel, Acc, Goal, Hp, Energy, Cooldown, Age) {
    let Unit { pos, vel, acc, goal, hp, energy, cooldown, age } = unit;
    (Pos(pos), Vel(vel), Acc(acc), Goal(goal), Hp(hp), Energy(energy), Cooldown(cooldown), Age(age))
}

fn hash((pos, hp, age): (&Pos, &Hp, &Age)) -> u64 {
    fingerprint((&pos.0, &hp.0, &age.0))
}

pub fn hecs(count: usize) -> Contender {
    macro_rules! tick {
        ($($rule:ident [$($write:ident: $w:ident),*] [$($read:ident: $r:ident),*])*) => {
            |world: &mut hecs::World| {$(
                let all = world.query_mut::<($(&mut $w,)* $(&$r,)*)>().into_iter();
                all.for_each(|($($write,)* $($read,)*)| {
                    rules::$rule($(&mut $write.0,)* $(&$read.0,)*);
                });
            )*}
        };
    }
    let mut world = hecs::World::new();
    world.spawn_batch(units(count).map(components));
    let checksum = |world: &mut hecs::World| {
        unordered(world.query_mut::<(&Pos, &Hp, &Age)>().into_iter().map(hash))
    };
    Contender::new(world, battle_rules!(tick), checksum)
}

pub fn bevy(count: usize, threads: usize) -> Contender {
    macro_rules! systems {
        ($($rule:ident [$($write:ident: $w:ident),*] [$($read:ident: $r:ident),*])*) => {
            ($(|mut all: Query<($(&mut $w,)* $(&$r,)*)>| {
                all.contiguous_par_iter_mut().expect(DENSE).for_each(|($(mut $write,)* $($read,)*)| {
                    $(let $write = $write.bypass_change_detection();)*
                    let len = [$($write.len()),*][0];
                    let ($($write,)* $($read,)*) = ($(&mut $write[..len],)* $(&$read[..len],)*);
                    for row in 0..len {
                        rules::$rule($(&mut $write[row].0,)* $(&$read[row].0,)*);
                    }
                });
            },)*)
        };
    }
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
    let (mut world, mut tick) = (bevy_ecs::world::World::new(), schedule_on_one_thread());
    world.spawn_batch(units(count).map(components));
    tick.add_systems(battle_rules!(systems).chain());
    let checksum = |world: &mut bevy_ecs::world::World| {
        unordered(world.query::<(&Pos, &Hp, &Age)>().iter(world).map(hash))
    };
    Contender::new(world, move |world| tick.run(world), checksum)
}

pub fn flecs(count: usize, threads: usize) -> Contender {
    let world = flecs_ecs::core::World::new();
    let (pos, vel, acc, goal, hp, energy, cooldown, age): (
        Vec<_>,
        Vec<_>,
        Vec<_>,
        Vec<_>,
        Vec<_>,
        Vec<_>,
        Vec<_>,
        Vec<_>,
    ) = units(count).map(components).collect();
    let mut bulk = world.entity_bulk(count as u32);
    bulk.set(&pos)
        .set(&vel)
        .set(&acc)
        .set(&goal)
        .set(&hp)
        .set(&energy)
        .set(&cooldown)
        .set(&age)
        .build();
    macro_rules! systems {
        ($($rule:ident [$($write:ident: $w:ident),*] [$($read:ident: $r:ident),*])*) => {$(
            world.system::<($(&mut $w,)* $(&$r,)*)>().par_each(|($($write,)* $($read,)*)| {
                rules::$rule($(&mut $write.0,)* $(&$read.0,)*);
            });
        )*};
    }
    battle_rules!(systems);
    world.set_threads(threads as i32);
    let checksum = |world: &mut flecs_ecs::core::World| {
        let mut hashes = Vec::new();
        world.new_query::<(&Pos, &Hp, &Age)>().each(|unit| hashes.push(hash(unit)));
        unordered(hashes)
    };
    Contender::new(world, |world| _ = world.progress(), checksum)
}
