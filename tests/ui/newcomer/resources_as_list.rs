use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf], resources: [f32] }
}

fn main() {}
