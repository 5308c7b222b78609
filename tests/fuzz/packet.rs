//! Any packet is applied, or is refused and changes nothing.

#![no_main]

#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/forge.rs"]
mod forge;
#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/game.rs"]
mod game;
mod seeds;

use ecs::replicate::Mirror;

use crate::forge::{busy, sealed, state};

/// Between the packets of one input.
const SEPARATOR: u8 = 0xee;

/// Returns how many of the packets were applied.
fn deliver(bytes: &[u8]) -> usize {
    let (mut pair, _) = busy();
    let is_applied = |packet: &&[u8]| {
        let before = state(&pair);
        let outcome = Mirror::apply(&mut pair.screen, &sealed(packet.to_vec()));
        assert!(outcome.is_ok() || state(&pair) == before, "a refusal changed the mirror");
        matches!(outcome, Ok(true))
    };
    bytes.split(|&byte| byte == SEPARATOR).filter(is_applied).count()
}

fn write_seed() {
    let (mut pair, packet) = busy();
    // A checksum might hold the separator, and is put right anyway.
    let blank = |packet: Vec<u8>| [&packet[..packet.len() - 4], &[0; 4]].concat();
    let seed = [packet, pair.packet()].map(blank).join(&SEPARATOR);
    assert_eq!(deliver(&seed), 2, "the seed is refused, or a packet holds the separator");
    seeds::write("busy", &seed);
}

libfuzzer_sys::fuzz_target!(init: write_seed(), |bytes: &[u8]| {
    deliver(bytes);
});
