//! A client without a screen.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, Mirror};
use ecs::sim::Dice;
use examples::arena::recruiting::FULL_HP;
use examples::arena::schema::*;
use examples::support::Outcome;
use renet::{ConnectionConfig, RenetClient};
use renet_netcode::{ClientAuthentication, NetcodeClientTransport};

use crate::bad_link::{BadLink, socket_towards};
use crate::census::Census;
use crate::login::read_token;
use crate::messages::*;
use crate::world::Screen;

/// The server's ticks between two inputs.
const THINKS_EVERY: u64 = 10;
/// How long it repeats its goodbye, if it does not hear the server hang up.
const LINGER: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Flags {
    /// The file with its connect token, which says where the server is and which player to be
    #[arg(long)]
    token: PathBuf,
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

pub fn run(Flags { token, loss, seed }: &Flags) -> Outcome {
    let mut connect_token = read_token(token)?;
    let server = connect_token.server_addresses[0].ok_or("the token names no server")?;
    let (mut link, socket) = if *loss > 0.0 {
        let dice = Dice::new(*seed).of(account_of(connect_token.client_id));
        let (link, socket) = BadLink::to(server, *loss, dice)?;
        // The server checks its own copy of the address, which is encrypted.
        connect_token.server_addresses[0] = Some(link.near_end.local_addr()?);
        (Some(link), socket)
    } else {
        (None, socket_towards(server)?)
    };
    let login = ClientAuthentication::Secure { connect_token };
    let mut transport = NetcodeClientTransport::new(unix_time(), login, socket)?;
    let (mut renet, mut screen) =
        (RenetClient::new(ConnectionConfig::default()), Screen::default());
    renet.send_message(MESSAGES, HELLO);
    let (mut last_frame, mut next_thought, mut ordered_out_at) = (Instant::now(), 0, None);
    while ordered_out_at.is_none_or(|since: Instant| since.elapsed() < LINGER) {
        thread::sleep(TICK / 2);
        link.iter_mut().for_each(BadLink::pump);
        let elapsed = last_frame.elapsed();
        last_frame += elapsed;
        renet.update(elapsed);
        match transport.update(elapsed, &mut renet) {
            Err(_) if ordered_out_at.is_some() => break,
            updated => updated?,
        }
        if !renet.is_connected() {
            continue;
        }

        while let Some(packet) = renet.receive_message(REPLICATION) {
            match Mirror::apply(&mut screen, &packet) {
                Err(error) if error.kind() == ErrorKind::Damaged => eprintln!("{error}"),
                applied => _ = applied?,
            }
        }
        let mirror = screen.resource::<Mirror>();
        if let Some(acknowledgement) = mirror.acknowledgement() {
            renet.send_message(REPLICATION, acknowledgement);
        }

        let mut inputs = Vec::new();
        while let Some(order) = renet.receive_message(MESSAGES) {
            match postcard::from_bytes(&order)? {
                Order::ShowYourMirror => inputs.push(Input::Mirror(Census::of(&screen))),
                Order::Leave => {
                    inputs.push(Input::Goodbye);
                    ordered_out_at = Some(Instant::now());
                }
            }
        }
        if let Some(tick) = mirror.tick().filter(|&tick| tick >= next_thought) {
            next_thought = tick + THINKS_EVERY;
            inputs.extend(decide(&screen));
        }
        for input in inputs {
            renet.send_message(MESSAGES, postcard::to_stdvec(&input)?);
        }
        if transport.disconnect_reason().is_none() {
            transport.send_packets(&mut renet)?;
        }
    }
    Ok(())
}
