use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};

struct Brain;

#[derive(Archetype)]
struct Unsendable {
    #[ecs(replicate)]
    brain: Brain,
}

#[derive(Archetype)]
struct Unroundable {
    #[ecs(replicate(step = 0.5))]
    name: String,
}

#[derive(Archetype)]
struct Undefaulted {
    #[ecs(replicate)]
    hp: u8,
    brain: Brain,
}

world! { struct First { archetypes: [Unsendable], resources: { server: Server } } }
world! { struct Second { archetypes: [Unroundable], resources: { server: Server } } }
world! { struct Third { archetypes: [Undefaulted], resources: { mirror: Mirror } } }

fn unsendable() -> Workload<First> {
    workload![Replicate::new()]
}

fn unroundable() -> Workload<Second> {
    workload![Replicate::new()]
}

fn no_server() -> Workload<Third> {
    workload![Replicate::new()]
}

fn no_default(world: &mut Third) {
    _ = Mirror::apply(world, &[]);
}

fn main() {}
