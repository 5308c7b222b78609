//! The server's end of the transport, with at most one connection for each account.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use examples::support::Outcome;
use renet::{ConnectionConfig, RenetServer};
use renet_netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig};

use super::login::read_key;
use super::protocol::*;

#[derive(clap::Args)]
pub struct ListenFlags {
    /// The file with the private key that its clients' tokens are made with
    #[arg(long)]
    key: PathBuf,
    /// Where to listen
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// The address in the tokens, if clients do not reach it at the one that it listens on
    #[arg(long)]
    public: Option<SocketAddr>,
    /// How many accounts there are. The round begins when all are connected
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(1..=i64::from(MAX_ACCOUNTS)))]
    clients: u32,
}

pub enum Change {
    Joined(u64),
    Left(u64),
}

pub struct Listener {
    pub renet: RenetServer,
    pub address: SocketAddr,
    transport: NetcodeServerTransport,
    accounts: u32,
    /// By account.
    connections: BTreeMap<u32, u64>,
}

impl Listener {
    pub fn open(flags: &ListenFlags) -> Outcome<Self> {
        let private_key = read_key(&flags.key)?;
        let socket = UdpSocket::bind(flags.listen)
            .map_err(|error| format!("cannot listen on {}: {error}", flags.listen))?;
        let mut address = socket.local_addr()?;
        // Without a public address, a server that listens everywhere has clients on its own machine.
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        let address = flags.public.unwrap_or(address);
        let config = ServerConfig {
            current_time: unix_time(),
            max_clients: 2 * flags.clients as usize,
            protocol_id: PROTOCOL,
            public_addresses: vec![address],
            authentication: ServerAuthentication::Secure { private_key },
        };
        Ok(Self {
            renet: RenetServer::new(ConnectionConfig::default()),
            address,
            transport: NetcodeServerTransport::new(config, socket)?,
            accounts: flags.clients,
            connections: BTreeMap::new(),
        })
    }

    /// Reads the socket, and returns who has come and gone.
    pub fn receive(&mut self, elapsed: Duration) -> Outcome<Vec<Change>> {
        let Self { renet, connections, .. } = self;
        renet.update(elapsed);
        self.transport.update(elapsed, renet)?;
        // renet keeps its events until they are taken, but its list of clients says it all.
        while renet.get_event().is_some() {}
        let gone = connections.extract_if(.., |_, connection| !renet.is_connected(*connection));
        let mut changes = Vec::from_iter(gone.map(|(_, connection)| Change::Left(connection)));
        for connection in renet.clients_id() {
            let (account, greeting) =
                (account_of(connection), renet.receive_message(connection, GREETINGS));
            if account >= self.accounts || greeting.as_deref() == Some(GOODBYE) {
                renet.disconnect(connection);
            } else if greeting.is_some() && connections.get(&account) != Some(&connection) {
                // A new connection takes its account from an older one, which may not have timed out yet.
                if let Some(older) = connections.insert(account, connection) {
                    println!("account {account} has connected again");
                    renet.disconnect(older);
                    changes.push(Change::Left(older));
                }
                changes.push(Change::Joined(connection));
            }
        }
        Ok(changes)
    }

    pub fn send(&mut self) {
        self.transport.send_packets(&mut self.renet);
    }

    pub fn connections(&self) -> Vec<u64> {
        self.connections.values().copied().collect()
    }

    pub fn has_all_accounts(&self) -> bool {
        self.connections.len() == self.accounts as usize
    }

    pub fn is_deserted(&self) -> bool {
        self.transport.connected_clients() == 0
    }
}
