//! Choosing how a loop takes a word in which most rows match.
//!
//! Testing every row of the word is several times as fast as going from match to match if LLVM has
//! vectorised the test, and several times as slow if not. Only a clock can tell. No result depends on it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};
use std::time::Instant;

use crate::runtime::threads;

/// The words that are timed, in turns of either way.
const TRIALS: u32 = 64;
/// The first trials find the caches cold.
const WARM_UP: u32 = 16;
/// A longer time is that of an interruption, or of a body beside which neither way counts.
const MAX_NANOS: u128 = 400;
/// The matches thin out or gather, so the trials are repeated after this many runs.
const RUNS_BETWEEN_TRIALS: u8 = 200;

/// What the loops of one query have found out. Threads share it, and a lost update only blurs a trial.
#[derive(Default)]
pub struct Gait {
    trials: AtomicU32,
    /// The nanoseconds that testing every row has saved.
    saved: AtomicI32,
    runs: u8,
}

/// For a loop that has nowhere to keep what it finds out.
pub(super) static UNTRIED: Gait =
    Gait { trials: AtomicU32::new(TRIALS), saved: AtomicI32::new(0), runs: 0 };

/// How one word is taken.
pub(super) struct Stride {
    pub(super) tests_every_row: bool,
    start: Option<Instant>,
}

impl Stride {
    pub(super) const UNTIMED: Self = Self { tests_every_row: false, start: None };
}

impl Gait {
    #[inline]
    pub(crate) fn next_run(&mut self) -> &Self {
        self.runs += 1;
        if self.runs == RUNS_BETWEEN_TRIALS {
            *self = Self::default();
        }
        self
    }

    /// `is_likely` is the guess for a loop that has not been timed.
    #[inline(always)]
    pub(super) fn stride(&self, is_likely: bool) -> Stride {
        if self.trials.load(Relaxed) < TRIALS {
            return self.start_trial();
        }
        Stride { tests_every_row: self.saved.load(Relaxed) + i32::from(is_likely) > 0, start: None }
    }

    #[inline(always)]
    pub(super) fn end(&self, stride: Stride) {
        if let Some(start) = stride.start {
            self.end_trial(start, stride.tests_every_row);
        }
    }

    #[cold]
    fn start_trial(&self) -> Stride {
        let nth = self.trials.fetch_add(1, Relaxed);
        let start = threads::now_if((WARM_UP..TRIALS).contains(&nth));
        Stride { tests_every_row: nth & 2 == 0, start }
    }

    #[cold]
    fn end_trial(&self, start: Instant, tests_every_row: bool) {
        let nanos = start.elapsed().as_nanos().min(MAX_NANOS) as i32;
        self.saved.fetch_add(if tests_every_row { -nanos } else { nanos }, Relaxed);
    }
}
