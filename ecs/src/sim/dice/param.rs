//! Dice as a system parameter.

use super::Dice;
use super::generator::{Generator, halves, split_mix};
use crate::extend::{Before, EntityHook, EntityKey, Hook, SystemError, SystemKey};
use crate::sim::Clock;

impl Hook for Dice {
    type Resource = Clock;

    const IS_PER_SYSTEM: bool = true;

    fn before(clock: &mut Clock, system: SystemKey) -> Result<Self, SystemError> {
        let run = clock.count_run(system).ok_or(
            "another system of the same name takes `Dice` too, and the two would share one stream: give \
             one of them `#[system(name = \"..\")]`, or list it as `step.named(\"..\")`",
        )?;
        Ok(Self::new(clock.seed()).of([system.name(), clock.tick(), run]))
    }
}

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
