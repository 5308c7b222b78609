//! `#[system(turns)]`: a system that runs for one entity at a time, each of which sees all that those before
//! it did.
//!
//! The macro makes it an ordinary system, whose parameter [`Turns`] has the loop.

// Each uses only those before it.
mod source;

mod beside;
mod order;

mod others;
mod params;
mod round;

pub use self::beside::{Beside, BesideIn, Params, Rest, Touched};
pub use self::others::Others;
pub use self::params::{Actors, OwnRow, TakesTurns};
pub use self::round::Turns;
pub use self::source::{TurnSource, TurnSourceIn};
