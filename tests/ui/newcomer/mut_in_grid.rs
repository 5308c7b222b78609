#![allow(unused)]

use ecs::prelude::*;
use ecs::spatial::grid;

#[derive(Archetype)]
struct Wolf {
    pos: [f32; 2],
    hp: u32,
}

type Map = grid!(Wolf { mut pos });

world! {
    struct Game { archetypes: [Wolf], resources: { map: Map } }
}

#[system]
fn act(_map: ecs::spatial::Near<Map>) {}

fn main() {
    let _: Workload<Game> = workload![act];
}
