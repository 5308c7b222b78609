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

ecs::family! { enum Beast { Wolf, Fox } }

world! {
    struct Game { archetypes: [Beast] }
}

fn main() {
    Game::new();
}
