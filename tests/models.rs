//! The four agent-based models, run as a user runs them.

#[path = "support/examples.rs"]
mod examples;

use std::fs;

use crate::examples::{checksum, run, scratch, stdout};

const MODELS: [&str; 4] = ["schelling", "flocking", "wolf_sheep", "epidemic"];

/// The header and the rows of a run's CSV.
fn totals(model: &str, flags: &str) -> (String, Vec<Vec<f64>>) {
    let csv = scratch(&format!("{model}{}.csv", flags.replace(' ', "")));
    stdout(run(model, flags, &[("--csv", &csv)]));
    let text = fs::read_to_string(csv).unwrap();
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    (text.lines().next().unwrap().to_owned(), text.lines().skip(1).map(row).collect())
}

#[test]
fn a_run_follows_its_seed_alone_and_goes_on_from_a_save() {
    for model in MODELS {
        let (save, whole) = (
            scratch(&format!("{model}.save")),
            checksum(model, "--size small --ticks 9 --threads 1"),
        );
        assert_eq!(checksum(model, "--size small --ticks 9 --threads 3"), whole);
        assert_ne!(checksum(model, "--size small --ticks 9 --seed 2"), whole);
        stdout(run(
            model,
            "--size small --ticks 4",
            &[("--save", &save), ("--gif", &scratch(&format!("{model}.gif")))],
        ));
        assert!(
            stdout(run(model, "--ticks 5", &[("--load", &save)]))
                .trim_end()
                .ends_with(whole.trim_end()),
            "{model}"
        );
    }
}

#[test]
fn replicates_are_the_runs_of_their_seeds() {
    let (header, rows) = totals("wolf_sheep", "--size small --ticks 5 --seed 3 --replicates 3");
    let (_, alone) = totals("wolf_sheep", "--size small --ticks 5 --seed 5");
    assert_eq!((header.as_str(), rows.len()), ("tick,sheep,wolves,grass,seed", 18));
    assert!(
        rows[12..].iter().zip(&alone).all(|(row, alone)| row[..4] == alone[..] && row[4] == 5.0)
    );

    let plot = scratch("replicates.svg");
    let report = stdout(run("schelling", "--size small --replicates 4", &[("--plot", &plot)]));
    assert!(
        report.contains("over 4 seeds") && fs::read_to_string(plot).unwrap().contains("<polygon")
    );
}

#[test]
fn agents_settle_and_birds_align() {
    let (header, rows) = totals("schelling", "--size small");
    assert_eq!((header.as_str(), rows.len(), rows[0][1]), ("tick,happy", 21, 0.0));
    assert!(rows.is_sorted_by_key(|row| row[1]) && rows[20][1] > 980.0, "{rows:?}");

    let (header, rows) = totals("flocking", "--size small --replicates 8");
    let mean_at =
        |tick| rows.iter().filter(|row| row[0] == tick).map(|row| row[1]).sum::<f64>() / 8.0;
    assert_eq!(header, "tick,alignment,seed");
    assert!(mean_at(100.0) > 3.0 * mean_at(0.0));
}

#[test]
fn the_epidemic_reaches_the_share_that_theory_gives() {
    let (header, rows) = totals("epidemic", "--size small --replicates 4");
    assert_eq!(
        (header.as_str(), &rows[0][1..4]),
        ("tick,susceptible,infected,recovered,seed", &[9990.0, 10.0, 0.0][..])
    );
    assert_eq!((rows[3][3], rows[4][3]), (0.0, 10.0));
    let share = rows.iter().filter(|row| row[0] == 200.0).map(|row| row[3]).sum::<f64>() / 40_000.0;
    assert!((share - 0.801).abs() < 0.015, "{share}");
}
