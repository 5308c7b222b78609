#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(_game: &mut Game, _wolves: query!(Wolf { pos })) {}

fn main() {
    workload![act].run(&mut Game::new());
}
