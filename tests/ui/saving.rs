use ecs::prelude::*;

struct Socket;

#[derive(Archetype)]
struct Player {
    score: u32,
    socket: Socket,
}

world! {
    struct Game { archetypes: [Player] }
}

fn main() {
    let game = Game::new();
    let _ = game.snapshot();
    let _ = game.checksum();
}
