//! Nobody's payloads change here, so gecs can have an archetype for each combination.

use gecs::prelude::*;

use super::{Scene, add_all, checksum};
use crate::creature::{BirthT, Drift, Energy, Pos, Vel, Wind};
use crate::race::Contender;

ecs_world! {
    ecs_archetype!(Neither, dyn, Pos, Vel, Energy, BirthT);
    ecs_archetype!(Drifting, dyn, Pos, Vel, Energy, BirthT, Drift);
    ecs_archetype!(Blown, dyn, Pos, Vel, Energy, BirthT, Wind);
    ecs_archetype!(Both, dyn, Pos, Vel, Energy, BirthT, Drift, Wind);
}

fn step(world: &mut EcsWorld) {
    let both = world.both.get_all_slices_mut();
    add_all(both.drift, both.wind);
}

pub fn contender(scene: &Scene) -> Contender {
    let mut world = EcsWorld::new();
    for (creature, payloads) in scene.creatures.iter().zip(scene.payloads()) {
        let (pos, vel, energy, birth_t) = creature.components();
        match payloads {
            (None, None) => _ = world.neither.create((pos, vel, energy, birth_t)),
            (Some(a), None) => _ = world.drifting.create((pos, vel, energy, birth_t, a)),
            (None, Some(b)) => _ = world.blown.create((pos, vel, energy, birth_t, b)),
            (Some(a), Some(b)) => _ = world.both.create((pos, vel, energy, birth_t, a, b)),
        }
    }
    Contender::new(world, step, |world| {
        checksum([world.drifting.get_slice::<Drift>(), world.both.get_slice::<Drift>()].concat())
    })
}
