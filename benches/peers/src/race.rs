//! Timing contenders in turns, so that they share the machine's moods.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::rng::Rng;

trait Contender {
    /// Prepares once, and times `steps` steps.
    fn sample(&mut self, steps: usize) -> Duration;
    fn checksum(&mut self) -> u64;
}

impl<T, P: FnMut(&mut T), S: FnMut(&mut T), C: Fn(&mut T) -> u64> Contender for (T, P, S, C) {
    fn sample(&mut self, steps: usize) -> Duration {
        let (state, prepare, step, _) = self;
        prepare(state);
        let start = Instant::now();
        for _ in 0..steps {
            step(black_box(state));
        }
        start.elapsed()
    }

    fn checksum(&mut self) -> u64 {
        (self.3)(&mut self.0)
    }
}

pub struct Race {
    warm_up: usize,
    turns: usize,
    samples_per_turn: usize,
    steps_per_sample: usize,
    by_mean: bool,
    contenders: Vec<(&'static str, Box<dyn Contender>)>,
}

pub struct Finish {
    pub contender: &'static str,
    /// For a step: the median of the samples, or in a race [`by_mean`](Race::by_mean) their mean.
    pub ns: f64,
    pub checksum: u64,
}

impl Race {
    /// A step that takes microseconds needs many to a sample, to outweigh reading the clock.
    pub fn new(steps_per_sample: usize) -> Self {
        Self {
            warm_up: steps_per_sample,
            turns: 25,
            samples_per_turn: 8,
            steps_per_sample,
            by_mean: false,
            contenders: Vec::new(),
        }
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

    /// Takes fewer turns, for steps that are `scale` times as long.
    pub fn shortened(self, scale: usize) -> Self {
        Self { turns: (self.turns / scale).max(self.turns.min(5)), ..self }
    }

    /// Every contender makes the same number of steps, and then its checksum is taken.
    pub fn enter<T: 'static>(
        self,
        name: &'static str,
        state: T,
        step: impl FnMut(&mut T) + 'static,
        checksum: impl Fn(&T) -> u64 + 'static,
    ) -> Self {
        self.enter_probed(name, state, step, move |state| checksum(state))
    }

    /// For a state that must be taken apart to get its checksum.
    pub fn enter_probed<T: 'static>(
        self,
        name: &'static str,
        state: T,
        step: impl FnMut(&mut T) + 'static,
        checksum: impl Fn(&mut T) -> u64 + 'static,
    ) -> Self {
        self.enter_prepared(name, state, |_| {}, step, checksum)
    }

    /// `prepare` runs before each sample, and is not timed.
    pub fn enter_prepared<T: 'static>(
        mut self,
        name: &'static str,
        state: T,
        prepare: impl FnMut(&mut T) + 'static,
        step: impl FnMut(&mut T) + 'static,
        checksum: impl Fn(&mut T) -> u64 + 'static,
    ) -> Self {
        self.contenders.push((name, Box::new((state, prepare, step, checksum))));
        self
    }

    pub fn run(mut self) -> Vec<Finish> {
        for (_, contender) in &mut self.contenders {
            contender.sample(self.warm_up);
        }
        let mut samples = vec![Vec::new(); self.contenders.len()];
        let mut lots = Rng(0);
        for _ in 0..self.turns {
            // In a new order each time, so that nobody always inherits the same rival's cache.
            for at in lots.sample(samples.len(), samples.len()) {
                let (_, contender) = &mut self.contenders[at];
                samples[at].extend(
                    (0..self.samples_per_turn).map(|_| contender.sample(self.steps_per_sample)),
                );
            }
        }
        let mut finishes = Vec::new();
        for ((name, contender), samples) in self.contenders.iter_mut().zip(samples) {
            let steps = self.steps_per_sample as f64;
            let times = samples.iter().map(|time: &Duration| time.as_nanos() as f64 / steps);
            let ns = if self.by_mean {
                times.sum::<f64>() / samples.len() as f64
            } else {
                median(times)
            };
            finishes.push(Finish { contender: name, ns, checksum: contender.checksum() });
        }
        finishes
    }
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
