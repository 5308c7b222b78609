#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[derive(Archetype)]
struct Door {
    #[ecs(tracked)]
    angle: f32,
    #[ecs(link)]
    next: Option<Id<Door>>,
}

world! { struct House { archetypes: [Door] } }

#[system]
fn untracked(_all: query!(Creature, changed pos)) {}

#[system]
fn set_on_a_payload(mut all: query!(Creature, entry Asleep)) {
    all.for_each(|mut asleep| asleep.set(true));
}

fn outside(sim: &Sim, house: &House, door: Id<Door>) {
    sim.query::<query!(Creature { mut pos })>();
    house.query::<query!(Door, changed angle)>();
    house.children::<field!(Door.next)>(door);
}

fn main() {}
