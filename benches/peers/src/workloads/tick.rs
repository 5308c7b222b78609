//! A whole tick of a million creatures: motion, hunger, meals, deaths and births.
//!
//! About 10,000 become hungry in a tick, as many stop, and a tenth are hungry.

use std::ops::Range;

use ecs::prelude::*;

use crate::creature::{Columns, Hungry, Ids, MILLION, advance, creature_and_key, fingerprint};
use crate::race::Race;
use crate::rng::{Rng, unordered};

const BIRTHS: usize = 1000;
const FED: f32 = 85.0;

/// The tick's number, and what is drawn from it.
#[derive(Clone, Copy)]
struct Dice {
    tick: usize,
    meal: u32,
    death: u32,
}

impl Dice {
    fn new(tick: usize) -> Self {
        let drawn = Rng((1 << 40) + tick as u64).next();
        Self { tick, meal: drawn as u32 | 1, death: (drawn >> 32) as u32 | 1 }
    }

    #[inline(always)]
    fn meal(self, key: u32) -> f32 {
        6.5 + (key.wrapping_mul(self.meal) >> 29) as f32
    }

    #[inline(always)]
    fn dies(self, key: u32) -> bool {
        key.wrapping_mul(self.death) < u32::MAX / 1000
    }

    fn births(self) -> Range<usize> {
        MILLION + BIRTHS * self.tick..MILLION + BIRTHS * (self.tick + 1)
    }
}

#[derive(Archetype)]
struct Creature {
    pos: [f32; 2],
    vel: [f32; 2],
    energy: f32,
    birth_t: f64,
    key: u32,
}

fn creature(n: usize) -> Creature {
    let (crate::creature::Creature { pos, vel, energy, birth_t }, key) = creature_and_key(n);
    Creature { pos, vel, energy, birth_t, key }
}

world! {
    struct Sim { archetypes: [Creature(Hungry)], resources: { dice: Dice } }
}

#[system]
fn motion(mut all: query!(Creature { mut pos, vel })) {
    all.for_each(|(pos, vel)| advance(pos, vel));
}

#[system]
fn burn(mut all: query!(Creature { mut energy })) {
    all.for_each(|energy| *energy -= 1.0);
}

#[system]
fn hunger(mut all: query!(Creature { energy }, entry Hungry)) {
    all.for_each(|(energy, mut hungry)| hungry.set(hungry.is_subscribed() | (*energy < 0.0)));
}

#[system]
fn eat(
    mut eaters: query!(Creature { mut energy, key }, with Hungry, entry Hungry),
    dice: Res<Dice>,
) {
    let dice = *dice;
    eaters.for_each(|(energy, key, mut hungry)| {
        *energy += dice.meal(*key);
        hungry.set(*energy < FED);
    });
}

#[system]
fn die(all: query!(Creature { @slot, key }), dice: Res<Dice>, mut dead: Despawner<Creature>) {
    let dice = *dice;
    all.for_each(|(slot, key)| {
        if dice.dies(*key) {
            dead.despawn(slot);
        }
    });
}

#[system]
fn breed(mut dice: ResMut<Dice>, mut born: Spawner<Creature>) {
    for n in dice.births() {
        born.spawn(creature(n));
    }
    *dice = Dice::new(dice.tick + 1);
}

fn checksum(sim: &Sim) -> u64 {
    let all = sim.query::<query!(Creature { pos, energy, birth_t }, maybe Hungry)>();
    unordered(all.iter().map(|(pos, energy, birth_t, hungry)| {
        fingerprint((pos, energy, birth_t)) ^ u64::from(hungry)
    }))
}

/// Columns, ids, and a bit for hunger.
struct Hand {
    columns: Columns,
    keys: Vec<u32>,
    hungry: Vec<u64>,
    ids: Ids,
    dice: Dice,
    doomed: Vec<usize>,
}

impl Hand {
    fn new() -> Self {
        let (columns, keys, hungry, ids, doomed) = Default::default();
        let mut hand = Self { columns, keys, hungry, ids, dice: Dice::new(0), doomed };
        hand.spawn(0..MILLION);
        hand
    }

    fn spawn(&mut self, numbers: Range<usize>) {
        for (creature, key) in numbers.map(creature_and_key) {
            self.columns.push(creature);
            self.keys.push(key);
            self.ids.push();
        }
        self.hungry.resize(self.keys.len().div_ceil(64), 0);
    }

    fn is_hungry(&self, slot: usize) -> u64 {
        self.hungry[slot / 64] >> (slot % 64) & 1
    }

    fn tick(&mut self) {
        let dice = self.dice;
        self.columns.advance();
        self.columns.energy.iter_mut().for_each(|energy| *energy -= 1.0);
        for (word, energies) in self.hungry.iter_mut().zip(self.columns.energy.chunks(64)) {
            *word |= bits(energies, |energy| energy < 0.0);
        }
        for (base, word) in (0..).step_by(64).zip(&mut self.hungry) {
            let mut fed = 0;
            for bit in ones(*word) {
                let energy = &mut self.columns.energy[base + bit];
                *energy += dice.meal(self.keys[base + bit]);
                fed |= u64::from(*energy >= FED) << bit;
            }
            *word &= !fed;
        }
        for (base, keys) in (0..).step_by(64).zip(self.keys.chunks(64)) {
            self.doomed.extend(ones(bits(keys, |key| dice.dies(key))).map(|bit| base + bit));
        }
        while let Some(slot) = self.doomed.pop() {
            let last = self.keys.len() - 1;
            let differs = self.is_hungry(slot) ^ self.is_hungry(last);
            self.hungry[slot / 64] ^= differs << (slot % 64);
            self.hungry[last / 64] &= !(1 << (last % 64));
            self.columns.swap_remove(slot);
            self.keys.swap_remove(slot);
            self.ids.swap_remove(slot);
        }
        self.spawn(dice.births());
        self.dice = Dice::new(dice.tick + 1);
    }

    fn checksum(&self) -> u64 {
        unordered(
            (0..self.keys.len()).map(|slot| self.columns.fingerprint(slot) ^ self.is_hungry(slot)),
        )
    }
}

/// A bit for each of up to 64 values, by way of bytes so that the test is vectorised.
#[inline(always)]
fn bits<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> u64 {
    let mut bytes = [0; 64];
    bytes.iter_mut().zip(values).for_each(|(byte, &value)| *byte = u8::from(test(value)));
    let pack =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    bytes.as_chunks().0.iter().rev().fold(0, |word, eight| word << 8 | pack(eight))
}

#[inline(always)]
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

pub fn race() -> Race {
    let mut sim = Sim::new(SimResources { dice: Dice::new(0) });
    sim.spawn_batch((0..MILLION).map(creature));
    let mut tick = workload![motion, burn, hunger, eat, die, breed];
    tick.set_parallelism(ecs::Parallelism::Never);
    Race::new(1).warm_up(200).enter("hand", Hand::new(), Hand::tick, Hand::checksum).enter(
        "slotwise",
        sim,
        move |sim| tick.run(sim),
        checksum,
    )
}
