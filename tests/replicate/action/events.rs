//! Events in both directions.

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, Mirror, Replicate, Server, ToClients, ToServer};

use super::game::*;
use super::party::*;
use crate::network::Faults;

fn serials(seat: &Seat) -> Vec<u32> {
    seat.notes.iter().map(|it| it.event.serial).collect()
}

fn heard(party: &Party, client: u64) -> Vec<u32> {
    party.log().notes.iter().filter(|it| it.0 == client).map(|it| it.1.serial).collect()
}

#[test]
fn each_audience_is_reached_and_no_other() {
    let mut party = Party::new(&[Faults::NONE; 3]);
    let [first, far] = [0, 2].map(|client| party.avatar(client));
    *party.game.get_mut(far).unwrap().pos = [1.0; 2];
    party.game.send(ToClients::all(note(1)));
    party.game.send(ToClients::one(1, note(2)));
    party.game.send(ToClients::seeing(first, note(3)));
    party.game.send(ToClients::owning(first, note(4)));
    party.game.send(ToClients::one(9, note(5)));
    party.game.send(ToClients::all(note(6)).unreliable());
    party.ticks(3);
    assert!(party.seats.iter().map(serials).eq([vec![1, 3, 4, 6], vec![1, 2, 3, 6], vec![1, 6]]));
    assert!(party.seats[0].notes.iter().all(|it| it.tick == 21));
}

#[test]
fn one_about_the_newborn_or_the_dead_names_what_the_client_has_or_had() {
    let mut party = Party::new(&[SLOW]);
    let (monster, hidden) =
        (party.game.spawn(monster_at(START)), party.game.spawn_with(monster_at(START), Stealthy));
    let about = |id| Note { about: Some(id), ..note(0) };
    party.game.send(ToClients::seeing(monster, about(monster)));
    party.game.send(ToClients::all(about(hidden)));
    party.ticks(5);
    let local = party.seats[0].local(monster).unwrap();
    party.game.despawn(monster);
    // It takes the dead one's index.
    party.game.spawn(monster_at(START));
    party.game.send(ToClients::seeing(monster, about(monster)));
    party.ticks(9);
    let seat = &party.seats[0];
    let ids = Vec::from_iter(seat.notes.iter().map(|it| it.event.about.unwrap()));
    assert_eq!((ids.len(), ids[0], ids[2]), (3, local, local));
    assert!(ids[1] != local && !seat.screen.contains(ids[1]));
}

#[test]
fn in_full_packets_one_waits_for_its_entity_and_hastens_that() {
    let mut party = Party::with(replicate().budget(256), &[SLOW]);
    let crowd = party.spawn_crowd(240);
    party.ticks(60);
    for (serial, &id) in (0..20).zip(&crowd) {
        *party.game.get_mut(id).unwrap().wounds = 7;
        party.game.send(ToClients::all(Note { about: Some(id), wounds: 7, ..note(serial) }));
        party.ticks(1);
    }
    party.ticks(12);
    assert_eq!(serials(&party.seats[0]), Vec::from_iter(0..20));
}

#[test]
fn an_id_that_its_sender_does_not_see_names_nothing() {
    let mut party = Party::new(&[SLOW]);
    let monsters = [(); 2].map(|()| party.game.spawn(monster_at(START)));
    party.ticks(5);
    let seat = &mut party.seats[0];
    for id in monsters {
        let about = seat.local(id);
        seat.screen.send(ToServer::new(Note { about, ..note(0) }));
        seat.controls.target = about.map(Body::from);
    }
    party.game.subscribe(monsters[1], Stealthy);
    party.ticks(7);
    let is_alive = |it: &(u64, Note)| party.game.contains(it.1.about.unwrap());
    assert_eq!(party.log().notes[0].1.about, Some(monsters[0]));
    assert!(party.log().notes.iter().map(is_alive).eq([true, false]));
    let targets = Vec::from_iter(party.log().inputs.iter().filter_map(|it| it.1.target));
    assert!(!targets.is_empty() && targets.iter().all(|&it| !party.game.contains(it)));
}

#[test]
fn large_ones_cross_a_bad_link_and_larger_ones_are_refused() {
    let mut party = Party::new(&[BAD]);
    let sized = |serial, len| Note { padding: vec![serial as u8; len], ..note(serial) };
    for serial in 0..3 {
        party.game.send(ToClients::all(sized(serial, 16_000)));
        party.seats[0].screen.send(ToServer::new(sized(serial, 16_000)).unreliable());
    }
    party.ticks(300);
    assert!(
        party.seats[0]
            .notes
            .iter()
            .map(|it| it.event.clone())
            .eq((0..3).map(|it| sized(it, 16_000)))
    );
    assert_eq!(heard(&party, 0), [0, 1, 2]);

    party.game.send(ToClients::all(sized(3, 17_000)));
    party.game.send(ToClients::all(note(4)));
    let error = party.tick.try_run(&mut party.game).unwrap_err().to_string();
    assert!(
        error.ends_with("`ToClients<Note>` cannot be sent: an event has at most 16 KiB"),
        "{error}"
    );
    party.seats[0].screen.send(ToServer::new(sized(3, 17_000)));
    party.seats[0].screen.send(ToServer::new(note(4)));
    assert_eq!(Mirror::reply(&mut party.seats[0].screen).unwrap_err().kind(), ErrorKind::Limit);
    party.ticks(30);
    assert_eq!((serials(&party.seats[0]), heard(&party, 0)), (vec![0, 1, 2, 4], vec![0, 1, 2, 4]));
}

#[test]
fn a_flood_is_taken_at_the_rate_and_delays_nobody_else() {
    let mut party = Party::new(&[Faults::NONE; 2]);
    (0..20_000).for_each(|serial| party.seats[0].screen.send(ToServer::new(note(serial))));
    party.ticks(100);
    party.seats[1].screen.send(ToServer::new(note(1)));
    party.ticks(2);
    assert_eq!((heard(&party, 0), heard(&party, 1)), (Vec::from_iter(0..101 * 16), vec![1]));
    party.ticks(1300);
    assert_eq!(heard(&party, 0), Vec::from_iter(0..20_000));
}

#[test]
fn a_client_that_falls_behind_is_dropped_and_the_others_are_not() {
    let mut party = Party::new(&[Faults::NONE; 2]);
    party.seats[0].up.outage = usize::MAX;
    for serial in 0..600 {
        party.game.send(ToClients::all(Note { padding: vec![0; 500], ..note(serial) }));
        party.ticks(1);
    }
    assert_eq!((&party.log().gone[..], party.seats[1].notes.len()), (&[(0, true)][..], 600));
    assert_eq!(party.server().acknowledge(0, &[]).unwrap_err().kind(), ErrorKind::UnknownClient);
}

#[test]
fn none_is_lost_or_repeated_when_either_side_loads_or_restores() {
    let mut party = Party::new(&[SLOW]);
    let (mut file, snapshot) = (Vec::new(), party.seats[0].screen.snapshot());
    for serial in 0..40 {
        party.game.send(ToClients::all(note(serial)));
        party.seats[0].screen.send(ToServer::new(note(serial)));
        party.ticks(1);
        if serial == 10 {
            party.game.save(&mut file).unwrap();
            party.game.load(&file[..]).unwrap();
        } else if serial == 25 {
            party.seats[0].screen.restore(&snapshot);
        }
    }
    party.ticks(20);
    assert_eq!(
        (serials(&party.seats[0]), heard(&party, 0)),
        (Vec::from_iter(0..40), Vec::from_iter(0..40))
    );
}

#[test]
fn they_go_on_with_a_new_mirror_a_new_connection_and_a_new_server() {
    let mut party = Party::new(&[SLOW]);
    let changes: [fn(&mut Party); 4] = [
        |party| party.seats[0].screen = screen(true),
        |party| _ = party.server().connect(0),
        |party| Mirror::reset(&mut party.seats[0].screen),
        |party| {
            (*party.server(), party.seats[0].down, party.seats[0].up) =
                (Server::new(2), <_>::default(), <_>::default());
            party.server().connect(0);
        },
    ];
    for (serial, change) in (0..).zip(changes) {
        change(&mut party);
        party.ticks(20);
        party.game.send(ToClients::all(note(serial)));
        party.seats[0].screen.send(ToServer::new(note(serial)));
        party.ticks(10);
    }
    assert_eq!((serials(&party.seats[0]), heard(&party, 0)), (vec![0, 1, 2, 3], vec![0, 1, 2, 3]));
}

#[test]
fn a_server_that_sends_rarely_keeps_them_until_it_does() {
    let mut party = Party::new(&[Faults::NONE]);
    let (mut rules, mut step) = (rules(), replicate());
    for serial in 0..300 {
        party.game.send(ToClients::all(note(serial)));
        rules.run(&mut party.game);
        if serial % 6 == 5 {
            step.run(&mut party.game).unwrap();
            party.exchange();
        }
    }
    assert_eq!(serials(&party.seats[0]), Vec::from_iter(0..300));
}

#[test]
fn a_forgotten_step_or_a_small_budget_is_named() {
    let failure = |mut step: Replicate<Game>| step.run(&mut game(false)).unwrap_err().to_string();
    assert!(failure(replicate()).ends_with("list `Receive::new()` first in the tick's workload"));
    assert!(failure(replicate().budget(255)).ends_with("a budget is at least 256 bytes"));
}

#[test]
#[should_panic(expected = "send `Mirror::reply(&mut world)` instead")]
fn a_bare_acknowledgement_is_refused() {
    Party::new(&[Faults::NONE]).seats[0].mirror().acknowledgement();
}

#[test]
fn between_two_packets_the_audience_is_that_of_the_events_own_tick() {
    let mut party = Party::new(&[Faults::NONE; 3]);
    let item = party.game.spawn(Item { secret: 0, carrier: Some(party.avatar(0).into()) });
    let lurker = party.game.spawn_with(monster_at(START), Stealthy);
    party.ticks(1);
    let (newborn, heir, mut rules) =
        (party.game.spawn(monster_at(START)), party.avatar(1), rules());
    let events = [
        ToClients::owning(item, note(1)),
        ToClients::seeing(lurker, note(2)),
        ToClients::seeing(newborn, note(3)),
        ToClients::one(2, note(4)),
    ];
    events.into_iter().for_each(|event| party.game.send(event));
    (0..2).for_each(|_| rules.run(&mut party.game));
    party.game.get_mut(item).unwrap().carrier.set(heir);
    party.game.discard::<Stealthy>(lurker);
    party.server().connect(2);
    party.ticks(5);
    assert_eq!(Vec::from_iter(party.seats.iter().map(serials)), [vec![1, 3], vec![3], vec![]]);
}

#[test]
fn an_id_on_its_way_during_a_restore_never_names_its_heir() {
    let mut party = Party::new(&[SLOW]);
    let snapshot = party.game.snapshot();
    let first = party.game.spawn(monster_at(START));
    party.ticks(5);
    let local = party.seats[0].local(first);
    party.seats[0].down.outage = 1;
    // It is too long to be repeated in the next packet.
    party.game.send(ToClients::all(Note { about: Some(first), padding: vec![0; 9000], ..note(0) }));
    party.seats[0].screen.send(ToServer::new(Note { about: local, ..note(0) }));
    party.seats[0].controls.looks = true;
    party.ticks(1);
    party.game.restore(&snapshot);
    assert_eq!(party.game.spawn(monster_at(START)), first);
    party.ticks(40);
    assert_eq!(party.seats[0].notes[0].event.about, local);
    assert!(party.seats[0].local(first) != local && party.log().notes[0].1.about != Some(first));
    assert!(party.log().sights[0].2.iter().all(|hit| hit.0 != first.into()));
}
