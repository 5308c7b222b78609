//! Forged packets, replies and journals.

use super::forge::*;
use crate::forge::sealed;

/// Each byte changed in a few ways, and each shorter length.
fn variants(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let changed = move |(at, mask): (usize, u8)| {
        [&bytes[..at], &[bytes[at] ^ mask], &bytes[at + 1..]].concat()
    };
    let changes = (0..bytes.len()).flat_map(|at| [1, 6, 0x80].map(|mask| (at, mask))).map(changed);
    changes.chain((0..bytes.len()).map(|len| bytes[..len].to_vec()))
}

/// The original is taken, and of its variants some are and some are not.
#[track_caller]
fn check(original: &[u8], is_taken: impl Fn(Vec<u8>) -> bool) {
    let outcomes = Vec::from_iter(variants(original).map(&is_taken));
    assert!(is_taken(original.to_vec()) && outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn no_packet_breaks_a_mirror() {
    check(&Duel::busy().packet(), |packet| deliver_packet(&sealed(packet)));
}

#[test]
fn no_reply_breaks_a_server() {
    check(&Duel::busy().reply(), |reply| deliver_reply(&sealed(reply)));
}

#[test]
fn no_journal_breaks_a_replay() {
    let (start, batch) = journal();
    check(&batch, |batch| replay_batch(&start, &batch));
}
