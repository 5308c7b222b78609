//! Positions sorted by cell.

pub(super) mod snapshot;
pub(super) mod tree;
mod unsorted;
