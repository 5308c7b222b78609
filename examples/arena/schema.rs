//! What the arena holds.

use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, grid};
use ecs::{family, relation};
use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::support::{Outcome, Rng};

pub const TEAMS: u8 = 4;
/// How far a fighter sees.
pub const SIGHT: f32 = 8.0;

#[derive(Archetype)]
pub struct Player {
    pub pos: Vec2,
    pub vel: Vec2,
    pub hp: u16,
    #[ecs(index)]
    pub team: u8,
    #[ecs(link)]
    pub target: Option<Fighter>,
    #[ecs(index(unique))]
    pub account: u32,
}

#[derive(Archetype)]
pub struct Npc {
    pub pos: Vec2,
    pub vel: Vec2,
    pub hp: u16,
    #[ecs(index)]
    pub team: u8,
    #[ecs(link)]
    pub target: Option<Fighter>,
}

#[derive(Archetype)]
pub struct Turret {
    pub pos: Vec2,
    pub hp: u16,
    #[ecs(index)]
    pub team: u8,
    #[ecs(link)]
    pub target: Option<Fighter>,
}

#[derive(Archetype)]
pub struct Guild {
    #[ecs(link(index))]
    pub liege: Option<Id<Guild>>,
    #[ecs(tracked)]
    pub kills: u32,
    /// Its own kills and those of every guild above it.
    pub renown: u32,
}

family! {
    pub enum Fighter { Player, Npc, Turret }
    pub enum Walker { Player, Npc }
}

subscription! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Mode { Idle, Chasing { since: u32 }, Fleeing { until: u32 } }

    pub struct Burning { pub ticks_left: u8 }
}

relation! {
    /// The damage that the second has done to the first, which fades.
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct Grudge(Fighter -> Fighter) { pub damage: u16 }

    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct MemberOf(Player -> Guild);

    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct Allied(Guild <-> Guild);
}

pub type Battlefield = grid!(Fighter { pos });

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rules {
    /// How many fighters there should be.
    pub fighters: u32,
    pub damage: u16,
}

impl Rules {
    /// The length of the square field, which has 16 units of area for a fighter.
    pub fn side(self) -> f32 {
        4.0 * (self.fighters as f32).sqrt()
    }

    /// A few more than are ever logged in.
    pub fn accounts(self) -> u32 {
        self.fighters / 4 + 1
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Clock {
    pub tick: u32,
    pub dice: Rng,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Chronicle {
    pub players_lost: u64,
    pub others_lost: u64,
    pub charges: u64,
    /// The ticks at which the rules changed.
    pub decrees: Vec<u32>,
}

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
        let field = Grid::new(GridLayout::bounded([0.0; 2], [rules.side(); 2], SIGHT)?);
        let clock = Clock { tick: 0, dice: Rng(seed) };
        Ok(Self::new(ArenaResources { rules, clock, chronicle: Chronicle::default(), field }))
    }
}
