#![allow(unused)]

use ecs::prelude::*;

struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(mut wolves: query!(Wolf { mut pos })) {
    wolves.for_each(|pos| *pos += 1.0);
}

fn main() {
    let mut game = Game::new();
    let wolf = game.spawn(Wolf { pos: 0.0, hp: 1 });
    workload![act].run(&mut game);
}
