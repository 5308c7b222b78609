use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
struct Ant {
    food: u32,
}

type Nest = Lattice<Ant>;

#[system(turns)]
fn beg(me: each!(Ant { mut food }), all: query!(Ant { food }), _nest: Here<Nest>) {
    *me.food = all.iter().sum();
}

fn main() {}
