//! A relay between one client and its server, which loses, delays and so reorders datagrams.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use ecs::sim::Dice;

const MAX_DELAY: Duration = Duration::from_millis(120);

pub struct BadLink {
    /// The client connects to this, as if it were the server.
    pub near_end: UdpSocket,
    far_end: UdpSocket,
    loss: f64,
    dice: Dice,
    /// Each with when it is due, and whether it is for the server.
    held: Vec<(Instant, bool, Vec<u8>)>,
}

/// A socket from which an address can be reached, and which is on loopback if that is.
pub fn socket_towards(peer: SocketAddr) -> io::Result<UdpSocket> {
    let any = if peer.is_ipv4() {
        Ipv4Addr::UNSPECIFIED.into()
    } else {
        std::net::Ipv6Addr::UNSPECIFIED.into()
    };
    let socket = UdpSocket::bind((if peer.ip().is_loopback() { peer.ip() } else { any }, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

impl BadLink {
    /// Also makes the client's socket.
    pub fn to(server: SocketAddr, loss: f64, dice: Dice) -> io::Result<(Self, UdpSocket)> {
        let (near_end, far_end) =
            (socket_towards((Ipv4Addr::LOCALHOST, 0).into())?, socket_towards(server)?);
        let clients = socket_towards(near_end.local_addr()?)?;
        near_end.connect(clients.local_addr()?)?;
        far_end.connect(server)?;
        Ok((Self { near_end, far_end, loss, dice, held: Vec::new() }, clients))
    }

    /// A datagram that a socket fails on is one more that is lost.
    pub fn pump(&mut self) {
        let (mut buffer, now) = ([0; 2048], Instant::now());
        for (socket, is_for_server) in [(&self.near_end, true), (&self.far_end, false)] {
            while let Ok(len) = socket.recv(&mut buffer) {
                if !self.dice.chance(self.loss) {
                    self.held.push((
                        now + MAX_DELAY.mul_f32(self.dice.range(0.0..1.0)),
                        is_for_server,
                        buffer[..len].to_vec(),
                    ));
                }
            }
        }
        for (_, is_for_server, datagram) in self.held.extract_if(.., |it| it.0 <= now) {
            _ = if is_for_server { &self.far_end } else { &self.near_end }.send(&datagram);
        }
    }
}
