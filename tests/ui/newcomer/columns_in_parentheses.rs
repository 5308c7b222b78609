use ecs::prelude::*;

#[derive(Archetype)]
struct Score(u32);

world! {
    struct Game { archetypes: [Score] }
}

#[system]
fn act(_scores: query!(Score(mut 0))) {}

fn main() {
    workload![act].run(&mut Game::new());
}
