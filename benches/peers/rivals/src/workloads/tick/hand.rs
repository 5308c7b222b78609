use std::ops::Range;

use super::{Dice, FED, with_hunger};
use crate::bits::{ones, passing, places};
use crate::contenders::hand::{Columns, Ids};
use crate::creature::creature_and_key;
use crate::race::Contender;
use crate::rng::unordered;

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
    fn new(dice: Dice) -> Self {
        let (columns, keys, hungry, ids, doomed) = Default::default();
        let mut hand = Self { columns, keys, hungry, ids, dice, doomed };
        hand.spawn(dice.founders());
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
            *word |= passing(energies, |&energy| energy < 0.0);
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
        places(&self.keys, |&key| dice.dies(key)).for_each(|slot| self.doomed.push(slot));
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
        self.dice = dice.next();
    }

    fn checksum(&mut self) -> u64 {
        unordered(
            (0..self.keys.len())
                .map(|slot| with_hunger(self.columns.fingerprint(slot), self.is_hungry(slot) == 1)),
        )
    }
}

pub fn contender(dice: Dice) -> Contender {
    Contender::new(Hand::new(dice), Hand::tick, Hand::checksum)
}
