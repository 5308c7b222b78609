//! Timing contenders in turns, so that they share the machine's moods.

use std::hint::black_box;
use std::time::{Duration, Instant};

trait Contender {
    /// Prepares once, and times `steps` steps.
    fn sample(&mut self, steps: usize) -> Duration;
    fn checksum(&self) -> u64;
}

impl<T, P: FnMut(&mut T), S: FnMut(&mut T), C: Fn(&T) -> u64> Contender for (T, P, S, C) {
    fn sample(&mut self, steps: usize) -> Duration {
        let (state, prepare, step, _) = self;
        prepare(state);
        let start = Instant::now();
        for _ in 0..steps {
            step(black_box(state));
        }
        start.elapsed()
    }

    fn checksum(&self) -> u64 {
        (self.3)(&self.0)
    }
}

pub struct Race {
    warm_up: usize,
    turns: usize,
    samples_per_turn: usize,
    steps_per_sample: usize,
    contenders: Vec<(&'static str, Box<dyn Contender>)>,
}

pub struct Finish {
    pub contender: &'static str,
    pub median_ns: f64,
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
            contenders: Vec::new(),
        }
    }

    pub fn turns(self, turns: usize, samples_per_turn: usize) -> Self {
        Self { turns, samples_per_turn, ..self }
    }

    pub fn warm_up(self, steps: usize) -> Self {
        Self { warm_up: steps, ..self }
    }

    /// Every contender makes the same number of steps, and then its checksum is taken.
    pub fn enter<T: 'static>(
        self,
        name: &'static str,
        state: T,
        step: impl FnMut(&mut T) + 'static,
        checksum: impl Fn(&T) -> u64 + 'static,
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
        checksum: impl Fn(&T) -> u64 + 'static,
    ) -> Self {
        self.contenders.push((name, Box::new((state, prepare, step, checksum))));
        self
    }

    pub fn run(mut self) -> Vec<Finish> {
        for (_, contender) in &mut self.contenders {
            contender.sample(self.warm_up);
        }
        let mut samples = vec![Vec::new(); self.contenders.len()];
        for _ in 0..self.turns {
            for ((_, contender), samples) in self.contenders.iter_mut().zip(&mut samples) {
                samples.extend(
                    (0..self.samples_per_turn).map(|_| contender.sample(self.steps_per_sample)),
                );
            }
        }
        let mut finishes = Vec::new();
        for ((name, contender), samples) in self.contenders.iter().zip(&mut samples) {
            samples.sort();
            let median_ns =
                samples[samples.len() / 2].as_nanos() as f64 / self.steps_per_sample as f64;
            finishes.push(Finish { contender: name, median_ns, checksum: contender.checksum() });
        }
        finishes
    }
}
