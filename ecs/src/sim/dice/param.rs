//! Dice as a system parameter.

use super::Dice;
use super::key::mix;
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
        Self::from_origin(mix(self.origin, entity.to_bits()))
    }
}

impl From<Before<Self>> for Dice {
    #[inline(always)]
    fn from(Before(dice): Before<Self>) -> Self {
        dice
    }
}
