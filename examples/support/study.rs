//! What the models share: the flags, replicates, a progress bar, a CSV, a plot, a film and a recording.

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Parser, ValueEnum, value_parser};
use ecs::persist::CanSave;
use ecs::prelude::*;
use ecs::sim::{Clock, Dice};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::series::{self, Course};
use super::{Outcome, flags, output, thread_pool};

/// The ground, and then a colour for each series.
const PALETTE: [[u8; 3]; 4] = [[24, 26, 32], [86, 180, 233], [213, 94, 0], [0, 158, 115]];
const PIXELS: u16 = 400;
const FILMED_TICKS: u32 = 200;

/// A model, as it is run and looked at.
pub trait Study: CanSave + HasResource<Clock> + Send {
    const TICKS: u32;
    /// The names of what `measure` gives.
    const SERIES: &[&str];

    fn start(size: Size, seed: u64) -> Outcome<Self>;

    fn tick() -> Workload<Self>;

    fn measure(&self) -> Vec<f64>;

    fn paint(&self, canvas: &mut Canvas);

    /// Chooses what is recorded of each agent.
    #[cfg(feature = "record")]
    fn record(recorder: ecs::record::Recorder<Self>) -> ecs::record::Recorder<Self>;
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Size {
    Small,
    Large,
    Huge,
}

impl Size {
    pub fn of<T: Copy>(self, choices: [T; 3]) -> T {
        choices[self as usize]
    }
}

/// Runs an agent-based model, and prints how it went, its speed and a checksum of its state.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// How large the world is
    #[arg(long, value_enum, default_value_t = Size::Large)]
    size: Size,
    /// How many ticks to run [default: as the model is published]
    #[arg(long)]
    ticks: Option<u32>,
    /// The same seed gives the same checksum, at any number of threads
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroU16>,
    /// Run so many seeds from `--seed` on, across the threads, and plot their mean and spread
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000), conflicts_with_all = ["gif", "save", "load"])]
    replicates: Option<u32>,
    /// Write the totals at the start and after each tick; for replicates, with the seed last
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw the totals over time
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Film the first ticks, in a corner of a large world
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
    /// Record every agent and the totals as Parquet, in a new folder. It needs `--features record`
    #[arg(long, value_name = "PATH")]
    record: Option<PathBuf>,
    /// Save the world at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved world, for `--ticks` more ticks
    #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "seed"])]
    load: Option<PathBuf>,
}

/// A frame of the film, with a palette index for each pixel.
pub struct Canvas {
    pixels: Vec<u8>,
    scale: f64,
}

impl Canvas {
    fn of(model: &impl Study) -> Vec<u8> {
        let mut canvas = Self { pixels: vec![0; usize::from(PIXELS).pow(2)], scale: 1.0 };
        model.paint(&mut canvas);
        canvas.pixels
    }

    /// Says how long a side of the world is.
    pub fn show(&mut self, side: f64) {
        self.scale = f64::from(PIXELS) / side.min(200.0);
    }

    /// `series` chooses the colour.
    pub fn square(&mut self, corner: [impl Into<f64>; 2], width: f64, series: u8) {
        let pixel = |at: f64| usize::from(PIXELS).min((at * self.scale) as usize);
        let [columns, rows] = corner.map(Into::into).map(|at| pixel(at)..pixel(at + width));
        rows.for_each(|row| {
            self.pixels[row * usize::from(PIXELS)..][columns.clone()].fill(1 + series)
        });
    }
}

/// Records the start, and returns the step that goes on with it and the call that ends it.
#[cfg(feature = "record")]
fn begin_recording<M: Study>(model: &M, folder: &Path) -> Outcome<Recording<M>> {
    let with_total = |recorder: ecs::record::Recorder<M>, (nth, name): (usize, &&str)| {
        recorder.total(name, move |model| model.measure()[nth])
    };
    let recorder = M::SERIES
        .iter()
        .enumerate()
        .fold(M::record(ecs::record::Recorder::create(folder)?), with_total);
    recorder.record(model)?;
    Ok((workload![recorder.clone()], Box::new(move || recorder.flush())))
}

#[cfg(not(feature = "record"))]
fn begin_recording<M: Study>(_: &M, _: &Path) -> Outcome<Recording<M>> {
    Err("--record needs Parquet: add `--features record` to the cargo command".into())
}

type Recording<M> = (Workload<M>, Box<dyn FnOnce() -> io::Result<()>>);

struct Run {
    course: Course,
    tick_ms: Vec<f64>,
    checksum: u64,
}

fn run_one<M: Study>(flags: &Flags, seed: u64, progress: &ProgressBar) -> Outcome<Run> {
    let mut model = M::start(if flags.load.is_some() { Size::Small } else { flags.size }, seed)?;
    flags.load.as_ref().map_or(Ok(()), |path| model.load_file(path))?;
    let (mut record, flush) = match &flags.record {
        Some(folder) if flags.replicates.is_some() => {
            begin_recording(&model, &folder.join(format!("seed={seed}")))?
        }
        Some(folder) => begin_recording(&model, folder)?,
        None => (workload![], Box::new(|| Ok(())) as _),
    };
    let mut course =
        Course { seed, first_tick: model.resource::<Clock>().tick(), rows: vec![model.measure()] };
    let (mut tick, mut tick_ms, mut frames) =
        (M::tick(), Vec::new(), Vec::from_iter(flags.gif.as_ref().map(|_| Canvas::of(&model))));
    for done in 0..flags.ticks.unwrap_or(M::TICKS) {
        let start = Instant::now();
        tick.try_run(&mut model)?;
        tick_ms.push(start.elapsed().as_secs_f64() * 1e3);
        record.try_observe(&mut model)?;
        course.rows.push(model.measure());
        frames.extend((flags.gif.is_some() && done < FILMED_TICKS).then(|| Canvas::of(&model)));
        progress.inc(1);
    }
    flush()?;
    flags.save.as_ref().map_or(Ok(()), |path| model.save_file(path))?;
    output::write(&flags.gif, || Ok(output::gif(PIXELS, PALETTE.as_flattened(), frames)?))?;
    Ok(Run { course, tick_ms, checksum: model.checksum()? })
}

pub fn run<M: Study>() -> Outcome {
    let flags: Flags = flags()?;
    output::check(&flags.load, &flags.save, &[&flags.csv, &flags.plot, &flags.gif])?;
    let (pool, replicates) =
        (thread_pool(flags.threads)?, u64::from(flags.replicates.unwrap_or(1)));
    let progress = ProgressBar::new(replicates * u64::from(flags.ticks.unwrap_or(M::TICKS)));
    let run = |nth| {
        run_one::<M>(&flags, flags.seed.wrapping_add(nth), &progress)
            .map_err(|error| error.to_string())
    };
    let runs =
        pool.install(|| (0..replicates).into_par_iter().map(run).collect::<Result<Vec<_>, _>>());
    progress.finish_and_clear();

    let runs = runs?;
    let courses = Vec::from_iter(runs.iter().map(|run| &run.course));
    let lines = Vec::from_iter(M::SERIES.iter().copied().zip(PALETTE[1..].iter().copied()));
    output::write(&flags.csv, || Ok(series::csv(M::SERIES, &courses, flags.replicates.is_some())))?;
    output::write(&flags.plot, || series::plot(&lines, &courses))?;

    let (mut out, last) = (io::stdout().lock(), courses[0].rows.len() - 1);
    writeln!(out, "ticks {last} on {} threads", pool.current_num_threads())?;
    for (nth, name) in M::SERIES.iter().enumerate() {
        let [(first, _), (mean, deviation)] =
            [0, last].map(|row| series::spread(&courses, row, nth));
        let [first, mean, deviation] = [first, mean, deviation].map(|it| (it * 1e3).round() / 1e3);
        let spread = flags
            .replicates
            .map(|count| format!(" ± {deviation} over {count} seeds"))
            .unwrap_or_default();
        writeln!(out, "{name} {first} -> {mean}{spread}")?;
    }
    let checksum = runs
        .iter()
        .map(|run| run.checksum)
        .reduce(|all, next| Dice::new(all).of(next).range(0..=u64::MAX));
    let tick_ms = Vec::from_iter(runs.iter().flat_map(|run| run.tick_ms.iter().copied()));
    writeln!(out, "{}", super::worst_tick(&tick_ms))?;
    writeln!(out, "ms/tick {:.3}", tick_ms.iter().sum::<f64>() / tick_ms.len().max(1) as f64)?;
    Ok(writeln!(out, "checksum {:016x}", checksum.unwrap_or_default())?)
}
