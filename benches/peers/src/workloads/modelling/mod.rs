//! Families, states, indexes and relations, against what one would write without them.

pub mod family;
pub mod index;
pub mod relation;
pub mod states;
