use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
struct Ant {
    food: u32,
}

type Nest = Lattice<Ant>;

#[system]
fn roam(_me: each!(Ant { food }), mut nest: Here<Nest>) {
    nest.walk(Moore(1));
}

fn main() {}
