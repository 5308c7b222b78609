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
fn act(mut wolves: query!(Wolf { @id, mut pos, hp })) {
    wolves.for_each(|(pos, hp)| *pos += *hp as f32);
}

fn main() {
    workload![act].run(&mut Game::new());
}
