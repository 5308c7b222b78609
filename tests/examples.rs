//! The examples, run as a user runs them.

#[path = "support/examples.rs"]
mod examples;

use std::fs;

use crate::examples::{checksum, run, scratch, stdout};

/// The header and the counts of a run's CSV.
fn populations(example: &str, flags: &str) -> (String, Vec<Vec<usize>>) {
    let csv = scratch(&format!("{example}.csv"));
    stdout(run(example, flags, &[("--csv", &csv)]));
    let text = fs::read_to_string(csv).unwrap();
    let counts = |line: &str| line.split(',').skip(1).map(|count| count.parse().unwrap()).collect();
    (text.lines().next().unwrap().to_owned(), text.lines().skip(1).map(counts).collect())
}

#[test]
fn checksums_follow_the_seed_and_not_the_threads() {
    for (example, size) in [
        ("ecosystem", "--creatures 20000"),
        ("predator", "--creatures 8000"),
        ("town_square", "--crowd 300"),
        ("circles", "--particles 1000"),
    ] {
        let with = |flags: &str| checksum(example, &format!("{size} --ticks 12 {flags}"));
        let alone = with("--threads 1");
        assert!(
            [2, 3, 7].iter().all(|threads| with(&format!("--threads {threads}")) == alone),
            "{example}"
        );
        assert_ne!(with("--seed 2"), alone, "{example}");
    }
}

#[test]
fn every_species_lasts_and_the_total_holds() {
    for (example, header) in
        [("ecosystem", "tick,grass,grazers"), ("predator", "tick,grass,grazers,predators")]
    {
        let (found, history) = populations(example, "--creatures 2000 --ticks 2000 --seed 5");
        assert_eq!((found.as_str(), history.len()), (header, 2001));
        for counts in &history {
            assert!((1800..2200).contains(&counts.iter().sum::<usize>()), "{counts:?}");
            assert!(
                counts
                    .iter()
                    .zip(&history[0])
                    .all(|(now, start)| (start / 3..start * 2).contains(now)),
                "{counts:?}"
            );
        }
    }
}

#[test]
fn the_report_and_the_pictures_are_written() {
    let (plot, gif) = (scratch("plot.svg"), scratch("film.gif"));
    let report = stdout(run(
        "predator",
        "--creatures 1000 --ticks 7 --timings --audit",
        &[("--plot", &plot), ("--gif", &gif)],
    ));
    let last: Vec<_> =
        report.lines().rev().take(3).map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(last, ["checksum", "ms/tick", "worst"]);
    assert!(report.contains("forage<Predator, Grazer>") && report.contains("ms/run"));
    assert!(report.contains("bytes/row") && report.contains("Creature.leader"));
    assert!(fs::read_to_string(plot).unwrap().contains("predators"));
    let frames =
        gif::DecodeOptions::new().read_info(fs::File::open(gif).unwrap()).unwrap().into_iter();
    assert_eq!(frames.map(Result::unwrap).count(), 3);
}

#[test]
fn filming_circles_does_not_change_them() {
    let (gif, flags) = (scratch("circles.gif"), "--particles 500 --ticks 3");
    let report = stdout(run("circles", flags, &[("--gif", &gif)]));
    assert_eq!(report.lines().last(), Some(&*format!("checksum {}", checksum("circles", flags))));
    let frames = gif::DecodeOptions::new().read_info(fs::File::open(gif).unwrap()).unwrap();
    let frames = Vec::from_iter(frames.into_iter().map(|frame| frame.unwrap().buffer));
    assert!(frames.len() == 4 && frames[0] != frames[3]);
}

#[test]
fn bad_input_is_one_line_and_harms_no_file() {
    let (kept, missing) = (scratch("kept.csv"), scratch("no such folder/plot.svg"));
    fs::write(&kept, "earlier").unwrap();
    for (example, flags, files, cause) in [
        ("ecosystem", "--creatures -5", &[][..], "--creatures"),
        ("ecosystem", "--tiks 5", &[], "--tiks"),
        ("ecosystem", "--threads 0", &[], "--threads"),
        ("ecosystem", "", &[("--csv", &*kept), ("--plot", &*missing)], "no such folder"),
        ("ecosystem", "", &[("--csv", &*kept), ("--plot", &*kept)], "two outputs"),
        ("ecosystem", "", &[("--load", &*kept)], "not written by Slotwise"),
        ("ecosystem", "", &[("--load", &*kept), ("--npz", &*kept)], "only --save"),
        ("ecosystem", "--seed 2", &[("--load", &*kept)], "--seed"),
        ("circles", "--particles 0", &[], "--particles"),
        ("circles", "", &[("--gif", &*missing)], "no such folder"),
        ("rollback", "--lag -1", &[], "--lag"),
        ("town_square", "--crowd many", &[], "--crowd"),
    ] {
        let output = run(example, flags, files);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(error.lines().count() == 1 && error.contains(cause), "{error}");
    }
    assert_eq!(fs::read_to_string(kept).unwrap(), "earlier");
}

#[test]
fn every_client_in_the_town_square_is_told_the_truth() {
    let report = stdout(run("town_square", "--crowd 400 --ticks 25 --verify", &[]));
    assert!(report.lines().last().unwrap().starts_with("verified"));
}

#[test]
fn a_run_that_is_saved_and_loaded_ends_like_an_unbroken_one() {
    let (file, npz) = (scratch("ecosystem.world"), scratch("ecosystem.npz"));
    stdout(run("ecosystem", "--creatures 5000 --ticks 77", &[("--save", &file)]));
    let report = stdout(run("ecosystem", "--ticks 123", &[("--load", &file), ("--npz", &npz)]));
    let unbroken = checksum("ecosystem", "--creatures 5000 --ticks 200");
    assert!(report.ends_with(&format!("checksum {unbroken}\n")), "{report}");
    assert!(fs::read(npz).unwrap().starts_with(b"PK"));
    assert!(stdout(run("predator", "--ticks 2", &[("--load", &file)])).contains("predators 0 -> "));
}

#[test]
fn peers_that_roll_back_end_like_peers_without_lag() {
    let report = stdout(run("rollback", "--ticks 300 --lag 9", &[]));
    assert!(
        !report.contains(": 0 rollbacks") && report.ends_with("at all 300 ticks\n"),
        "{report}"
    );
    assert_eq!(
        checksum("rollback", "--ticks 300 --lag 9"),
        checksum("rollback", "--ticks 300 --lag 0")
    );
}
