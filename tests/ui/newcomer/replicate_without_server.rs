#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    #[ecs(replicate)]
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf] }
}

fn main() {
    workload![ecs::replicate::Replicate::new()].run(&mut Game::new());
}
