#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[system]
fn misspelt(_all: query!(Creature { mut poss })) {}

#[system]
fn in_a_payload(_all: query!(Creature, Asleep { wake })) {}

#[system]
fn private(_all: query!(Creature { secret })) {}

fn main() {}
