//! Links: the column kind, the reverse index, and following a remap of the target's table.

mod cells;
mod index;
mod kind;
mod map;

pub(crate) use cells::LinkCells;
pub use index::LinkIndex;
pub use kind::{Link, LinkKind, LinkMut, LinkValue};
pub(crate) use map::LinkMap;
