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
fn act(_wolves: query!(Wolf { pos })) -> Result<(), Box<dyn std::error::Error>> {
    Ok(())
}

fn main() {
    workload![act].run(&mut Game::new());
}
