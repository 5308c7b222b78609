//! Workloads, and the contenders that race in them. The binaries share this, because only `memory`
//! may run on a counting allocator.

mod bits;
pub mod chart;
pub mod contenders;
pub mod creature;
pub mod outcome;
mod race;
mod rng;
pub mod target;
pub mod workloads;
