//! A whole tick of a million creatures: motion, burning energy, hunger, meals, deaths and births.
//!
//! About 10,000 become hungry in a tick, as many stop, and a tenth are hungry. Each step is a pass
//! of its own, and a system of one schedule where the library has schedules. A peer that lends a
//! column as a slice searches it with the same vectorised scan as `hand`.

mod bevy;
mod flecs;
mod gecs;
mod hand;
mod hecs;
mod shipyard;
mod sparsey;
mod specs;

use std::ops::Range;

use crate::creature::{BirthT, Energy, Key, MILLION, Pos, Vel, creature_and_key};
use crate::race::{Contender, Race};
use crate::rng::{Rng, hash};
use crate::size::sized;

const BIRTHS: usize = MILLION / 1000;
pub const FED: f32 = 85.0;

/// The tick's number, and what is drawn from it.
#[derive(Clone, Copy, bevy_ecs::resource::Resource, ::shipyard::Unique)]
pub struct Dice {
    scale: usize,
    tick: usize,
    meal: u32,
    death: u32,
}

impl Dice {
    fn new(scale: usize, tick: usize) -> Self {
        let drawn = Rng((1 << 40) + tick as u64).draw();
        Self { scale, tick, meal: drawn as u32 | 1, death: (drawn >> 32) as u32 | 1 }
    }

    pub fn next(self) -> Self {
        Self::new(self.scale, self.tick + 1)
    }

    #[inline(always)]
    pub fn meal(self, key: u32) -> f32 {
        6.5 + (key.wrapping_mul(self.meal) >> 29) as f32
    }

    /// Returns whether the creature has had enough.
    #[inline(always)]
    fn feed(self, energy: &mut Energy, key: &Key) -> bool {
        energy.0 += self.meal(key.0);
        energy.0 >= FED
    }

    #[inline(always)]
    pub fn dies(self, key: u32) -> bool {
        key.wrapping_mul(self.death) < u32::MAX / 1000
    }

    pub fn founders(self) -> Range<usize> {
        0..MILLION * self.scale
    }

    pub fn births(self) -> Range<usize> {
        let first = (MILLION + BIRTHS * self.tick) * self.scale;
        first..first + BIRTHS * self.scale
    }

    /// For a rival whose tick is one function, which is lent a list for the ids that must wait.
    fn ticking<W: 'static, I: 'static>(
        mut self,
        world: W,
        tick: impl Fn(&mut W, Self, &mut Vec<I>) + 'static,
        checksum: fn(&mut W) -> u64,
    ) -> Contender {
        let mut pending = Vec::new();
        let step = move |world: &mut W| {
            tick(world, self, &mut pending);
            self = self.next();
        };
        Contender::new(world, step, checksum)
    }
}

fn components(n: usize) -> (Pos, Vel, Energy, BirthT, Key) {
    let (creature, key) = creature_and_key(n);
    let (pos, vel, energy, birth_t) = creature.components();
    (pos, vel, energy, birth_t, Key(key))
}

pub fn with_hunger(fingerprint: u64, is_hungry: bool) -> u64 {
    hash([fingerprint, is_hungry.into()])
}

fn start(race: Race) -> (Race, Dice) {
    let dice = Dice::new(race.scale(), 0);
    // Hunger takes about 200 ticks to reach its steady state.
    (race.warm_up(sized(200, 10)).turns(15, 4).enter("hand", || hand::contender(dice)), dice)
}

pub fn with_markers(race: Race) -> (Race, Dice) {
    let (race, dice) = start(race);
    let race = race
        .enter("bevy", || bevy::tables(dice))
        .enter("bevy_sparse", || bevy::sparse_sets(dice))
        .enter("flecs", || flecs::contender::<false>(dice))
        .enter("flecs_toggle", || flecs::contender::<true>(dice))
        .enter("hecs", || hecs::contender(dice))
        .enter("shipyard", || shipyard::contender(dice))
        .enter("sparsey", || sparsey::ungrouped(dice))
        .enter("sparsey_grouped", || sparsey::grouped(dice))
        .enter("specs", || specs::contender(dice));
    (race, dice)
}

/// gecs cannot mark a creature, so it has a `bool`. Slotwise keeps its subscription.
pub fn with_flag(race: Race) -> (Race, Dice) {
    let (race, dice) = start(race);
    (race.enter("gecs", || gecs::contender(dice)), dice)
}
