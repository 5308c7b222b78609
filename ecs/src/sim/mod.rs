//! Tools for agent-based models. Each gives the same bits at any thread count and on every platform,
//! and snapshots and files keep it.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs::sim::{Area, Clock, Dice, Lattice, Live, Moore, next_tick};
//!
//! #[derive(Archetype)]
//! struct Ant;
//!
//! world! { struct Hill { archetypes: [Ant], resources: { clock: Clock, ground: Lattice<Ant> } } }
//!
//! #[system]
//! fn hatch(mut born: Spawner<Ant>, mut ground: Live<Lattice<Ant>>, mut dice: Dice) {
//!     if let Some(cell) = ground.random_empty(&mut dice) {
//!         assert!(ground.insert(born.spawn(Ant), cell));
//!     }
//! }
//!
//! #[system]
//! fn wander(mut ants: query!(Ant { @id }), mut ground: Live<Lattice<Ant>>, mut dice: Dice) {
//!     ants.for_each_shuffled(&mut dice, |ant, dice| {
//!         let next = ground.cell_of(ant).and_then(|here| ground.area().random_neighbour(here, Moore(1), dice));
//!         ground.move_to(ant, next);
//!     });
//! }
//!
//! let mut hill = Hill::new(HillResources { clock: Clock::new(42), ground: Lattice::single(Area::bounded(8, 8)?) });
//! let mut tick = workload![next_tick, hatch, wander];
//! (0..60).for_each(|_| tick.run(&mut hill));
//! assert_eq!(hill.resource::<Lattice<Ant>>().empty_cells(), 4);
//! # Ok::<(), ecs::sim::AreaError>(())
//! ```
//!
//! | for | see |
//! |---|---|
//! | the tick and the seed | [`Clock`], [`next_tick`] |
//! | random numbers | [`Dice`] |
//! | a random order | [`Query::for_each_shuffled`](crate::Query::for_each_shuffled), [`Query::shuffled`](crate::Query::shuffled) |
//! | entities in cells | [`Lattice`], through [`Live`] |
//! | a value for each cell | [`Field`] |
//! | something later | [`Timers`], through [`Live`]; [`Agenda`] |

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
mod timers;

pub use self::agenda::Agenda;
pub use self::area::Neighbourhood::{self, Moore, VonNeumann};
pub use self::area::{Area, AreaError};
pub use self::clock::{Clock, next_tick};
pub use self::dice::Dice;
pub use self::field::Field;
pub use self::lattice::Lattice;
pub use self::live::Live;
pub use self::timers::Timers;

pub(crate) mod bounds {
    pub use super::dice::{DiceKey, DiceRange};
    pub use super::field::Real;
}
