//! Borrowing one row of an archetype or of a payload.

use super::{ColumnIn, HasArchetype, Layout, State, Unsettled};
use crate::names::id::RawId;
use crate::table::{Archetype, Fields, Kind, Record, Rows};

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(crate) fn rows<A: Archetype>(&self) -> &Rows
    where
        W: HasArchetype<A>,
    {
        &self.tables[W::TABLE].rows
    }

    #[inline(always)]
    pub(crate) fn row<'a, R: Record>(&'a self, columns: &'a R::Columns, slot: usize) -> R::Ref<'a> {
        // This stands in for the check of each column, and a loop works the length out once.
        assert!(slot < R::Fields::shortest(columns));
        R::from_refs(R::Fields::get(columns, slot, &self.tables))
    }

    #[inline(always)]
    pub(super) fn row_mut<R: Record>(
        &mut self,
        table: usize,
        columns: impl FnOnce(&mut W::Store) -> &mut R::Columns,
        slot: usize,
    ) -> R::Mut<'_> {
        if R::Fields::WATCHED {
            self.settle();
            self.unsettled = Unsettled::Row { table, slot: slot as u32 };
            self.tables[table].watches.iter_mut().for_each(|watch| watch.lend(slot..slot + 1));
        }
        if let Some(journal) = self.tables[table].rows.journal.if_read() {
            journal.note(slot);
        }
        let mut loans = R::lend(columns(&mut self.store));
        R::from_muts(R::Fields::get_mut(&mut loans, slot, &self.tables))
    }

    /// Writes one value of one entity, if the entity is alive and has the column.
    #[inline]
    pub(crate) fn assign<F: ColumnIn<W>>(&mut self, id: RawId, value: <F::Kind as Kind>::Value) {
        let (at, table) = (F::column(&self.store).binding, &self.tables[F::TABLE]);
        let has_column =
            |&slot: &usize| at.subscription.is_none_or(|at| table.members[at].set.contains(slot));
        let Some(slot) = table.rows.slot_of(id).filter(has_column) else { return };
        self.settle();
        F::column_mut(&mut self.store).assign(slot, value, &self.tables);
        if let Some(watch) = at.watch {
            self.settle_as_written(F::TABLE, watch..watch + 1, slot..slot + 1);
        }
    }
}
