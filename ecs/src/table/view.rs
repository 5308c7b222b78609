//! A column borrowed for reading or writing, and runs of its rows.

use std::ops::Range;

use super::kind::CloneKind;
use super::{Kind, Rows};
use crate::bits::SlotSet;
use crate::storage::{Flag, FlagBuffer, FlagRun, Paged, Storage, pop_mut};

pub struct ColumnRead<'w, 'q, K: Kind, S: Storage> {
    pub(super) cells: S::Ref<'q, K::Stored>,
    pub(super) target: &'w Rows,
}

impl<'w, 'q, K: Kind, S: Storage> ColumnRead<'w, 'q, K, S> {
    #[inline(always)]
    pub(crate) fn shorten(&self) -> ColumnRead<'w, '_, K, S> {
        ColumnRead { cells: S::shorten(self.cells), target: self.target }
    }

    #[inline(always)]
    pub(crate) fn duplicate(&self) -> Self {
        Self { cells: self.cells, target: self.target }
    }

    #[inline(always)]
    pub(crate) fn focus(&mut self, word: usize) {
        S::focus(&mut self.cells, word);
    }

    #[inline(always)]
    pub(crate) fn stored(&self, slot: usize) -> &'q K::Stored {
        S::at(self.cells, slot)
    }

    #[inline(always)]
    pub(crate) fn show(&self, slot: usize) -> K::Ref<'q> {
        K::show(self.stored(slot), self.target)
    }

    pub(crate) fn cloned(&self, slot: usize) -> K::Value
    where
        K: CloneKind,
    {
        K::cloned(self.stored(slot), self.target)
    }

    #[inline(always)]
    pub(crate) fn item(&self, slot: usize) -> K::Item<'w, 'q> {
        K::item(self.stored(slot), self.target)
    }

    #[inline(always)]
    pub(crate) fn run(&self, slots: Range<usize>) -> ReadRun<'w, 'q, K> {
        ReadRun { stored: S::slice(self.cells, slots), target: self.target }
    }
}

pub struct ColumnWrite<'w, 'q, K: Kind, S: Storage> {
    pub(super) cells: S::Mut<'q, K::Stored>,
    pub(crate) written: &'q SlotSet,
    pub(super) home: &'q K::Home,
    pub(super) target: &'w Rows,
}

impl<'w, 'q, K: Kind, S: Storage> ColumnWrite<'w, 'q, K, S> {
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> ColumnWrite<'w, '_, K, S> {
        let cells = S::reborrow(&mut self.cells);
        ColumnWrite { cells, written: self.written, home: self.home, target: self.target }
    }

    #[inline(always)]
    pub(crate) fn share(&self) -> ColumnRead<'w, '_, K, S> {
        ColumnRead { cells: S::share(&self.cells), target: self.target }
    }

    #[inline(always)]
    pub(crate) fn focus(&mut self, word: usize) {
        S::focus_mut(&mut self.cells, word);
    }

    #[inline(always)]
    pub(crate) fn split(&mut self, end: usize) -> Self {
        Self {
            cells: S::split(&mut self.cells, end),
            written: self.written,
            home: self.home,
            target: self.target,
        }
    }

    #[inline(always)]
    pub(crate) fn item(&mut self, slot: usize) -> K::ItemMut<'w, 'q> {
        let stored = &mut S::slice_mut(&mut self.cells, slot..slot + 1)[0];
        K::item_mut(stored, self.target, Flag::new(self.written, slot))
    }

    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        slots: Range<usize>,
        buffer: Option<&'q mut FlagBuffer>,
    ) -> WriteRun<'w, 'q, K> {
        let written = FlagRun::new(self.written, slots.clone(), buffer);
        WriteRun { stored: S::slice_mut(&mut self.cells, slots), written, target: self.target }
    }
}

impl<K: Kind> ColumnWrite<'_, '_, K, Paged> {
    #[inline]
    pub(crate) fn put(&mut self, slot: usize, value: K::Value) {
        self.cells.put(slot, K::store(value, self.target, self.home));
        self.mark(slot);
    }

    #[inline]
    pub(crate) fn assign(&mut self, slot: usize, value: K::Value) {
        self.mark(slot);
        K::assign(&mut self.cells.reborrow().slice_mut(slot..slot + 1)[0], value, self.target);
    }

    #[inline]
    pub(crate) fn take(&mut self, slot: usize) -> Option<K::Taken> {
        let stored = self.cells.take(slot)?;
        self.mark(slot);
        Some(K::take(stored, self.target))
    }

    #[inline]
    fn mark(&self, slot: usize) {
        if K::WATCHED {
            Flag::new(self.written, slot).set(true);
        }
    }
}

/// The items of consecutive rows of a column that has no plain slice to show.
pub struct ReadRun<'w, 'q, K: Kind> {
    pub(super) stored: &'q [K::Stored],
    target: &'w Rows,
}

impl<'w, 'q, K: Kind> ReadRun<'w, 'q, K> {
    #[inline(always)]
    pub(crate) fn pop(&mut self) -> K::Item<'w, 'q> {
        let [first, rest @ ..] = self.stored else { unreachable!("the run has ended") };
        self.stored = rest;
        K::item(first, self.target)
    }
}

/// Like [`ReadRun`], for writing.
pub struct WriteRun<'w, 'q, K: Kind> {
    pub(super) stored: &'q mut [K::Stored],
    written: FlagRun<'q>,
    target: &'w Rows,
}

impl<'w, 'q, K: Kind> WriteRun<'w, 'q, K> {
    #[inline(always)]
    pub(crate) fn pop(&mut self) -> K::ItemMut<'w, 'q> {
        K::item_mut(pop_mut(&mut self.stored), self.target, self.written.pop())
    }
}

macro_rules! iterate {
    ($($run:ident => $item:ident),*) => {$(
        impl<'w, 'q, K: Kind> Iterator for $run<'w, 'q, K> {
            type Item = K::$item<'w, 'q>;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                (!self.stored.is_empty()).then(|| self.pop())
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.stored.len(), Some(self.stored.len()))
            }
        }

        impl<K: Kind> ExactSizeIterator for $run<'_, '_, K> {}
    )*};
}

iterate!(ReadRun => Item, WriteRun => ItemMut);
