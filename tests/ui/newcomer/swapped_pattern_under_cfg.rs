use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    vel: f32,
}

#[system]
fn act(#[cfg(all())] wolves: query!(Wolf { pos, vel })) {
    wolves.for_each(|(vel, pos)| println!("{pos} {vel}"));
}

fn main() {}
