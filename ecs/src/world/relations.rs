//! What a world does for its relations, whatever their types: it tells them of deaths and remaps.

use super::{Deaths, Layout, RelationEntry, State};
use crate::runtime::unwind::HeldPanic;
use crate::table::{Packing, Remap};

/// Which member a table is at each end.
fn members(ends: [&[usize]; 2], table: usize) -> [Option<usize>; 2] {
    ends.map(|tables| tables.iter().position(|&it| it == table))
}

/// The ends that list a row's pairs, each with the row's packed slot.
pub(crate) fn ends_of(
    ends: [&'static [usize]; 2],
    is_symmetric: bool,
    table: usize,
    slot: usize,
) -> impl Iterator<Item = (usize, u32)> {
    let listing =
        members(ends, table).into_iter().enumerate().take(if is_symmetric { 1 } else { 2 });
    listing.filter_map(move |(end, member)| {
        Some((end, Packing::of(ends[end].len()).pack(member?, slot)))
    })
}

impl<W: Layout> RelationEntry<W> {
    pub(crate) fn ends_of(&self, table: usize, slot: usize) -> impl Iterator<Item = (usize, u32)> {
        ends_of(self.ends, self.is_symmetric, table, slot)
    }

    pub(super) fn follow(&self, store: &mut W::Store, table: usize, remap: &Remap) {
        (self.get_mut)(store).follow(remap, members(self.ends, table));
    }
}

impl<W: Layout> State<W> {
    /// Removes the pairs of entities that are about to die. A pair whose two ends leave in one
    /// parcel does not count as broken.
    pub(super) fn break_pairs(&mut self, deaths: Deaths, _: &mut HeldPanic) {
        let Deaths { entities: doomed, are_departures } = deaths;
        for entry in &self.registry.relations {
            let is_doomed = |(entity, tables): (u32, &[usize])| {
                let (member, slot) = Packing::of(tables.len()).unpack(entity);
                doomed.contains(tables[member], slot)
            };
            for (table, slot) in doomed.iter() {
                for (end, entity) in entry.ends_of(table, slot) {
                    while let Some(pair) =
                        (entry.get_mut)(&mut self.store).remove_one_at(end, entity)
                    {
                        let travels =
                            are_departures && pair.ends.into_iter().zip(entry.ends).all(is_doomed);
                        if let Some(send) = entry.on_break.filter(|_| !travels) {
                            send(&mut self.store, &self.tables, pair.ends);
                        }
                    }
                }
            }
        }
    }

    pub(crate) fn drop_broken_pairs(&mut self, panic: &mut HeldPanic) {
        for entry in &self.registry.relations {
            panic.insist(|| (entry.get_mut)(&mut self.store).drop_removed());
        }
    }

    pub(crate) fn remove_all_pairs(&mut self) {
        self.registry
            .relations
            .iter()
            .for_each(|entry| (entry.get_mut)(&mut self.store).remove_all());
    }
}
