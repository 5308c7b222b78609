#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

struct Howl;

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(_howls: EventWriter<Howl>) {}

fn main() {
    workload![act].run(&mut Game::new());
}
