//! A client's end of the transport.

use std::path::Path;
use std::time::{Duration, Instant};

use ecs::sim::Dice;
use examples::support::Outcome;
use renet::{ConnectionConfig, RenetClient};
use renet_netcode::{ClientAuthentication, NetcodeClientTransport};

use super::bad_link::Faults;
use super::login::read_token;
use super::protocol::*;

/// How long it repeats its goodbye, if it does not hear the server hang up.
const LINGER: Duration = Duration::from_secs(3);

pub struct Uplink {
    pub renet: RenetClient,
    pub account: u32,
    transport: NetcodeClientTransport,
    said_goodbye_at: Option<Instant>,
}

impl Uplink {
    pub fn open(token: &Path, faults: Faults, dice: &Dice) -> Outcome<Self> {
        let mut connect_token = read_token(token)?;
        let account = account_of(connect_token.client_id);
        let server = connect_token.server_addresses[0].ok_or("the token names no server")?;
        let (socket, address) = faults.route_to(server, dice.of(account))?;
        // The server checks its own copy of the address, which is encrypted.
        connect_token.server_addresses[0] = Some(address);
        let login = ClientAuthentication::Secure { connect_token };
        let transport = NetcodeClientTransport::new(unix_time(), login, socket)?;
        let mut renet = RenetClient::new(ConnectionConfig::default());
        renet.send_message(GREETINGS, HELLO);
        Ok(Self { renet, account, transport, said_goodbye_at: None })
    }

    /// Returns `false` once the server has said goodbye and is done with this client.
    pub fn receive(&mut self, elapsed: Duration) -> Outcome<bool> {
        self.renet.update(elapsed);
        match self.transport.update(elapsed, &mut self.renet) {
            Err(_) if self.said_goodbye_at.is_some() => return Ok(false),
            updated => updated?,
        }
        if self.renet.receive_message(GREETINGS).is_some() {
            self.renet.send_message(GREETINGS, GOODBYE);
            self.said_goodbye_at = Some(Instant::now());
        }
        Ok(self.said_goodbye_at.is_none_or(|since| since.elapsed() < LINGER))
    }

    pub fn send(&mut self) -> Outcome {
        if self.renet.is_connected() && self.transport.disconnect_reason().is_none() {
            self.transport.send_packets(&mut self.renet)?;
        }
        Ok(())
    }
}
