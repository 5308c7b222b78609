use ecs::prelude::*;
use ecs::spatial::grid;

#[derive(Archetype)]
struct Unit {
    pos: [f32; 2],
    x: f32,
    y: f32,
    team: u8,
    name: String,
    #[ecs(link)]
    target: Option<Id<Unit>>,
}

fn not_copy(_: &grid!(Unit { pos, name })) {}
fn a_link(_: &grid!(Unit { pos, target })) {}
fn after_axes(_: &grid!(Unit { x, y, team })) {}
fn position_not_first(_: &grid!(Unit { team, pos })) {}

fn main() {}
