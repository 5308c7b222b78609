use ecs::bounds::{QueryType, ReadOnly};
use ecs::prelude::*;

#[derive(Archetype)]
struct Boat {
    fuel: u32,
}

struct Disguised;

// It would write through a shared borrow of the world.
impl QueryType for Disguised {
    type Source = <query!('static, Boat { mut fuel }) as QueryType>::Source;
}

impl ReadOnly for Disguised {}

fn main() {}
