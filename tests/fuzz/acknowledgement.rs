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

use crate::forge::{busy, sealed};
use crate::game::CLIENT;

fn write_seed() {
    let (mut pair, packet) = busy();
    pair.deliver(&packet);
    let seed = pair.mirror().acknowledgement().unwrap();
    busy().0.server().acknowledge(CLIENT, &sealed(seed.clone())).expect("the seed is valid");
    seeds::write("busy", &seed);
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
