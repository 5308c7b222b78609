#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

struct Dt(f32);

world! {
    struct Game { archetypes: [Wolf], resources: { dt: Dt } }
}

#[system]
fn act(_dt: &Dt) {}

fn main() {
    workload![act].run(&mut Game::new(GameResources { dt: Dt(0.1) }));
}
