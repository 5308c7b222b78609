#[path = "support/sim.rs"]
mod sim;

use sim::*;

fn outside(sim: &mut Sim, id: Id<Creature>) {
    sim.spawn(Rock { pos: 0.0 });
    sim.subscribe(id, Unlisted);
    sim.unsubscribe::<Unlisted>(id);
    sim.resource::<String>();
}

fn main() {}
