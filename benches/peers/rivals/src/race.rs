//! Timing contenders in turns, so that they share the machine's moods.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::rng::Rng;

trait Timed {
    /// Prepares once, and times `steps` steps.
    fn sample(&mut self, steps: usize) -> Duration;
    fn checksum(&mut self) -> u64;
}

/// The state is dropped last, because a flecs query must not outlive its world.
impl<T, P: FnMut(&mut T), S: FnMut(&mut T), C: Fn(&mut T) -> u64> Timed for (P, S, C, T) {
    fn sample(&mut self, steps: usize) -> Duration {
        let (prepare, step, _, state) = self;
        prepare(state);
        let start = Instant::now();
        for _ in 0..steps {
            step(black_box(state));
        }
        start.elapsed()
    }

    fn checksum(&mut self) -> u64 {
        (self.2)(&mut self.3)
    }
}

/// All in a race make the same number of steps, and then their checksums are taken.
pub struct Contender(Box<dyn Timed>);

impl Contender {
    pub fn new<T: 'static>(
        state: T,
        step: impl FnMut(&mut T) + 'static,
        checksum: impl Fn(&mut T) -> u64 + 'static,
    ) -> Self {
        Self::prepared(state, |_| {}, step, checksum)
    }

    /// `prepare` runs before each sample, and is not timed.
    pub fn prepared<T: 'static>(
        state: T,
        prepare: impl FnMut(&mut T) + 'static,
        step: impl FnMut(&mut T) + 'static,
        checksum: impl Fn(&mut T) -> u64 + 'static,
    ) -> Self {
        Self(Box::new((prepare, step, checksum, state)))
    }
}

/// What the command line says about every race.
#[derive(Clone)]
pub struct Settings {
    pub scale: usize,
    /// In place of the workload's own number.
    pub turns: Option<usize>,
    /// The contenders that take part. If it is empty, all do.
    pub only: Vec<String>,
}

pub struct Race {
    settings: Settings,
    warm_up: usize,
    turns: usize,
    samples_per_turn: usize,
    steps_per_sample: usize,
    by_mean: bool,
    contenders: Vec<(&'static str, Contender)>,
}

pub struct Finish {
    pub contender: &'static str,
    /// For a step: the median of the samples, or in a race [`by_mean`](Race::by_mean) their mean.
    pub ns: f64,
    pub checksum: u64,
}

impl Race {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            warm_up: 1,
            turns: 25,
            samples_per_turn: 4,
            steps_per_sample: 1,
            by_mean: false,
            contenders: Vec::new(),
        }
    }

    pub fn scale(&self) -> usize {
        self.settings.scale
    }

    /// A step that takes microseconds needs many to a sample, to outweigh reading the clock.
    pub fn steps_per_sample(self, steps: usize) -> Self {
        Self { warm_up: steps, steps_per_sample: steps, ..self }
    }

    pub fn turns(self, turns: usize, samples_per_turn: usize) -> Self {
        Self { turns, samples_per_turn, ..self }
    }

    pub fn warm_up(self, steps: usize) -> Self {
        Self { warm_up: steps, ..self }
    }

    /// For work that falls due only now and then, which a median would leave out.
    pub fn by_mean(self) -> Self {
        Self { by_mean: true, ..self }
    }

    /// A larger scale makes steps longer, so it gets fewer turns.
    fn turns_to_take(&self) -> usize {
        self.settings.turns.unwrap_or((self.turns / self.scale()).max(self.turns.min(5)))
    }

    /// How many each contender makes, the warm-up's included.
    pub fn total_steps(&self) -> usize {
        self.warm_up + self.turns_to_take() * self.samples_per_turn * self.steps_per_sample
    }

    /// A contender that was not chosen is not even set up.
    pub fn enter(mut self, name: &'static str, set_up: impl FnOnce() -> Contender) -> Self {
        let only = &self.settings.only;
        if only.is_empty() || only.iter().any(|chosen| chosen == name) {
            self.contenders.push((name, set_up()));
        }
        self
    }

    pub fn run(mut self) -> Vec<Finish> {
        for (_, Contender(timed)) in &mut self.contenders {
            timed.sample(self.warm_up);
        }
        let mut samples = vec![Vec::new(); self.contenders.len()];
        let mut lots = Rng(0);
        for _ in 0..self.turns_to_take() {
            // In a new order each time, so that nobody always inherits the same rival's cache.
            for at in lots.sample(samples.len(), samples.len()) {
                let (_, Contender(timed)) = &mut self.contenders[at];
                samples[at].extend(
                    (0..self.samples_per_turn).map(|_| timed.sample(self.steps_per_sample)),
                );
            }
        }
        let mut finishes = Vec::new();
        for ((name, Contender(timed)), samples) in self.contenders.iter_mut().zip(samples) {
            let steps = self.steps_per_sample as f64;
            let times = samples.iter().map(|time: &Duration| time.as_nanos() as f64 / steps);
            let ns = if self.by_mean {
                times.sum::<f64>() / samples.len() as f64
            } else {
                median(times)
            };
            finishes.push(Finish { contender: name, ns, checksum: timed.checksum() });
        }
        finishes
    }
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
