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
fn act(by_hp: ecs::index::Index<field!(Wolf.hp)>) {
    by_hp.get(&7);
}

fn main() {
    workload![act].run(&mut Game::new());
}
