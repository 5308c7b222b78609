//! The arena, with a connection for each account.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use clap::value_parser;
use ecs::prelude::*;
use ecs::replicate::Server;
use examples::arena::schema::Player;
use examples::arena::{recruiting, rules};
use examples::support::{Outcome, median, worst_tick};
use renet::{ConnectionConfig, RenetServer, ServerEvent};
use renet_netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig};

use crate::census::Census;
use crate::messages::*;
use crate::world::{Arena, SEARCH_EVERY, replicate};
use crate::{login, players};

/// How long the server waits for its clients to do a thing.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Flags {
    /// The file with the private key that its clients' tokens are made with
    #[arg(long)]
    key: PathBuf,
    /// Where to listen
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// The address in the tokens, if clients do not reach it at the one that it listens on
    #[arg(long)]
    public: Option<SocketAddr>,
    /// How many accounts there are. The battle begins when all are connected
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(1..=i64::from(MAX_ACCOUNTS)))]
    clients: u32,
    /// How many other fighters there are
    #[arg(long, default_value_t = 20_000, value_parser = value_parser!(u32).range(20..=2_000_000))]
    fighters: u32,
    /// How many ticks the battle lasts
    #[arg(long, default_value_t = 300)]
    ticks: u32,
    /// Decides where everyone starts
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// At the end, wait until a client has connected for a second time, and compare every mirror
    /// with the arena at rest
    #[arg(long)]
    verify: bool,
}

#[derive(Default)]
struct Account {
    connection: Option<u64>,
    logins: u32,
    player: Option<Id<Player>>,
    packets: usize,
    bytes: usize,
    inputs_obeyed: u32,
    mirror: Option<Census>,
}

struct Host {
    arena: Arena,
    accounts: BTreeMap<u32, Account>,
    renet: RenetServer,
    transport: NetcodeServerTransport,
    last_tick: Instant,
    /// If so, inputs are ignored.
    is_at_rest: bool,
}

impl Host {
    /// Waits for the tick, runs it between receiving and sending, and returns how long it ran.
    fn tick(&mut self, workload: &mut Workload<Arena>) -> Outcome<Duration> {
        thread::sleep(TICK.saturating_sub(self.last_tick.elapsed()));
        let elapsed = self.last_tick.elapsed();
        self.last_tick += elapsed;
        self.renet.update(elapsed);
        self.transport.update(elapsed, &mut self.renet)?;
        self.admit();
        self.receive();

        let start = Instant::now();
        // The replication step has made its packets even then, for all but the entity at fault.
        if let Err(error) = workload.try_run(&mut self.arena) {
            match error.error().and_then(|it| it.downcast_ref::<ecs::replicate::Error>()) {
                Some(cause) if cause.entity().is_some() => eprintln!("{cause}"),
                _ => return Err(error.into()),
            }
        }
        let time = start.elapsed();

        for (connection, packet) in self.arena.resource::<Server>().packets() {
            self.renet.send_message(connection, REPLICATION, packet.to_vec());
            if let Some(account) = self.accounts.get_mut(&account_of(connection)) {
                (account.packets, account.bytes) =
                    (account.packets + 1, account.bytes + packet.len());
            }
        }
        self.transport.send_packets(&mut self.renet);
        Ok(time)
    }

    /// A new connection takes its account from an older one, which may not have timed out yet.
    fn admit(&mut self) {
        let server = self.arena.resource_mut::<Server>();
        while let Some(event) = self.renet.get_event() {
            if let ServerEvent::ClientDisconnected { client_id, .. } = event {
                server.disconnect(client_id);
            }
        }
        for connection in self.renet.clients_id() {
            let Some(account) = self.accounts.get_mut(&account_of(connection)) else {
                self.renet.disconnect(connection);
                continue;
            };
            if account.connection == Some(connection)
                || self.renet.receive_message(connection, MESSAGES).is_none()
            {
                continue;
            }
            if let Some(older) = account.connection.replace(connection) {
                println!("account {} has connected again", account_of(connection));
                self.renet.disconnect(older);
                server.disconnect(older);
            }
            account.logins += 1;
            server.connect(connection);
        }
    }

    /// A bad acknowledgement is passed over, but a client whose input is nonsense is dropped.
    fn receive(&mut self) {
        let Self { arena, renet, .. } = self;
        for (&number, account) in &mut self.accounts {
            let Some(connection) = account.connection.filter(|&it| renet.is_connected(it)) else {
                continue;
            };
            let player =
                *account.player.insert(players::seat(arena, connection, number, account.player));
            while let Some(acknowledgement) = renet.receive_message(connection, REPLICATION) {
                if let Err(error) =
                    arena.resource_mut::<Server>().acknowledge(connection, &acknowledgement)
                {
                    eprintln!("account {number}: {error}");
                }
            }
            while let Some(input) = renet.receive_message(connection, MESSAGES) {
                match postcard::from_bytes(&input) {
                    Ok(Input::Mirror(census)) => account.mirror = Some(census),
                    Ok(Input::Goodbye) => renet.disconnect(connection),
                    Ok(_) if self.is_at_rest => {}
                    Ok(Input::Attack(victim)) => {
                        account.inputs_obeyed +=
                            u32::from(players::attack(arena, connection, player, victim))
                    }
                    Ok(Input::Retreat) => {
                        account.inputs_obeyed += u32::from(players::retreat(arena, player))
                    }
                    Err(error) => {
                        eprintln!("dropping account {number}: {error}");
                        renet.disconnect(connection);
                    }
                }
            }
        }
    }

    /// Only replicates, until `is_done`.
    fn rest_until(&mut self, what: &str, mut is_done: impl FnMut(&Self) -> bool) -> Outcome {
        let (mut idle, start) = (workload![replicate()], Instant::now());
        self.is_at_rest = true;
        while !is_done(self) {
            if start.elapsed() > PATIENCE {
                return Err(format!("gave up waiting for {what}").into());
            }
            self.tick(&mut idle)?;
        }
        self.is_at_rest = false;
        Ok(())
    }

    fn connections(&self) -> impl Iterator<Item = u64> {
        self.accounts.values().filter_map(|account| account.connection)
    }

    fn verify(&mut self) -> Outcome {
        self.rest_until("a client to come back", |host| {
            host.accounts.values().any(|it| it.logins > 1)
        })?;
        // Each client must have searched once more.
        let searched = self.arena.resource::<Server>().tick() + u64::from(SEARCH_EVERY);
        self.rest_until("all to be acknowledged", |host| {
            let server = host.arena.resource::<Server>();
            server.tick() > searched && host.connections().all(|it| server.is_synchronised(it))
        })?;
        self.renet.broadcast_message(MESSAGES, postcard::to_stdvec(&Order::ShowYourMirror)?);
        self.rest_until("the mirrors", |host| {
            host.accounts.values().all(|it| it.mirror.is_some())
        })?;
        let mut entities = 0;
        for (number, account) in &self.accounts {
            let Account {
                connection: Some(connection),
                player: Some(player),
                mirror: Some(mirror),
                ..
            } = account
            else {
                return Err(format!("account {number} has no player").into());
            };
            let expected = Census::expected(&self.arena, *connection, *player);
            let compared = expected.and_then(|expected| mirror.compare(&expected));
            entities += compared
                .map_err(|difference| format!("in the mirror of account {number}, {difference}"))?;
        }
        println!(
            "all {} mirrors agree with the server, on {entities} entities",
            self.accounts.len()
        );
        Ok(())
    }
}

pub fn run(flags: &Flags) -> Outcome {
    let private_key = login::read_key(&flags.key)?;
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
    let mut host = Host {
        arena: Arena::empty(flags.fighters, flags.seed, Server::default())?,
        accounts: (0..flags.clients).map(|number| (number, Account::default())).collect(),
        renet: RenetServer::new(ConnectionConfig::default()),
        transport: NetcodeServerTransport::new(config, socket)?,
        last_tick: Instant::now(),
        is_at_rest: true,
    };
    recruiting::populate(&mut host.arena);
    println!("listening on {address}");
    host.rest_until("the clients to connect", |host| {
        host.connections().count() == host.accounts.len()
    })?;
    println!("the battle begins");

    let mut battle = workload![rules::tick(), replicate()];
    battle.record_timings(true);
    host.accounts.values_mut().for_each(|account| (account.packets, account.bytes) = (0, 0));
    let times = (0..flags.ticks)
        .map(|_| Ok(host.tick(&mut battle)?.as_secs_f64() * 1e3))
        .collect::<Outcome<Vec<_>>>()?;
    for (number, Account { packets, bytes, inputs_obeyed, .. }) in &host.accounts {
        println!(
            "account {number}: {} bytes/tick, {inputs_obeyed} inputs obeyed",
            bytes / packets.max(&1)
        );
    }
    let replicating: Duration =
        battle.timings().steps.iter().filter(|it| it.name == "replicate").map(|it| it.total).sum();
    println!("{}", worst_tick(&times));
    println!(
        "ms/tick {:.3}, and {:.3} of that to replicate",
        median(times),
        replicating.as_secs_f64() * 1e3 / f64::from(flags.ticks.max(1))
    );
    if flags.verify {
        host.verify()?;
    }
    host.renet.broadcast_message(MESSAGES, postcard::to_stdvec(&Order::Leave)?);
    host.rest_until("the clients to leave", |host| host.transport.connected_clients() == 0)
}
