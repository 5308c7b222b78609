//! A set of entities of any tables that remembers their order.

use fixedbitset::FixedBitSet;

use crate::names::id::RawId;

#[derive(Default)]
pub(crate) struct EntitySet {
    /// Each entity with its table.
    pub(crate) list: Vec<(usize, RawId)>,
    /// By table: the id indices in `list`.
    indices: Vec<FixedBitSet>,
}

impl EntitySet {
    pub(crate) fn insert(&mut self, table: usize, id: RawId) {
        self.indices.resize_with(self.indices.len().max(table + 1), FixedBitSet::new);
        self.indices[table].grow(id.index as usize + 1);
        if !self.indices[table].put(id.index as usize) {
            self.list.push((table, id));
        }
    }

    pub(crate) fn contains(&self, table: usize, id: RawId) -> bool {
        self.indices.get(table).is_some_and(|indices| indices.contains(id.index as usize))
    }

    /// The cost follows the number of entities in the set, not the sizes of their tables.
    pub(crate) fn clear(&mut self) {
        self.list.drain(..).for_each(|(table, id)| self.indices[table].remove(id.index as usize));
    }
}

/// The entities that one despawn kills, with their cascades. They are all still alive.
#[derive(Clone, Copy)]
pub(crate) struct Deaths<'a> {
    pub(crate) entities: &'a EntitySet,
    /// Whether the entities leave in a parcel.
    pub(crate) are_departures: bool,
}
