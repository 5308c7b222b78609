#[path = "support/sim.rs"]
mod sim;

use sim::*;

world! { struct Typo { archetype: [Creature] } }
world! { struct Generic<T> { archetypes: [Creature] } }
world! { struct Unnamed { resources: { Clock } } }

world! {
    struct Repeats {
        archetypes: [Creature(Hungry, Asleep, Hungry), Creature],
        groups: [Creature: Hungry + Asleep, Creature: Asleep + Hungry],
        resources: { width: f32, height: f32 },
    }
}

fn main() {}
