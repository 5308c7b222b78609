//! Dice as a system parameter.

use super::Dice;
use super::generator::{Generator, halves, split_mix};
use crate::HasResource;
use crate::extend::{Before, EntityHook, EntityKey, Hook, SystemError, SystemKey};
use crate::sim::Clock;

/// In place of the hash of a system's name.
const NO_SYSTEM: u64 = 0;

impl Hook for Dice {
    type Resource = Clock;

    const IS_PER_SYSTEM: bool = true;

    fn before(clock: &mut Clock, system: SystemKey) -> Result<Self, SystemError> {
        let run = clock.count_run(system).ok_or(
            "another system of the same name takes `Dice` too, and the two would share one stream: give \
             one of them `#[system(name = \"..\")]`, or list it as `step.named(\"..\")`",
        )?;
        Ok(clock.stream(system.name(), run))
    }

    /// It keeps the origin, so that `of` gives all turns the same stream for a key.
    #[inline]
    fn resumed(&self, nth: u32) -> Option<Self> {
        let state = halves(self.origin).map(|half| u128::from(split_mix(half, nth.into())));
        let generator =
            Generator::new(if nth == 0 { self.origin } else { state[1] << 64 | state[0] });
        Some(Self { origin: self.origin, generator })
    }
}

/// What a world with a [`Clock`] offers outside its systems: in a set-up, or in a step that takes the whole world.
pub trait Clocked: HasResource<Clock> {
    /// The world's clock.
    fn clock(&self) -> &Clock {
        self.resource()
    }

    /// A new stream of random numbers, which follows from the seed, the tick and how many were made before it
    /// in this tick.
    fn dice(&mut self) -> Dice {
        let clock = self.resource_mut::<Clock>();
        let run = clock.count(NO_SYSTEM);
        clock.stream(NO_SYSTEM, run)
    }
}

impl<W: HasResource<Clock>> Clocked for W {}

impl EntityHook for Dice {
    #[inline(always)]
    fn for_entity(&self, entity: EntityKey) -> Self {
        // The run's origin is a hash already. Each entity pays for this, so SplitMix64 does the rest.
        let ([low, high], [index, archetype]) = (halves(self.origin), halves(entity.to_bits()));
        let first = split_mix(low ^ archetype, index);
        // A state that is surely not zero needs no test.
        let state = u128::from(split_mix(high, first) | 1) << 64 | u128::from(first);
        // It keeps the run's origin, so that `of` gives all entities the same stream for a key.
        Self { origin: self.origin, generator: Generator::new(state) }
    }
}

impl From<Before<Self>> for Dice {
    #[inline(always)]
    fn from(Before(dice): Before<Self>) -> Self {
        dice
    }
}
