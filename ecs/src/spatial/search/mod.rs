//! Searching an index.

pub(super) mod api;
mod boxes;
mod circles;
mod find;
mod found;
pub(super) mod hits;
mod keyed;
pub(super) mod neighbours;
pub(super) mod pairs;
mod runs;
pub(super) mod select;
mod sweep;
