//! `ecs::spatial`: searches against brute force, the rules for edge cases, grids and viewers.

mod axes;
mod brute_force;
mod grids;
mod keys;
mod neighbours;
mod row_order;
mod rules;
mod scene;
#[path = "../support/seeded.rs"]
mod seeded;
mod upkeep;
mod viewers;
