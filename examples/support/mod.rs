//! What the examples share: reading flags, reporting errors, threads and random numbers.

pub mod explore;

use std::error::Error;
use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::Parser;
use ecs::sim::Dice;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub fn exit_code(outcome: Outcome) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

/// Like `F::parse`, but a mistake takes one line.
pub fn flags<F: Parser>() -> Outcome<F> {
    F::try_parse().map_err(|error| {
        if !error.use_stderr() {
            error.exit();
        }
        let text = error.to_string();
        let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
        format!("{cause} (see --help)").into()
    })
}

/// With `None`, a thread for each core.
pub fn thread_pool(threads: Option<NonZeroU16>) -> Outcome<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads.map_or(0, |n| n.get().into())).build();
    pool.map_err(|error| format!("cannot start the threads: {error}").into())
}

/// The middle value, or zero if there is none.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or_default()
}

/// The line on the slowest tick. The first ten, which fill caches and grids, count only if there are no others.
pub fn worst_tick(tick_ms: &[f64]) -> String {
    let counted = tick_ms.get(10..).filter(|later| !later.is_empty()).unwrap_or(tick_ms);
    format!("worst ms/tick {:.3}", counted.iter().copied().fold(0.0, f64::max))
}

/// A point in the square from zero to one.
#[inline]
pub fn unit_square(dice: &mut Dice) -> glam::Vec2 {
    glam::vec2(dice.range(0.0..1.0), dice.range(0.0..1.0))
}

/// A point in the square from -1 to 1.
#[inline]
pub fn offset(dice: &mut Dice) -> glam::Vec2 {
    unit_square(dice) * 2.0 - 1.0
}
