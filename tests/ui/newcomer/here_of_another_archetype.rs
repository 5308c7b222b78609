use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
struct Ant {
    food: u32,
}

type Nest = Lattice<Ant>;

#[derive(Archetype)]
struct Bee;

#[system(turns)]
fn roam(_me: each!(Bee), mut nest: Here<Nest>) {
    nest.walk(Moore(1));
}

fn main() {}
