//! The `dungeon`, `rollback` and `arena` examples, run as a user runs them.

#[path = "support/examples.rs"]
mod examples;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::examples::{checksum, command, run, scratch, stdout};

// Stretches of one game, each from where the one before it ends.
const GEAR_UP: &str = "e; take; e; take; use scroll; e; e; e; e";
const SLAY_GOBLIN: &str = "e; e; e; e; e; take";
const SLAY_SPIDER: &str = "e; e; e; e; e; e; e; e";
const SLAY_THE_REST: &str = "use potion; e; e; e; e; s; e; e; s; s; s; s; s; s";

/// The dungeon's output for some commands. `;` separates them, and `~` is the scratch folder.
fn play(script: &[&str]) -> String {
    let lines = script.join(";").replace(';', "\n").replace('~', env!("CARGO_TARGET_TMPDIR"));
    let mut game =
        command("dungeon", "").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    game.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    stdout(game.wait_with_output().unwrap())
}

#[track_caller]
fn assert_in_order(transcript: &str, phrases: &[&str]) {
    let mut rest = transcript;
    for phrase in phrases {
        (_, rest) = rest.split_once(phrase).unwrap_or_else(|| panic!("no {phrase:?} in\n{rest}"));
    }
}

#[test]
fn a_bad_flag_is_one_line() {
    let output = run("dungeon", "-x", &[]);
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(error.lines().count() == 1 && error.contains("-x"), "{error}");
}

#[test]
fn the_dungeon_can_be_cleared() {
    let transcript = play(&[GEAR_UP, SLAY_GOBLIN, SLAY_SPIDER, SLAY_THE_REST]);
    assert!(transcript.ends_with("You win!\n"), "{transcript}");
}

#[test]
fn a_dead_hero_can_load_but_not_act_or_save() {
    let stand_still = ["wait"; 10].join(";");
    let transcript =
        play(&[GEAR_UP, "save ~/alive.save", &stand_still, "save ~/alive.save; load ~/alive.save"]);
    assert_in_order(
        &transcript,
        &["You have died.", "The dead can only", "Not saved", "Loaded.", "turn 9, health 20"],
    );
}

#[test]
fn an_item_can_be_dropped_taken_again_and_used_up() {
    let transcript = play(&["e; take; drop potion; w; e; take; use potion; use potion"]);
    assert_in_order(
        &transcript,
        &["[potion]", "drops the potion", "#@!?", "[potion]", "[]", "You carry no such thing."],
    );
}

#[test]
fn a_goblin_drops_its_sword_and_a_fang_dies_with_its_spider() {
    let transcript = play(&[GEAR_UP, SLAY_GOBLIN, SLAY_SPIDER, "e; take"]);
    assert_in_order(&transcript, &["It drops a sword.", "[potion, sword]", "The spider dies."]);
    assert!(transcript.ends_with("Nothing lies here.\n") && !transcript.contains("fang"));
}

#[test]
fn effects_work_and_wear_off() {
    let transcript = play(&[GEAR_UP, SLAY_GOBLIN, SLAY_SPIDER, "wait; wait; wait"]);
    assert_in_order(
        &transcript,
        &[
            "turn 10, health 20, hasted for 2",
            "turn 11, health 17, hasted for 1",
            "turn 12, health 17, carrying",
            "health 14, poisoned for 3",
            "no longer poisoned",
            "turn 26, health 11, carrying",
        ],
    );
}

#[test]
fn a_mistake_costs_no_turn() {
    let transcript = play(&["w; dance; take; drop sword; save; look; quit; wait"]);
    assert_in_order(&transcript, &["A wall", "not a command", "Nothing lies", "no such", "turn 0"]);
    assert!(!transcript.contains("turn 1"), "{transcript}");
}

#[test]
fn a_loaded_game_goes_on_like_an_unbroken_one() {
    let unbroken = play(&[GEAR_UP, "save ~/hasted.save; look", SLAY_GOBLIN, SLAY_SPIDER]);
    let resumed = play(&["load ~/hasted.save", SLAY_GOBLIN, SLAY_SPIDER]);
    assert_eq!(resumed.split_once("Loaded.").unwrap().1, unbroken.split_once("Saved.").unwrap().1);
}

#[test]
fn a_bad_file_is_explained_and_nothing_is_lost() {
    play(&["save ~/whole.save"]);
    let whole = fs::read(scratch("whole.save")).unwrap();
    fs::write(scratch("cut.save"), &whole[..whole.len() / 2]).unwrap();
    fs::write(scratch("notes.txt"), "my notes").unwrap();

    let transcript = play(&[
        GEAR_UP,
        "load ~/missing.save; load ~/cut.save; load ~/notes.txt",
        "save ~/notes.txt; save ~/no such folder/game.save; look",
    ]);
    assert_in_order(
        &transcript,
        &[
            "missing.save: ",
            "cut.save: damaged data",
            "notes.txt: it was not written by Slotwise",
            "Not saved",
            "notes.txt: it was not written by Slotwise",
            "Not saved",
            "turn 9, health 20, hasted for 3, carrying [potion]",
        ],
    );
    assert_eq!(fs::read_to_string(scratch("notes.txt")).unwrap(), "my notes");
}

#[test]
fn a_desync_is_explained_by_entity_and_field() {
    let output = run("rollback", "--ticks 60 --desync 20", &[]);
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && error.contains("from tick 20 on:\n  Ship#0v1 pos[1]: "),
        "{error}"
    );
}

#[test]
fn the_arena_verifies_and_goes_on_from_a_save_at_any_thread_count() {
    let (save, gif) = (scratch("arena.world"), scratch("arena.gif"));
    let whole =
        stdout(run("arena", "--fighters 1500 --ticks 70 --threads 1 --verify", &[("--gif", &gif)]));
    assert!(whole.contains("verified every tick") && !whole.contains("fallen 0 "), "{whole}");
    assert!(std::fs::read(gif).unwrap().starts_with(b"GIF89a"));

    stdout(run("arena", "--fighters 1500 --ticks 31 --threads 3", &[("--save", &save)]));
    let rest = stdout(run("arena", "--ticks 39 --threads 2", &[("--load", &save)]));
    assert_eq!(rest.lines().last(), whole.lines().last());
    assert!(
        !whole
            .ends_with(&format!("{}\n", checksum("arena", "--fighters 1500 --ticks 70 --seed 2")))
    );
}
