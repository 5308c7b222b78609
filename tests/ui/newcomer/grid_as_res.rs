use ecs::prelude::*;
use ecs::spatial::grid;

#[derive(Archetype)]
struct Wolf {
    pos: [f32; 2],
    hp: u32,
}

type Map = grid!(Wolf { pos });

world! {
    struct Game { archetypes: [Wolf], resources: { map: Map } }
}

#[system]
fn act(map: Res<Map>) {
    map.nearest([0.0; 2], 1.0);
}

fn main() {
    let _: Workload<Game> = workload![act];
}
