//! Adding rows and members.

use std::iter;
use std::ops::Range;

use super::{Bundle, HasArchetype, HasSubscription, Layout, Own, State};
use crate::bits::words_of;
use crate::table::{Fields, Rows, Taken};
use crate::unwind::HeldPanic;
use crate::{Archetype, Id, Subscription};

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(super) fn spawn<A: Archetype>(&mut self, row: A, bundle: impl Bundle<W, A>) -> Id<A>
    where
        W: HasArchetype<A>,
    {
        self.settle();
        self.rows::<A>().check_room(1);
        let slot = self.rows::<A>().len();
        let columns = W::columns_mut(&mut self.store);
        if A::Fields::spare(columns) == 0 {
            reserve_columns::<A>(columns, 1);
        }
        A::Fields::put(row.into_values(), columns, slot, &self.tables);
        let id = self.tables[W::TABLE].push();
        self.announce::<A>(slot..slot + 1);
        bundle.attach(self, slot);
        Id::new(id)
    }

    pub(super) fn spawn_batch<A: Archetype>(&mut self, rows: impl Iterator<Item = A>) -> Vec<Id<A>>
    where
        W: HasArchetype<A>,
    {
        self.settle();
        self.reserve::<A>(rows.size_hint().0);
        let (mut count, mut panic) = (0, HeldPanic::default());
        panic.attempt(|| self.fill_columns(rows, &mut count));
        let ids = self.rows::<A>().coming_ids(count).map(Id::new).collect();
        self.admit::<A>(count);
        panic.resume();
        ids
    }

    /// Appends values that have no ids yet, and counts them even if `rows` panics.
    #[inline]
    pub(crate) fn fill_columns<A: Archetype>(
        &mut self,
        rows: impl Iterator<Item = A>,
        count: &mut usize,
    ) where
        W: HasArchetype<A>,
    {
        let (table, columns) = (&self.tables[W::TABLE], W::columns_mut(&mut self.store));
        let mut rows = rows.fuse();
        loop {
            let room = A::Fields::spare(columns).min(table.room() - *count);
            append(rows.by_ref().take(room), columns, &self.tables, table.len(), count);
            let Some(row) = rows.next() else { return };
            table.check_room(*count + 1);
            reserve_columns::<A>(columns, rows.size_hint().0.min(table.room()).saturating_add(1));
            append(iter::once(row), columns, &self.tables, table.len(), count);
        }
    }

    /// Gives ids to the rows that `fill_columns` appended.
    pub(crate) fn admit<A: Archetype>(&mut self, count: usize)
    where
        W: HasArchetype<A>,
    {
        let first = self.rows::<A>().len();
        self.tables[W::TABLE].push_many(count);
        self.announce::<A>(first..first + count);
    }

    #[inline(always)]
    fn announce<A: Archetype>(&mut self, slots: Range<usize>)
    where
        W: HasArchetype<A>,
    {
        self.settle_columns::<Own<A>>(words_of(slots.clone()));
        if W::WATCHED
            && let Some(send) = self.registry.tables[W::TABLE].on_spawn
        {
            slots.for_each(|slot| send(&mut self.store, &self.tables, slot));
        }
    }

    #[inline(always)]
    pub(super) fn subscribe<A: Archetype, S: Subscription>(&mut self, slot: usize, payload: S)
    where
        W: HasSubscription<A, S>,
    {
        let panic = W::subscription_mut(&mut self.store).insert(slot, payload, &self.tables);
        self.settle_member::<A, S>(slot);
        panic.resume();
    }

    #[inline(always)]
    pub(super) fn unsubscribe<A: Archetype, S: Subscription>(
        &mut self,
        slot: usize,
    ) -> Option<Taken<S>>
    where
        W: HasSubscription<A, S>,
    {
        let old = W::subscription_mut(&mut self.store).remove(slot, &self.tables);
        self.settle_member::<A, S>(slot);
        old
    }

    pub(super) fn reserve<A: Archetype>(&mut self, additional: usize)
    where
        W: HasArchetype<A>,
    {
        self.tables[W::TABLE].reserve(additional);
        reserve_columns::<A>(W::columns_mut(&mut self.store), additional);
    }
}

fn reserve_columns<A: Archetype>(columns: &mut A::Columns, additional: usize) {
    A::Fields::visit_mut(columns, &mut |column| column.reserve(additional));
}

/// As arguments of their own, the columns are known not to overlap their values.
#[inline(never)]
fn append<A: Archetype>(
    rows: impl Iterator<Item = A>,
    columns: &mut A::Columns,
    tables: &[Rows],
    first: usize,
    count: &mut usize,
) {
    for row in rows {
        A::Fields::put(row.into_values(), columns, first + *count, tables);
        *count += 1;
    }
}
