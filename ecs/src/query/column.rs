//! The terms `pos` and `mut pos`.

use std::marker::PhantomData;
use std::ops::Range;

use super::{Lend, Shape, Term};
use crate::names::access::{Accesses, Mode, Part};
use crate::storage::bits::{SlotSet, WORD};
use crate::storage::{FlagBuffers, Storage};
use crate::table::{ColumnRead, ColumnWrite, Journal, Kind, ReadRun, Table, WriteRun};
use crate::world::{
    ColumnIn, ColumnName, Commit, Layout, Lender, Phase, State, Unsettled, column_access,
};

type Stored<F> = <<F as ColumnName>::Kind as Kind>::Stored;
type Target<'w, F> = <<F as ColumnName>::Kind as Kind>::Target<'w>;

#[doc(hidden)]
pub struct Read<F>(PhantomData<F>);

impl<F: ColumnName> Term for Read<F> {
    type Item<'w, 'q> = <F::Kind as Kind>::Item<'w, 'q>;
    type Slices<'w, 'q> = <F::Kind as Kind>::Slice<'w, 'q>;
    type Shared = Self;
    type View<'w, 'q> = ColumnRead<'w, 'q, F::Kind, F::Storage>;
    type Run<'w, 'q> = ReadRun<'q, Stored<F>, Target<'w, F>>;
    const ACCESSES: &'static Accesses =
        &Accesses::One(column_access::<F>(Mode::Read, Part::Values));
    const SHAPE: Shape =
        Shape { paged: F::Storage::PAGED, packs: F::Storage::PAGED, ..Shape::PLAIN };

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        view.shorten()
    }

    #[inline(always)]
    fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> Self::View<'w, 's> {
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
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        F::Kind::slice(view.run(slots))
    }

    #[inline(always)]
    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        _: &mut FlagBuffers<'q>,
    ) -> Self::Run<'w, 'q> {
        view.run(slots)
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        run.pop::<F::Kind>()
    }

    #[inline(always)]
    fn row<'w, 's>(
        run: &'s mut Self::Run<'w, '_>,
        nth: usize,
        _: &mut FlagBuffers<'s>,
    ) -> Self::Item<'w, 's> {
        run.row::<F::Kind>(nth)
    }

    #[inline(always)]
    fn is_adjacent(view: &Self::View<'_, '_>, words: Range<usize>) -> bool {
        !F::Storage::PAGED || Some(words.len() * WORD) == Self::packed_len(view, words)
    }

    #[inline(always)]
    fn packed_len(view: &Self::View<'_, '_>, words: Range<usize>) -> Option<usize> {
        view.packed_len(words)
    }

    #[inline(always)]
    fn packed_run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        words: Range<usize>,
        len: usize,
    ) -> Self::Run<'w, 'q> {
        view.packed_run(words, len)
    }

    #[inline(always)]
    fn focus(view: &mut Self::View<'_, '_>, first: usize) {
        view.focus(first);
    }
}

impl<W: Layout, C, F: ColumnIn<W>> Lend<W, C> for Read<F> {
    #[inline(always)]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        lender.read::<F>()
    }
}

/// `R` is its read-only form.
#[doc(hidden)]
pub struct Write<F, R = Read<F>>(PhantomData<(F, R)>);

/// A term that reads the column `F`, and can do so through a view that writes it.
pub trait Reads<F: ColumnName>: Term<Shared = Self> {
    fn through<'v: 'w, 'w, 's>(
        view: &'s ColumnWrite<'v, '_, F::Kind, F::Storage>,
    ) -> Self::View<'w, 's>;
}

impl<F: ColumnName> Reads<F> for Read<F> {
    #[inline(always)]
    fn through<'v: 'w, 'w, 's>(
        view: &'s ColumnWrite<'v, '_, F::Kind, F::Storage>,
    ) -> Self::View<'w, 's> {
        view.share()
    }
}

impl<F: ColumnName, Reader: Reads<F>> Term for Write<F, Reader> {
    type Item<'w, 'q> = <F::Kind as Kind>::ItemMut<'w, 'q>;
    type Slices<'w, 'q> = <F::Kind as Kind>::SliceMut<'w, 'q>;
    type Shared = Reader;
    type View<'w, 'q> = ColumnWrite<'w, 'q, F::Kind, F::Storage>;
    type Run<'w, 'q> = WriteRun<'q, Stored<F>, Target<'w, F>>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(column_access::<F>(Mode::Write, Part::Values)),
        if F::Kind::WATCHED {
            &Accesses::One(column_access::<F>(Mode::Deferred, Part::Watch))
        } else {
            Accesses::NONE
        },
    ]);
    const SHAPE: Shape = Shape {
        flag_sets: F::Kind::WATCHED as usize,
        writes_values: true,
        packs: F::Storage::PAGED && !F::Kind::WATCHED,
        ..Read::<F>::SHAPE
    };

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        view.reborrow()
    }

    #[inline(always)]
    fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> Reader::View<'w, 's> {
        Reader::through(view)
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
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        F::Kind::slice_mut(view.run(slots, &mut Default::default()))
    }

    #[inline(always)]
    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        buffers: &mut FlagBuffers<'q>,
    ) -> Self::Run<'w, 'q> {
        view.run(slots, buffers)
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        run.pop::<F::Kind>()
    }

    #[inline(always)]
    fn row<'w, 's>(
        run: &'s mut Self::Run<'w, '_>,
        nth: usize,
        buffers: &mut FlagBuffers<'s>,
    ) -> Self::Item<'w, 's> {
        run.row::<F::Kind>(nth, buffers)
    }

    #[inline(always)]
    fn unaliased<'w, 'q, R>(
        run: Self::Run<'w, 'q>,
        then: impl FnOnce(Self::Run<'w, 'q>) -> R,
    ) -> R {
        run.unaliased::<F::Storage, R>(then)
    }

    #[inline(always)]
    fn is_adjacent(view: &Self::View<'_, '_>, words: Range<usize>) -> bool {
        !F::Storage::PAGED || Some(words.len() * WORD) == Self::packed_len(view, words)
    }

    #[inline(always)]
    fn packed_len(view: &Self::View<'_, '_>, words: Range<usize>) -> Option<usize> {
        view.share_from().0.packed_len(words)
    }

    #[inline(always)]
    fn packed_run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        words: Range<usize>,
        len: usize,
    ) -> Self::Run<'w, 'q> {
        view.packed_run(words, len)
    }

    #[inline(always)]
    fn focus(view: &mut Self::View<'_, '_>, first: usize) {
        view.focus(first);
    }

    #[inline(always)]
    fn journals<'q>(
        view: &mut Self::View<'_, 'q>,
        visit: &mut impl FnMut(&mut Option<&'q mut Journal>),
    ) {
        visit(&mut view.journal);
    }

    #[inline(always)]
    fn flag_sets(view: &Self::View<'_, '_>, visit: &mut impl FnMut(&SlotSet)) {
        if F::Kind::WATCHED {
            visit(view.written);
        }
    }
}

impl<W: Layout, C, F: ColumnIn<W>> Lend<W, C> for Write<F> {
    #[inline(always)]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        let tables = lender.shared.tables;
        F::loan(lender.loans()).write(tables)
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        if const { F::Kind::WATCHED } {
            commit_watch(F::TABLE, F::column(&state.store).binding.watch, state, commit.phase);
        }
    }
}

#[inline]
fn commit_watch<W: Layout>(table: usize, watch: Option<usize>, state: &mut State<W>, phase: Phase) {
    let Some(watch) = watch else { return };
    if phase == Phase::Prepare {
        let Table { rows, watches, .. } = &mut state.tables[table];
        watches[watch].lend(0..rows.len());
    } else if phase == Phase::LetGo {
        state.unsettled = Unsettled::Anything;
    } else if phase == Phase::Settle {
        state.settle_watch(table, watch);
    }
}
