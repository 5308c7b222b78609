//! Inputs, and the clock that gives them.

use ecs::prelude::*;

use super::game::*;
use super::party::*;
use crate::network::{Faults, Loss};

/// Plays some ticks, and returns in how many the server had no input, and how many inputs are then on their way.
fn starved_and_ahead(party: &mut Party, ticks: usize) -> (usize, usize) {
    let before = party.log().inputs.len();
    party.ticks(ticks);
    let serials = party.log().inputs.iter().map(|it| it.1.serial as usize);
    let applied = serials.len();
    assert!(serials.eq(1..=applied), "each is applied once, in order");
    (ticks - (applied - before), party.seats[0].controls.serial as usize - applied)
}

#[test]
fn the_clock_stays_just_ahead_however_it_drifts() {
    for pace in [0.99, 1.0, 1.03] {
        let mut party = Party::new(&[Faults { loss: Loss::Chance(0.05), ..SLOW }]);
        party.seats[0].pace = pace;
        party.ticks(200);
        let (starved, ahead) = starved_and_ahead(&mut party, 1000);
        assert!(starved <= 5 && ahead <= 7, "at {pace}: starved in {starved}, and {ahead} ahead");
    }
}

#[test]
fn jitter_is_buffered() {
    let mut party = Party::new(&[Faults { jitter: 5, ..BAD }]);
    party.ticks(200);
    let (starved, ahead) = starved_and_ahead(&mut party, 1000);
    assert!(starved <= 10 && ahead <= 12, "starved in {starved}, and {ahead} ahead");
}

#[test]
fn the_lag_after_an_outage_goes_away() {
    let mut party = Party::new(&[SLOW]);
    party.ticks(50);
    party.seats[0].up.outage = 100;
    let ahead = starved_and_ahead(&mut party, 100).1;
    assert!((10..26).contains(&ahead), "{ahead}");
    assert!(starved_and_ahead(&mut party, 60).1 <= 10);
    assert!(starved_and_ahead(&mut party, 60).1 <= 5);
}

#[test]
fn the_clock_follows_a_link_that_gets_much_slower() {
    let mut party = Party::new(&[SLOW]);
    party.seats[0].faults.latency = 40;
    party.ticks(800);
    assert_eq!(starved_and_ahead(&mut party, 200).0, 0);
}

#[test]
fn a_client_that_hurries_gets_one_input_a_tick() {
    let mut party = Party::new(&[Faults::NONE]);
    for _ in 0..40 {
        (0..5).for_each(|_| party.seats[0].give_input());
        assert_eq!(starved_and_ahead(&mut party, 1).0, 0);
    }
}

#[test]
fn a_late_input_is_the_default_and_one_for_anothers_entity_is_ignored() {
    let mut party = Party::new(&[SLOW]);
    let me = party.avatar(0);
    party.seats[0].controls.walk = [1.0, 0.0];
    party.ticks(10);
    assert_eq!(party.game.get(me).unwrap().controls.walk, [1.0, 0.0]);
    party.server().client_mut(0).unwrap().disown(me);
    party.ticks(1);
    assert_eq!(*party.game.get(me).unwrap().controls, Controls::default());
    party.server().client_mut(0).unwrap().own(me);
    party.seats[0].up.outage = 20;
    party.ticks(10);
    assert_eq!(*party.game.get(me).unwrap().controls, Controls::default());
}
