use ecs::prelude::*;
use ecs::sim::Lattice;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf], resources: { land: Lattice<Wolf> } }
}

#[system]
fn act(mut land: ResMut<Lattice<Wolf>>, wolves: query!(Wolf { @id })) {
    wolves.for_each(|id| _ = land.insert(id, [0, 0]));
}

fn main() {
    let _: Workload<Game> = workload![act];
}
