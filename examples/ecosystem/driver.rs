//! The command line around a world: flags, the run, and the report.

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Parser, value_parser};
use ecs::persist::{CanSave, Migration};
use ecs::prelude::*;
use ecs::sim::{Clock, Dice};
use ecs::study::{Plot, files};
use indicatif::ProgressBar;

use super::pictures::{Canvas, Film};
use super::{Creature, Land, Species};
use crate::support::explore::{self, Explorable};
use crate::support::{Outcome, flags, median, thread_pool, worst_tick};

/// Runs an ecosystem, and prints its populations, its speed and a checksum of its state.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// How many plants and animals there are at the start; the land grows with it
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u32).range(100..=100_000_000))]
    creatures: u32,
    /// How many ticks to run
    #[arg(long, default_value_t = 300)]
    ticks: u32,
    /// The same seed gives the same checksum, at any number of threads
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroU16>,
    /// Print the workload's plan, and the time of each step
    #[arg(long)]
    timings: bool,
    /// Print which systems touch which columns, and what the library would change
    #[arg(long)]
    audit: bool,
    /// Write the populations at the start and after each tick
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw the populations over time
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Film a corner of the land, or all of a small one
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
    /// Save the world at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved world, for `--ticks` more ticks
    #[arg(long, value_name = "FILE", conflicts_with_all = ["creatures", "seed"])]
    load: Option<PathBuf>,
    /// Export the creatures at the end, for numpy
    #[arg(long, value_name = "FILE")]
    npz: Option<PathBuf>,
    /// Watch and steer it in a browser, until it is stopped. It needs `--features explore`
    #[arg(long, conflicts_with_all = ["ticks", "timings", "audit", "csv", "plot", "gif", "save", "npz"])]
    explore: bool,
}

/// A world that the driver can run.
pub trait Biome:
    HasArchetype<Creature>
    + HasResource<Clock>
    + HasResource<Land>
    + HasResource<Canvas>
    + CanSave
    + Explorable
    + Send
{
}

impl<
    W: HasArchetype<Creature>
        + HasResource<Clock>
        + HasResource<Land>
        + HasResource<Canvas>
        + CanSave
        + Explorable
        + Send,
> Biome for W
{
}

type Built<W> = (W, Workload<W>, Vec<Species<W>>);

/// The land of a save from before the world had a clock.
#[derive(serde::Deserialize, serde::Serialize)]
struct LandWithDice {
    creatures: u32,
    side: f32,
    cells: ecs::spatial::GridLayout<f32>,
    dice: FormerDice,
}

#[derive(serde::Deserialize, serde::Serialize)]
struct FormerDice(u64);

fn start<W: Biome>(flags: &Flags, build: impl Fn(Clock, Land) -> Built<W>) -> Outcome<Built<W>> {
    let (clock, land) = (Clock::new(flags.seed), Land::new(flags.creatures)?);
    let (mut world, tick, species) = build(clock.clone(), land);
    if let Some(path) = &flags.load {
        let older =
            Migration::new().convert("land", |LandWithDice { creatures, side, cells, .. }| Land {
                creatures,
                side,
                cells,
            });
        older.load_file(&mut world, path)?;
        // A grid that the save lacks keeps its layout, which must be that of the saved land.
        (world, _, _) = build(clock, *world.resource::<Land>());
        older.load_file(&mut world, path)?;
    } else {
        let mut dice = Dice::new(flags.seed);
        species.iter().rev().for_each(|species| (species.populate)(&mut world, &land, &mut dice));
    }
    Ok((world, tick, species))
}

pub fn run<W: Biome>(build: impl Fn(Clock, Land) -> Built<W>) -> Outcome {
    let flags: Flags = flags()?;
    files::check(
        [&flags.load, &flags.save],
        &[],
        &[&flags.npz, &flags.csv, &flags.plot, &flags.gif],
    )?;
    let pool = thread_pool(flags.threads)?;

    let (mut world, mut tick, species) = start(&flags, build)?;
    if flags.explore {
        return explore::run(&pool, &mut world, &mut tick);
    }
    tick.record_timings(flags.timings);

    let census =
        |world: &W| species.iter().map(|species| (species.count)(world) as f64).collect::<Vec<_>>();
    let (mut rows, mut tick_ms) = (vec![census(&world)], Vec::new());
    let mut film = flags.gif.as_ref().map(|_| Film::new(&mut world, &species));
    // It draws on stderr, and only if that is a terminal.
    let progress = ProgressBar::new(flags.ticks.into());
    for done in 0..flags.ticks {
        let start = Instant::now();
        pool.install(|| tick.try_run(&mut world))?;
        tick_ms.push(start.elapsed().as_secs_f64() * 1e3);
        rows.push(census(&world));
        if let Some(film) = film.as_mut().filter(|_| flags.ticks - done <= Film::<W>::TICKS) {
            film.watch(&mut world);
        }
        progress.inc(1);
    }
    progress.finish_and_clear();

    flags.save.as_ref().map_or(Ok(()), |path| world.save_file(path))?;
    files::write(&flags.npz, |file| {
        for column in world.export_npz(file)? {
            eprintln!("warning: numpy has no type for `{column}`, which is left out");
        }
        Ok(())
    })?;
    let names = Vec::from_iter(species.iter().map(|it| it.name));
    files::write(&flags.csv, |file| {
        writeln!(file, "tick,{}", names.join(","))?;
        let cells = |row: &[f64]| Vec::from_iter(row.iter().map(f64::to_string)).join(",");
        Ok((0..).zip(&rows).try_for_each(|(tick, row)| writeln!(file, "{tick},{}", cells(row)))?)
    })?;
    files::write(&flags.plot, |file| {
        let mut plot = Plot::new(names);
        plot.add("", (0..).zip(rows.iter().map(Vec::as_slice)));
        plot.write(file)
    })?;
    film.map_or(Ok(()), |film| files::write(&flags.gif, |file| film.write(file)))?;

    let mut out = io::stdout().lock();
    if flags.timings {
        writeln!(out, "{}\n{}", tick.plan(), tick.timings())?;
    }
    if flags.audit {
        writeln!(out, "{}", tick.audit(&world))?;
    }
    writeln!(out, "ticks {} on {} threads", flags.ticks, pool.current_num_threads())?;
    for ((species, first), last) in species.iter().zip(&rows[0]).zip(census(&world)) {
        writeln!(out, "{} {first} -> {last}", species.name)?;
    }
    writeln!(out, "{}", worst_tick(&tick_ms))?;
    writeln!(out, "ms/tick {:.3}", median(tick_ms))?;
    writeln!(out, "checksum {:016x}", world.checksum()?)?;
    Ok(())
}
