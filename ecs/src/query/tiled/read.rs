//! Reading a column that another system of the run may write.

use std::marker::PhantomData;
use std::ops::Range;

use super::{LendTiles, TileView, Tiled, Tiling};
use crate::names::access::Accesses;
use crate::query::column::Reads;
use crate::query::{Read, Shape, Term};
use crate::storage::Storage;
use crate::storage::{FlagBuffers, Turn};
use crate::table::{ColumnRead, ColumnStripe, ColumnWrite, Kind};
use crate::world::{ColumnIn, ColumnName, Layout, Lender};

pub enum ReadLoan<'w, K: Kind, S: Storage> {
    Whole(ColumnRead<'w, 'w, K, S>),
    Striped(ColumnStripe<'w, K, S>),
}

impl<W: Layout, F: ColumnIn<W>> LendTiles<W> for Read<F> {
    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        let (tables, loan) = (lender.shared.tables, F::loan(lender.loans()));
        if tiling.written.contains(loan.binding.number) {
            ReadLoan::Striped(loan.stripe(&mut tiling.rota, false, tables))
        } else {
            ReadLoan::Whole(loan.read(tables))
        }
    }
}

impl<F: ColumnName> Tiled for Read<F> {
    type InTile = ReadFrom<F>;
    type Lent<'w> = ReadLoan<'w, F::Kind, F::Storage>;

    #[inline(always)]
    fn prefetch(lent: &Self::Lent<'_>, slot: usize) {
        match lent {
            ReadLoan::Whole(column) => column.prefetch(slot),
            ReadLoan::Striped(stripe) => stripe.prefetch(slot),
        }
    }

    #[inline(always)]
    fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self> {
        let (column, base) = match lent {
            ReadLoan::Whole(column) => column.window(turn.slots()),
            ReadLoan::Striped(stripe) => stripe.read(turn),
        };
        ColumnFrom(column, base)
    }
}

/// `Read`, through a view that starts at some slot, since others write the slots before it.
/// A payload's view always starts at zero.
pub struct ReadFrom<F>(PhantomData<F>);

/// A column, and the slot that it numbers zero.
pub struct ColumnFrom<'w, 'q, K: Kind, S: Storage>(ColumnRead<'w, 'q, K, S>, usize);

impl<'q, K: Kind, S: Storage> ColumnFrom<'_, 'q, K, S> {
    #[inline(always)]
    pub(crate) fn stored(&self, slot: usize) -> &'q K::Stored {
        self.0.stored(slot - self.1)
    }
}

impl<F: ColumnName> Reads<F> for ReadFrom<F> {
    #[inline(always)]
    fn through<'v: 'w, 'w, 's>(
        view: &'s ColumnWrite<'v, '_, F::Kind, F::Storage>,
    ) -> Self::View<'w, 's> {
        let (column, base) = view.share_from();
        ColumnFrom(column, base)
    }
}

#[inline(always)]
fn shifted(slots: Range<usize>, base: usize) -> Range<usize> {
    slots.start.wrapping_sub(base)..slots.end.wrapping_sub(base)
}

impl<F: ColumnName> Term for ReadFrom<F> {
    type Item<'w, 'q> = <Read<F> as Term>::Item<'w, 'q>;
    type Slices<'w, 'q> = <Read<F> as Term>::Slices<'w, 'q>;
    type Shared = Self;
    type View<'w, 'q> = ColumnFrom<'w, 'q, F::Kind, F::Storage>;
    type Run<'w, 'q> = <Read<F> as Term>::Run<'w, 'q>;
    const ACCESSES: &'static Accesses = Read::<F>::ACCESSES;
    const SHAPE: Shape = Read::<F>::SHAPE;

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        Self::share(view)
    }

    #[inline(always)]
    fn share<'v: 'w, 'w, 's>(
        ColumnFrom(column, base): &'s Self::View<'v, '_>,
    ) -> Self::View<'w, 's> {
        ColumnFrom(column.shorten(), *base)
    }

    #[inline(always)]
    fn split<'w, 'q>(
        ColumnFrom(column, base): &mut Self::View<'w, 'q>,
        _: usize,
    ) -> Self::View<'w, 'q> {
        ColumnFrom(column.duplicate(), *base)
    }

    #[inline(always)]
    fn item<'w, 'q>(
        ColumnFrom(column, base): &mut Self::View<'w, 'q>,
        slot: usize,
    ) -> Self::Item<'w, 'q> {
        column.item(slot - *base)
    }

    #[inline(always)]
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        Read::<F>::slices(&mut view.0, shifted(slots, view.1))
    }

    #[inline(always)]
    fn run<'w, 'q>(
        ColumnFrom(column, base): &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        _: &mut FlagBuffers<'q>,
    ) -> Self::Run<'w, 'q> {
        column.run(shifted(slots, *base))
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        Read::<F>::pop(run)
    }

    #[inline(always)]
    fn row<'w, 's>(
        run: &'s mut Self::Run<'w, '_>,
        nth: usize,
        buffers: &mut FlagBuffers<'s>,
    ) -> Self::Item<'w, 's> {
        Read::<F>::row(run, nth, buffers)
    }

    #[inline(always)]
    fn is_adjacent(ColumnFrom(column, _): &Self::View<'_, '_>, words: Range<usize>) -> bool {
        Read::<F>::is_adjacent(column, words)
    }

    #[inline(always)]
    fn packed_len(
        ColumnFrom(column, _): &Self::View<'_, '_>,
        words: Range<usize>,
    ) -> Option<usize> {
        column.packed_len(words)
    }

    #[inline(always)]
    fn packed_run<'w, 'q>(
        ColumnFrom(column, _): &mut Self::View<'w, 'q>,
        words: Range<usize>,
        len: usize,
    ) -> Self::Run<'w, 'q> {
        column.packed_run(words, len)
    }

    #[inline(always)]
    fn focus(ColumnFrom(column, base): &mut Self::View<'_, '_>, first: usize) {
        column.focus(first - *base);
    }
}
