//! Any bytes as a packet, a reply or a journal's frame of the action game, with valid checksums. The first byte says which.

#![no_main]

#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/action/forge.rs"]
mod forge;
#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../replicate/action/game.rs"]
mod game;
mod seeds;

use std::sync::LazyLock;

use crate::forge::{Duel, deliver_packet, deliver_reply, journal, replay_batch};

static JOURNAL: LazyLock<(Vec<u8>, Vec<u8>)> = LazyLock::new(journal);

fn deliver(bytes: &[u8]) -> bool {
    let Some((kind, bytes)) = bytes.split_first() else { return false };
    let sealed = || [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat();
    match kind % 3 {
        0 => deliver_packet(&sealed()),
        1 => deliver_reply(&sealed()),
        _ => replay_batch(&JOURNAL.0, bytes),
    }
}

fn write_seeds() {
    let unsealed = |message: Vec<u8>| message[..message.len() - 4].to_vec();
    let seeds =
        [unsealed(Duel::busy().packet()), unsealed(Duel::busy().reply()), JOURNAL.1.clone()];
    for ((kind, name), seed) in (0..).zip(["packet", "reply", "journal"]).zip(seeds) {
        let seed = [&[kind], &seed[..]].concat();
        assert!(deliver(&seed), "the {name} is refused");
        seeds::write(name, &seed);
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    deliver(bytes);
});
