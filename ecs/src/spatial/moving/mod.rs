//! Searching among entities that move one at a time.

pub(super) mod around;
mod cells;
mod search;
