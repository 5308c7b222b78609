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
fn act(_wolves: Query<&mut Wolf>) {}

fn main() {
    workload![act].run(&mut Game::new());
}
