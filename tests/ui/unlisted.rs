#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[system]
fn archetype(_rocks: query!(Rock { pos })) {}

#[system]
fn subscription(_all: query!(Creature { pos }, with Unlisted)) {}

#[system]
fn newborn(_born: Spawner<Creature, (Hungry, Unlisted)>) {}

#[system]
fn resource(_name: Res<String>) {}

#[system]
fn event(_news: EventWriter<u8>) {}

fn main() {
    let mut sim = Sim::new(SimResources { clock: Clock });
    workload![archetype].run(&mut sim);
    workload![subscription].run(&mut sim);
    workload![newborn].run(&mut sim);
    workload![resource].run(&mut sim);
    workload![event].run(&mut sim);
}
