#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

#[derive(Archetype)]
struct Fox {
    pos: f32,
}

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(_foxes: query!(Fox { pos })) {}

fn main() {
    workload![act].run(&mut Game::new());
}
