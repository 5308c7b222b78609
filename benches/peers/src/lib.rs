//! Slotwise's entries in the races of the `rivals` crate, and how they are judged. The binaries
//! share this, because only `memory` may run on a counting allocator.

pub mod chart;
pub mod outcome;
pub mod target;
pub mod workloads;
pub mod worlds;

/// The contender that is written as the guide teaches first. The targets are for this one.
pub const PLAIN: &str = "slotwise";
/// The best that an expert can do, where that differs.
pub const TUNED: &str = "slotwise_tuned";
/// The same systems as loops over queries, where the plain ones are for one entity.
pub const ON_QUERIES: &str = "slotwise_queries";
