//! An acknowledgement that is refused changes no later packet, and after any other the server still
//! serves a client that connects again.

#![no_main]

#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/forge.rs"]
mod forge;
#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/game.rs"]
mod game;
mod seeds;

use std::sync::LazyLock;

use ecs::prelude::*;

use crate::forge::{busy, sealed};
use crate::game::{CLIENT, Pair};

/// An update holds all that changed since the last acknowledged one, so these show what the server believes.
fn next_packets(pair: &mut Pair) -> [Vec<u8>; 3] {
    *pair.game.get_mut(pair.me).unwrap().hp += 1;
    [(); 3].map(|()| pair.packet())
}

static UNDISTURBED: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| next_packets(&mut busy().0));

/// Returns whether it changed a packet.
fn acknowledge(bytes: &[u8]) -> bool {
    let (mut pair, _) = busy();
    let outcome = pair.server().acknowledge(CLIENT, &sealed(bytes.to_vec()));
    let is_changed = next_packets(&mut pair) != *UNDISTURBED;
    assert!(outcome.is_ok() || !is_changed, "a refusal changed a packet");
    let me = pair.me;
    pair.server().connect(CLIENT).follow(me);
    pair.ticks(6);
    assert!(pair.server().is_synchronised(CLIENT) && pair.local(me).is_some());
    is_changed
}

fn write_seed() {
    let (mut pair, packet) = busy();
    pair.deliver(&packet);
    let seed = pair.mirror().acknowledgement().unwrap();
    assert!(acknowledge(&seed), "the seed changes no packet");
    seeds::write("busy", &seed);
}

libfuzzer_sys::fuzz_target!(init: write_seed(), |bytes: &[u8]| {
    acknowledge(bytes);
});
