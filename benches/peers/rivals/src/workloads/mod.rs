//! For each workload: its scene, and a function that sets the race's length and enters the rivals.

pub mod battle;
pub mod churn;
pub mod circles;
pub mod frag;
pub mod gather;
pub mod get;
pub mod iter;
pub mod join;
pub mod link;
pub mod meadow;
pub mod models;
pub mod payload;
pub mod replicate;
pub mod schedule;
pub mod spawn;
pub mod subset;
pub mod tick;
pub mod toggle;
