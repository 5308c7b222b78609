//! Slotwise against itself, where a cost could grow faster than the work.

pub mod despawn;
pub mod lifecycle;
pub mod links;
#[cfg(feature = "many-systems")]
pub mod regroup;
pub mod shrunk;
pub mod targets;
