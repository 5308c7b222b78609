#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf], resources: { dt: f32 } }
}

#[system]
fn act(mut dt: Res<f32>) {
    *dt += 1.0;
}

fn main() {}
