use ecs::prelude::*;

struct Socket;

#[derive(Archetype)]
struct Player {
    #[ecs(transient)]
    socket: Socket,
    #[ecs(default = "none")]
    score: u32,
    #[ecs(link, transient)]
    target: Option<Id<Player>>,
}

world! {
    struct Game { archetypes: [#[ecs(transient)] Player] }
}

world! {
    struct Lobby { resources: { #[ecs(skip)] socket: Socket } }
}

fn main() {}
