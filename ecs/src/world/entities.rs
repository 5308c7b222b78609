//! A set of entities of any tables that remembers their order.

use fixedbitset::FixedBitSet;

use crate::storage::bits::{WORD, insert_growing};

/// An entity is a table and a slot.
#[derive(Default)]
pub(crate) struct EntitySet {
    list: Vec<(u32, u32)>,
    /// By table: the slots in `list`.
    slots: Vec<FixedBitSet>,
}

impl EntitySet {
    #[inline]
    pub(crate) fn insert(&mut self, table: usize, slot: usize) {
        self.extend(table, [slot].into_iter());
    }

    #[inline(always)]
    pub(crate) fn extend(&mut self, table: usize, slots: impl Iterator<Item = usize>) {
        if table >= self.slots.len() {
            self.slots.resize_with(table + 1, FixedBitSet::new);
        }
        let known = &mut self.slots[table];
        for slot in slots.filter(|&slot| insert_growing(known, slot)) {
            self.list.push((table as u32, slot as u32));
        }
    }

    #[inline]
    pub(crate) fn contains(&self, table: usize, slot: usize) -> bool {
        self.slots.get(table).is_some_and(|slots| slots.contains(slot))
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self, nth: usize) -> Option<(usize, usize)> {
        self.list.get(nth).map(|&(table, slot)| (table as usize, slot as usize))
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        self.list.iter().map(|&(table, slot)| (table as usize, slot as usize))
    }

    /// The entities in their order, in runs that share a table.
    #[inline]
    pub(crate) fn runs(
        &self,
    ) -> impl Iterator<Item = (usize, impl ExactSizeIterator<Item = usize> + Clone)> {
        let runs = self.list.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| (run[0].0 as usize, run.iter().map(|it| it.1 as usize)))
    }

    /// The cost follows the number of entities in the set, not the sizes of their tables.
    pub(crate) fn clear(&mut self) {
        if self.list.len() > self.slots.iter().map(FixedBitSet::len).sum::<usize>() / (4 * WORD) {
            self.slots.iter_mut().for_each(FixedBitSet::clear);
            self.list.clear();
        }
        self.list
            .drain(..)
            .for_each(|(table, slot)| self.slots[table as usize].remove(slot as usize));
    }
}

/// The entities that one despawn kills, with their cascades. They are all still alive.
#[derive(Clone, Copy)]
pub(crate) struct Deaths<'a> {
    pub(crate) entities: &'a EntitySet,
    /// Whether the entities leave in a parcel.
    pub(crate) are_departures: bool,
}
