//! Copying what a world knows beside its values: ids, members, indexes, counts and cursors.

use crate::table::{LinkIndex, Members, Remap, Rows};
use crate::unwind::HeldPanic;
use crate::world::{Cursors, Layout, Order, State, Unsettled, defaults};

#[derive(Default)]
pub(super) struct Structure {
    tables: Box<[Rows]>,
    orders: Box<[Order]>,
    indexes: Box<[LinkIndex]>,
    /// Of each table in turn.
    members: Vec<Members>,
    cursors: Cursors,
    unsettled: Unsettled,
}

fn copy_each<T: Default>(to: &mut Box<[T]>, from: &[T], copy: impl Fn(&mut T, &T)) {
    if to.len() != from.len() {
        *to = defaults(from.len());
    }
    to.iter_mut().zip(from).for_each(|(to, from)| copy(to, from));
}

impl Structure {
    pub(super) fn take_from<W: Layout>(&mut self, state: &State<W>) {
        copy_each(&mut self.tables, &state.tables, Rows::copy_from);
        copy_each(&mut self.orders, &state.orders, Order::copy_from);
        copy_each(&mut self.indexes, &state.indexes, LinkIndex::clone_from);
        let subscriptions = state.registry.tables.iter().flat_map(|table| &table.subscriptions);
        self.members.resize_with(subscriptions.clone().count(), Members::default);
        for (copy, entry) in self.members.iter_mut().zip(subscriptions) {
            copy.clone_from((entry.members)(&state.store));
        }
        self.cursors.copy_from(&state.cursors);
        self.unsettled = state.unsettled;
    }

    pub(super) fn put_into<W: Layout>(&self, state: &mut State<W>) {
        state.forget_derived();
        copy_each(&mut state.tables, &self.tables, Rows::copy_from);
        copy_each(&mut state.orders, &self.orders, Order::copy_from);
        copy_each(&mut state.indexes, &self.indexes, LinkIndex::clone_from);
        let subscriptions = state.registry.tables.iter().flat_map(|table| &table.subscriptions);
        for (copy, entry) in self.members.iter().zip(subscriptions) {
            (entry.members_mut)(&mut state.store).clone_from(copy);
        }
        state.cursors.copy_from(&self.cursors);
        state.unsettled = self.unsettled;
    }
}

/// Removes every entity from a world whose columns no longer fit its rows. It sends no events.
pub(super) fn empty<W: Layout>(state: &mut State<W>, panic: &mut HeldPanic) {
    let nothing_left = Remap::default();
    for (entry, rows) in state.registry.tables.iter().zip(&mut state.tables) {
        for slot in 0..rows.len() {
            if rows.is_live(slot) {
                rows.kill(rows.id_at(slot));
            }
        }
        rows.apply(&nothing_left);
        for subscription in &entry.subscriptions {
            (subscription.members_mut)(&mut state.store).apply(&nothing_left);
        }
        entry.each_column(&mut state.store, |column| {
            column.forget_writes();
            panic.insist(|| column.truncate(0));
        });
    }
    state.indexes.fill_with(LinkIndex::default);
    (state.cursors, state.unsettled) = Default::default();
}
