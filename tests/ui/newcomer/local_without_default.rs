use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

struct Plan;

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(_plan: Local<Plan>) {}

fn main() {
    workload![act].run(&mut Game::new());
}
