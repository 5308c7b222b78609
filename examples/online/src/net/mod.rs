//! The transport: renet over UDP, with connect tokens. It carries bytes and knows nothing of the game.

pub mod bad_link;
pub mod listener;
pub mod login;
pub mod protocol;
pub mod uplink;
