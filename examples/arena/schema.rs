//! What the arena holds.

use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, LayoutError, grid};
use ecs::{family, relation};
use glam::Vec2;
use serde::{Deserialize, Serialize};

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
    pub enum Mode { Idle, Chasing { since: u64 }, Fleeing { until: u64 } }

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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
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

    pub fn field(self) -> Result<Battlefield, LayoutError> {
        Ok(Grid::new(GridLayout::bounded([0.0; 2], [self.side(); 2], SIGHT)?))
    }

    /// A few more than are ever logged in.
    pub fn accounts(self) -> u32 {
        self.fighters / 4 + 1
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Chronicle {
    pub players_lost: u64,
    pub others_lost: u64,
    pub charges: u64,
    /// The ticks at which the rules changed.
    pub decrees: Vec<u64>,
}
