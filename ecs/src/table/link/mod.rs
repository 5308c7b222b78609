//! Links: the column kind, and rewriting a link when a remap moves its target.

// Each uses only those before it.
mod kind;

mod map;

mod cells;

pub(crate) use cells::LinkCells;
pub use kind::{Link, LinkKind, LinkMut, LinkValue};
pub(crate) use map::LinkMap;
