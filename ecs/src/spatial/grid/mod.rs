//! An index as a resource of a world, which follows a query.

pub(super) mod any_slot;
pub(super) mod columns;
mod pending;
pub(super) mod per_entity;
pub(super) mod resource;
pub(super) mod source;
mod upkeep;

mod order;
