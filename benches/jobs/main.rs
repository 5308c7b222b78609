//! Ordinary jobs, each beside plain Rust that keeps the same promises, at a small and a large size.
//!
//! `cargo bench --bench jobs -- [--scale FACTOR] [--threads N] [NAME...]` prints Slotwise's time over
//! the plain code's, worst first. A name selects the jobs that contain it.

mod action;
mod events;
mod models;
mod network;
mod paths;
mod plain;
mod race;
mod relations;
mod rows;
mod saving;
#[path = "../size.rs"]
mod size;
mod space;
mod subscriptions;
mod trees;
mod turns;
mod worlds;

use clap::Parser;
use rayon::ThreadPoolBuilder;

use self::race::{Job, race};
use self::size::sized;

const TOPICS: [&[Job]; 13] = [
    rows::JOBS,
    subscriptions::JOBS,
    worlds::JOBS,
    trees::JOBS,
    relations::JOBS,
    saving::JOBS,
    network::JOBS,
    action::JOBS,
    models::JOBS,
    turns::JOBS,
    events::JOBS,
    paths::JOBS,
    space::JOBS,
];

#[derive(Parser)]
struct Options {
    /// Multiplies every size.
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// How many threads Slotwise may use. The plain code has one.
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
    names: Vec<String>,
}

fn main() {
    let Options { scale, threads, names, .. } = Options::parse();
    ThreadPoolBuilder::new().num_threads(threads).build_global().unwrap();
    let is_wanted = |job: &&Job| names.is_empty() || names.iter().any(|it| job.name.contains(it));
    let (mut results, mut logs) = (Vec::new(), [Vec::new(), Vec::new()]);
    for job in TOPICS.into_iter().flatten().filter(is_wanted) {
        for (&size, logs) in job.sizes.iter().zip(&mut logs).take(sized(2, 1)) {
            let size = ((size as f64 * scale) as usize).max(10);
            let [ours, plain] = race(job, size);
            logs.push((ours / plain).ln());
            results.push((ours / plain, job.name, size, [ours, plain]));
        }
    }
    assert!(!results.is_empty(), "no job's name contains any of {names:?}");
    results.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("{:20}{:>10}{:>14}{:>14}{:>8}", "job", "size", "Slotwise, µs", "plain, µs", "ratio");
    for (ratio, name, size, [ours, plain]) in results {
        println!("{name:20}{size:10}{ours:14.2}{plain:14.2}{ratio:8.2}");
    }
    let [small, large] = logs.map(|logs| (logs.iter().sum::<f64>() / logs.len() as f64).exp());
    println!("geometric mean: {small:.2} small, {large:.2} large");
}
