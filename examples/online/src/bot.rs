//! A client without a screen.

use std::net::SocketAddr;
use std::thread;
use std::time::Instant;

use ecs::prelude::*;
use ecs::replicate::Mirror;
use ecs::sim::Dice;
use renet::{ConnectionConfig, RenetClient};
use renet_netcode::{ClientAuthentication, NetcodeClientTransport, NetcodeDisconnectReason};

use crate::bad_link::{BadLink, socket_towards};
use crate::census::Census;
use crate::messages::*;
use crate::recruiting::FULL_HP;
use crate::schema::*;
use crate::support::Outcome;
use crate::world::Screen;

/// The server's ticks between two inputs.
const THINKS_EVERY: u64 = 10;

#[derive(clap::Args)]
pub struct Flags {
    /// The server's address
    #[arg(long)]
    server: SocketAddr,
    /// Which player to be
    #[arg(long)]
    account: u32,
    /// The share of datagrams to lose, both ways; the rest are delayed and reordered
    #[arg(long, default_value_t = 0.0, value_parser = share)]
    loss: f64,
    /// Decides which are lost
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or("expected a share from 0 to below 1")
}

/// Goes for the weakest enemy around, unless it is hurt.
fn decide(screen: &Screen) -> Option<Input> {
    let mirror = screen.resource::<Mirror>();
    let me = screen.get(mirror.owned().find_map(AnyId::downcast::<Player>)?)?;
    if *me.hp < FULL_HP / 3 {
        return Some(Input::Retreat);
    }
    let fighters = screen.query::<query!(Fighter { @id, pos, hp, team })>();
    let enemies = fighters.iter().filter(|&(.., team)| team != me.team);
    let (weakest, ..) =
        enemies.min_by_key(|&(_, pos, &hp, _)| 4 * pos.distance(*me.pos) as u16 + hp)?;
    Some(Input::Attack(mirror.server_id(weakest)?.in_family()?))
}

pub fn run(&Flags { server, account, loss, seed }: &Flags) -> Outcome {
    let (mut link, socket, server_addr) = if loss > 0.0 {
        let (link, socket) = BadLink::to(server, loss, Dice::new(seed).of(account))?;
        let address = link.near_end.local_addr()?;
        (Some(link), socket, address)
    } else {
        (None, socket_towards(server)?, server)
    };
    let login = ClientAuthentication::Unsecure {
        protocol_id: PROTOCOL,
        client_id: connection_id(account),
        server_addr,
        user_data: None,
    };
    let mut transport = NetcodeClientTransport::new(unix_time(), login, socket)?;
    let (mut renet, mut screen) =
        (RenetClient::new(ConnectionConfig::default()), Screen::default());
    renet.send_message(MESSAGES, HELLO);
    let (mut last_frame, mut next_thought) = (Instant::now(), 0);
    loop {
        thread::sleep(TICK / 2);
        link.iter_mut().for_each(BadLink::pump);
        let elapsed = last_frame.elapsed();
        last_frame += elapsed;
        renet.update(elapsed);
        let updated = transport.update(elapsed, &mut renet);
        if transport.disconnect_reason() == Some(NetcodeDisconnectReason::DisconnectedByServer) {
            return Ok(());
        }
        updated?;
        if !renet.is_connected() {
            continue;
        }

        while let Some(packet) = renet.receive_message(REPLICATION) {
            Mirror::apply(&mut screen, &packet)?;
        }
        let mirror = screen.resource::<Mirror>();
        if let Some(acknowledgement) = mirror.acknowledgement() {
            renet.send_message(REPLICATION, acknowledgement);
        }

        let mut inputs = Vec::from_iter(
            renet.receive_message(MESSAGES).map(|_| Input::Mirror(Census::of(&screen))),
        );
        if let Some(tick) = mirror.tick().filter(|&tick| tick >= next_thought) {
            next_thought = tick + THINKS_EVERY;
            inputs.extend(decide(&screen));
        }
        for input in inputs {
            renet.send_message(MESSAGES, postcard::to_stdvec(&input)?);
        }
        transport.send_packets(&mut renet)?;
    }
}
