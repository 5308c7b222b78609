//! How long each step has taken.

use std::fmt;
use std::time::Duration;

/// The time of each step, in declared order. Print it with `{}`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// The steps that have run, the inserted ones among them.
    pub steps: Vec<StepTiming>,
    /// The workload as a whole, from the start of a run to its end.
    pub whole: StepTiming,
}

/// One step in [`Timings`].
///
/// Systems that share their tiles split the time of those, in the proportion that a sample of the tiles shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepTiming {
    /// The step's name, as in the plan.
    pub name: String,
    /// How often it has run.
    pub runs: u64,
    /// The time of all those runs, with that of applying their spawns and despawns.
    pub total: Duration,
    /// The time that half of the runs took at most, to within 2%.
    pub median: Duration,
    /// The time that 99 in 100 runs took at most, to within 2%.
    pub p99: Duration,
    /// The longest run.
    pub worst: Duration,
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: Duration = self.steps.iter().map(|step| step.total).sum();
        let lines = || self.steps.iter().chain([&self.whole]);
        let width = lines().map(|step| step.name.chars().count()).fold(4, usize::max);
        write!(f, "{:width$} {:>8}", "step", "runs")?;
        writeln!(
            f,
            " {:>10} {:>10} {:>10} {:>10} {:>6}",
            "ms/run", "median", "99%", "worst", "share"
        )?;
        for (at, StepTiming { name, runs, total, median, p99, worst }) in lines().enumerate() {
            write!(f, "{name:width$} {runs:>8}")?;
            for time in [&total.div_f64((*runs).max(1) as f64), median, p99, worst] {
                write!(f, " {:>10.3}", time.as_secs_f64() * 1e3)?;
            }
            if at < self.steps.len() {
                write!(
                    f,
                    " {:>5.1}%",
                    100.0 * total.div_duration_f64(all.max(Duration::from_nanos(1)))
                )?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// The bits of a time that its bucket keeps, below the highest one.
const PRECISION: u32 = 5;
/// Enough for any number of nanoseconds.
const BUCKETS: usize = ((u64::BITS - PRECISION + 1) << PRECISION) as usize;

/// The times of a step's runs, in a fixed amount of memory.
#[derive(Default)]
pub(super) struct Times {
    /// Empty before the first run.
    buckets: Vec<u64>,
    runs: u64,
    total: Duration,
    worst: Duration,
}

impl Times {
    pub(super) fn add(&mut self, time: Duration) {
        let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        let shift = nanos.max(1).ilog2().saturating_sub(PRECISION);
        self.buckets.resize(BUCKETS, 0);
        self.buckets[((shift as usize) << PRECISION) + (nanos >> shift) as usize] += 1;
        (self.runs, self.total, self.worst) =
            (self.runs + 1, self.total + time, self.worst.max(time));
    }

    fn percentile(&self, percent: u64) -> Duration {
        let mut left = (self.runs * percent).div_ceil(100);
        let Some(bucket) = self.buckets.iter().position(|&runs| {
            left = left.saturating_sub(runs);
            left == 0
        }) else {
            return Duration::ZERO;
        };
        let shift = (bucket >> PRECISION).saturating_sub(1);
        let least = ((bucket - (shift << PRECISION)) as u64) << shift;
        Duration::from_nanos(least + (1 << shift) / 2).min(self.worst)
    }

    pub(super) fn summary(&self, name: &str) -> StepTiming {
        let Self { runs, total, worst, .. } = *self;
        let (median, p99) = (self.percentile(50), self.percentile(99));
        StepTiming { name: name.to_owned(), runs, total, median, p99, worst }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_two_percent_at_any_scale() {
        for unit in [1, 37, 1_000_003, u64::MAX / 1000] {
            let mut times = Times::default();
            (1..=1000).rev().for_each(|nth| times.add(Duration::from_nanos(nth * unit)));
            let StepTiming { median, p99, worst, .. } = times.summary("");
            for (found, nth) in [(median, 500), (p99, 990)] {
                let error = found.div_duration_f64(Duration::from_nanos(nth * unit)) - 1.0;
                assert!(error.abs() < 0.02, "{found:?} for {nth} of {unit}");
            }
            assert_eq!(worst, Duration::from_nanos(1000 * unit));
        }
    }
}
