//! A query over several archetypes: their slots laid end to end.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::source::{QueryKey, Several};
use super::term::stepped;
use super::{Gait, Lend, Shape, SharedView, Source, Term};
use crate::names::access::Accesses;
use crate::storage::bits::{BLOCK, WORD};
use crate::world::{Commit, Layout, Lender, State};

#[doc(hidden)]
pub struct Either<L, R>(PhantomData<(L, R)>);

#[derive(Clone, Copy)]
pub struct EitherView<L, R> {
    pub(crate) left: L,
    pub(crate) right: R,
    /// Where the right side's slots start: at a block's start, past a gap that ends every run.
    pub(crate) offset: usize,
}

impl<L, R> EitherView<L, R> {
    #[inline(always)]
    pub(crate) fn new(left_end: usize, left: L, right: R) -> Self {
        Self { left, right, offset: (left_end / BLOCK + 1) * BLOCK }
    }

    #[inline(always)]
    fn sides(&self, slots: &Range<usize>) -> [Range<usize>; 2] {
        let left = slots.start.min(self.offset)..slots.end.min(self.offset);
        [left, slots.start.saturating_sub(self.offset)..slots.end.saturating_sub(self.offset)]
    }
}

/// Terms that yield the same types as `L`.
#[diagnostic::on_unimplemented(
    message = "the archetypes of this query do not yield the same types",
    label = "each needs the columns with one type, and `mut` ones with the same `#[ecs(..)]`"
)]
pub trait Alike<L: Term>:
    for<'w, 'q> Term<Item<'w, 'q> = L::Item<'w, 'q>, Slices<'w, 'q> = L::Slices<'w, 'q>>
{
}

impl<L: Term, R> Alike<L> for R where
    R: for<'w, 'q> Term<Item<'w, 'q> = L::Item<'w, 'q>, Slices<'w, 'q> = L::Slices<'w, 'q>>
{
}

impl<L: Term, R: Alike<L, Shared: Alike<L::Shared>>> Term for Either<L, R> {
    type Item<'w, 'q> = L::Item<'w, 'q>;
    type Slices<'w, 'q> = L::Slices<'w, 'q>;
    type Shared = Either<L::Shared, R::Shared>;
    type View<'w, 'q> = EitherView<L::View<'w, 'q>, R::View<'w, 'q>>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[L::ACCESSES, R::ACCESSES]);
    const SHAPE: Shape = L::SHAPE.or(R::SHAPE);
    stepped!(run);

    #[inline(always)]
    fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> SharedView<'w, 's, Self> {
        EitherView { left: L::share(&view.left), right: R::share(&view.right), offset: view.offset }
    }

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        let (left, right) = (L::reborrow(&mut view.left), R::reborrow(&mut view.right));
        EitherView { left, right, offset: view.offset }
    }

    #[inline]
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
        let [left, right] = view.sides(&(0..end));
        let (left, right) =
            (L::split(&mut view.left, left.end), R::split(&mut view.right, right.end));
        EitherView { left, right, offset: view.offset }
    }

    #[inline]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        match slot.checked_sub(view.offset) {
            None => L::item(&mut view.left, slot),
            Some(slot) => R::item(&mut view.right, slot),
        }
    }

    #[inline]
    fn summary(view: &Self::View<'_, '_>, block: usize) -> u64 {
        match block.checked_sub(view.offset / BLOCK) {
            None => L::summary(&view.left, block),
            Some(block) => R::summary(&view.right, block),
        }
    }

    #[inline]
    fn words<const N: usize>(view: &Self::View<'_, '_>, first: usize) -> [u64; N] {
        match first.checked_sub(view.offset / WORD) {
            None => L::words(&view.left, first),
            Some(first) => R::words(&view.right, first),
        }
    }

    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        let [left, right] = view.sides(&slots);
        if right.is_empty() {
            L::slices(&mut view.left, left)
        } else {
            R::slices(&mut view.right, right)
        }
    }
}

impl<L: Source, R: Source + Alike<L, Shared: Alike<L::Shared>>> Source for Either<L, R> {
    type Of = Several;

    #[inline(always)]
    fn end(view: &Self::View<'_, '_>) -> usize {
        view.offset + R::end(&view.right)
    }

    fn count(view: &Self::View<'_, '_>, slots: Range<usize>) -> usize {
        let [left, right] = view.sides(&slots);
        L::count(&view.left, left) + R::count(&view.right, right)
    }

    #[inline(always)]
    fn locate<Of>(view: &Self::View<'_, '_>, key: impl QueryKey<Of>) -> Option<usize> {
        L::locate(&view.left, key).or_else(|| Some(view.offset + R::locate(&view.right, key)?))
    }

    /// Asks each side, since a slot among all archetypes would have to be taken apart again.
    #[inline(always)]
    fn item_of<'w, 'q, Of>(
        view: Self::View<'w, 'q>,
        key: impl QueryKey<Of>,
    ) -> Option<L::Item<'w, 'q>> {
        match L::item_of(view.left, key) {
            None => R::item_of(view.right, key),
            found => found,
        }
    }

    #[inline(always)]
    fn note_row(view: &mut Self::View<'_, '_>, slot: usize) {
        match slot.checked_sub(view.offset) {
            None => L::note_row(&mut view.left, slot),
            Some(slot) => R::note_row(&mut view.right, slot),
        }
    }

    #[inline(always)]
    fn note_matches(view: &mut Self::View<'_, '_>) {
        L::note_matches(&mut view.left);
        R::note_matches(&mut view.right);
    }

    #[inline(always)]
    fn for_each<'w, V: Simd>(
        pace: (V, &Gait),
        view: Self::View<'w, '_>,
        slots: Range<usize>,
        f: &mut impl for<'s> FnMut(L::Item<'w, 's>),
    ) {
        let [left, right] = view.sides(&slots);
        L::for_each(pace, view.left, left, f);
        R::for_each(pace, view.right, right, f);
    }

    #[inline(always)]
    fn for_all<'w, V: Simd>(
        pace: (V, &Gait),
        view: &mut Self::View<'w, '_>,
        f: &mut impl for<'s> FnMut(L::Item<'w, 's>),
    ) {
        L::for_all(pace, &mut view.left, f);
        R::for_all(pace, &mut view.right, f);
    }

    #[inline(always)]
    fn fold<'w, 'q, V: Simd, B>(
        simd: V,
        view: Self::View<'w, 'q>,
        slots: Range<usize>,
        init: B,
        f: &mut impl FnMut(B, L::Item<'w, 'q>) -> B,
    ) -> B {
        let [left, right] = view.sides(&slots);
        R::fold(simd, view.right, right, L::fold(simd, view.left, left, init, f), f)
    }
}

impl<W: Layout, C, L: Source + Lend<W, C>, R> Lend<W, C> for Either<L, R>
where
    R: Lend<W, C> + Alike<L, Shared: Alike<L::Shared>>,
{
    #[inline(always)]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        let left = L::lend(lender);
        EitherView::new(L::end(&left), left, R::lend(lender))
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        L::commit(state, commit);
        R::commit(state, commit);
    }
}
