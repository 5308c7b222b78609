#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[derive(Archetype)]
struct Lichen {
    #[ecs(link)]
    host: Option<Id<Rock>>,
}

world! {
    struct Partial {
        archetypes: [Creature(Hungry), Lichen],
        groups: [Creature: Hungry + Asleep],
    }
}

fn main() {}
