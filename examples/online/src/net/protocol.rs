//! What goes over each of renet's channels, and how a connection is named.

use std::time::{Duration, SystemTime};

use renet::DefaultChannel;
use renet_netcode::generate_random_bytes;

pub const PROTOCOL: u64 = 2;

/// Netcode panics above 1,024 connections, and each account needs room for one that has died and not
/// timed out.
pub const MAX_ACCOUNTS: u32 = 512;

/// All of the game: the library's packets and replies.
///
/// renet sends a peer 60,000 bytes in a tick, and silently drops the unreliable messages that are
/// left. This is the first of its default channels, so no backlog of the others displaces a packet.
pub const GAME: DefaultChannel = DefaultChannel::Unreliable;
/// [`HELLO`] and [`GOODBYE`].
pub const GREETINGS: DefaultChannel = DefaultChannel::ReliableUnordered;
/// The questions and answers of `--verify`.
pub const AUDIT: DefaultChannel = DefaultChannel::ReliableOrdered;

/// A client's first message, until which it is sent nothing. The last step of netcode's handshake is
/// only repeated to an idle connection, so a client that lost it would never get in.
pub const HELLO: &[u8] = b"hello";
/// The server's last message, and the answer. A client that is disconnected without it was thrown out.
pub const GOODBYE: &[u8] = b"goodbye";

/// Each token has a connection id of its own, with its account in the low half.
pub fn connection_id(account: u32) -> u64 {
    u64::from(u32::from_le_bytes(generate_random_bytes())) << 32 | u64::from(account)
}

pub fn account_of(connection: u64) -> u32 {
    connection as u32
}

pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
