//! A column borrowed for reading or writing, and runs of its rows.

use std::ops::Range;

use super::{CloneKind, Journal, Kind, ReadRun, Steps, WriteRun};
use crate::runtime::simd::{prefetch, prefetch_address};
use crate::storage::bits::SlotSet;
use crate::storage::{Flag, FlagBuffers, FlagRun, Paged, Storage, Stripe, Turn, pop_mut};

const PACKED: &str = "`packed_len` has found them";

pub struct ColumnRead<'w, 'q, K: Kind, S: Storage> {
    pub(crate) cells: S::Ref<'q, K::Stored>,
    pub(super) target: K::Target<'w>,
}

impl<'w, 'q, K: Kind, S: Storage> ColumnRead<'w, 'q, K, S> {
    #[inline(always)]
    pub(crate) fn shorten<'v>(&self) -> ColumnRead<'v, '_, K, S>
    where
        'w: 'v,
    {
        ColumnRead { cells: S::shorten(self.cells), target: K::shorten(self.target) }
    }

    /// A view of some slots, and the slot that it numbers zero.
    #[inline(always)]
    pub(crate) fn window<'v>(&self, slots: Range<usize>) -> (ColumnRead<'v, '_, K, S>, usize)
    where
        'w: 'v,
    {
        let ColumnRead { cells, target } = self.shorten();
        let (cells, base) = S::narrow(cells, slots);
        (ColumnRead { cells, target }, base)
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, slot: usize) {
        if !S::PAGED {
            prefetch(self.stored(slot));
        }
    }

    #[inline(always)]
    pub(crate) fn duplicate(&self) -> Self {
        Self { cells: self.cells, target: self.target }
    }

    #[inline(always)]
    pub(crate) fn focus(&mut self, first: usize) {
        S::focus(&mut self.cells, first);
    }

    #[inline(always)]
    pub(crate) fn stored(&self, slot: usize) -> &'q K::Stored {
        S::at(self.cells, slot)
    }

    #[inline(always)]
    pub(crate) fn show(&self, slot: usize) -> K::Ref<'q> {
        K::show(self.stored(slot), self.target)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn cloned(&self, slot: usize) -> K::Value
    where
        K: CloneKind,
    {
        K::cloned(self.stored(slot), self.target)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn item(&self, slot: usize) -> K::Item<'w, 'q> {
        K::item(self.stored(slot), self.target)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn run(&self, slots: Range<usize>) -> ReadRun<'q, K::Stored, K::Target<'w>> {
        ReadRun { stored: S::slice(self.cells, slots), target: self.target }
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn packed_len(&self, words: Range<usize>) -> Option<usize> {
        S::packed(self.cells, words).map(<[_]>::len)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn packed_run(
        &self,
        words: Range<usize>,
        len: usize,
    ) -> ReadRun<'q, K::Stored, K::Target<'w>> {
        ReadRun { stored: &S::packed(self.cells, words).expect(PACKED)[..len], target: self.target }
    }
}

pub struct ColumnWrite<'w, 'q, K: Kind, S: Storage> {
    pub(super) cells: S::Mut<'q, K::Stored>,
    pub(crate) written: &'q SlotSet,
    pub(super) home: &'q K::Home,
    /// The column's journal, if that has a reader. Reborrowed and split views have none.
    pub(crate) journal: Option<&'q mut Journal>,
    pub(super) target: K::Target<'w>,
}

impl<'w, 'q, K: Kind, S: Storage> ColumnWrite<'w, 'q, K, S> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn reborrow(&mut self) -> ColumnWrite<'w, '_, K, S> {
        let Self { written, home, target, .. } = *self;
        ColumnWrite { cells: S::reborrow(&mut self.cells), written, home, journal: None, target }
    }

    #[inline(always)]
    pub(crate) fn share<'v>(&self) -> ColumnRead<'v, '_, K, S>
    where
        'w: 'v,
    {
        ColumnRead { cells: S::share(&self.cells), target: K::shorten(self.target) }
    }

    /// Like `share`, for a view that starts at any slot. It also returns the slot that it numbers zero.
    #[inline(always)]
    pub(crate) fn share_from<'v>(&self) -> (ColumnRead<'v, '_, K, S>, usize)
    where
        'w: 'v,
    {
        let (cells, base) = S::share_from(&self.cells);
        (ColumnRead { cells, target: K::shorten(self.target) }, base)
    }

    #[inline(always)]
    pub(crate) fn focus(&mut self, first: usize) {
        S::focus_mut(&mut self.cells, first);
    }

    #[inline(always)]
    pub(crate) fn split(&mut self, end: usize) -> Self {
        let Self { written, home, target, .. } = *self;
        Self { cells: S::split(&mut self.cells, end), written, home, journal: None, target }
    }

    #[inline(always)]
    pub(crate) fn stored(&mut self, slot: usize) -> (&'q mut K::Stored, Flag<'q>) {
        (&mut S::slice_mut(&mut self.cells, slot..slot + 1)[0], Flag::new(self.written, slot))
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn item(&mut self, slot: usize) -> K::ItemMut<'w, 'q> {
        let (stored, written) = self.stored(slot);
        K::item_mut(stored, self.target, written)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn run(
        &mut self,
        slots: Range<usize>,
        buffers: &mut FlagBuffers<'q>,
    ) -> WriteRun<'q, K::Stored, K::Target<'w>> {
        let mut none = FlagBuffers::default();
        let buffers = if K::WATCHED { buffers } else { &mut none };
        let written = FlagRun::new(self.written, slots.clone(), buffers);
        let stored = S::slice_mut(&mut self.cells, slots);
        WriteRun { stored, written, popped: 0, target: self.target }
    }

    /// Only for a column that nothing watches, since a packed run does not know its slots.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn packed_run(
        &mut self,
        words: Range<usize>,
        len: usize,
    ) -> WriteRun<'q, K::Stored, K::Target<'w>> {
        let stored = &mut S::packed_mut(&mut self.cells, words).expect(PACKED)[..len];
        let written = FlagRun::new(self.written, 0..0, &mut Default::default());
        WriteRun { stored, written, popped: 0, target: self.target }
    }
}

impl<K: Kind> ColumnWrite<'_, '_, K, Paged> {
    #[inline(always)]
    pub(crate) fn shorten(&mut self) -> ColumnWrite<'_, '_, K, Paged> {
        let ColumnWrite { cells, written, home, journal, target } = self.reborrow();
        ColumnWrite { cells, written, home, journal, target: K::shorten(target) }
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put(&mut self, slot: usize, value: K::Value) {
        self.cells.put(slot, K::store(value, self.target, self.home));
        self.mark(slot);
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn assign(&mut self, slot: usize, value: K::Value) {
        self.mark(slot);
        K::assign(&mut self.cells.reborrow().slice_mut(slot..slot + 1)[0], value, self.target);
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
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

/// A column that the systems of a run of tiles take turns on.
pub struct ColumnStripe<'w, K: Kind, S: Storage> {
    pub(super) cells: Stripe<'w, S, K::Stored>,
    pub(super) written: &'w SlotSet,
    pub(super) home: &'w K::Home,
    pub(super) target: K::Target<'w>,
}

impl<K: Kind, S: Storage> ColumnStripe<'_, K, S> {
    #[inline(always)]
    pub(crate) fn prefetch(&self, slot: usize) {
        self.cells.address(slot).into_iter().for_each(prefetch_address);
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn write<'t>(&'t self, turn: &mut Turn<'t>) -> ColumnWrite<'t, 't, K, S> {
        let Self { written, home, target, .. } = *self;
        let (cells, target) = (self.cells.claim(turn), K::shorten(target));
        ColumnWrite { cells, written, home, journal: None, target }
    }

    /// The view, and the slot that it numbers zero.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn read<'t>(&'t self, turn: &mut Turn<'t>) -> (ColumnRead<'t, 't, K, S>, usize) {
        let (cells, base) = self.cells.claim_shared(turn);
        (ColumnRead { cells, target: K::shorten(self.target) }, base)
    }
}

impl<'q, T, X: Copy> ReadRun<'q, T, X> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn pop<'w, K: Kind<Stored = T, Target<'w> = X>>(&mut self) -> K::Item<'w, 'q> {
        let [first, rest @ ..] = self.stored else { unreachable!("the run has ended") };
        self.stored = rest;
        K::item(first, self.target)
    }

    #[inline(always)]
    pub(crate) fn row<'w, K: Kind<Stored = T, Target<'w> = X>>(
        &self,
        nth: usize,
    ) -> K::Item<'w, '_> {
        K::item(&self.stored[nth], self.target)
    }

    pub(super) fn steps<'w, K: Kind<Stored = T, Target<'w> = X>>(
        self,
    ) -> Steps<Self, K::Item<'w, 'q>> {
        Steps::new(0..self.stored.len(), self, |run, row| K::item(&run.stored[row], run.target))
    }
}

impl<'q, T, X: Copy> WriteRun<'q, T, X> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn pop<'w, K: Kind<Stored = T, Target<'w> = X>>(&mut self) -> K::ItemMut<'w, 'q> {
        self.popped += 1;
        K::item_mut(pop_mut(&mut self.stored), self.target, self.written.pop())
    }

    #[inline(always)]
    pub(crate) fn row<'w, 's, K: Kind<Stored = T, Target<'w> = X>>(
        &'s mut self,
        nth: usize,
        buffers: &mut FlagBuffers<'s>,
    ) -> K::ItemMut<'w, 's> {
        let mut none = FlagBuffers::default();
        let written = self.written.row(nth, if K::WATCHED { buffers } else { &mut none });
        K::item_mut(&mut self.stored[nth], self.target, written)
    }

    #[inline(always)]
    pub(crate) fn unaliased<S: Storage, R>(self, then: impl FnOnce(Self) -> R) -> R {
        let Self { stored, written, popped, target } = self;
        S::unaliased(
            stored,
            #[inline(always)]
            move |stored| then(Self { stored, written, popped, target }),
        )
    }

    pub(super) fn steps<'w, K: Kind<Stored = T, Target<'w> = X>>(
        self,
    ) -> Steps<Self, K::ItemMut<'w, 'q>> {
        Steps::new(0..self.stored.len(), self, |run, row| {
            while run.popped < row {
                run.pop::<K>();
            }
            run.pop::<K>()
        })
    }
}
