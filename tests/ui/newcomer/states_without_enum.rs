#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

subscription! {
    enum Mode { Idle, Hunting }
}

world! {
    struct Game { archetypes: [Wolf(Mode)] }
}

fn main() {
    Game::new();
}
