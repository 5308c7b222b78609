use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
struct Ant {
    food: u32,
}

type Nest = Lattice<Ant>;

#[system(turns)]
fn roam(_me: each!(Ant { food }), (mut nest, _all): (Here<Nest>, Res<Nest>)) {
    nest.walk(Moore(1));
}

fn main() {}
