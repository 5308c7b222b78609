use ecs::prelude::*;
use ecs::spatial::grid;

struct Pos(f32, f32);

#[derive(Archetype)]
struct Wolf {
    pos: Pos,
    hp: u32,
}

type Map = grid!(Wolf { pos });

world! {
    struct Game { archetypes: [Wolf], resources: { map: Map } }
}

#[system]
fn act(_map: ecs::spatial::Near<Map>) {}

fn main() {
    let _: Workload<Game> = workload![act];
}
