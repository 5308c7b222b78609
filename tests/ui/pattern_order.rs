#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[system]
fn closure(mut all: query!(Creature { mut pos, mut vel })) {
    all.for_each(|(vel, pos)| *pos += *vel);
}

#[system]
fn for_loop(all: query!(Creature { @id, pos, vel })) {
    for (_, _vel, ..) in &all {}
}

#[system]
fn look_up(all: query!(Creature { pos, vel }), id: Config<Id<Creature>>) {
    if let Some((_vel, _pos)) = all.get(*id) {}
}

#[system]
fn exclusive(sim: &mut Sim) {
    let all = sim.query::<query!(Creature { pos, vel })>();
    let _: f32 = all.iter().map(|(vel, pos)| pos - vel).sum();
}

#[system]
fn other_names_and_other_variables_are_fine(all: query!(Creature { pos, vel })) {
    all.for_each(|(_here, _speed)| {});
    let all = [(0, 0)];
    for (_vel, _pos) in all {}
}

fn main() {}
