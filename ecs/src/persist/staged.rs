//! What a file holds, checked and ready, and putting it into a world. Nothing here can fail.

use std::any::Any;

use super::catalog::{Catalog, ColumnEntry};
use super::selection::Slots;
use crate::bits::{ALL_WORDS, SlotSet, WORD, bit};
use crate::table::{History, LinkIndex, Members, NONE, Rows};
use crate::unwind::HeldPanic;
use crate::world::{Cursors, Layout, Marks, Order, State, Unsettled};

/// Drops replaced values one by one, since a second panic within one drop would abort the process.
/// After a panic, another call carries on.
pub(super) type Disposal = Box<dyn FnMut()>;

pub(super) struct Staged {
    pub(super) tables: Vec<StagedTable>,
    /// Like the catalog's.
    pub(super) columns: Vec<StagedColumn>,
    pub(super) values: Vec<StagedValue>,
    pub(super) cursors: Cursors,
}

#[derive(Default)]
pub(super) struct StagedTable {
    pub(super) ids: Vec<u64>,
    pub(super) vacant: Vec<u64>,
    /// Made from those two, unless this is a parcel.
    pub(super) rows: Rows,
    pub(super) order: Order,
    pub(super) members: Vec<SlotSet>,
    pub(super) unreported: Vec<SlotSet>,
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
    /// The events that the file has, whether or not they are kept.
    pub(super) len: usize,
    pub(super) marks: Marks,
}

impl Staged {
    /// The slots of a column's values, if its table's rows start at `base`.
    pub(super) fn slots<W: Layout>(&self, entry: &ColumnEntry<W>, base: usize) -> Slots {
        let table = &self.tables[entry.table];
        match entry.subscription {
            Some(at) => Slots::list(table.members[at].iter().map(|row| base + row)),
            None => Slots::Run(base..base + table.ids.len()),
        }
    }

    /// Replaces all that a world holds. The old values are dropped once the world is whole again.
    pub(super) fn replace<W: Layout>(mut self, state: &mut State<W>, catalog: &Catalog<W>) {
        state.forget_derived();
        state.unsettled = Unsettled::Nothing;
        let mut old: Vec<_> = catalog.columns.iter().map(|it| it.column.vacate(state)).collect();
        state.indexes.fill_with(LinkIndex::default);
        for (table, staged) in self.tables.iter_mut().enumerate() {
            state.tables[table] = std::mem::take(&mut staged.rows);
            state.orders[table] = std::mem::take(&mut staged.order);
            for (entry, set) in
                state.registry.tables[table].subscriptions.iter().zip(&staged.members)
            {
                let members = (entry.members_mut)(&mut state.store);
                let reported = members.reported.is_some().then(|| set.clone());
                *members = Members { set: set.clone(), edits: 0, reported };
            }
        }
        let bases = vec![0; self.tables.len()];
        self.fill_columns(state, catalog, &bases);
        self.settle(state, catalog, &bases);
        self.restore_ticks(state, catalog);
        self.restore_unreported(state);
        for (entry, StagedValue { values, len, marks }) in catalog.values.iter().zip(self.values) {
            let marks = if values.is_some() { marks } else { marks.past(len) };
            old.push((entry.value.replace)(state, values, marks));
        }
        state.cursors = self.cursors;

        let mut panic = HeldPanic::default();
        old.into_iter().for_each(|dispose| panic.insist(dispose));
        panic.resume();
    }

    /// Adds the entities as a spawn would, and returns the slot of each table's first.
    pub(super) fn append<W: Layout>(
        &mut self,
        state: &mut State<W>,
        catalog: &Catalog<W>,
    ) -> Vec<usize> {
        state.settle();
        let bases: Vec<_> = state.tables.iter().map(Rows::len).collect();
        self.fill_columns(state, catalog, &bases);
        for (table, staged) in self.tables.iter().enumerate().filter(|it| !it.1.ids.is_empty()) {
            let (entry, base) = (&state.registry.tables[table], bases[table]);
            state.tables[table].push_many(staged.ids.len());
            for (subscription, set) in entry.subscriptions.iter().zip(&staged.members) {
                let members = (subscription.members_mut)(&mut state.store);
                set.iter().for_each(|row| _ = members.set.insert(base + row));
                members.edits += 1;
            }
            if let Some(send) = entry.on_spawn {
                (base..base + staged.ids.len())
                    .for_each(|slot| send(&mut state.store, &state.tables, slot));
            }
        }
        self.settle(state, catalog, &bases);
        bases
    }

    fn fill_columns<W: Layout>(
        &mut self,
        state: &mut State<W>,
        catalog: &Catalog<W>,
        bases: &[usize],
    ) {
        for (nth, entry) in catalog.columns.iter().enumerate() {
            let Some(mut values) = self.columns[nth].values.take() else { continue };
            if let Some((target, links)) = entry.target.zip(values.downcast_mut::<Vec<u32>>()) {
                let links = links.iter_mut().filter(|link| **link != NONE);
                links.for_each(|link| *link += bases[target] as u32);
            }
            entry.column.fill(state, &self.slots(entry, bases[entry.table]), values);
        }
    }

    /// Settling indexes the links in slot order. Those whose order the file gives then move last.
    fn settle<W: Layout>(&self, state: &mut State<W>, catalog: &Catalog<W>, bases: &[usize]) {
        state.expect_writes();
        state.settle();
        for (entry, staged) in catalog.columns.iter().zip(&self.columns) {
            let Some(index) = entry.index.map(|index| &mut state.indexes[index]) else { continue };
            let rows = &state.tables[entry.table];
            let slots = staged.children.iter().map(|&row| bases[entry.table] + row as usize);
            slots
                .filter(|&slot| rows.is_live(slot))
                .for_each(|slot| index.move_last(rows.id_at(slot).index));
        }
    }

    fn restore_ticks<W: Layout>(&self, state: &mut State<W>, catalog: &Catalog<W>) {
        for (entry, staged) in catalog.columns.iter().zip(&self.columns) {
            let Some((&clock, ticks)) = staged.ticks.split_first() else { continue };
            let history = entry.column.history(state);
            *history = History::default();
            history.clock = clock;
            for (slot, &tick) in self.slots(entry, 0).iter().zip(ticks) {
                history.stamp(slot / WORD, bit(slot), tick);
            }
        }
    }

    /// The events for these are sent by the next settle, as they would have been.
    fn restore_unreported<W: Layout>(&self, state: &mut State<W>) {
        for (table, staged) in self.tables.iter().enumerate() {
            for (entry, changed) in
                state.registry.tables[table].subscriptions.iter().zip(&staged.unreported)
            {
                let Some(reported) = &mut (entry.members_mut)(&mut state.store).reported else {
                    continue;
                };
                reported.grow(staged.ids.len());
                for (word, mask) in changed.words_in(ALL_WORDS) {
                    reported.store_word(word, reported.word(word) ^ mask);
                    state.unsettled = Unsettled::Anything;
                }
            }
        }
    }
}
