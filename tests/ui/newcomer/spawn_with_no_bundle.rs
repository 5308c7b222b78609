#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

subscription! {
    struct Asleep;
    struct Hurt { left: u8 }
}

world! {
    struct Game { archetypes: [Wolf(Asleep, Hurt)] }
}

#[system]
fn act(mut born: Spawner<Wolf>) {
    born.spawn_with(Wolf { pos: 0.0, hp: 1 }, Asleep);
}

fn main() {
    workload![act].run(&mut Game::new());
}
