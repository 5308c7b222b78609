#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

ecs::relation! { struct Knows(Wolf -> Wolf); }

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(_knows: ecs::relation::Pairs<Knows>) {}

fn main() {
    workload![act].run(&mut Game::new());
}
