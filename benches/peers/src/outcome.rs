//! What the runs of one workload came to, and whether its target holds.

use std::fmt;

use crate::race::{Finish, median};
use crate::target::{Target, verdict};
use crate::workloads::Workload;

pub struct Outcome {
    pub workload: &'static Workload,
    /// Each has the same contenders in the same order.
    runs: Vec<Vec<Finish>>,
}

/// A contender other than Slotwise.
pub struct Rival {
    pub name: &'static str,
    /// Its time over Slotwise's.
    pub ratio: f64,
}

impl Outcome {
    pub fn measure(workload: &'static Workload, scale: usize, runs: usize) -> Self {
        Self { workload, runs: (0..runs).map(|_| workload.race(scale).run()).collect() }
    }

    pub fn checksums_agree(&self) -> bool {
        self.runs.iter().flatten().all(|finish| finish.checksum == self.runs[0][0].checksum)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.runs[0].iter().map(|finish| finish.contender)
    }

    fn ours(&self) -> usize {
        self.names().position(|name| name == "slotwise").expect("Slotwise is in every race")
    }

    fn median_ns(&self, contender: usize) -> f64 {
        median(self.runs.iter().map(|run| run[contender].ns))
    }

    pub fn slotwise_ns(&self) -> f64 {
        self.median_ns(self.ours())
    }

    /// The fastest first. A ratio is taken within each run, where both met the same machine.
    fn others(&self) -> impl Iterator<Item = Rival> {
        let ours = self.ours();
        let ratio = |at: usize| median(self.runs.iter().map(|run| run[at].ns / run[ours].ns));
        let others = self.names().enumerate().filter(|&(at, _)| at != ours);
        let mut others = Vec::from_iter(others.map(|(at, name)| Rival { name, ratio: ratio(at) }));
        others.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));
        others.into_iter()
    }

    /// Those that are not written by hand, the fastest first.
    pub fn rivals(&self) -> Vec<Rival> {
        self.others().filter(|other| !other.name.starts_with("hand")).collect()
    }

    /// One line on how Slotwise did, if the workload has a target.
    pub fn summary(&self) -> Option<String> {
        let target = self.workload.target?;
        let Rival { name, ratio } = match target {
            Target::FasterThanHand(_) => self.others().find(|other| other.name == "hand")?,
            Target::Faster(_) | Target::Within(_) => self.rivals().into_iter().next()?,
        };
        let standing = if ratio >= 1.0 {
            format!("{ratio:.2}× faster than {name}")
        } else {
            format!("{:.2}× the time of {name}", ratio.recip())
        };
        let (workload, verdict) = (self.workload.name, verdict(target.is_met(ratio)));
        Some(format!("{verdict:<7}{workload:<21}{standing:<37}target: {target}"))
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
