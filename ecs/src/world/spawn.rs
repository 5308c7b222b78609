//! Adding rows.

use std::iter;
use std::ops::Range;

use super::{Bundle, EntitySet, HasArchetype, Layout, State};
use crate::runtime::unwind::HeldPanic;
use crate::table::{Fields, Table};
use crate::{Archetype, Id};

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(super) fn spawn<A: Archetype>(&mut self, row: A, bundle: impl Bundle<W, A>) -> Id<A>
    where
        W: HasArchetype<A>,
    {
        self.settle();
        self.rows::<A>().check_room_for_one();
        let slot = self.rows::<A>().len();
        let (values, columns) = (row.into_values(), W::columns_mut(&mut self.store));
        let is_orphan = const { A::Fields::CASCADES }
            && A::Fields::has_dead_owner(&values, columns, &self.tables);
        A::Fields::put::<true>(values, columns, slot, &self.tables);
        let id = self.tables[W::TABLE].rows.push();
        self.announce::<A>(slot..slot + 1);
        bundle.attach(self, slot);
        if is_orphan {
            self.scratch.doomed.insert(W::TABLE, slot);
        }
        self.despawn_orphans();
        Id::new(id)
    }

    /// Kills the newborns whose owners were dead already.
    #[inline(always)]
    fn despawn_orphans(&mut self) {
        if W::WATCHED && !self.scratch.doomed.is_empty() {
            self.finish_outside(0..self.tables.len());
        }
    }

    pub(super) fn spawn_batch<A: Archetype>(&mut self, rows: impl Iterator<Item = A>) -> Vec<Id<A>>
    where
        W: HasArchetype<A>,
    {
        self.settle();
        self.reserve(W::TABLE, rows.size_hint().0);
        let (mut count, mut panic) = (0, HeldPanic::default());
        panic.attempt(|| self.fill_columns(rows, &mut count));
        let ids = self.rows::<A>().coming_ids(count).map(Id::new).collect();
        self.assign_ids::<A>(count);
        panic.attempt(|| self.despawn_orphans());
        panic.resume();
        ids
    }

    /// Appends values that have no ids yet, and counts them even if `rows` panics. Rows whose
    /// owners are dead are queued for despawning.
    #[inline]
    pub(crate) fn fill_columns<A: Archetype>(
        &mut self,
        rows: impl Iterator<Item = A>,
        count: &mut usize,
    ) where
        W: HasArchetype<A>,
    {
        let room = self.rows::<A>().room();
        let mut rows = rows.fuse();
        loop {
            let columns = W::columns_mut(&mut self.store);
            let spare = A::Fields::spare(columns).min(room - *count);
            let orphans = &mut self.scratch.doomed;
            append(rows.by_ref().take(spare), columns, &self.tables, W::TABLE, count, orphans);
            let Some(row) = rows.next() else { return };
            self.rows::<A>().check_room(*count + 1);
            self.reserve_columns(W::TABLE, rows.size_hint().0.min(room).saturating_add(1));
            let (columns, orphans) = (W::columns_mut(&mut self.store), &mut self.scratch.doomed);
            append(iter::once(row), columns, &self.tables, W::TABLE, count, orphans);
        }
    }

    /// Gives ids to the rows that `fill_columns` appended.
    pub(crate) fn assign_ids<A: Archetype>(&mut self, count: usize)
    where
        W: HasArchetype<A>,
    {
        let first = self.rows::<A>().len();
        self.tables[W::TABLE].rows.push_many(count);
        self.announce::<A>(first..first + count);
    }

    #[inline(always)]
    fn announce<A: Archetype>(&mut self, slots: Range<usize>)
    where
        W: HasArchetype<A>,
    {
        if A::Fields::WATCHED {
            self.settle_as_written(W::TABLE, self.watches_of(W::TABLE, None), slots.clone());
        }
        if W::WATCHED {
            self.send_spawn_events(W::TABLE, slots, false);
        }
    }

    #[inline]
    pub(crate) fn send_spawn_events(
        &mut self,
        table: usize,
        slots: Range<usize>,
        is_adopted: bool,
    ) {
        for send in &self.registry.tables[table].on_spawn {
            send(&mut self.store, &self.tables, table, slots.clone(), is_adopted);
        }
    }

    pub(super) fn reserve(&mut self, table: usize, additional: usize) {
        self.tables[table].rows.reserve(additional);
        self.reserve_columns(table, additional);
    }

    fn reserve_columns(&mut self, table: usize, additional: usize) {
        let own = self.registry.tables[table].record.columns.clone();
        self.registry.each_column(own, &mut self.store, |column| column.reserve(additional));
    }
}

/// Because `columns` is an argument of its own, the compiler knows that the columns do not overlap
/// their values.
#[inline(never)]
fn append<A: Archetype>(
    rows: impl Iterator<Item = A>,
    columns: &mut A::Columns,
    tables: &[Table],
    table: usize,
    count: &mut usize,
    orphans: &mut EntitySet,
) {
    let first = tables[table].rows.len();
    for row in rows {
        let values = row.into_values();
        if const { A::Fields::CASCADES } && A::Fields::has_dead_owner(&values, columns, tables) {
            orphans.insert(table, first + *count);
        }
        A::Fields::put::<false>(values, columns, first + *count, tables);
        *count += 1;
    }
}
