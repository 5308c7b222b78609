use ecs::prelude::*;

#[derive(SystemParam)]
struct Rules<'w> {
    lives: Res<'w, u8>,
    gravity: f32,
}

fn main() {}
