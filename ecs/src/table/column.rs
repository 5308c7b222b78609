//! A column of any kind in any storage: the values of one field.

use std::any::Any;

use super::{
    Binding, CloneKind, ColumnRead, ColumnStripe, ColumnWrite, Journal, Kind, Remap, Table,
};
use crate::storage::bits::SlotSet;
use crate::storage::{Loan, Paged, Pages, Rota, Storage, Striped};

#[doc(hidden)]
pub struct Column<K: Kind, S: Storage> {
    body: Body<K, S>,
    pub(crate) binding: Binding,
}

/// The part of a column that a writer borrows exclusively.
struct Body<K: Kind, S: Storage> {
    cells: S::Cells<K::Stored>,
    home: K::Home,
    journal: Journal,
}

impl<K: Kind, S: Storage> Default for Column<K, S> {
    fn default() -> Self {
        let (cells, home, journal) = Default::default();
        Self { body: Body { cells, home, journal }, binding: Binding::default() }
    }
}

impl<K: Kind, S: Storage> Column<K, S> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(&mut self) -> ColumnLoan<'_, K, S> {
        ColumnLoan { body: Loan::new(&mut self.body), striped: None, binding: &self.binding }
    }

    /// Stores a value. Without `GROWS` the column never reallocates, so a loop of calls keeps the
    /// length in a register.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put<const GROWS: bool>(
        &mut self,
        slot: usize,
        value: K::Value,
        tables: &[Table],
    ) {
        let stored = K::store(value, K::target(&self.binding, tables), &self.body.home);
        assert!(GROWS || self.spare() != 0, "room was reserved");
        S::put(&mut self.body.cells, slot, stored);
    }

    #[inline(always)]
    pub(crate) fn reach(&self) -> usize {
        S::reach(&self.body.cells)
    }

    #[inline(always)]
    pub(crate) fn spare(&self) -> usize {
        S::spare(&self.body.cells)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn read<'w>(&'w self, tables: &'w [Table]) -> ColumnRead<'w, 'w, K, S> {
        ColumnRead { cells: S::as_ref(&self.body.cells), target: K::target(&self.binding, tables) }
    }

    #[inline]
    pub(crate) fn get(&self, slot: usize) -> Option<&K::Stored> {
        S::get(&self.body.cells, slot)
    }

    pub(crate) fn journal(&self) -> &Journal {
        &self.body.journal
    }

    /// Replaces an existing value. The caller settles the write.
    #[inline]
    pub(crate) fn assign(&mut self, slot: usize, value: K::Value, tables: &[Table]) {
        if let Some(journal) = self.body.journal.if_read() {
            journal.note(slot);
        }
        let stored = &mut S::slice_mut(&mut S::as_mut(&mut self.body.cells), slot..slot + 1)[0];
        K::assign(stored, value, K::target(&self.binding, tables));
    }

    /// Copies the values. The column keeps its own binding.
    pub(crate) fn copy_from(&mut self, source: &Self)
    where
        K: CloneKind,
    {
        K::copy::<S>(&mut self.body.cells, &self.body.home, &source.body.cells);
    }

    /// Fills empty slots with what `store` makes of each value.
    pub(crate) fn fill<T>(
        &mut self,
        slots: impl Iterator<Item = usize>,
        values: impl Iterator<Item = T>,
        store: impl Fn(T, &K::Home) -> K::Stored,
    ) {
        let Body { cells, home, .. } = &mut self.body;
        S::fill(cells, slots, values.map(|value| store(value, home)));
    }

    /// Empties the column and returns the old contents. The binding stays.
    pub(crate) fn vacate(&mut self) -> Self {
        std::mem::replace(self, Self { binding: self.binding, ..Self::default() })
    }
}

impl<K: Kind> Column<K, Paged> {
    #[inline(always)]
    pub(crate) fn take(&mut self, slot: usize, tables: &[Table]) -> Option<K::Taken> {
        if let Some(journal) = self.body.journal.if_read() {
            journal.note(slot);
        }
        Some(K::take(self.body.cells.take(slot)?, K::target(&self.binding, tables)))
    }

    #[inline]
    pub(crate) fn pages(&mut self) -> &mut Pages<K::Stored> {
        &mut self.body.cells
    }
}

/// A column with its type erased. It has the operations that need no bound on the values.
pub trait AnyColumn {
    fn bind(&mut self, binding: Binding);

    fn cells(&self) -> &dyn Any;
    fn cells_mut(&mut self) -> &mut dyn Any;
    /// Where the first value lies, for prefetching.
    fn address(&self) -> Option<usize>;
    /// The journal, if it has a reader.
    fn journal(&mut self) -> Option<&mut Journal>;
    /// Moves values. No user code runs.
    fn swap(&mut self, remap: &Remap);
    /// Drops values. If a destructor panics, another call carries on.
    fn truncate(&mut self, len: usize);
    fn reserve(&mut self, additional: usize);
    fn tidy(&mut self);
    fn release_empty_blocks(&mut self);
    fn shrink_to_fit(&mut self);
    fn bytes(&self) -> usize;
}

impl<K: Kind, S: Storage> AnyColumn for Column<K, S> {
    fn bind(&mut self, binding: Binding) {
        self.binding = binding;
    }

    fn cells(&self) -> &dyn Any {
        &self.body.cells
    }

    fn cells_mut(&mut self) -> &mut dyn Any {
        &mut self.body.cells
    }

    fn address(&self) -> Option<usize> {
        self.get(0).map(|first| std::ptr::from_ref(first).addr())
    }

    fn journal(&mut self) -> Option<&mut Journal> {
        self.body.journal.if_read()
    }

    fn swap(&mut self, remap: &Remap) {
        S::swap(&mut self.body.cells, &remap.swaps);
    }

    fn truncate(&mut self, len: usize) {
        S::truncate(&mut self.body.cells, len);
    }

    fn reserve(&mut self, additional: usize) {
        S::reserve(&mut self.body.cells, additional);
    }

    fn tidy(&mut self) {
        S::tidy(&mut self.body.cells);
    }

    fn release_empty_blocks(&mut self) {
        S::release_empty_blocks(&mut self.body.cells);
    }

    fn shrink_to_fit(&mut self) {
        S::shrink_to_fit(&mut self.body.cells);
        K::shrink_home(&self.body.home);
        self.body.journal.shrink_to_fit();
    }

    fn bytes(&self) -> usize {
        S::bytes(&self.body.cells) + K::home_bytes(&self.body.home) + self.body.journal.bytes()
    }
}

#[doc(hidden)]
pub struct ColumnLoan<'w, K: Kind, S: Storage> {
    body: Loan<'w, Body<K, S>>,
    /// Once a run of tiles has taken the body.
    striped: Option<StripedBody<'w, K, S>>,
    pub(crate) binding: &'w Binding,
}

type StripedBody<'w, K, S> = (Striped<'w, S, <K as Kind>::Stored>, &'w <K as Kind>::Home);

/// Stands in for the written rows of a column that nothing watches.
static UNWATCHED: SlotSet = SlotSet::new();

impl<'w, K: Kind, S: Storage> ColumnLoan<'w, K, S> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn read(&mut self, tables: &'w [Table]) -> ColumnRead<'w, 'w, K, S> {
        let cells = S::as_ref(&self.body.share().cells);
        ColumnRead { cells, target: K::target(self.binding, tables) }
    }

    /// Like `read`, this shares the column.
    pub(crate) fn journal(&mut self) -> &'w Journal {
        &self.body.share().journal
    }

    /// Borrows the existing values for writing. The column's watch, if it has one, must have room
    /// for their flags.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn write(&mut self, tables: &'w [Table]) -> ColumnWrite<'w, 'w, K, S> {
        let body = self.body.take();
        self.view(body, tables)
    }

    /// The caller notes the write, once for the whole row.
    #[inline(always)]
    pub(crate) fn write_row(&mut self, slot: usize, tables: &'w [Table]) -> K::ItemMut<'w, 'w> {
        let body = self.body.take();
        self.view(body, tables).item(slot)
    }

    /// Borrows the existing values for one of a rota's borrowers. The caller tells the journal.
    #[inline]
    pub(crate) fn stripe(
        &mut self,
        rota: &mut Rota,
        writes: bool,
        tables: &'w [Table],
    ) -> ColumnStripe<'w, K, S> {
        let (written, target) = (self.written(tables), K::target(self.binding, tables));
        let (striped, home) = self.striped.get_or_insert_with(|| {
            let Body { cells, home, .. } = self.body.take();
            (Striped::new(cells, rota), home)
        });
        ColumnStripe { cells: striped.lend(rota, writes), written, home, target }
    }

    #[inline(always)]
    fn written(&self, tables: &'w [Table]) -> &'w SlotSet {
        if K::WATCHED { &self.binding.watch(tables).written } else { &UNWATCHED }
    }

    #[inline(always)]
    fn view(&self, body: &'w mut Body<K, S>, tables: &'w [Table]) -> ColumnWrite<'w, 'w, K, S> {
        ColumnWrite {
            cells: S::as_mut(&mut body.cells),
            written: self.written(tables),
            home: &body.home,
            journal: body.journal.if_read(),
            target: K::target(self.binding, tables),
        }
    }
}

impl<'w, K: Kind> ColumnLoan<'w, K, Paged> {
    /// Like `write`, but the borrower can also add and remove values, in slots below `len`.
    pub(crate) fn edit(&mut self, len: usize, all: &'w [Table]) -> ColumnWrite<'w, 'w, K, Paged> {
        let body = self.body.take();
        body.cells.grow(len);
        if let Some(journal) = body.journal.if_read() {
            journal.note_all();
        }
        self.view(body, all)
    }

    /// `edit`, for a run of tiles.
    pub(crate) fn stripe_to_edit(
        &mut self,
        len: usize,
        rota: &mut Rota,
        tables: &'w [Table],
    ) -> ColumnStripe<'w, K, Paged> {
        if let Loan::Free(body) = &mut self.body {
            body.cells.grow(len);
        }
        self.stripe(rota, true, tables)
    }
}
