//! What a world does for its relations, whatever their types: it tells them of deaths and remaps.

use std::any::Any;

use super::{Deaths, Layout, State};

use crate::names::label::TypeLabel;
use crate::runtime::unwind::HeldPanic;
use crate::table::{Packing, Remap, Table};

/// Each end of a pair is numbered too, as twice the pair's number plus 0 or 1, and must fit a `u32`.
pub(crate) const MAX_PAIRS: usize = (u32::MAX / 2) as usize;

/// Two entities that are related.
#[derive(Clone, Copy)]
pub struct Pair {
    /// Their packed slots.
    pub(crate) ends: [u32; 2],
    /// Where the pair is among those of each.
    pub(crate) places: [u32; 2],
}

/// A relation with its type erased. An `end` is 0 for where pairs start, and 1 for where they lead.
pub trait AnyRelation {
    fn pairs(&self) -> &[Pair];
    /// The positions in `pairs` of those that have a packed slot at an end, or if it is symmetric at either.
    fn pairs_at(&self, end: usize, entity: u32) -> Vec<usize>;
    fn payload(&self, pair: usize) -> &dyn Any;
    /// Removes one such pair, and keeps its payload for `drop_removed`.
    fn remove_one_at(&mut self, end: usize, entity: u32) -> Option<Pair>;
    /// Like `remove_one_at`, for every pair.
    fn remove_all(&mut self);
    /// If a destructor panics, another call carries on.
    fn drop_removed(&mut self);
    /// `members` says which member the remap's table is at each end.
    fn follow(&mut self, remap: &Remap, members: [Option<usize>; 2]);
    fn shrink_to_fit(&mut self);
    fn bytes(&self) -> usize;
}

/// Sends a `PairBroken` for two packed slots.
type PairHook<W> = fn(&mut <W as Layout>::Store, &[Table], [u32; 2]);

pub struct RelationEntry<W: Layout> {
    pub(crate) label: TypeLabel,
    /// What a file calls it, and then its aliases.
    pub(crate) names: &'static [&'static str],
    /// The tables of each end, by member.
    pub(crate) ends: [&'static [usize]; 2],
    pub(crate) is_symmetric: bool,
    pub(crate) get: fn(&W::Store) -> &dyn AnyRelation,
    pub(crate) get_mut: fn(&mut W::Store) -> &mut dyn AnyRelation,
    pub(crate) on_break: Option<PairHook<W>>,
}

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
    /// They are all still alive. A pair that leaves in their parcel does not count as broken.
    pub(super) fn break_pairs(&mut self, deaths: Deaths, _: &mut HeldPanic) {
        let Deaths { entities: doomed, are_departures } = deaths;
        for entry in &self.registry.relations {
            let is_doomed = |(entity, tables): (u32, &[usize])| {
                let (member, slot) = Packing::of(tables.len()).unpack(entity);
                doomed.contains(tables[member], self.tables[tables[member]].rows.id_at(slot))
            };
            for &(table, id) in &doomed.list {
                for (end, entity) in
                    entry.ends_of(table, self.tables[table].rows.slot_with_index(id.index))
                {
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
