//! The term `maybe Asleep { .. }`.

use std::marker::PhantomData;

use super::term::stepped;
use super::{Has, Lend, Shape, SharedView, Term};
use crate::names::access::Accesses;
use crate::storage::bits::SlotSet;
use crate::table::Journal;
use crate::world::{Commit, Lender, State};
use crate::{Archetype, HasSubscription, Subscription};

/// The item of `T` for the members of `S`, and `None` for the other rows.
#[doc(hidden)]
pub struct Maybe<A, S, T>(PhantomData<(Has<A, S>, T)>);

impl<A: Archetype, S: Subscription, T: Term> Term for Maybe<A, S, T> {
    type Item<'w, 'q> = Option<T::Item<'w, 'q>>;
    type Shared = Maybe<A, S, T::Shared>;
    type View<'w, 'q> = (&'w SlotSet, T::View<'w, 'q>);
    const ACCESSES: &'static Accesses = &Accesses::All(&[T::ACCESSES, Has::<A, S>::ACCESSES]);
    const SHAPE: Shape = Shape { writes_values: T::SHAPE.writes_values, ..Shape::PLAIN };
    stepped!(run);
    stepped!(slices);

    #[inline(always)]
    fn reborrow<'w, 's>((members, view): &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        (members, T::reborrow(view))
    }

    #[inline(always)]
    fn share<'v: 'w, 'w, 's>((members, view): &'s Self::View<'v, '_>) -> SharedView<'w, 's, Self> {
        (members, T::share(view))
    }

    #[inline(always)]
    fn split<'w, 'q>((members, view): &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
        (members, T::split(view, end))
    }

    #[inline(always)]
    fn item<'w, 'q>((members, view): &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        if members.contains(slot) { Some(T::item(view, slot)) } else { None }
    }

    #[inline(always)]
    fn journals<'q>(
        (_, view): &mut Self::View<'_, 'q>,
        visit: &mut impl FnMut(&mut Option<&'q mut Journal>),
    ) {
        T::journals(view, visit);
    }
}

impl<W, C, A: Archetype, S: Subscription, T: Lend<W, C>> Lend<W, C> for Maybe<A, S, T>
where
    W: HasSubscription<A, S>,
{
    #[inline(always)]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        (<Has<A, S> as Lend<W, C>>::lend(lender), T::lend(lender))
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        T::commit(state, commit);
    }
}
