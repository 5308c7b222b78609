//! A query's iterators.

use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::{fmt, slice};

use super::walk::Walk;
use super::{Source, drive};

/// The items of a [`Query`](crate::Query), in slot order.
///
/// Adapters that end in `fold`, such as `sum` and `for_each`, take runs of rows at a time, also
/// under a filter.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Iter<'w, 'q, S: Source> {
    view: S::View<'w, 'q>,
    /// Whether all rows are in `run`. It never changes, so LLVM gives a caller's loop a copy for
    /// this case, which it can vectorise. Otherwise `run` only takes packed values.
    is_unbroken: bool,
    run: S::Run<'w, 'q>,
    left: usize,
    walk: Walk,
    /// The matches, if they are known. `walk` then has none.
    known: slice::Iter<'q, usize>,
    /// Items that must stay on one thread keep their iterator there too.
    yields: PhantomData<S::Item<'w, 'q>>,
}

impl<'w, 'q, S: Source> Iter<'w, 'q, S> {
    #[inline(always)]
    pub(super) fn new(view: S::View<'w, 'q>) -> Self {
        Self::with_known(view, None)
    }

    #[inline(always)]
    pub(super) fn with_known(mut view: S::View<'w, 'q>, known: Option<&'q [usize]>) -> Self {
        let (end, is_unbroken) = (S::end(&view), S::is_unbroken(&view));
        let left = if is_unbroken { end } else { 0 };
        let run = S::run(&mut view, 0..left, &mut Default::default());
        let walk = Walk::new(0..if known.is_some() { 0 } else { end - left });
        let known = known.filter(|_| !is_unbroken).unwrap_or_default().iter();
        Self { view, is_unbroken, run, left, walk, known, yields: PhantomData }
    }
}

impl<'w, 'q, S: Source> Iterator for Iter<'w, 'q, S> {
    type Item = S::Item<'w, 'q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.is_unbroken {
            self.left = self.left.checked_sub(1)?;
            return Some(S::pop(&mut self.run));
        }
        if const { S::SHAPE.packs } {
            if self.left == 0
                && let Some(piece) = self.walk.next_packed::<S>(&self.view)
            {
                (self.run, self.left) =
                    piece.into_run::<S>(&mut self.view, &mut Default::default());
            }
            if self.left > 0 {
                self.left -= 1;
                return Some(S::pop(&mut self.run));
            }
        }
        let slot = self.walk.next_slot::<S>(&self.view).or_else(|| self.known.next().copied())?;
        Some(S::item(&mut self.view, slot))
    }

    fn count(self) -> usize {
        self.left
            + self.known.len()
            + self.walk.word.mask.count_ones() as usize
            + S::count(&self.view, self.walk.rest())
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut f: F) -> B {
        let Self { mut view, run, left, walk, known, .. } = self;
        // If these have any, `run` has none.
        for slot in walk.word.chain(known.copied()) {
            folded = f(folded, S::item(&mut view, slot));
        }
        drive::fold_after_run::<S, B>((run, left), view, walk.rest(), folded, f)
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
pub struct Runs<'w, 'q, S: Source> {
    view: S::View<'w, 'q>,
    walk: Walk,
    yields: PhantomData<S::Item<'w, 'q>>,
}

impl<'w, 'q, S: Source> Runs<'w, 'q, S> {
    #[inline(always)]
    pub(super) fn new(view: S::View<'w, 'q>) -> Self {
        Self { walk: Walk::new(0..S::end(&view)), view, yields: PhantomData }
    }
}

impl<'w, 'q, S: Source> Iterator for Runs<'w, 'q, S> {
    type Item = S::Slices<'w, 'q>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Self { view, walk, .. } = self;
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
