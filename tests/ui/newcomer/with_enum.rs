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
    struct Game { archetypes: [Wolf(enum Mode)] }
}

#[system]
fn act(_wolves: query!(Wolf { pos }, with Mode)) {}

fn main() {
    workload![act].run(&mut Game::new());
}
