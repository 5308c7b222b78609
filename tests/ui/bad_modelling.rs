use ecs::prelude::*;

#[derive(Archetype)]
struct Npc {
    #[ecs(link, index)]
    leader: Option<Id<Npc>>,
    #[ecs(index(sorted))]
    team: u8,
    #[ecs(stable, index)]
    name: String,
}

#[derive(Archetype)]
struct Guild {}

ecs::family! { enum Nobody {} }

ecs::relation! { struct Leads(Npc <-> Guild); }
ecs::relation! { struct Knows(Npc, Npc); }

world! {
    struct Game { resources: { #[ecs(tracked, transient)] score: u32 } }
}

fn main() {}
