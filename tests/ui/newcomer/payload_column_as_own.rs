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
fn act(_wolves: query!(Wolf { pos, left })) {}

fn main() {
    workload![act].run(&mut Game::new());
}
