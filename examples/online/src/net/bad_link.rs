//! A relay between one client and its server, which loses, delays and so reorders datagrams.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};
use std::{io, thread};

use ecs::sim::Dice;

/// The relay has a thread of its own, so that the client's frames add nothing to the delay.
const PUMP_EVERY: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, clap::Args)]
pub struct Faults {
    /// The share of datagrams to lose, each way
    #[arg(long, default_value_t = 0.0, value_parser = share)]
    loss: f64,
    /// The milliseconds by which to delay every datagram, each way
    #[arg(long, default_value_t = 0)]
    latency: u16,
    /// The most milliseconds to add to that at random
    #[arg(long, default_value_t = 0)]
    jitter: u16,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or("expected a share from 0 to below 1")
}

/// A socket from which an address can be reached, and which is on loopback if that is.
fn socket_towards(peer: SocketAddr) -> io::Result<UdpSocket> {
    let any =
        if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((if peer.ip().is_loopback() { peer.ip() } else { any }, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

impl Faults {
    /// The client's socket, and the address that it should take for the server's.
    pub fn route_to(self, server: SocketAddr, dice: Dice) -> io::Result<(UdpSocket, SocketAddr)> {
        if self.loss == 0.0 && self.latency == 0 && self.jitter == 0 {
            return Ok((socket_towards(server)?, server));
        }
        let (near_end, far_end) =
            (socket_towards((Ipv4Addr::LOCALHOST, 0).into())?, socket_towards(server)?);
        let relay = near_end.local_addr()?;
        let clients = socket_towards(relay)?;
        near_end.connect(clients.local_addr()?)?;
        far_end.connect(server)?;
        thread::spawn(move || self.relay(&near_end, &far_end, dice));
        Ok((clients, relay))
    }

    /// Runs until the process ends. A datagram that a socket fails on is one more that is lost.
    fn relay(self, near_end: &UdpSocket, far_end: &UdpSocket, mut dice: Dice) {
        let (mut buffer, mut held) = ([0; 2048], Vec::new());
        loop {
            let now = Instant::now();
            for (from, to) in [(near_end, far_end), (far_end, near_end)] {
                while let Ok(len) = from.recv(&mut buffer) {
                    let delay = u64::from(self.latency) + dice.range(0..=u64::from(self.jitter));
                    if !dice.chance(self.loss) {
                        held.push((now + Duration::from_millis(delay), to, buffer[..len].to_vec()));
                    }
                }
            }
            for (_, to, datagram) in held.extract_if(.., |it| it.0 <= now) {
                _ = to.send(&datagram);
            }
            thread::sleep(PUMP_EVERY);
        }
    }
}
