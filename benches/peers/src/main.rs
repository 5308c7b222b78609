//! Races Slotwise against other implementations of the same workloads.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Parser, value_parser};
use rivals::race::Settings;
use slotwise_peers::outcome::Outcome;
use slotwise_peers::workloads::{self, Workload};
use slotwise_peers::{PLAIN, chart};

/// Prints tab-separated `workload, contender, median_ns, checksum`, and fails if checksums differ.
/// Whether each target is met goes to stderr. A debug build runs tiny sizes, and judges no target.
#[derive(Parser)]
struct Args {
    /// The workloads to run [default: all]
    #[arg(value_name = "WORKLOAD")]
    #[arg(value_parser = PossibleValuesParser::new(workloads::all().map(|it| it.name)))]
    workloads: Vec<String>,

    /// Set up and run only these contenders, such as `slotwise,hand` [default: all]
    #[arg(long, value_name = "CONTENDER,..", value_delimiter = ',')]
    only: Vec<String>,

    /// Give each contender N turns: few for a quick look, many to drown the set-up in a profile
    // `linked_death_1m` runs out of rows to kill soon after.
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=5000))]
    turns: Option<u16>,

    /// Run the races against other ECS libraries at N times their size
    // gecs holds at most 2²⁴ entities of a kind.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=16))]
    scale: u8,

    /// Run each workload N times from scratch, and report the median
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    runs: u16,

    /// Draw the races against other ECS libraries
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
}

impl Args {
    fn chosen(&self) -> Result<Vec<&'static Workload>, String> {
        let can_run = |workload: &Workload| self.scale == 1 || workload.has_peers;
        let mut chosen = Vec::from_iter(workloads::all());
        if self.workloads.is_empty() {
            chosen.retain(|workload| can_run(workload));
        } else {
            chosen.retain(|workload| self.workloads.iter().any(|name| name == workload.name));
        }
        if let Some(fixed) = chosen.iter().find(|workload| !can_run(workload)) {
            return Err(format!("`{}` has one size, so it cannot run with --scale", fixed.name));
        }
        if self.chart.is_some() && !chosen.iter().any(|workload| workload.has_peers) {
            return Err("--chart needs a workload that races other ECS libraries".to_owned());
        }
        if self.chart.is_some() && !self.only.is_empty() && !self.only.iter().any(|it| it == PLAIN)
        {
            return Err(format!("--chart compares with `{PLAIN}`, so --only must name it"));
        }
        Ok(chosen)
    }

    fn settings(&self) -> Settings {
        let turns = self.turns.map(usize::from);
        Settings { scale: self.scale.into(), turns, only: self.only.clone() }
    }
}

fn run(args: &Args) -> Result<(), String> {
    let mut outcomes = Vec::new();
    for workload in args.chosen()? {
        let outcome = Outcome::measure(workload, &args.settings(), args.runs.into());
        print!("{outcome}");
        outcomes.push(outcome);
    }
    let took_part = |name: &str| outcomes.iter().flat_map(Outcome::names).any(|it| it == name);
    if let Some(absent) = args.only.iter().find(|name| !took_part(name)) {
        return Err(format!("no chosen workload has a contender named `{absent}`"));
    }
    let unequal = outcomes.iter().filter(|outcome| !outcome.checksums_agree());
    let unequal = Vec::from_iter(unequal.map(|outcome| outcome.workload.name));
    if !unequal.is_empty() {
        return Err(format!("the contenders did not do the same work in {}", unequal.join(", ")));
    }
    if cfg!(debug_assertions) {
        eprintln!("note: these sizes are tiny; measure with --release");
    } else {
        outcomes.iter().flat_map(Outcome::summaries).for_each(|summary| eprintln!("{summary}"));
    }
    if !args.only.is_empty() {
        eprintln!("note: contenders that --only left out count for no target");
    }
    if let Some(path) = &args.chart {
        outcomes.retain(|outcome| outcome.workload.has_peers);
        fs::write(path, chart::draw(&outcomes, args.scale.into()))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}
