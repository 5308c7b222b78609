//! The race, the workloads' scenes, and the contenders other than Slotwise.
//!
//! This does not depend on Slotwise, so a change to the library does not compile it again.

pub mod bits;
pub mod contenders;
pub mod creature;
pub mod race;
pub mod rng;
#[path = "../../../size.rs"]
pub mod size;
pub mod workloads;
