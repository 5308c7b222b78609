#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    #[ecs(tracked)]
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act<A: Archetype>(mut all: query!(A { mut hp: u32 })) {
    all.for_each(|hp| *hp += 1);
}

fn main() {
    workload![act::<Wolf>].run(&mut Game::new());
}
