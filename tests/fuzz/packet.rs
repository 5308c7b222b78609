//! `cargo +nightly fuzz run packet`: any packet is applied, or is refused and changes nothing.

#![no_main]

#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/forge.rs"]
mod forge;
#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/game.rs"]
mod game;

use std::fs;

use ecs::replicate::Mirror;

use crate::forge::{busy, sealed, state};

/// Between the packets of one input.
const SEPARATOR: u8 = 0xee;

fn write_seed() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/packet");
    let (mut pair, packet) = busy();
    fs::create_dir_all(folder).unwrap();
    fs::write(format!("{folder}/busy"), [packet, pair.packet()].join(&SEPARATOR)).unwrap();
}

libfuzzer_sys::fuzz_target!(init: write_seed(), |bytes: &[u8]| {
    let (mut pair, _) = busy();
    for packet in bytes.split(|&byte| byte == SEPARATOR) {
        let before = state(&pair);
        if Mirror::apply(&mut pair.screen, &sealed(packet.to_vec())).is_err() {
            assert_eq!(state(&pair), before);
        }
    }
});
