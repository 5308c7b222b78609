//! A column of any kind in any storage.

use std::ops::Range;

use super::rows::NO_ROWS;
use super::{
    CloneKind, ColumnRead, ColumnWrite, FieldInfo, History, Kind, LinkIndex, LinkMap, Remap, Rows,
};
use crate::bits::{SlotSet, ones};
use crate::id::RawId;
use crate::label::short_name;
use crate::storage::{Loan, Paged, Storage};

#[doc(hidden)]
pub struct Column<K: Kind, S: Storage> {
    body: Body<K, S>,
    notes: Notes,
}

/// What a writer borrows for itself.
struct Body<K: Kind, S: Storage> {
    cells: S::Cells<K::Stored>,
    home: K::Home,
    /// For a watched kind: the rows written since the last `settle`.
    written: SlotSet,
    /// Rises whenever the column is lent to a query for writing.
    edits: u64,
}

/// What stays fixed while a system runs, so that anyone may read it beside a writer.
#[derive(Default)]
pub struct Notes {
    /// For a link: the table that it points into.
    pub(crate) target: usize,
    /// For an indexed link: its place among the world's indexes.
    pub(crate) index: Option<usize>,
    pub(crate) history: History,
    tracked: bool,
}

impl Notes {
    #[inline(always)]
    fn target<'w, K: Kind>(&self, tables: &'w [Rows]) -> &'w Rows {
        if const { K::TARGET.is_some() } { &tables[self.target] } else { &NO_ROWS }
    }
}

impl<K: Kind, S: Storage> Default for Column<K, S> {
    fn default() -> Self {
        let body = Body {
            cells: Default::default(),
            home: Default::default(),
            written: SlotSet::new(),
            edits: 0,
        };
        Self { body, notes: Notes::default() }
    }
}

impl<K: Kind, S: Storage> Column<K, S> {
    #[inline(always)]
    pub fn lend(&mut self) -> ColumnLoan<'_, K, S> {
        ColumnLoan { body: Loan::new(&mut self.body), notes: &self.notes }
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, slot: usize, value: K::Value, tables: &[Rows]) {
        let stored = K::store(value, self.notes.target::<K>(tables), &self.body.home);
        S::put(&mut self.body.cells, slot, stored);
        if K::WATCHED {
            self.body.written.insert(slot);
        }
    }

    #[inline(always)]
    pub(crate) fn spare(&self) -> usize {
        S::spare(&self.body.cells)
    }

    #[inline(always)]
    pub(crate) fn read<'w>(&'w self, tables: &'w [Rows]) -> ColumnRead<'w, 'w, K, S> {
        ColumnRead { cells: S::as_ref(&self.body.cells), target: self.notes.target::<K>(tables) }
    }

    /// The target of the link in a slot, if the slot has a link and the link a target.
    pub(crate) fn link_at(&self, slot: usize, tables: &[Rows]) -> Option<RawId> {
        let target_slot = K::link_slot(S::get(&self.body.cells, slot)?)?;
        tables[self.notes.target].link_id_at(target_slot)
    }

    pub(crate) fn notes(&self) -> &Notes {
        &self.notes
    }

    pub(crate) fn unsettled(&self) -> &SlotSet {
        &self.body.written
    }

    /// Copies the values and their change marks. The column stays bound as it is.
    pub(crate) fn copy_from(&mut self, source: &Self)
    where
        K: CloneKind,
    {
        K::copy::<S>(&mut self.body.cells, &self.body.home, &source.body.cells);
        self.body.written.clone_from(&source.body.written);
        self.notes.history.clone_from(&source.notes.history);
    }

    /// Fills empty slots as `put` would, with what `store` makes of each value.
    pub(crate) fn fill<T>(
        &mut self,
        slots: impl Iterator<Item = usize> + Clone,
        values: impl Iterator<Item = T>,
        store: impl Fn(T, &K::Home) -> K::Stored,
    ) {
        let Body { cells, home, written, .. } = &mut self.body;
        S::fill(cells, slots.clone(), values.map(|value| store(value, home)));
        if K::WATCHED {
            slots.for_each(|slot| _ = written.insert(slot));
        }
    }
}

#[cfg(feature = "persist")]
impl<K: Kind, S: Storage> Column<K, S> {
    pub(crate) fn cells(&self) -> S::Ref<'_, K::Stored> {
        S::as_ref(&self.body.cells)
    }

    pub(crate) fn history_mut(&mut self) -> &mut History {
        &mut self.notes.history
    }

    /// Leaves the column bound and empty, and returns what it held.
    pub(crate) fn vacate(&mut self) -> Self {
        let notes = Notes { history: History::default(), ..self.notes };
        std::mem::replace(self, Self { notes, ..Self::default() })
    }
}

impl<K: Kind> Column<K, Paged> {
    #[inline(always)]
    pub(crate) fn take(&mut self, slot: usize, tables: &[Rows]) -> Option<K::Taken> {
        let stored = self.body.cells.take(slot)?;
        if K::WATCHED {
            self.body.written.insert(slot);
        }
        Some(K::take(stored, self.notes.target::<K>(tables)))
    }
}

/// What a world does to every column, whatever its type.
pub trait AnyColumn {
    fn bind(&mut self, field: &FieldInfo, target: usize, index: Option<usize>);
    /// Moves values. No user code runs.
    fn swap(&mut self, remap: &Remap);
    /// Drops values. If a destructor panics, another call carries on.
    fn truncate(&mut self, len: usize);
    /// Forgets which rows were written since the last `settle`.
    fn forget_writes(&mut self);
    /// Rewrites the column if it is a link into `table`.
    fn relink(&mut self, table: usize, map: &LinkMap);
    /// Records the writes to some words in the history and the index. `table` is the column's own.
    fn settle(&mut self, words: Range<usize>, table: usize, all: &[Rows], ix: &mut [LinkIndex]);
    fn reserve(&mut self, additional: usize);
    fn release_empty_pages(&mut self);
    fn shrink_to(&mut self, len: usize);
    fn bytes(&self, indexes: &[LinkIndex]) -> usize;
    fn type_name(&self) -> String;
}

impl<K: Kind, S: Storage> AnyColumn for Column<K, S> {
    fn bind(&mut self, field: &FieldInfo, target: usize, index: Option<usize>) {
        self.notes = Notes { target, index, history: History::default(), tracked: field.tracked };
    }

    fn swap(&mut self, remap: &Remap) {
        S::swap(&mut self.body.cells, &remap.swaps);
        if self.notes.tracked {
            self.notes.history.swap(&remap.swaps);
        }
    }

    fn truncate(&mut self, len: usize) {
        S::truncate(&mut self.body.cells, len);
    }

    fn forget_writes(&mut self) {
        self.body.written.truncate(0);
    }

    fn relink(&mut self, table: usize, map: &LinkMap) {
        if const { K::TARGET.is_some() } && self.notes.target == table {
            S::for_each_mut(&mut self.body.cells, |stored| K::relink(stored, map));
        }
    }

    fn settle(&mut self, words: Range<usize>, table: usize, all: &[Rows], ix: &mut [LinkIndex]) {
        if !K::WATCHED {
            return;
        }
        let now = self.notes.history.clock + 1;
        for (word, rows) in self.body.written.words_in(words) {
            self.body.written.store_word(word, 0);
            if self.notes.tracked {
                self.notes.history.clock = now;
                self.notes.history.stamp(word, rows, now);
            }
            let Some(index) = self.notes.index.map(|index| &mut ix[index]) else { continue };
            for slot in ones(word, rows & all[table].live_word(word)) {
                let child = all[table].id_at(slot).index;
                index.detach(child);
                if let Some(parent) = self.link_at(slot, all) {
                    index.attach(child, parent.index);
                }
            }
        }
    }

    fn reserve(&mut self, additional: usize) {
        S::reserve(&mut self.body.cells, additional);
    }

    fn release_empty_pages(&mut self) {
        S::release_empty_pages(&mut self.body.cells);
    }

    fn shrink_to(&mut self, len: usize) {
        S::shrink_to_fit(&mut self.body.cells);
        K::shrink_home(&self.body.home);
        self.body.written.shrink_to(0);
        self.notes.history.shrink_to(len);
    }

    fn bytes(&self, indexes: &[LinkIndex]) -> usize {
        let index = self.notes.index.map_or(0, |index| indexes[index].bytes());
        S::bytes(&self.body.cells)
            + K::home_bytes(&self.body.home)
            + self.body.written.bytes()
            + self.notes.history.bytes()
            + index
    }

    fn type_name(&self) -> String {
        short_name::<K::Value>()
    }
}

#[doc(hidden)]
pub struct ColumnLoan<'w, K: Kind, S: Storage> {
    body: Loan<'w, Body<K, S>>,
    pub(crate) notes: &'w Notes,
}

impl<'w, K: Kind, S: Storage> ColumnLoan<'w, K, S> {
    #[inline(always)]
    pub(crate) fn read(&mut self, tables: &'w [Rows]) -> ColumnRead<'w, 'w, K, S> {
        let cells = S::as_ref(&self.body.share().cells);
        ColumnRead { cells, target: self.notes.target::<K>(tables) }
    }

    /// Like `read`, this shares the column.
    #[cfg(feature = "spatial")]
    pub(crate) fn edits(&mut self) -> u64 {
        self.body.share().edits
    }

    /// For writing the values that are there, in slots below `len`.
    #[inline(always)]
    pub(crate) fn write(&mut self, len: usize, tables: &'w [Rows]) -> ColumnWrite<'w, 'w, K, S> {
        let body = self.body.take();
        body.edits += 1;
        self.view(body, len, tables)
    }

    /// The caller counts the edit, once for the whole row.
    #[inline(always)]
    pub(crate) fn write_row(&mut self, slot: usize, tables: &'w [Rows]) -> K::ItemMut<'w, 'w> {
        let body = self.body.take();
        self.view(body, slot + 1, tables).item(slot)
    }

    #[inline(always)]
    fn view(
        &self,
        body: &'w mut Body<K, S>,
        len: usize,
        tables: &'w [Rows],
    ) -> ColumnWrite<'w, 'w, K, S> {
        if K::WATCHED {
            body.written.grow(len);
        }
        let target = self.notes.target::<K>(tables);
        ColumnWrite {
            cells: S::as_mut(&mut body.cells),
            written: &body.written,
            home: &body.home,
            target,
        }
    }
}

impl<'w, K: Kind> ColumnLoan<'w, K, Paged> {
    /// For adding and removing values too.
    pub(crate) fn edit(&mut self, len: usize, tables: &'w [Rows]) -> ColumnWrite<'w, 'w, K, Paged> {
        let body = self.body.take();
        body.cells.grow(len);
        self.view(body, len, tables)
    }
}
