#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[system]
fn remember(all: query!(Creature { @slot }), mut kept: Local<Vec<Slot<'static, Creature>>>) {
    kept.extend(&all);
}

fn across_a_remap(sim: &mut Sim) {
    let slot = sim.query::<query!(Creature { @slot })>().iter().next().unwrap();
    sim.cleanup();
    sim.id_of(slot);
}

fn reference_after_despawn(sim: &mut Sim, id: Id<Creature>) -> f32 {
    let pos = sim.get(id).unwrap().pos;
    sim.despawn(id);
    *pos
}

fn main() {}
