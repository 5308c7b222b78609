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
fn axes_of_two_types(_: &grid!(Unit { [x, y, team] })) {}
fn axes_not_first(_: &grid!(Unit { team, [x, y] })) {}
fn one_axis(_: &grid!(Unit { [x], y })) {}
fn axes_in_a_query(_: query!(Unit { [x, y] })) {}
fn position_not_first(_: &grid!(Unit { team, pos })) {}

fn main() {}
