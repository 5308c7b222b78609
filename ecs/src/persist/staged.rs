//! The checked contents of a file, and putting them into a world. Nothing here can fail.

use std::any::Any;

use super::catalog::Catalog;
use super::links::relocate;
use super::relations::StagedRelation;
use super::rosters::StagedRoster;
use super::slots::Slots;
use super::staged_table::StagedTable;
use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::{ALL_WORDS, WORD, bit, words_of};
use crate::table::{Binding, History, Table, Watch};
use crate::world::Prune;
use crate::world::{CursorList, Layout, QueueCounts, State, Unsettled};

pub(super) struct Staged {
    pub(super) tables: Vec<StagedTable>,
    /// In the order of the catalog, as are the next two lists.
    pub(super) columns: Vec<StagedColumn>,
    pub(super) values: Vec<StagedValue>,
    pub(super) relations: Vec<StagedRelation>,
    pub(super) rosters: Vec<StagedRoster>,
    pub(super) cursors: CursorList,
    /// The tables whose rows are all dead, and that have a column for which no blank value can be
    /// made.
    pub(super) vanished: Vec<usize>,
    /// Whether a migration leaves parts out, so that a saved roster may hold ids of entities that are gone.
    pub(super) has_dropped_parts: bool,
}

#[derive(Default)]
pub(super) struct StagedColumn {
    pub(super) values: Option<Box<dyn Any>>,
    /// The clock, and then a tick for each value.
    pub(super) ticks: Vec<u64>,
    pub(super) children: Vec<u32>,
}

#[derive(Default)]
pub(super) struct StagedValue {
    pub(super) values: Option<Box<dyn Any>>,
    /// How many events the file has, whether or not they are kept.
    pub(super) len: usize,
    pub(super) counts: QueueCounts,
    /// The count of writes, for a resource that was saved as tracked.
    pub(super) writes: Option<u64>,
}

impl Staged {
    /// The number of a column's values.
    pub(super) fn count(&self, column: &Binding) -> usize {
        let StagedTable { ids, table, .. } = &self.tables[column.table];
        column.subscription.map_or(ids.len(), |at| table.members[at].set.iter().count())
    }

    pub(super) fn has_live_rows(&self, table: usize) -> bool {
        self.tables[table].ids.iter().any(|&id| id != 0)
    }

    /// The slots of a column's values, if its table's rows start at `base`.
    fn slots(&self, column: &Binding, base: usize) -> Slots {
        let StagedTable { ids, table, .. } = &self.tables[column.table];
        match column.subscription {
            Some(at) => Slots::list(table.members[at].set.iter().map(|row| base + row)),
            None => Slots::Run(base..base + ids.len()),
        }
    }

    /// Replaces all that a world holds. The old values are dropped once the world is whole again.
    pub(super) fn replace<W: Layout>(mut self, state: &mut State<W>, catalog: &Catalog<W>) {
        let vacated = catalog.columns.iter().map(|it| (it.format.vacate)(&mut state.store));
        let mut old: Vec<_> = vacated.collect();
        let slots: Vec<_> = catalog.columns.iter().map(|it| self.slots(&it.at, 0)).collect();
        let bases = vec![0; self.tables.len()];

        state.forget_derived();
        state.remove_all_pairs();
        (state.clock, state.unsettled) = (0, Unsettled::Nothing);
        for (table, staged) in state.tables.iter_mut().zip(self.tables.drain(..)) {
            *table = staged.table;
            for (members, changed) in table.members.iter_mut().zip(staged.unreported) {
                let Some(reported) = &mut members.reported else { continue };
                reported.clone_from(&members.set);
                reported.grow(table.rows.len());
                // The next settle sends the events for these rows, as it would have in the saved
                // world.
                for (word, mask) in changed.words_in(ALL_WORDS) {
                    reported.store_word(word, reported.word(word) ^ mask);
                    (members.is_lent, state.unsettled) = (true, Unsettled::Anything);
                }
            }
        }
        self.fill_columns(state, catalog, &slots, &bases);
        let watches = state.tables.iter().flat_map(|table| &table.watches);
        state.clock = watches.map(Watch::clock).max().unwrap_or(0);
        for (count, staged) in state.resource_writes.iter_mut().zip(&self.values) {
            *count.get_mut() = staged.writes.unwrap_or(1);
        }
        // A resource that the file lacks keeps its value, which may have ids of the old contents.
        let mut values = catalog.values.iter().zip(&self.values);
        let is_partial = self.has_dropped_parts
            || values
                .any(|(entry, staged)| entry.format.codec.is_some() && staged.values.is_none());
        for (entry, StagedValue { values, len, counts, writes: _ }) in
            catalog.values.iter().zip(self.values)
        {
            let counts =
                if values.is_some() { counts } else { counts.past(counts.first + len as u64) };
            old.push((entry.format.replace)(&mut state.store, values, counts));
        }
        state.cursors.running = self.cursors;
        state.rewind_observers();

        let mut panic = HeldPanic::default();
        state.announce_replacement(&mut panic);
        self.vanished.iter().for_each(|&table| panic.merge(state.cleanup_table(table)));
        panic.merge(state.prune_rosters(if is_partial {
            Prune::All
        } else {
            Prune::AfterReplacement
        }));
        old.into_iter().for_each(|dispose| panic.insist(dispose));
        state.drop_broken_pairs(&mut panic);
        panic.resume();
    }

    /// Adds the entities as a spawn would, and returns the slot of the first new row in each table.
    pub(super) fn append<W: Layout>(
        &mut self,
        state: &mut State<W>,
        catalog: &Catalog<W>,
    ) -> Vec<usize> {
        state.settle();
        let bases: Vec<_> = state.tables.iter().map(|table| table.rows.len()).collect();
        for (at, staged) in self.tables.iter().enumerate().filter(|it| !it.1.ids.is_empty()) {
            let new = bases[at]..bases[at] + staged.ids.len();
            state.tables[at].rows.push_many(new.len());
            for (position, theirs) in staged.table.members.iter().enumerate() {
                let members = &mut state.tables[at].members[position];
                theirs.set.iter().for_each(|row| _ = members.set.insert(new.start + row));
                members.edits.note();
                state.report_members(at, position, words_of(new.clone()));
            }
            state.send_spawn_events(at, new, true);
        }
        let slots = catalog.columns.iter().map(|it| self.slots(&it.at, bases[it.at.table]));
        self.fill_columns(state, catalog, &slots.collect::<Vec<_>>(), &bases);
        self.rosters.drain(..).enumerate().for_each(|(nth, staged)| staged.enter(nth, state));
        bases
    }

    /// `slots` has the slots to fill for each column, and `bases` the first new slot of each table.
    fn fill_columns<W: Layout>(
        &mut self,
        state: &mut State<W>,
        catalog: &Catalog<W>,
        slots: &[Slots],
        bases: &[usize],
    ) {
        for (nth, staged) in self.relations.drain(..).enumerate() {
            staged.append(nth, state, catalog, bases);
        }
        for ((entry, staged), slots) in catalog.columns.iter().zip(&mut self.columns).zip(slots) {
            if let Some(mut values) = staged.values.take() {
                if let Some(links) =
                    values.downcast_mut::<Vec<u32>>().filter(|_| entry.at.is_link())
                {
                    let shifted = |link| {
                        relocate(link, entry.at.targets, |table, slot| bases[table] as u32 + slot)
                    };
                    links.iter_mut().for_each(|link| *link = shifted(*link));
                }
                (entry.format.fill)(&mut state.store, slots, values);
            }
            if let Some(watch) = entry.at.watch {
                let Table { rows, watches, .. } = &mut state.tables[entry.at.table];
                watches[watch].lend(bases[entry.at.table]..rows.len());
                slots.iter().for_each(|slot| _ = watches[watch].written.insert(slot));
                state.settle_watch(entry.at.table, watch);
                staged.restore(
                    &mut state.tables[entry.at.table],
                    watch,
                    slots,
                    bases[entry.at.table],
                );
            }
        }
    }
}

impl StagedColumn {
    /// Restores the saved order of children and the saved change ticks. Settling a filled column
    /// leaves the children in slot order, and one tick for all rows.
    fn restore(
        &self,
        Table { rows, watches, .. }: &mut Table,
        watch: usize,
        slots: &Slots,
        base: usize,
    ) {
        if let Some(index) = &mut watches[watch].index {
            let children = self.children.iter().map(|&row| base + row as usize);
            for slot in children.filter(|&slot| rows.is_live(slot)) {
                index.link(slot, index.parent(slot));
            }
        }
        if let Some((&clock, ticks)) = self.ticks.split_first() {
            let history = watches[watch].history.insert(History::default());
            history.clock = clock;
            slots
                .iter()
                .zip(ticks)
                .for_each(|(slot, &tick)| history.stamp(slot / WORD, bit(slot), tick));
        }
    }
}
