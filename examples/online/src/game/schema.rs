//! What the server and its clients share. Speeds and times are in ticks.

use std::collections::BTreeMap;
use std::time::Duration;

use ecs::prelude::*;
use ecs::sim::Dice;
use ecs::spatial::grid;
use glam::Vec2;
use serde::{Deserialize, Serialize};

pub const TICK: Duration = Duration::from_millis(50);
/// How finely a client knows the positions of others.
pub const STEP: f32 = 0.0625;

/// Both rooms are squares on the same coordinates, with the door in the middle.
pub const ROOMS: u8 = 2;
pub const SIDE: f32 = 64.0;
pub const DOOR: Vec2 = Vec2::splat(SIDE / 2.0);
pub const DOOR_REACH: f32 = 3.0;

pub const BODY_RADIUS: f32 = 0.5;
pub const RIFLE_RANGE: f32 = 20.0;
pub const PLAYER_HP: u8 = 100;

/// The default does nothing, since a player has it while an input is late.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Controls {
    pub walk: Vec2,
    pub shoot: Option<Vec2>,
    pub throw: Option<Vec2>,
    pub opens_door: bool,
}

#[derive(Archetype, Default)]
pub struct Player {
    #[ecs(replicate(step = STEP, interpolate))]
    pub pos: Vec2,
    #[ecs(replicate(layer))]
    pub room: u8,
    #[ecs(replicate(input))]
    pub controls: Controls,
    #[ecs(replicate(owner))]
    pub rifle_cooldown: u8,
    #[ecs(replicate(owner))]
    pub grenade_cooldown: u8,
    #[ecs(replicate)]
    pub hp: u8,
    #[ecs(replicate)]
    pub score: u32,
    pub account: u32,
}

#[derive(Archetype)]
pub struct Monster {
    #[ecs(replicate(step = STEP, interpolate))]
    pub pos: Vec2,
    #[ecs(replicate(layer))]
    pub room: u8,
    #[ecs(replicate)]
    pub hp: u8,
    pub vel: Vec2,
}

#[derive(Archetype)]
pub struct Grenade {
    #[ecs(replicate(step = STEP, interpolate))]
    pub pos: Vec2,
    #[ecs(replicate(layer))]
    pub room: u8,
    #[ecs(replicate(owner))]
    pub vel: Vec2,
    #[ecs(replicate(owner))]
    pub fuse: u8,
    #[ecs(link, replicate(holder))]
    pub thrower: Option<Id<Player>>,
}

pub type Map = grid!(Player | Monster | Grenade { pos });

/// Nothing moves unless it is on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Round {
    #[default]
    Waiting,
    On,
    Over,
}

/// The scores of the accounts that have left.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedScores(pub BTreeMap<u32, u32>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ChatLength(pub u32);

/// What the host knows, and the world does not.
#[derive(Clone, Serialize, Deserialize)]
pub enum Command {
    LogIn { client: u64, account: u32 },
    SetRound(Round),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Say(pub String);

#[derive(Clone, Serialize, Deserialize)]
pub struct Said {
    /// Its place in the whole chat.
    pub line: u32,
    pub account: u32,
    pub text: String,
}

pub struct Shot {
    pub shooter: Id<Player>,
    pub aim: Vec2,
    pub victim: Option<AnyId>,
}

pub struct Blast {
    pub thrower: Option<Id<Player>>,
    pub pos: Vec2,
    pub room: u8,
}

pub fn inside_walls(pos: Vec2) -> Vec2 {
    pos.clamp(Vec2::ZERO, Vec2::splat(SIDE))
}

pub fn any_direction(dice: &mut Dice) -> Vec2 {
    examples::support::offset(dice).normalize_or(Vec2::X)
}
