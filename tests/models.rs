//! The agent-based models, run as a user runs them.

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
    let number = |cell: &str| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() };
    let row = |line: &str| line.split(',').map(number).collect();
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
    assert!(rows[1][1] < 600.0 && rows[20][1] > 950.0, "{rows:?}");

    let (header, rows) = totals("flocking", "--size small --replicates 8");
    assert_eq!(header, "tick,alignment,seed");
    assert!(mean_at(&rows, 100.0, 1) > 3.0 * mean_at(&rows, 0.0, 1));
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

/// The mean of a column over the rows of one tick.
fn mean_at(rows: &[Vec<f64>], tick: f64, column: usize) -> f64 {
    let values = Vec::from_iter(rows.iter().filter(|row| row[0] == tick).map(|row| row[column]));
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn wealth_in_the_sugarscape_grows_skewed() {
    let (header, rows) = totals("sugarscape", "--replicates 4");
    assert_eq!(header, "tick,alive,gini,lower_quartile,median,upper_quartile,seed");
    let [alive, gini, lower, median, upper] = [1, 2, 3, 4, 5].map(|it| mean_at(&rows, 300.0, it));
    // An even draw from 5 to 25 has a Gini coefficient of 0.233.
    assert!((mean_at(&rows, 0.0, 2) - 0.233).abs() < 0.015);
    assert!(alive == 250.0 && (0.44..0.54).contains(&gini), "{gini}");
    assert!(upper - median > 1.5 * (median - lower), "{lower} {median} {upper}");
}

#[test]
fn the_queue_is_as_long_as_theory_says() {
    // At a load of ρ, ρ / (1 − ρ) are present, and each stays 1 / (services − arrivals).
    let (_, rows) = totals("queue", "--set arrivals=1.5 services=2 --ticks 40 --replicates 4");
    let [present, stay, lost] = [1, 2, 3].map(|it| mean_at(&rows, 40.0, it));
    assert!((present - 3.0).abs() < 0.15 && (stay - 2.0).abs() < 0.1, "{present} {stay}");
    assert_eq!(lost, 0.0);

    // With no patience it is Erlang's loss system, which loses ρ / (1 + ρ).
    let (_, rows) = totals("queue", "--set patience=0 --ticks 40");
    assert!((mean_at(&rows, 40.0, 3) - 0.8 / 1.8).abs() < 0.01);
}

#[test]
fn the_standard_models_are_short() {
    for (model, most) in [("schelling", 35), ("flocking", 45), ("wolf_sheep", 75)] {
        let source = fs::read_to_string(format!("../examples/{model}/main.rs")).unwrap();
        let code =
            source.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("//"));
        assert!(code.count() <= most, "{model}");
    }
}
