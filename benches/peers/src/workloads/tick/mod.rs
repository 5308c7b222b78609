//! A whole tick of a million creatures: motion, burning energy, hunger, meals, deaths and births.
//!
//! About 10,000 become hungry in a tick, as many stop, and a tenth are hungry. Each step is a pass
//! of its own, and a system of one schedule where the library has schedules. A peer that lends a
//! column as a slice searches it with the same vectorised scan as `hand`.

mod bevy;
mod gecs;
mod hand;
mod hecs;
mod shipyard;
mod slotwise;
mod sparsey;

use std::ops::Range;

use crate::creature::{BirthT, Energy, Key, MILLION, Pos, Vel, creature_and_key};
use crate::race::Race;
use crate::rng::{Rng, hash};

const BIRTHS: usize = 1000;
const FED: f32 = 85.0;

/// The tick's number, and what is drawn from it.
#[derive(Clone, Copy, bevy_ecs::resource::Resource, ::shipyard::Unique)]
struct Dice {
    scale: usize,
    tick: usize,
    meal: u32,
    death: u32,
}

impl Dice {
    fn new(scale: usize, tick: usize) -> Self {
        let drawn = Rng((1 << 40) + tick as u64).next();
        Self { scale, tick, meal: drawn as u32 | 1, death: (drawn >> 32) as u32 | 1 }
    }

    fn next(self) -> Self {
        Self::new(self.scale, self.tick + 1)
    }

    #[inline(always)]
    fn meal(self, key: u32) -> f32 {
        6.5 + (key.wrapping_mul(self.meal) >> 29) as f32
    }

    /// Returns whether the creature has had enough.
    #[inline(always)]
    fn feed(self, energy: &mut Energy, key: &Key) -> bool {
        energy.0 += self.meal(key.0);
        energy.0 >= FED
    }

    #[inline(always)]
    fn dies(self, key: u32) -> bool {
        key.wrapping_mul(self.death) < u32::MAX / 1000
    }

    fn founders(self) -> Range<usize> {
        0..MILLION * self.scale
    }

    fn births(self) -> Range<usize> {
        let first = (MILLION + BIRTHS * self.tick) * self.scale;
        first..first + BIRTHS * self.scale
    }
}

fn components(n: usize) -> (Pos, Vel, Energy, BirthT, Key) {
    let (creature, key) = creature_and_key(n);
    let (pos, vel, energy, birth_t) = creature.components();
    (pos, vel, energy, birth_t, Key(key))
}

fn with_hunger(fingerprint: u64, is_hungry: bool) -> u64 {
    hash([fingerprint, is_hungry.into()])
}

fn race(scale: usize, contenders: &[fn(Race, Dice) -> Race]) -> Race {
    // Hunger takes about 200 ticks to reach its steady state.
    let race = Race::new(1).warm_up(200);
    contenders.iter().fold(race, |race, enter| enter(race, Dice::new(scale, 0)))
}

pub fn with_markers(scale: usize) -> Race {
    let contenders = [
        hand::enter,
        slotwise::enter,
        bevy::tables,
        bevy::sparse_sets,
        hecs::enter,
        shipyard::enter,
        sparsey::ungrouped,
        sparsey::grouped,
    ];
    race(scale, &contenders)
}

/// gecs cannot mark a creature, so it has a `bool`. Slotwise keeps its subscription.
pub fn with_flag(scale: usize) -> Race {
    race(scale, &[hand::enter, slotwise::enter, gecs::enter])
}
