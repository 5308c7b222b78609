//! Finding entities by the value of a field that is `#[ecs(index)]` or `#[ecs(index(unique))]`.
//!
//! ```
//! use ecs::index::{Index, Indexes};
//! use ecs::prelude::*;
//!
//! #[derive(Archetype)]
//! struct Player {
//!     #[ecs(index(unique))]
//!     name: String,
//!     #[ecs(index)]
//!     team: u8,
//!     score: u32,
//! }
//! world! { struct Game { archetypes: [Player] } }
//!
//! #[system]
//! fn reward(teams: Index<field!(Player.team)>, mut players: query!(Player { mut score })) {
//!     teams.of(&1).for_each(|id| *players.get_mut(id).unwrap() += 10);
//! }
//!
//! let mut game = Game::new();
//! game.spawn(Player { name: "Ash".into(), team: 1, score: 0 });
//! workload![reward].run(&mut game);
//!
//! let ash = game.index::<field!(Player.name)>().get("Ash")?.unwrap();
//! assert_eq!(*game.get(ash).unwrap().score, 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod crowd;
mod holders;
mod lookup;

pub use self::columns::{Indexed, IndexedIn, Unique};
pub use self::lookup::{Duplicate, Index, Indexes};
