//! Relations in a file: a section for each end of the pairs, and one for their payloads.

use std::any::Any;

use super::Error;
use super::catalog::Catalog;
use super::links::relocate;
use super::section::{Address, SectionWriter, Topic};
use super::selection::Selection;
use super::slots::Slots;
use super::staged_table::StagedTable;
use crate::table::{NONE, Packing};
use crate::world::{Layout, MAX_PAIRS, Pair, RelationEntry, State};

/// The pairs that have both their entities in a parcel.
fn pairs_within<W: Layout>(
    state: &State<W>,
    entry: &RelationEntry<W>,
    selection: &Selection,
) -> Slots {
    let relation = (entry.get)(&state.store);
    let rows = entry.ends[0]
        .iter()
        .flat_map(|&table| selection.rows[table].iter().map(move |slot| (table, slot)));
    let starts = rows.filter_map(|(table, slot)| entry.ends_of(table, slot).next());
    let mut pairs: Vec<_> =
        starts.flat_map(|(end, entity)| relation.pairs_at(end, entity)).collect();
    pairs.sort_unstable();
    pairs.dedup();
    let is_inside = |&pair: &usize| {
        (0..2).all(|end| selection.link(relation.pairs()[pair].ends[end], entry.ends[end]) != NONE)
    };
    Slots::list(pairs.into_iter().filter(is_inside))
}

pub(super) fn write<W: Layout>(
    state: &State<W>,
    catalog: &Catalog<W>,
    selection: &Selection,
    out: &mut SectionWriter,
) -> Result<(), Error> {
    for (entry, saved) in state.registry.relations.iter().zip(&catalog.relations) {
        let all = (entry.get)(&state.store).pairs();
        let pairs = if selection.is_everything() {
            Slots::Run(0..all.len())
        } else {
            pairs_within(state, entry, selection)
        };
        for (end, topic) in [Topic::Starts, Topic::Targets].into_iter().enumerate() {
            let address =
                Address { target: catalog.target_name(entry.ends[end]), ..saved.address() };
            let numbers = |nth| {
                let Pair { ends, positions } = all[pairs.nth(nth)];
                [selection.link(ends[end], entry.ends[end]), positions[end]]
            };
            out.write_own(topic, &address, pairs.len(), |run| run.map(numbers))?;
        }
        (saved.format.write)(state, &pairs, &saved.address(), out)?;
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct StagedRelation {
    /// For each end of the pairs: the packed rows, and each pair's position in its row's list.
    pub(super) ends: [(Vec<u32>, Vec<u32>); 2],
    pub(super) payloads: Option<Box<dyn Any>>,
    pub(super) len: usize,
    /// Whether a migration has discarded the relation.
    pub(super) is_dropped: bool,
}

impl StagedRelation {
    /// `present` is the number of pairs that the world keeps beside the file's pairs.
    pub(super) fn check<W: Layout>(
        &self,
        entry: &RelationEntry<W>,
        tables: &[StagedTable],
        present: usize,
    ) -> Result<(), Error> {
        if self.is_dropped {
            return Ok(());
        }
        let [(starts, _), (targets, _)] = &self.ends;
        if [starts.len(), targets.len()] != [self.len; 2] {
            return Err(Error::damaged("its pairs do not all have two ends and a payload"));
        }
        if present + self.len > MAX_PAIRS {
            return Err(Error::mismatch(format_args!(
                "a relation holds at most {MAX_PAIRS} pairs"
            )));
        }
        for ((rows, _), members) in self.ends.iter().zip(entry.ends) {
            let mut rows = rows
                .iter()
                .filter(|&&row| row != NONE)
                .map(|&row| Packing::of(members.len()).unpack(row));
            if rows.any(|(member, row)| tables[members[member]].ids[row] == 0) {
                return Err(Error::damaged("a dead row is in a pair"));
            }
        }
        let pairs = starts.iter().zip(targets).filter(|(a, b)| **a != NONE && **b != NONE);
        let mut pairs: Vec<_> = pairs
            .map(|(&a, &b)| if entry.is_symmetric && a > b { [b, a] } else { [a, b] })
            .collect();
        pairs.sort_unstable();
        if pairs.array_windows().any(|[a, b]| a == b) {
            return Err(Error::mismatch(
                "a pair is there twice, perhaps since the relation was not symmetric",
            )
            .advise("discard them all with `Migration::drop`"));
        }
        Ok(())
    }

    /// `bases` has the slot of each table's first row.
    pub(super) fn append<W: Layout>(
        self,
        nth: usize,
        state: &mut State<W>,
        catalog: &Catalog<W>,
        bases: &[usize],
    ) {
        let Some(payloads) = self.payloads else { return };
        let members = state.registry.relations[nth].ends;
        let pair = |at: usize| {
            let (row, place) =
                (|end: usize| self.ends[end].0[at], |end: usize| self.ends[end].1[at]);
            let slot =
                |end| relocate(row(end), members[end], |table, row| bases[table] as u32 + row);
            Pair { ends: [0, 1].map(slot), positions: [0, 1].map(place) }
        };
        let unpaired = Pair { ends: [NONE; 2], positions: [NONE; 2] };
        let pairs = (0..self.len).map(|at| if self.is_dropped { unpaired } else { pair(at) });
        (catalog.relations[nth].format.append)(&mut state.store, pairs.collect(), payloads);
    }
}
