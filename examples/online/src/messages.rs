//! What goes over renet. Packets and acknowledgements have its unreliable channel to themselves.

use std::time::{Duration, SystemTime};

use examples::arena::schema::Fighter;
use renet::DefaultChannel;
use renet_netcode::generate_random_bytes;
use serde::{Deserialize, Serialize};

use crate::census::Census;

pub const PROTOCOL: u64 = 1;
pub const TICK: Duration = Duration::from_millis(33);

/// Netcode panics above 1,024 connections, and each account needs room for one that has died and not
/// timed out.
pub const MAX_ACCOUNTS: u32 = 512;

/// renet sends a peer 60,000 bytes in a tick, and silently drops the unreliable messages that are
/// left. This is the first of its default channels, so no backlog of the others displaces a packet.
pub const REPLICATION: DefaultChannel = DefaultChannel::Unreliable;
pub const MESSAGES: DefaultChannel = DefaultChannel::ReliableOrdered;

/// From a client. Its ids are the server's.
#[derive(Serialize, Deserialize)]
pub enum Input {
    Attack(Fighter),
    Retreat,
    /// The answer to [`Order::ShowYourMirror`].
    Mirror(Census),
    /// The answer to [`Order::Leave`].
    Goodbye,
}

/// A client's first message, until which it is sent nothing. The last step of netcode's handshake is
/// only repeated to an idle connection, so a client that lost it would never get in.
pub const HELLO: &[u8] = b"!";

/// From the server.
#[derive(Serialize, Deserialize)]
pub enum Order {
    ShowYourMirror,
    /// The game is over. A client that is disconnected without this was thrown out.
    Leave,
}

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
