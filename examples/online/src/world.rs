//! The server's world, a client's, and who sees what.

use ecs::family;
use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::sim::Clock;
use examples::arena::battleground::Battleground;
use examples::arena::schema::*;
use examples::support::Outcome;

pub const VIEW_RADIUS: f32 = 40.0;
pub const MARGIN: f32 = 2.5;
pub const MAX_KNOWN: usize = 256;
pub const SEARCH_EVERY: u32 = 8;

world! {
    pub struct Arena {
        archetypes: [Player(enum Mode, Burning), Npc(enum Mode, Burning), Turret(enum Mode), Guild],
        relations: [Grudge, MemberOf, Allied],
        resources: {
            #[ecs(tracked, replicate)] rules: Rules,
            clock: Clock,
            chronicle: Chronicle,
            field: Battlefield,
            #[ecs(transient)] server: Server,
        },
        events: [family::Despawned<Fighter>, family::Subscribed<Fighter, Chasing>],
    }
}

world! {
    pub struct Screen {
        archetypes: [Player(enum Mode, Burning), Npc(enum Mode, Burning), Turret(enum Mode), Guild],
        resources: { #[ecs(replicate)] rules: Rules, #[ecs(transient)] mirror: Mirror },
    }
}

impl Battleground for Arena {}

impl Arena {
    pub fn empty(fighters: u32, seed: u64, server: Server) -> Outcome<Self> {
        let (rules, clock) = (Rules { fighters, damage: 4 }, Clock::new(seed));
        Ok(Self::new(ArenaResources {
            rules,
            clock,
            chronicle: Chronicle::default(),
            field: rules.field()?,
            server,
        }))
    }
}

impl Default for Screen {
    fn default() -> Self {
        Self::new(ScreenResources {
            rules: Rules { fighters: 0, damage: 0 },
            mirror: Mirror::default(),
        })
    }
}

/// Whoever flees slips out of sight.
pub fn is_hidden(arena: &Arena, _client: u64, fighter: AnyId) -> bool {
    arena.is_subscribed::<Fleeing>(fighter)
}

pub fn replicate() -> Replicate<Arena> {
    Replicate::new()
        .near::<Battlefield>(VIEW_RADIUS)
        .margin(MARGIN)
        .max_known(MAX_KNOWN)
        .search_every(SEARCH_EVERY)
        .hide(is_hidden)
}
