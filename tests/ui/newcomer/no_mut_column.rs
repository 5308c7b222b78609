#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(mut wolves: query!(Wolf { pos })) {
    wolves.for_each(|pos| *pos += 1.0);
}

fn main() {
    workload![act].run(&mut Game::new());
}
