#![allow(unused)]

use ecs::prelude::*;
use ecs::persist::Persist;

struct Plan;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    plan: Plan,
}

world! {
    struct Game { archetypes: [Wolf] }
}

fn main() {
    Game::new().save(Vec::new()).unwrap();
}
