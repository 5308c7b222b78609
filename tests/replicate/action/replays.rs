//! Journals.

use ecs::prelude::*;
use ecs::replicate::{Error, ErrorKind, FromClient, Journal, Receive, Replay, Server, ToServer};

use super::game::*;
use super::party::*;

/// A match of 60 ticks, flushed after every 20, whose journal begins when it is under way. Also returns its checksum.
fn recorded(meddle: impl Fn(&mut Party, u32)) -> (Vec<u8>, u64) {
    let mut party = Party::new(&[BAD, SLOW]);
    party.spawn_crowd(5);
    party.ticks(5);
    let mut journal = Journal::begin(&mut party.game, Vec::new()).unwrap();
    for tick in 1..=60 {
        let seat = &mut party.seats[tick as usize % 2];
        seat.controls = Controls {
            walk: [0.5, -1.0],
            throws: tick % 9 == 0,
            looks: tick % 7 == 0,
            ..seat.controls
        };
        seat.screen.send(ToServer::new(note(tick)));
        match tick {
            10 => Server::submit(&mut party.game, note(0)).unwrap(),
            30 => _ = party.server().connect(1),
            50 => _ = party.server().disconnect(0),
            _ => meddle(&mut party, tick),
        }
        party.ticks(1);
        if tick % 20 == 0 {
            journal.flush(&party.game).unwrap();
        }
    }
    assert!(
        party.log().sights.len() > 3 && party.log().notes.len() > 40 && party.log().gone.len() == 2
    );
    (journal.into_inner(), party.game.checksum().unwrap())
}

/// How many ticks it has, and the world after them.
pub fn replayed(journal: &[u8]) -> Result<(u64, Game), Error> {
    let (mut game, mut tick) = (game(false), workload![rules(), replicate()]);
    let mut replay = Replay::begin(&mut game, journal)?;
    while replay.run(&mut game, &mut tick)? {}
    Ok((replay.ticks(), game))
}

#[test]
fn a_match_replays_to_its_checksum_and_a_killed_one_to_its_last_flush() {
    let (journal, checksum) = recorded(|_, _| {});
    let (ticks, game) = replayed(&journal).unwrap();
    assert_eq!((ticks, game.checksum().unwrap()), (60, checksum));
    let cut = |len| replayed(&journal[..len]).map(|it| it.0).map_err(|it| it.kind());
    let mut outcomes = Vec::from_iter((0..journal.len()).step_by(199).map(cut));
    outcomes.dedup();
    assert_eq!(outcomes, [Err(ErrorKind::Damaged), Ok(0), Ok(20), Ok(40)]);
}

#[test]
fn a_change_from_outside_is_found_and_placed() {
    let (journal, _) =
        recorded(|party, tick| *party.game.resource_mut::<u32>() += u32::from(tick == 33));
    let error = replayed(&journal).map(|it| it.0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Desync);
    assert!(
        error.to_string().starts_with("the replay was right after 20 ticks, and is not after 40")
    );
}

#[test]
fn damage_another_version_and_other_events_are_named() {
    let (journal, _) = recorded(|_, _| {});
    for at in (0..journal.len()).step_by(211) {
        let mut changed = journal.clone();
        changed[at] ^= 4;
        assert_eq!(
            replayed(&changed).map(|it| it.0).unwrap_err().kind(),
            ErrorKind::Damaged,
            "at {at}"
        );
    }
    let newer = [&journal[..16], &[2], &journal[17..]].concat();
    assert_eq!(
        replayed(&newer).map(|it| it.0).unwrap_err().to_string(),
        "the journal has version 2, and this release reads 1"
    );

    world! { struct Lobby { resources: { #[ecs(transient)] server: Server }, events: [FromClient<Note>] } }
    let mut lobby = Lobby::new(LobbyResources { server: Server::new(1) });
    assert_eq!(
        Replay::begin(&mut lobby, &journal[..]).unwrap_err().to_string(),
        "the journal and this world do not have the same `Player.controls`"
    );
}

#[test]
fn a_file_is_never_replaced_and_a_restore_ends_a_journal() {
    let path = std::env::temp_dir().join(format!("slotwise-journal-{}", std::process::id()));
    let (mut game, mut tick) = (game(false), workload![Receive::new()]);
    let mut journal = Journal::create(&mut game, &path).unwrap();
    assert_eq!(Journal::begin(&mut game, Vec::new()).unwrap_err().kind(), ErrorKind::Limit);
    tick.run(&mut game);
    journal.flush(&game).unwrap();
    game.restore(&game.snapshot());
    assert_eq!(journal.flush(&game).unwrap_err().kind(), ErrorKind::Unsupported);
    drop(journal);
    assert_eq!(Journal::create(&mut game, &path).unwrap_err().kind(), ErrorKind::Io);
    let mut replay = Replay::open(&mut game, &path).unwrap();
    assert!(
        replay.run(&mut game, &mut tick).unwrap() && !replay.run(&mut game, &mut tick).unwrap()
    );
    std::fs::remove_file(path).unwrap();
}
