//! A study's command line.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum, value_parser};

use super::Outcome;

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Size {
    Small,
    Large,
    Huge,
}

/// One of so many shares of the runs, counted from one.
#[derive(Clone, Copy)]
pub(super) struct Shard {
    pub(super) nth: usize,
    pub(super) of: usize,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let numbers = text.split_once('/').and_then(|(nth, of)| nth.parse().ok().zip(of.parse().ok()));
    let shard =
        numbers.filter(|&(nth, of)| (1..=of).contains(&nth)).map(|(nth, of)| Shard { nth, of });
    shard.ok_or("of eight shards, the first is 1/8 and the last is 8/8")
}

const SEVERAL_RUNS: [&str; 4] = ["replicates", "sweep", "design", "out"];

/// Runs an agent-based model, and prints how it went, its speed and a checksum of its state.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
pub(super) struct Flags {
    /// How large the world is [default: large]
    #[arg(long, value_enum)]
    pub(super) size: Option<Size>,
    /// Set the parameters that a TOML file names
    #[arg(long, value_name = "FILE.toml")]
    pub(super) params: Option<PathBuf>,
    /// Set a parameter, over `--size` and `--params`
    #[arg(long, value_name = "NAME=VALUE", num_args = 1..)]
    pub(super) set: Vec<String>,
    /// How many ticks to run
    #[arg(long)]
    pub(super) ticks: u32,
    /// The same seed gives the same checksum, at any number of threads
    #[arg(long, default_value_t = 1)]
    pub(super) seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    pub(super) threads: Option<NonZeroU16>,
    /// Run so many seeds from `--seed` on, across the threads, and plot their mean and spread
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    pub(super) replicates: Option<u32>,
    /// Run each of some values of a parameter; with several sweeps, every combination
    #[arg(long, value_name = "NAME=A,B,C", num_args = 1..)]
    pub(super) sweep: Vec<String>,
    /// Run each row of a table, whose header names parameters and perhaps `seed`
    #[arg(long, value_name = "FILE.csv")]
    pub(super) design: Option<PathBuf>,
    /// Name the columns of a design that has no header, as SALib writes it
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',', requires = "design")]
    pub(super) columns: Vec<String>,
    /// Write runs.csv and ticks.csv there, and with the feature `record` the agents and fields. Run it again to go on
    #[arg(long, value_name = "FOLDER")]
    pub(super) out: Option<PathBuf>,
    /// Do one share of the runs. The shards can share `--out`
    #[arg(long, value_name = "2/8", value_parser = shard)]
    pub(super) shard: Option<Shard>,
    /// Write the measures at the start and after each tick; for several runs, with what tells them apart
    #[arg(long, value_name = "FILE")]
    pub(super) csv: Option<PathBuf>,
    /// Draw the measures over time
    #[arg(long, value_name = "FILE.svg")]
    pub(super) plot: Option<PathBuf>,
    /// Film the first ticks, in a corner of a large world
    #[arg(long, value_name = "FILE", conflicts_with_all = SEVERAL_RUNS)]
    pub(super) gif: Option<PathBuf>,
    /// Record every agent, every field and the measures as Parquet, in a new folder. It needs the feature `record`
    #[arg(long, value_name = "PATH", conflicts_with_all = ["sweep", "design", "out"])]
    pub(super) record: Option<PathBuf>,
    /// Record the agents and fields only at the start, in every Nth tick and at the end [default: 1]
    #[arg(long, value_name = "N")]
    pub(super) record_every: Option<NonZeroU32>,
    /// Watch and steer one run in a browser, until the program is stopped. It needs the feature `explore`
    #[arg(long, conflicts_with_all = SEVERAL_RUNS, conflicts_with_all = ["shard", "csv", "plot", "gif", "record", "save"])]
    pub(super) explore: bool,
    /// Save the world at the end
    #[arg(long, value_name = "FILE", conflicts_with_all = SEVERAL_RUNS)]
    pub(super) save: Option<PathBuf>,
    /// Go on from a saved world, for `--ticks` more ticks
    #[arg(long, value_name = "FILE", conflicts_with_all = SEVERAL_RUNS, conflicts_with_all = ["size", "seed", "params", "set"])]
    pub(super) load: Option<PathBuf>,
}

impl Flags {
    /// Reads the program's arguments. A mistake takes one line, and `--help` ends the process.
    pub(super) fn read(ticks: u32, has_sizes: bool, parameters: String) -> Outcome<Self> {
        let command = Self::command()
            .mut_arg("ticks", |arg| arg.required(false).default_value(ticks.to_string()))
            .mut_arg("size", |arg| arg.hide(!has_sizes))
            .after_help(parameters);
        let flags = command.try_get_matches().and_then(|matches| Self::from_arg_matches(&matches));
        let flags = flags.map_err(|error| {
            if !error.use_stderr() {
                error.exit();
            }
            let text = error.to_string();
            let cause = Vec::from_iter(text.lines().map(str::trim).take_while(|it| !it.is_empty()));
            format!("{} (see --help)", cause.join(" ").trim_start_matches("error: "))
        })?;
        let asks_to_record = flags.record.is_some() || flags.record_every.is_some();
        if asks_to_record && !cfg!(feature = "record") {
            return Err("recording needs Parquet: turn on the feature `record`, as with `--features record`".into());
        }
        if flags.explore && !cfg!(feature = "explore") {
            return Err("the explorer is not built in: turn on the feature `explore`, as with `--features explore`".into());
        }
        if flags.record_every.is_some() && flags.record.is_none() && flags.out.is_none() {
            return Err("--record-every needs a folder: add --out or --record".into());
        }
        let extension = flags.plot.as_ref().and_then(|it| it.extension());
        if extension.is_some_and(|it| !it.eq_ignore_ascii_case("svg")) {
            return Err("a plot is an SVG picture: end its name with .svg".into());
        }
        if flags.size.is_some() && !has_sizes {
            return Err("this model has no sizes: use --set or --params".into());
        }
        Ok(flags)
    }
}
