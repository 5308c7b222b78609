//! A query's iterators.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::Source;
use super::walk::Walk;
use crate::simd::vectorized;

/// The items of a [`Query`](crate::Query), in slot order.
///
/// Adapters that end in `fold`, such as `sum` and `for_each`, take runs of rows at a time.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Iter<'w, 'q, S: Source> {
    view: S::View<'w, 'q>,
    walk: Walk,
    /// Items that must stay on one thread keep their iterator there too.
    yields: PhantomData<S::Item<'w, 'q>>,
}

impl<'w, 'q, S: Source> Iter<'w, 'q, S> {
    #[inline(always)]
    pub(super) fn new(view: S::View<'w, 'q>) -> Self {
        Self { walk: Walk::new(0..S::end(&view)), view, yields: PhantomData }
    }
}

impl<'w, 'q, S: Source> Iterator for Iter<'w, 'q, S> {
    type Item = S::Item<'w, 'q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let slot = self.walk.next_slot::<S>(&self.view)?;
        Some(S::item(&mut self.view, slot))
    }

    fn count(self) -> usize {
        self.walk.word.mask.count_ones() as usize + S::count(&self.view, self.walk.rest())
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut f: F) -> B {
        let Self { mut view, walk, .. } = self;
        for slot in walk.word {
            folded = f(folded, S::item(&mut view, slot));
        }
        vectorized!(_ => S::fold(view, walk.rest(), folded, &mut { f }))
    }
}

impl<S: Source> FusedIterator for Iter<'_, '_, S> {}

impl<S: Source> fmt::Debug for Iter<'_, '_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").finish_non_exhaustive()
    }
}

/// The runs of a [`Query`](crate::Query), from its `runs`.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Runs<'w, 'q, S: Source>(pub(super) Iter<'w, 'q, S>);

impl<'w, 'q, S: Source> Iterator for Runs<'w, 'q, S> {
    type Item = S::Slices<'w, 'q>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Iter { view, walk, .. } = &mut self.0;
        let slots = walk.next_run::<S>(view, !S::SHAPE.paged)?;
        Some(S::slices(view, slots))
    }
}

impl<S: Source> FusedIterator for Runs<'_, '_, S> {}

impl<S: Source> fmt::Debug for Runs<'_, '_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runs").finish_non_exhaustive()
    }
}
