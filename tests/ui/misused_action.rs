use ecs::prelude::*;
use ecs::replicate::{Replicate, Server, ToClients};

struct Bang;

#[derive(Archetype)]
struct Named {
    #[ecs(replicate(interpolate))]
    name: String,
}

#[derive(Archetype)]
struct Roomed {
    #[ecs(replicate(layer))]
    room: i32,
}

world! { struct Loud { events: [ToClients<Bang>] } }
world! { struct First { archetypes: [Named], resources: { server: Server } } }
world! { struct Second { archetypes: [Roomed], resources: { server: Server } } }

fn no_numbers() -> Workload<First> {
    workload![Replicate::new()]
}

fn no_layer() -> Workload<Second> {
    workload![Replicate::new()]
}

fn main() {}
