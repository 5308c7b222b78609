use ecs::prelude::*;
use ecs::spatial::grid;

#[derive(Archetype)]
struct Wolf {
    pos: [f32; 2],
    hp: u32,
}

#[derive(Archetype)]
struct Fox {
    pos: [f32; 3],
}

type Map = grid!(Wolf | Fox { pos });

world! {
    struct Game { archetypes: [Wolf, Fox], resources: { map: Map } }
}

#[system]
fn act(_map: ecs::spatial::Near<Map>) {}

fn main() {
    let _: Workload<Game> = workload![act];
}
