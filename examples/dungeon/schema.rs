//! What the dungeon holds.

use std::fmt;

use ecs::prelude::*;
use glam::IVec2;
use serde::{Deserialize, Serialize};

#[derive(Archetype)]
pub struct Creature {
    pub species: Species,
    pub pos: IVec2,
    pub health: u32,
}

/// It either has a `holder` or is `OnFloor`.
#[derive(Archetype)]
pub struct Item {
    pub kind: ItemKind,
    #[ecs(link(cascade))]
    pub holder: Option<Id<Creature>>,
}

subscription! {
    pub struct Hero;
    pub struct Poisoned { pub turns_left: u32 }
    pub struct Hasted { pub turns_left: u32 }
    pub struct OnFloor { pub pos: IVec2 }
}

/// A subscription that runs out.
pub trait Effect: Subscription {
    const ADJECTIVE: &str;

    fn turns_left(payload: RowMut<'_, Self>) -> &mut u32;
}

impl Effect for Poisoned {
    const ADJECTIVE: &str = "poisoned";

    fn turns_left(payload: RowMut<'_, Self>) -> &mut u32 {
        payload.turns_left
    }
}

impl Effect for Hasted {
    const ADJECTIVE: &str = "hasted";

    fn turns_left(payload: RowMut<'_, Self>) -> &mut u32 {
        payload.turns_left
    }
}

world! {
    pub struct Dungeon {
        archetypes: [Creature(Hero, Poisoned, Hasted), Item(OnFloor)],
        resources: { turn: Turn },
        // Both are used up within a turn, so a save has no need of them.
        events: [#[ecs(transient)] Blow, #[ecs(transient)] News],
    }
}

pub type Holder = field!(Item.holder);

#[derive(Serialize, Deserialize)]
pub struct Turn(pub u64);

pub struct Blow {
    pub attacker: Id<Creature>,
    pub target: Id<Creature>,
}

/// A line for the player to read.
pub struct News(pub String);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Species {
    Human,
    Goblin,
    Spider,
}

impl Species {
    pub fn full_health(self) -> u32 {
        match self {
            Self::Human => 20,
            Self::Goblin => 8,
            Self::Spider => 6,
        }
    }
}

impl fmt::Display for Species {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Human => "hero",
            Self::Goblin => "goblin",
            Self::Spider => "spider",
        })
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ItemKind {
    Sword,
    /// Poisons whoever its holder hits, and dies with its holder.
    Fang,
    Potion,
    Scroll,
}

impl ItemKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sword => "sword",
            Self::Fang => "fang",
            Self::Potion => "potion",
            Self::Scroll => "scroll",
        }
    }
}
