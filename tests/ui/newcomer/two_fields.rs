use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
struct Ant {
    food: u32,
}

type Nest = Lattice<Ant>;

model! {
    struct Hill { archetypes: [Ant], resources: { nest: Nest, sugar: Field<f32>, scent: Field<f32> } }
}

fn main() {}
