//! A query over several archetypes: their slots laid end to end.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::key::{Locate, Several};
use super::{Commit, Fetch, Lend, Lending, Peek, Share, Slice, Source};
use crate::access::Accesses;
use crate::bits::{BLOCK, WORD};
use crate::world::{Layout, State};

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

impl<L: Source, R> Fetch for Either<L, R>
where
    R: Source + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
{
    type View<'w, 'q> = EitherView<L::View<'w, 'q>, R::View<'w, 'q>>;
    type Item<'w, 'q> = L::Item<'w, 'q>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[L::ACCESSES, R::ACCESSES]);
    const FILTERS: bool = true;
    const PAGED: bool = L::PAGED || R::PAGED;

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        let (left, right) = (L::reborrow(&mut view.left), R::reborrow(&mut view.right));
        EitherView { left, right, offset: view.offset }
    }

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
    fn word(view: &Self::View<'_, '_>, word: usize) -> u64 {
        match word.checked_sub(view.offset / WORD) {
            None => L::word(&view.left, word),
            Some(word) => R::word(&view.right, word),
        }
    }
}

impl<L: Source + Slice, R> Slice for Either<L, R>
where
    R: Source + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
    R: for<'w, 'q> Slice<Slices<'w, 'q> = L::Slices<'w, 'q>>,
{
    type Slices<'w, 'q> = L::Slices<'w, 'q>;

    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        let [left, right] = view.sides(&slots);
        if right.is_empty() {
            L::slices(&mut view.left, left)
        } else {
            R::slices(&mut view.right, right)
        }
    }
}

impl<L: Source, R> Source for Either<L, R>
where
    R: Source + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
{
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
    fn locate(view: &Self::View<'_, '_>, key: impl Locate) -> Option<usize> {
        L::locate(&view.left, key).or_else(|| Some(view.offset + R::locate(&view.right, key)?))
    }

    #[inline(always)]
    fn for_each<'w, V: Simd>(
        simd: V,
        view: Self::View<'w, '_>,
        slots: Range<usize>,
        f: &mut impl for<'s> FnMut(L::Item<'w, 's>),
    ) {
        let [left, right] = view.sides(&slots);
        L::for_each(simd, view.left, left, f);
        R::for_each(simd, view.right, right, f);
    }

    #[inline(always)]
    fn for_all<'w, V: Simd>(
        simd: V,
        view: &mut Self::View<'w, '_>,
        f: &mut impl for<'s> FnMut(L::Item<'w, 's>),
    ) {
        L::for_all(simd, &mut view.left, f);
        R::for_all(simd, &mut view.right, f);
    }

    #[inline(always)]
    fn fold<'w, 'q, B>(
        view: Self::View<'w, 'q>,
        slots: Range<usize>,
        init: B,
        f: &mut impl FnMut(B, L::Item<'w, 'q>) -> B,
    ) -> B {
        let [left, right] = view.sides(&slots);
        R::fold(view.right, right, L::fold(view.left, left, init, f), f)
    }
}

impl<L: Source + Share<Shared: Source>, R> Share for Either<L, R>
where
    R: Source + Share + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
    R::Shared: Source + for<'w, 'q> Fetch<Item<'w, 'q> = <L::Shared as Fetch>::Item<'w, 'q>>,
{
    type Shared = Either<L::Shared, R::Shared>;

    #[inline(always)]
    fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> <Self::Shared as Fetch>::View<'w, 's> {
        EitherView { left: L::share(&view.left), right: R::share(&view.right), offset: view.offset }
    }
}

impl<W: Layout, L: Source + Peek<W>, R> Peek<W> for Either<L, R>
where
    R: Source + Peek<W> + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
{
    #[inline(always)]
    fn peek(state: &State<W>) -> Self::View<'_, '_> {
        let left = L::peek(state);
        EitherView::new(L::end(&left), left, R::peek(state))
    }
}

impl<W: Layout, L: Source + Lend<W>, R> Lend<W> for Either<L, R>
where
    R: Source + Lend<W> + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
{
    #[inline(always)]
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w> {
        let left = L::lend(loans, lending);
        EitherView::new(L::end(&left), left, R::lend(loans, lending))
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        L::commit(state, commit);
        R::commit(state, commit);
    }
}
