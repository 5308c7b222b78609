//! Slotwise against itself, where a cost could grow faster than the work.

pub mod despawn;
pub mod links;
pub mod regroup;
