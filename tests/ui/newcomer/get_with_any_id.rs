use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

#[derive(Archetype)]
struct Den;

world! {
    struct Game { archetypes: [Wolf, Den] }
}

fn main() {
    let mut game = Game::new();
    let wolf = game.spawn(Wolf { pos: 0.0, hp: 1 });
    game.get(AnyId::from(wolf));
}
