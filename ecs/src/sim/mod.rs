//! Tools for agent-based models. Each gives the same bits at any thread count and on every platform,
//! and snapshots and files keep it.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs::sim::{Area, Here, Lattice, Moore, model};
//!
//! #[derive(Archetype)]
//! struct Trader {
//!     wealth: u32,
//! }
//!
//! type Town = Lattice<Trader>;
//!
//! model! { struct Economy { archetypes: [Trader], resources: { town: Town } } }
//!
//! #[system(turns)]
//! fn trade(me: each!(Trader { mut wealth }), mut town: Here<Town>, mut others: Others<query!(Trader { mut wealth })>) {
//!     town.walk(Moore(1));
//!     if *me.wealth > 0 && let Some(wealth) = others.get_mut(town.random_cell_mate()) {
//!         *me.wealth -= 1;
//!         *wealth += 1;
//!     }
//! }
//!
//! let mut economy = Economy::new(42, EconomyResources { town: Town::shared(Area::wrapping(8, 8)?) });
//! Town::scatter(&mut economy, (0..100).map(|_| Trader { wealth: 1 }))?;
//! let mut tick = workload![trade];
//! (0..60).for_each(|_| tick.run(&mut economy));
//! assert_eq!(economy.query::<query!(Trader { wealth })>().iter().sum::<u32>(), 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | for | see |
//! |---|---|
//! | the tick and the seed | [`model!`], [`Clock`] |
//! | random numbers | [`Dice`], [`Clocked::dice`], [`Query::random`](crate::Query::random) |
//! | one agent after another | [`#[system(turns)]`](macro@crate::system), [`Others`](crate::Others), [`Query::shuffled`](crate::Query::shuffled) |
//! | entities in cells | [`Lattice`], through [`Here`] or [`Live`] |
//! | a value for each cell | [`Field`] |
//! | something at a later tick | [`Timers`], through [`Live`]; [`Agenda`] |
//! | continuous time | [`Timeline`] |

// Each uses only those before it.
mod clock;

mod dice;

mod area;
mod hidden;
mod live;
mod order;

mod agenda;
mod field;
mod lattice;
mod timeline;
mod timers;

pub use self::agenda::Agenda;
pub use self::area::Neighbourhood::{self, Moore, VonNeumann};
pub use self::area::{Area, AreaError};
pub use self::clock::{Clock, next_tick};
pub use self::dice::{Clocked, Dice};
pub use self::field::{Field, Field3};
pub use self::lattice::{Here, Lattice, Lattice3, NoRoom};
pub use self::live::Live;
pub use self::timeline::{Ticket, Timeline};
pub use self::timers::Timers;
#[doc(no_inline)]
pub use crate::model;

pub(crate) mod bounds {
    pub use super::dice::{DiceKey, DiceRange};
    pub use super::field::Real;
    pub use super::lattice::Ground;
}
