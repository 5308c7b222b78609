//! The term `maybe Asleep { .. }`.

use std::marker::PhantomData;

use super::fetch::{stepped_run, stepped_slices};
use super::{Commit, Fetch, Lend, Lending, Peek, Share, Slice, Term};
use crate::access::Accesses;
use crate::bits::{WORD, bit};
use crate::world::{Layout, State};

/// The item of `T` where its filter matches, and `None` for the other rows.
#[doc(hidden)]
pub struct Maybe<T>(PhantomData<T>);

impl<T: Fetch> Fetch for Maybe<T> {
    type View<'w, 'q> = T::View<'w, 'q>;
    type Item<'w, 'q> = Option<T::Item<'w, 'q>>;
    const ACCESSES: &'static Accesses = T::ACCESSES;

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        T::reborrow(view)
    }

    #[inline(always)]
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
        T::split(view, end)
    }

    #[inline(always)]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        if T::word(view, slot / WORD) & bit(slot) == 0 { None } else { Some(T::item(view, slot)) }
    }
}

impl<T: Fetch> Slice for Maybe<T> {
    stepped_slices!();
}

impl<T: Fetch> Term for Maybe<T> {
    stepped_run!();
}

impl<T: Share> Share for Maybe<T> {
    type Shared = Maybe<T::Shared>;

    #[inline(always)]
    fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> <T::Shared as Fetch>::View<'w, 's> {
        T::share(view)
    }
}

impl<W: Layout, T: Peek<W>> Peek<W> for Maybe<T> {
    #[inline(always)]
    fn peek(state: &State<W>) -> Self::View<'_, '_> {
        T::peek(state)
    }
}

impl<W: Layout, T: Lend<W>> Lend<W> for Maybe<T> {
    #[inline(always)]
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w> {
        T::lend(loans, lending)
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        T::commit(state, commit);
    }
}
