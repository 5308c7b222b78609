use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
struct Ant {
    food: u32,
}

type Nest = Lattice<Ant>;

#[system]
fn count(others: Others<query!(Ant { food })>, _nest: Res<Nest>) {
    others.len();
}

fn main() {}
