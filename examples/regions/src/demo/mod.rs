//! A steppe on which creatures chase the weaker and flee the stronger, while scouts watch.
//!
//! The same world and workload run one region or the whole map.

mod census;
mod rules;
mod settings;

use ecs::prelude::*;
use ecs::spatial::{Viewer, grid};
use serde::{Deserialize, Serialize};

pub use self::census::{Census, Doubled};
pub use self::rules::{SIGHT, tick};
pub use self::settings::{Settings, VIEW_LIMITS};
use crate::exchange::{Progress, Regional};

/// Names a creature in every process, as its id does in only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Key(pub u64);

impl Key {
    /// The low half of a key is a lineage and the high half counts its heirs, so a region can name
    /// a newborn without asking another.
    fn heir(self) -> Self {
        Self(self.0 + (1 << 32))
    }
}

/// One that this process owns.
#[derive(Archetype)]
pub struct Creature {
    /// Its name for life.
    pub key: Key,
    /// Where it is.
    pub pos: [i32; 2],
    vel: [i32; 2],
    energy: i32,
    /// What this tick's meetings add to its energy.
    gain: i32,
}

/// One that a neighbour owns. No system writes to it.
#[derive(Archetype)]
pub struct Ghost {
    key: Key,
    pos: [i32; 2],
    energy: i32,
}

/// It has no position, and goes wherever its bearer does.
#[derive(Archetype)]
pub struct Cargo {
    #[ecs(link(cascade))]
    bearer: Option<Id<Creature>>,
    goods: Vec<u8>,
}

subscription! {
    /// A creature that stands for a client. It never dies.
    pub struct Scout {
        viewer: Viewer<Key>,
        /// What the client was told in this tick.
        pub news: Vec<News>,
        /// A hash of all its news so far, so that one false word shows in the final state.
        diary: u64,
    }
}

/// What a client is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum News {
    /// A creature has come into view.
    Enter(Key),
    /// It has gone out of view, or died.
    Leave(Key),
    /// Its turn has come, and it is at this position.
    Update(Key, [i32; 2]),
}

impl News {
    fn add_to(self, diary: u64) -> u64 {
        let words = match self {
            Self::Enter(key) => [0, key.0, 0, 0],
            Self::Leave(key) => [1, key.0, 0, 0],
            Self::Update(key, [x, y]) => [2, key.0, x as u64, y as u64],
        };
        words.into_iter().fold(diary, hash)
    }
}

/// The far corner of the whole map.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Edge([i32; 2]);

type Everyone = grid!(Creature | Ghost { pos });

world! {
    /// One region, or the whole map.
    pub struct Steppe {
        archetypes: [Creature(Scout), Ghost, Cargo],
        resources: { everyone: Everyone, edge: Edge, progress: Progress },
    }
}

impl Regional for Steppe {
    type Ghost = Ghost;

    fn residents(&self) -> Vec<(AnyId, [f64; 2])> {
        let creatures = self.query::<query!(Creature { @id, pos })>();
        creatures.iter().map(|(id, pos)| (id.into(), pos.map(f64::from))).collect()
    }

    fn ghost_of(&self, resident: AnyId) -> Option<Ghost> {
        let creature = self.get(resident.downcast::<Creature>()?)?;
        Some(Ghost { key: *creature.key, pos: *creature.pos, energy: *creature.energy })
    }
}

/// Stands in for a random number generator, whose draws would depend on who shares it.
fn hash(seed: u64, value: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&value.to_le_bytes(), seed)
}
