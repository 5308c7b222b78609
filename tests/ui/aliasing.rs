#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[system]
fn column(_hungry: query!(Creature { mut pos }, with Hungry), _fed: query!(Creature { pos }, without Hungry)) {}

#[system]
fn payload(_a: query!(Creature, Asleep { wake_at }), _b: query!(Creature, maybe Asleep { mut wake_at })) {}

#[system]
fn membership(_all: query!(Creature, entry Hungry), _hungry: query!(Creature { pos }, with Hungry)) {}

type Time = Clock;

#[system]
fn resource(_clock: Res<Clock>, _time: ResMut<Time>) {}

#[system]
fn spawners(_plain: Spawner<Creature>, _hungry: Spawner<Creature, Hungry>) {}

#[system]
fn despawners(_old: Despawner<Creature>, _starved: Despawner<Creature>) {}

#[derive(Archetype)]
struct Particle<T> {
    mass: T,
}

#[system]
fn generic_archetype(_a: query!(Particle<f32> { mut mass }), _b: query!(Particle<f32> { mass })) {}

fn main() {}
