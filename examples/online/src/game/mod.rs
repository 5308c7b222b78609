//! The game. It knows nothing of sockets, and only its systems change the world.

mod actions;
mod combat;
mod lobby;
mod monsters;
pub mod schema;
pub mod worlds;
