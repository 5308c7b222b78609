//! The arena as one world.

use ecs::family;
use ecs::prelude::*;
use ecs::sim::Clock;
use examples::support::Outcome;

use crate::schema::*;

world! {
    pub struct Arena {
        archetypes: [Player(enum Mode, Burning), Npc(enum Mode, Burning), Turret(enum Mode), Guild],
        relations: [Grudge, MemberOf, Allied],
        resources: { #[ecs(tracked)] rules: Rules, clock: Clock, chronicle: Chronicle, field: Battlefield },
        events: [family::Despawned<Fighter>, family::Subscribed<Fighter, Chasing>],
    }
}

impl Arena {
    pub fn empty(fighters: u32, seed: u64) -> Outcome<Self> {
        let rules = Rules { fighters, damage: 4 };
        let field = rules.field()?;
        let clock = Clock::new(seed);
        Ok(Self::new(ArenaResources { rules, clock, chronicle: Chronicle::default(), field }))
    }
}
