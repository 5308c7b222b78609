//! Enums of exclusive states.
//!
//! Each state is an ordinary subscription, with its own set and payload. This module finds the
//! states in a world that lists only their enum, and changes an entity's states together.

// Each uses only those before it.
mod sets;

mod entry;
mod listing;
mod world;

pub use entry::{Entered, OfStates, StateEntry, StateOf};
pub use listing::{Lists, RecordsOf};
pub use sets::{Choice, Holds, Left, Listed, Right, Set, Sets, SetsOf, States};
pub use world::{Attach, HasState, Joins};
