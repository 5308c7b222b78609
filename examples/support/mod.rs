//! What the examples share: reading flags, reporting errors, threads and random numbers.

use std::error::Error;
use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::Parser;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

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

/// SplitMix64. A row gets a stream of its own from [`Rng::with`], so what it draws does not depend
/// on which thread reaches it, or when.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rng(pub u64);

impl Rng {
    pub fn with(self, key: u64) -> Self {
        Self(Self(self.0 ^ key).next())
    }

    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    /// From 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f32 {
        (self.next() >> 40) as f32 / (1 << 24) as f32
    }

    /// A point in the square from -1 to 1.
    pub fn offset(&mut self) -> glam::Vec2 {
        glam::vec2(self.unit(), self.unit()) * 2.0 - 1.0
    }
}
