//! What goes over renet. Packets and acknowledgements have its unreliable channel to themselves.

use std::time::{Duration, SystemTime};

use renet::DefaultChannel;
use serde::{Deserialize, Serialize};

use crate::census::Census;
use crate::schema::Fighter;

pub const PROTOCOL: u64 = 1;
pub const TICK: Duration = Duration::from_millis(33);

pub const REPLICATION: DefaultChannel = DefaultChannel::Unreliable;
pub const MESSAGES: DefaultChannel = DefaultChannel::ReliableOrdered;

/// From a client. Its ids are the server's.
#[derive(Serialize, Deserialize)]
pub enum Input {
    Attack(Fighter),
    Retreat,
    /// The answer to [`SHOW_YOUR_MIRROR`].
    Mirror(Census),
}

/// A client's first message, until which it is sent nothing. The last step of netcode's handshake is
/// only repeated to an idle connection, so a client that lost it would never get in.
pub const HELLO: &[u8] = b"!";

/// The server's only message.
pub const SHOW_YOUR_MIRROR: &[u8] = b"?";

/// Each process has a connection id of its own, with its account in the low half. On a public
/// server, both would come from a connect token.
pub fn connection_id(account: u32) -> u64 {
    u64::from(std::process::id()) << 32 | u64::from(account)
}

pub fn account_of(connection: u64) -> u32 {
    connection as u32
}

pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
