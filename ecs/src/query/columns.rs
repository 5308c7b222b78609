//! The terms `pos`, `mut pos` and `@tick(pos)`.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::fetch::{copied_view, simple_term};
use super::{Commit, Fetch, Lend, Lending, Peek, Phase, Share, Slice, Term};
use crate::access::{Access, Accesses, Mode, Part};
use crate::bits::SlotSet;
use crate::storage::{FlagBuffer, Storage};
use crate::table::{ColumnRead, ColumnWrite, History, Kind, ReadRun, Record, WriteRun};
use crate::world::{ColumnIn, ColumnName, Layout, State, TrackedColumn};

pub(crate) const fn column_access<F: ColumnName>(mode: Mode, part: Part) -> Access {
    let access = Access::new(mode, part, F::Table::LABEL);
    Access { subscription: F::SUBSCRIPTION, column: F::INFO.name, ..access }
}

#[doc(hidden)]
pub struct Read<F>(PhantomData<F>);

impl<F: ColumnName> Fetch for Read<F> {
    type View<'w, 'q> = ColumnRead<'w, 'q, F::Kind, F::Storage>;
    type Item<'w, 'q> = <F::Kind as Kind>::Item<'w, 'q>;
    const ACCESSES: &'static Accesses =
        &Accesses::One(column_access::<F>(Mode::Read, Part::Values));
    const PAGED: bool = F::Storage::PAGED;

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        view.shorten()
    }

    #[inline(always)]
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, _: usize) -> Self::View<'w, 'q> {
        view.duplicate()
    }

    #[inline(always)]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        view.item(slot)
    }

    #[inline(always)]
    fn focus(view: &mut Self::View<'_, '_>, word: usize) {
        view.focus(word);
    }
}

impl<F: ColumnName> Slice for Read<F> {
    type Slices<'w, 'q> = <F::Kind as Kind>::Slice<'w, 'q>;

    #[inline(always)]
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        F::Kind::slice(view.run(slots))
    }
}

impl<F: ColumnName> Term for Read<F> {
    type Run<'w, 'q> = ReadRun<'w, 'q, F::Kind>;
    type Buffers = ();

    fn buffers() {}

    #[inline(always)]
    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        _: Option<&'q mut ()>,
    ) -> Self::Run<'w, 'q> {
        view.run(slots)
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        run.pop()
    }
}

impl<F: ColumnName> Share for Read<F> {
    type Shared = Self;

    #[inline(always)]
    fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> Self::View<'w, 's> {
        view.shorten()
    }
}

impl<W: Layout, F: ColumnIn<W>> Peek<W> for Read<F> {
    #[inline(always)]
    fn peek(state: &State<W>) -> Self::View<'_, '_> {
        F::column(&state.store).read(&state.tables)
    }
}

impl<W: Layout, F: ColumnIn<W>> Lend<W> for Read<F> {
    #[inline(always)]
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w> {
        F::loan(loans).read(lending.tables)
    }
}

#[doc(hidden)]
pub struct Write<F>(PhantomData<F>);

impl<F: ColumnName> Fetch for Write<F> {
    type View<'w, 'q> = ColumnWrite<'w, 'q, F::Kind, F::Storage>;
    type Item<'w, 'q> = <F::Kind as Kind>::ItemMut<'w, 'q>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(column_access::<F>(Mode::Write, Part::Values)),
        if F::Kind::WATCHED {
            &Accesses::One(column_access::<F>(Mode::Deferred, Part::Notes))
        } else {
            Accesses::NONE
        },
    ]);
    const PAGED: bool = F::Storage::PAGED;

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        view.reborrow()
    }

    #[inline(always)]
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
        view.split(end)
    }

    #[inline(always)]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        view.item(slot)
    }

    #[inline(always)]
    fn focus(view: &mut Self::View<'_, '_>, word: usize) {
        view.focus(word);
    }
}

impl<F: ColumnName> Slice for Write<F> {
    type Slices<'w, 'q> = <F::Kind as Kind>::SliceMut<'w, 'q>;

    #[inline(always)]
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        F::Kind::slice_mut(view.run(slots, None))
    }
}

impl<F: ColumnName> Term for Write<F> {
    type Run<'w, 'q> = WriteRun<'w, 'q, F::Kind>;
    type Buffers = FlagBuffer;
    const BUFFERED: bool = F::Kind::WATCHED;

    #[inline(always)]
    fn buffers() -> FlagBuffer {
        FlagBuffer::default()
    }

    #[inline(always)]
    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        buffer: Option<&'q mut FlagBuffer>,
    ) -> Self::Run<'w, 'q> {
        view.run(slots, if Self::BUFFERED { buffer } else { None })
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        run.pop()
    }

    #[inline(always)]
    fn load<V: Simd>(simd: V, view: &Self::View<'_, '_>, word: usize, buffer: &mut FlagBuffer) {
        if Self::BUFFERED {
            buffer.load(simd, view.written, word);
        }
    }

    #[inline(always)]
    fn store<V: Simd>(simd: V, view: &Self::View<'_, '_>, word: usize, buffer: &FlagBuffer) {
        if Self::BUFFERED {
            buffer.store(simd, view.written, word);
        }
    }
}

impl<F: ColumnName> Share for Write<F> {
    type Shared = Read<F>;

    #[inline(always)]
    fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> ColumnRead<'w, 's, F::Kind, F::Storage> {
        view.share()
    }
}

impl<W: Layout, F: ColumnIn<W>> Lend<W> for Write<F> {
    #[inline(always)]
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w> {
        F::loan(loans).write(lending.tables[F::TABLE].len(), lending.tables)
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Settle {
            state.settle_column::<F>();
        }
    }
}

#[doc(hidden)]
pub struct Tick<F>(PhantomData<F>);

impl<F: TrackedColumn> Fetch for Tick<F> {
    // The set has the rows that were written outside a workload, and will get the next tick.
    copied_view!((&'w History, Option<&'w SlotSet>));
    type Item<'w, 'q> = u64;
    const ACCESSES: &'static Accesses = &Accesses::One(column_access::<F>(Mode::Read, Part::Notes));

    #[inline(always)]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        match *view {
            (history, Some(unsettled)) if unsettled.contains(slot) => history.clock + 1,
            (history, _) => history.tick(slot),
        }
    }
}

simple_term!(<F: TrackedColumn> Tick<F>);

impl<W: Layout, F: TrackedColumn + ColumnIn<W>> Peek<W> for Tick<F> {
    fn peek(state: &State<W>) -> Self::View<'_, '_> {
        let column = F::column(&state.store);
        (&column.notes().history, Some(column.unsettled()))
    }
}

impl<W: Layout, F: TrackedColumn + ColumnIn<W>> Lend<W> for Tick<F> {
    fn lend<'w>(loans: &mut W::Loans<'w>, _: &mut Lending<'w>) -> Self::View<'w, 'w> {
        (&F::loan(loans).notes.history, None)
    }
}
