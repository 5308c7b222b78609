//! Positions sorted by cell.

pub(super) mod carried;
pub(super) mod cells;
pub(super) mod chunk;
mod crowds;
pub(super) mod edit;
pub(super) mod lists;
pub(super) mod node;
pub(super) mod snapshot;
pub(super) mod sort;
pub(super) mod tree;
