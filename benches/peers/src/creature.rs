//! The creature that most workloads are about, and its hand-written storage.

use ecs::prelude::*;

use crate::rng::{Rng, hash, unordered};

pub const MILLION: usize = 1_000_000;
pub const DT: f32 = 1.0 / 60.0;

#[derive(Archetype)]
pub struct Creature {
    pub pos: [f32; 2],
    pub vel: [f32; 2],
    pub energy: f32,
    pub birth_t: f64,
}

subscription! {
    pub struct Hungry;
}

/// Creature number `n`, and the key that it has in the tick workloads.
pub fn creature_and_key(n: usize) -> (Creature, u32) {
    let mut rng = Rng(n as u64);
    let pos = [(); 2].map(|()| rng.unit() * 1000.0);
    let vel = [(); 2].map(|()| rng.unit() * 2.0 - 1.0);
    let energy = rng.below(100) as f32;
    (Creature { pos, vel, energy, birth_t: n as f64 }, rng.next() as u32)
}

pub fn creatures(count: usize) -> impl Iterator<Item = Creature> {
    (0..count).map(|n| creature_and_key(n).0)
}

#[inline(always)]
pub fn advance(pos: &mut [f32; 2], vel: &[f32; 2]) {
    pos[0] += vel[0] * DT;
    pos[1] += vel[1] * DT;
}

/// Every contender does the same operations on a creature, so even its floats have the same bits.
pub fn fingerprint((pos, energy, birth_t): (&[f32; 2], &f32, &f64)) -> u64 {
    hash([
        pos[0].to_bits().into(),
        pos[1].to_bits().into(),
        energy.to_bits().into(),
        birth_t.to_bits(),
    ])
}

pub fn checksum(world: &impl HasArchetype<Creature>) -> u64 {
    unordered(world.query::<query!(Creature { pos, energy, birth_t })>().iter().map(fingerprint))
}

#[derive(Default)]
pub struct Columns {
    pub pos: Vec<[f32; 2]>,
    pub vel: Vec<[f32; 2]>,
    pub energy: Vec<f32>,
    pub birth_t: Vec<f64>,
}

impl Columns {
    #[inline]
    pub fn push(&mut self, creature: Creature) {
        self.pos.push(creature.pos);
        self.vel.push(creature.vel);
        self.energy.push(creature.energy);
        self.birth_t.push(creature.birth_t);
    }

    #[inline]
    pub fn swap_remove(&mut self, slot: usize) {
        self.pos.swap_remove(slot);
        self.vel.swap_remove(slot);
        self.energy.swap_remove(slot);
        self.birth_t.swap_remove(slot);
    }

    pub fn advance(&mut self) {
        self.pos.iter_mut().zip(&self.vel).for_each(|(pos, vel)| advance(pos, vel));
    }

    pub fn fingerprint(&self, slot: usize) -> u64 {
        fingerprint((&self.pos[slot], &self.energy[slot], &self.birth_t[slot]))
    }

    pub fn checksum(&self) -> u64 {
        unordered((0..self.pos.len()).map(|slot| self.fingerprint(slot)))
    }
}

impl FromIterator<Creature> for Columns {
    fn from_iter<I: IntoIterator<Item = Creature>>(creatures: I) -> Self {
        let mut columns = Self::default();
        creatures.into_iter().for_each(|creature| columns.push(creature));
        columns
    }
}

/// Generational ids, written by hand.
#[derive(Default)]
pub struct Ids {
    /// By index: the generation and the slot.
    entries: Vec<(u32, u32)>,
    indices: Vec<u32>,
    free: Vec<u32>,
}

/// An index and a generation.
pub type HandId = (u32, u32);

impl Ids {
    #[inline]
    pub fn push(&mut self) -> HandId {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push((0, 0));
            self.entries.len() as u32 - 1
        });
        let entry = &mut self.entries[index as usize];
        entry.1 = self.indices.len() as u32;
        self.indices.push(index);
        (index, entry.0)
    }

    #[inline]
    pub fn slot(&self, (index, generation): HandId) -> Option<usize> {
        let &(current, slot) = self.entries.get(index as usize)?;
        (current == generation).then_some(slot as usize)
    }

    #[inline]
    pub fn swap_remove(&mut self, slot: usize) {
        let index = self.indices.swap_remove(slot);
        self.entries[index as usize].0 += 1;
        self.free.push(index);
        if let Some(&moved) = self.indices.get(slot) {
            self.entries[moved as usize].1 = slot as u32;
        }
    }
}
