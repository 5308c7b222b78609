//! No library: a `Vec` for each field, generational ids, and a bit for each membership.

use super::{Attach, Population};
use crate::creature::{Creature, Optional, advance, fingerprint};
use crate::rng::unordered;

/// `X` is what else a workload keeps by slot. A despawn does not move it.
#[derive(Default)]
pub struct Hand<X = ()> {
    pub columns: Columns,
    pub ids: Ids,
    pub extra: X,
}

impl<X: 'static> Population for Hand<X> {
    type Id = HandId;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<HandId> {
        self.columns.extend(creatures);
        self.ids.extend(creatures.len())
    }

    fn spawn_each(&mut self, creatures: &[Creature]) -> Vec<HandId> {
        let spawn = |&creature| {
            self.columns.push(creature);
            self.ids.push()
        };
        creatures.iter().map(spawn).collect()
    }

    fn replace(&mut self, dead: &[HandId], born: &[Creature]) -> Vec<HandId> {
        // In passes, so that cache misses overlap. From the back, no removal moves a doomed row.
        let mut slots = Vec::from_iter(dead.iter().filter_map(|&id| self.ids.slot(id)));
        slots.sort_unstable();
        slots.iter().rev().for_each(|&slot| self.columns.swap_remove(slot));
        slots.iter().rev().for_each(|&slot| self.ids.swap_remove(slot));
        self.populate(born)
    }

    fn checksum(&self) -> u64 {
        unordered((0..self.columns.pos.len()).map(|slot| self.columns.fingerprint(slot)))
    }
}

impl<C: Optional> Attach<C> for Hand<Members<C>> {
    fn attach(&mut self, values: impl Iterator<Item = (HandId, C)>) {
        for (id, value) in values {
            if let Some(slot) = self.ids.slot(id) {
                self.extra.insert(slot, value);
            }
        }
    }

    fn detach(&mut self, ids: &[HandId]) {
        for slot in ids.iter().filter_map(|&id| self.ids.slot(id)) {
            self.extra.bits[slot / 64] &= !(1 << (slot % 64));
        }
    }

    fn take(&mut self, id: HandId) -> Option<C> {
        let value = self.extra.get(self.ids.slot(id)?);
        self.detach(&[id]);
        value
    }
}

/// A bit and a value for every slot.
pub struct Members<C> {
    pub bits: Vec<u64>,
    pub values: Vec<C>,
}

impl<C: Copy + Default> Members<C> {
    pub fn new(slots: usize) -> Self {
        Self { bits: vec![0; slots.div_ceil(64)], values: vec![C::default(); slots] }
    }

    #[inline]
    pub fn insert(&mut self, slot: usize, value: C) {
        self.bits[slot / 64] |= 1 << (slot % 64);
        if size_of::<C>() > 0 {
            self.values[slot] = value;
        }
    }

    pub fn get(&self, slot: usize) -> Option<C> {
        (self.bits[slot / 64] >> (slot % 64) & 1 == 1).then(|| self.values[slot])
    }
}

impl<C: Copy + Default> Hand<Members<C>> {
    pub fn with_members(slots: usize) -> Self {
        Self { columns: Columns::default(), ids: Ids::default(), extra: Members::new(slots) }
    }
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

    fn extend(&mut self, creatures: &[Creature]) {
        self.pos.extend(creatures.iter().map(|it| it.pos));
        self.vel.extend(creatures.iter().map(|it| it.vel));
        self.energy.extend(creatures.iter().map(|it| it.energy));
        self.birth_t.extend(creatures.iter().map(|it| it.birth_t));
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

    fn extend(&mut self, count: usize) -> Vec<HandId> {
        let mut ids = Vec::with_capacity(count);
        ids.extend((0..count.min(self.free.len())).map(|_| self.push()));

        let fresh = (count - ids.len()) as u32;
        let (index, slot) = (self.entries.len() as u32, self.indices.len() as u32);
        self.entries.extend((slot..slot + fresh).map(|slot| (0, slot)));
        self.indices.extend(index..index + fresh);
        ids.extend((index..index + fresh).map(|index| (index, 0)));
        ids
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
