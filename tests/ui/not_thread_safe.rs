use std::cell::Cell;

use ecs::prelude::*;

#[derive(Archetype)]
struct Counter {
    hits: Cell<u32>,
}

world! { struct Sim { archetypes: [Counter] } }

#[system]
fn count(all: query!(Counter { hits })) {
    all.for_each(|hits| hits.set(1));
}

fn main() {
    workload![count].run(&mut Sim::new());
}
