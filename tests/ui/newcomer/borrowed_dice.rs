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
fn act(mut wolves: query!(Wolf { mut pos }), dice: &mut ecs::sim::Dice) {}

fn main() {
    workload![act].run(&mut Game::new());
}
