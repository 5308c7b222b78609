//! Measures and counts over time.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::call::{Answer, answer};
use crate::reflect::Reflection;

const MAX_SAMPLES: usize = 2048;
/// The share of the time for samples, when nobody looks at them and when somebody does.
const SHARES: [f64; 2] = [0.001, 0.005];
const WATCHED_FOR: Duration = Duration::from_secs(5);
/// What a look at the time and a sample cost beyond what is measured here.
const OVERHEAD: Duration = Duration::from_nanos(500);

#[derive(Default)]
pub(super) struct Series {
    /// Each tick with its measures, and then the count of each archetype and of its subscriptions.
    samples: Vec<(u64, Box<[f64]>)>,
    cost: Duration,
    next: Option<Instant>,
    read_at: Option<Instant>,
}

#[derive(Serialize)]
struct Lines {
    ticks: Vec<u64>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    name: String,
    /// `None` for a measure.
    archetype: Option<&'static str>,
    values: Vec<f64>,
}

impl Series {
    /// With time to spare, every tick has a sample.
    pub(super) fn is_due(&self, now: Instant, spare: Duration) -> bool {
        self.next.is_none_or(|next| next <= now) || spare > self.cost
    }

    pub(super) fn ticks_until_due(&self, now: Instant, tick_time: Duration) -> u64 {
        let wait = self.next.map_or(Duration::ZERO, |next| next - now);
        if tick_time.is_zero() { 1 } else { wait.div_duration_f64(tick_time).ceil() as u64 }
    }

    /// Forgets the ticks from this one on, if the world has gone back.
    pub(super) fn add(
        &mut self,
        tick: u64,
        measures: &mut dyn Iterator<Item = f64>,
        world: Reflection,
    ) {
        let start = Instant::now();
        self.samples.truncate(self.samples.partition_point(|it| it.0 < tick));
        if self.samples.len() == MAX_SAMPLES {
            self.thin();
        }
        let counts = world.archetypes().flat_map(|archetype| {
            [archetype.len()].into_iter().chain(archetype.subscriptions().map(|it| it.count()))
        });
        self.samples.push((tick, measures.chain(counts.map(|it| it as f64)).collect()));
        // A thread that was interrupted should not leave a gap 1,000 times as long.
        let cost = start.elapsed() + OVERHEAD;
        self.cost = if self.cost.is_zero() { OVERHEAD } else { cost.min(self.cost * 4) };
        let is_watched = self.read_at.is_some_and(|at| start - at < WATCHED_FOR);
        self.next = Some(start + self.cost.div_f64(SHARES[usize::from(is_watched)]));
    }

    /// Keeps the latest quarter, and spreads at most another over the time before that.
    fn thin(&mut self) {
        let recent = self.samples[MAX_SAMPLES * 3 / 4].0;
        let gap = (recent - self.samples[0].0).div_ceil(MAX_SAMPLES as u64 / 4).next_power_of_two();
        self.samples.dedup_by(|later, kept| later.0 < recent && later.0 / gap == kept.0 / gap);
    }

    pub(super) fn clear(&mut self) {
        self.samples.clear();
    }

    pub(super) fn read(
        &mut self,
        measures: impl Iterator<Item = String>,
        world: Reflection,
    ) -> Answer {
        self.read_at = Some(Instant::now());
        let counts = world.archetypes().flat_map(|archetype| {
            let names =
                [archetype.name()].into_iter().chain(archetype.subscriptions().map(|it| it.name()));
            names.map(move |name| (name.to_owned(), Some(archetype.name())))
        });
        let line = |(nth, (name, archetype)): (usize, _)| Line {
            name,
            archetype,
            values: self.samples.iter().map(|it| it.1[nth]).collect(),
        };
        let lines = measures.map(|name| (name, None)).chain(counts).enumerate().map(line).collect();
        answer(Lines { ticks: self.samples.iter().map(|it| it.0).collect(), lines })
    }
}
