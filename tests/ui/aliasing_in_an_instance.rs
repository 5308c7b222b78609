#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[system]
fn infect<A: Tag, B: Tag>(_sick: query!(Creature, with A), _all: query!(Creature, entry B)) {}

fn main() {
    let _: Workload<Sim> = workload![infect::<Hungry, Hungry>.every(2)];
}
