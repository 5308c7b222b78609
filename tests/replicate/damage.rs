//! Packets and acknowledgements that are damaged, or lie.

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, Mirror};
use ecs::sim::Dice;

use crate::forge::{busy, sealed, state};
use crate::game::*;

#[test]
fn any_flipped_bit_or_cut_is_refused_and_changes_nothing() {
    let (mut pair, packet) = busy();
    let (before, acknowledgement) = (state(&pair), pair.mirror().acknowledgement().unwrap());
    let damaged = |bytes: &[u8]| {
        let flipped = |bit: usize| {
            (0..).zip(bytes).map(|(at, byte)| byte ^ u8::from(at == bit / 8) << (bit % 8)).collect()
        };
        (0..8 * bytes.len())
            .map(flipped)
            .chain((0..bytes.len()).map(|len| bytes[..len].to_vec()))
            .collect::<Vec<Vec<u8>>>()
    };
    for bytes in damaged(&packet).iter().chain([&acknowledgement]) {
        assert_eq!(Mirror::apply(&mut pair.screen, bytes).unwrap_err().kind(), ErrorKind::Damaged);
    }
    for bytes in damaged(&acknowledgement).iter().chain([&packet]) {
        assert_eq!(
            pair.server().acknowledge(CLIENT, bytes).unwrap_err().kind(),
            ErrorKind::Damaged
        );
    }
    assert_eq!(state(&pair), before);
    assert!(Mirror::apply(&mut pair.screen, &packet).unwrap());
    assert_eq!((pair.screen.count::<Player>(), pair.screen.count::<Npc>()), (2, 1));
}

#[test]
fn a_forged_packet_is_applied_or_changes_nothing() {
    let (mut dice, mut refused) = (Dice::new(1), 0);
    for _ in 0..1500 {
        let (mut pair, mut packet) = busy();
        for _ in 0..=dice.range(0..3) {
            let at = dice.range(0..packet.len().min(70));
            match dice.range(0..4) {
                0 => _ = packet.remove(at),
                1 => packet.insert(at, dice.range(0..=255)),
                2 => packet[at] = dice.range(0..4),
                _ => packet[at] = dice.range(0..=255),
            }
        }
        let before = state(&pair);
        if Mirror::apply(&mut pair.screen, &sealed(packet)).is_err() {
            assert_eq!(state(&pair), before);
            refused += 1;
        }
        _ = state(&pair);
    }
    assert!((500..1400).contains(&refused), "{refused}");
}

#[test]
fn an_acknowledgement_of_what_was_never_sent_is_refused() {
    let (mut ahead, packet) = busy();
    ahead.deliver(&packet);
    let lie = ahead.mirror().acknowledgement().unwrap();
    let mut pair = Pair::new(replicate());
    pair.packet();
    let error = pair.server().acknowledge(CLIENT, &lie).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the message is damaged: it acknowledges a packet that was never made"
    );
    assert_eq!(pair.server().acknowledge(9, &lie).unwrap_err().kind(), ErrorKind::UnknownClient);

    let mut too_many = lie.clone();
    too_many[lie.len() - 5] = 0xff;
    let error = ahead.server().acknowledge(CLIENT, &sealed(too_many)).unwrap_err();
    assert!(error.to_string().ends_with("from before its first"));
    pair.ticks(3);
    assert!(pair.server().is_synchronised(CLIENT) && pair.local(pair.me).is_some());
}

#[test]
fn another_version_is_named() {
    let (mut pair, mut packet) = busy();
    packet[0] = 1;
    let error = Mirror::apply(&mut pair.screen, &sealed(packet)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    assert_eq!(error.to_string(), "the other side has wire format 1, and this one 3");
}
