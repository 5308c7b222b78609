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
fn act(wolves: query!(Wolf { pos })) -> usize {
    wolves.iter().count()
}

fn main() {
    workload![act].run(&mut Game::new());
}
