//! Copying what a world knows except its values.

use std::sync::atomic::Ordering::Relaxed;

use crate::runtime::unwind::HeldPanic;
use crate::table::{Remap, Table, Watch};
use crate::world::{CursorList, Layout, State, Unsettled, new_serial};

#[derive(Default)]
pub(super) struct Structure {
    tables: Box<[Table]>,
    cursors: CursorList,
    clock: u64,
    unsettled: Unsettled,
    resource_writes: Vec<u64>,
    /// The first serial of the world that the snapshot was taken from, and a new serial from that
    /// moment.
    origin: (u64, u64),
}

impl Structure {
    pub(super) fn take_from<W: Layout>(&mut self, state: &State<W>) {
        let State {
            tables,
            cursors,
            clock,
            unsettled,
            resource_writes,
            followers: _,
            suspect_rosters: _,
            store: _,
            registry: _,
            serial: _,
            lineage,
            has_untidy_payloads: _,
            scratch: _,
        } = state;
        self.origin = (lineage.first, new_serial());
        self.resource_writes.clear();
        self.resource_writes.extend(resource_writes.iter().map(|count| count.load(Relaxed)));
        self.tables.clone_from(tables);
        self.cursors.clone_from(&cursors.running);
        (self.clock, self.unsettled) = (*clock, *unsettled);
    }

    pub(super) fn put_into<W: Layout>(&self, state: &mut State<W>) {
        let Self { tables, cursors, clock, unsettled, resource_writes, origin } = self;
        state.forget_derived();
        state.lineage.restored = (origin.0 == state.lineage.first).then_some(origin.1);
        state
            .resource_writes
            .iter_mut()
            .zip(resource_writes)
            .for_each(|(ours, &theirs)| *ours.get_mut() = theirs);
        state.tables.clone_from(tables);
        state.cursors.running.restore(cursors, state.lineage.restored.is_some());
        (state.clock, state.unsettled) = (*clock, *unsettled);
    }
}

/// Removes every entity from a world whose columns no longer fit its rows. It sends no events.
pub(super) fn empty<W: Layout>(state: &mut State<W>, panic: &mut HeldPanic) {
    for table in &mut state.tables {
        for slot in 0..table.rows.len() {
            if table.rows.is_live(slot) {
                table.rows.kill(table.rows.id_at(slot));
            }
        }
        table.apply(&Remap::default());
        table.watches.iter_mut().for_each(Watch::clear);
    }
    for entry in &state.registry.columns {
        panic.insist(|| (entry.get_mut)(&mut state.store).truncate(0));
    }
    state.remove_all_pairs();
    state.drop_broken_pairs(panic);
    state.cursors.running = CursorList::default();
    state.restart_queues();
    state.unsettled = Unsettled::Nothing;
}
