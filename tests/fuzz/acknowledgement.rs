//! `cargo +nightly fuzz run acknowledgement`: one that is refused changes no later packet, and after
//! any other the server still serves a client that connects again.

#![no_main]

#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/forge.rs"]
mod forge;
#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/game.rs"]
mod game;

use std::fs;

use crate::forge::{busy, sealed};
use crate::game::CLIENT;

fn write_seed() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/acknowledgement");
    let (mut pair, packet) = busy();
    pair.deliver(&packet);
    fs::create_dir_all(folder).unwrap();
    fs::write(format!("{folder}/busy"), pair.mirror().acknowledgement().unwrap()).unwrap();
}

libfuzzer_sys::fuzz_target!(init: write_seed(), |bytes: &[u8]| {
    let [(mut pair, _), (mut undisturbed, _)] = [busy(), busy()];
    let is_refused = pair.server().acknowledge(CLIENT, &sealed(bytes.to_vec())).is_err();
    for _ in 0..3 {
        assert!(pair.packet() == undisturbed.packet() || !is_refused);
    }
    let me = pair.me;
    pair.server().connect(CLIENT).follow(me);
    pair.ticks(6);
    assert!(pair.server().is_synchronised(CLIENT) && pair.local(me).is_some());
});
