#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

struct Dt(f32);

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(_dt: Res<Dt>) {}

fn main() {
    workload![act].run(&mut Game::new());
}
