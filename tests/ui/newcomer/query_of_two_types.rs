use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

#[derive(Archetype)]
struct Fox {
    pos: f64,
}

world! {
    struct Game { archetypes: [Wolf, Fox] }
}

#[system]
fn act(_all: query!(Wolf | Fox { pos })) {}

fn main() {
    workload![act].run(&mut Game::new());
}
