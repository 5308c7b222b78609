#![allow(unused)]

use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    #[ecs(link)]
    leader: Option<Id<Wolf>>,
}

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(_packs: Children<field!(Wolf.leader)>) {}

fn main() {
    workload![act].run(&mut Game::new());
}
