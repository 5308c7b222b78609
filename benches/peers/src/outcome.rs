//! What the runs of one workload came to, and whether its targets hold.

use std::fmt;

use rivals::race::{Finish, Race, Settings, median};

use crate::PLAIN;
use crate::target::{Target, verdict};
use crate::workloads::Workload;

pub struct Outcome {
    pub workload: &'static Workload,
    /// Each has the same contenders in the same order.
    runs: Vec<Vec<Finish>>,
}

/// A contender other than plain Slotwise.
pub struct Rival {
    pub name: &'static str,
    /// Its time over plain Slotwise's.
    pub ratio: f64,
}

impl Outcome {
    pub fn measure(workload: &'static Workload, settings: &Settings, runs: usize) -> Self {
        let run = |_| (workload.set_up)(Race::new(settings.clone())).run();
        Self { workload, runs: (0..runs).map(run).collect() }
    }

    pub fn checksums_agree(&self) -> bool {
        let first = self.runs[0][0].checksum;
        let leeway = (first as f64 * self.workload.tolerance) as u64;
        self.runs.iter().flatten().all(|finish| finish.checksum.abs_diff(first) <= leeway)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.runs[0].iter().map(|finish| finish.contender)
    }

    fn ours(&self) -> Option<usize> {
        self.names().position(|name| name == PLAIN)
    }

    fn median_ns(&self, contender: usize) -> f64 {
        median(self.runs.iter().map(|run| run[contender].ns))
    }

    pub fn slotwise_ns(&self) -> Option<f64> {
        Some(self.median_ns(self.ours()?))
    }

    /// The fastest first. A ratio is taken within each run, where both met the same machine.
    fn others(&self) -> Vec<Rival> {
        let Some(ours) = self.ours() else { return Vec::new() };
        let ratio = |at: usize| median(self.runs.iter().map(|run| run[at].ns / run[ours].ns));
        let others = self.names().enumerate().filter(|&(at, _)| at != ours);
        let mut others = Vec::from_iter(others.map(|(at, name)| Rival { name, ratio: ratio(at) }));
        others.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));
        others
    }

    /// Those that are not written by hand, tuned Slotwise included, the fastest first.
    pub fn libraries(&self) -> Vec<Rival> {
        self.others().into_iter().filter(|other| !other.name.starts_with("hand")).collect()
    }

    /// A line on how Slotwise did, for each target whose contenders took part.
    pub fn summaries(&self) -> impl Iterator<Item = String> {
        self.workload.targets.iter().filter_map(|&target| self.summary(target))
    }

    fn summary(&self, target: Target) -> Option<String> {
        let Rival { name, ratio } = match target.against {
            Some(name) => self.others().into_iter().find(|other| other.name == name)?,
            None => self.libraries().into_iter().find(|other| !other.name.starts_with(PLAIN))?,
        };
        let standing = if ratio >= 1.0 {
            format!("{ratio:.2}× faster than {name}")
        } else {
            format!("{:.2}× the time of {name}", ratio.recip())
        };
        let (workload, verdict) = (self.workload.name, verdict(target.is_met(ratio)));
        Some(format!("{verdict:<7}{workload:<28}{standing:<37}target: {target}"))
    }
}

/// A line of tab-separated `workload, contender, median_ns, checksum` for each contender.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, Finish { contender, checksum, .. }) in self.runs[0].iter().enumerate() {
            let (workload, ns) = (self.workload.name, self.median_ns(at));
            writeln!(f, "{workload}\t{contender}\t{ns:.0}\t{checksum:016x}")?;
        }
        Ok(())
    }
}
