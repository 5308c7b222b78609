//! How long each step has taken.

use std::fmt;
use std::time::Duration;

/// The time of each step, in declared order. Print it with `{}`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// The steps that have run, the inserted ones among them.
    pub steps: Vec<StepTiming>,
}

/// One step in [`Timings`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepTiming {
    /// The step's name, as in the plan.
    pub name: String,
    /// How often it has run.
    pub runs: u64,
    /// The time of all those runs, with that of applying their spawns and despawns.
    pub total: Duration,
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: Duration = self.steps.iter().map(|step| step.total).sum();
        let width = self.steps.iter().map(|step| step.name.chars().count()).fold(4, usize::max);
        writeln!(f, "{:width$} {:>8} {:>10} {:>6}", "step", "runs", "ms/run", "share")?;
        for StepTiming { name, runs, total } in &self.steps {
            let mean = total.as_secs_f64() * 1e3 / *runs as f64;
            let share = 100.0 * total.div_duration_f64(all.max(Duration::from_nanos(1)));
            writeln!(f, "{name:width$} {runs:>8} {mean:>10.3} {share:>5.1}%")?;
        }
        Ok(())
    }
}
