//! The tick and the seed.

use super::Dice;
use crate::ResMut;
use crate::extend::SystemKey;

/// A resource with the number of the tick, and the seed from which all [`Dice`] follow.
///
/// [The module](crate::sim) has an example.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
pub struct Clock {
    seed: u64,
    tick: u64,
    /// How often each system that takes dice has run in this tick.
    runs: Vec<(u64, u64)>,
    /// The keys of those systems, as far as they ran in this process.
    #[cfg_attr(feature = "persist", serde(skip))]
    systems: Vec<SystemKey>,
    /// Whether a model's run has advanced it, so that a `next_tick` in that run has nothing to do.
    #[cfg_attr(feature = "persist", serde(skip))]
    has_begun_run: bool,
    /// The stream that a system's dice last came from, with its seed, name and tick. A system often has several.
    #[cfg_attr(feature = "persist", serde(skip))]
    latest: Option<([u64; 3], Dice)>,
}

impl PartialEq for Clock {
    fn eq(&self, other: &Self) -> bool {
        (self.seed, self.tick, &self.runs) == (other.seed, other.tick, &other.runs)
    }
}

impl Eq for Clock {}

impl Clock {
    /// Makes a clock at tick zero.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            tick: 0,
            runs: Vec::new(),
            systems: Vec::new(),
            has_begun_run: false,
            latest: None,
        }
    }

    /// How often the clock has advanced.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The seed that the clock was given.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Changes the seed and keeps the tick, so that a saved world can take several courses.
    pub fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    /// Begins the next tick.
    pub fn advance(&mut self) {
        self.tick = self.tick.wrapping_add(1);
        self.runs.clear();
        self.systems.clear();
    }

    /// What a [`model!`](crate::model) does at the start of each run.
    #[doc(hidden)]
    #[inline]
    pub fn begin_run(&mut self) {
        self.advance();
        self.has_begun_run = true;
    }

    /// Counts a run of a system, and returns how many runs came before it in this tick. Returns
    /// `None` if another function has run under the system's name.
    pub(super) fn count_run(&mut self, system: SystemKey) -> Option<u64> {
        match self.systems.iter().find(|it| it.name() == system.name()) {
            Some(known) if *known != system => return None,
            Some(_) => {}
            None => self.systems.push(system),
        }
        Some(self.count(system.name()))
    }

    /// The stream of a system's `nth` run in this tick.
    pub(super) fn stream(&mut self, name: u64, nth: u64) -> Dice {
        let key = [self.seed, name, self.tick];
        self.latest.take_if(|latest| latest.0 != key);
        let make = || (key, Dice::new(self.seed).of([name, self.tick]));
        self.latest.get_or_insert_with(make).1.of(nth)
    }

    /// Counts a use of the stream with this name, and returns how many came before it in this tick.
    pub(super) fn count(&mut self, name: u64) -> u64 {
        let Some((_, runs)) = self.runs.iter_mut().find(|it| it.0 == name) else {
            self.runs.push((name, 0));
            return 0;
        };
        *runs = runs.wrapping_add(1);
        *runs
    }
}

/// The step that advances the [`Clock`]. List it first in the tick's workload. A [`model!`](crate::model)
/// needs none, and ignores the first in a run.
pub fn next_tick(mut clock: ResMut<Clock>) {
    if !std::mem::take(&mut clock.has_begun_run) {
        clock.advance();
    }
}
