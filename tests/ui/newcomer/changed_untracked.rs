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
fn act(wolves: query!(Wolf { pos }, changed hp)) {
    wolves.for_each(|pos| println!("{pos}"));
}

fn main() {
    workload![act].run(&mut Game::new());
}
