//! The neighbours of one entity, as the neighbour loop hands them out.

use std::fmt;
use std::iter::FusedIterator;

use super::api::{CoordOf, DistSq, SlicesOf, ValuesOf};
use crate::runtime::simd::vectorized;
use crate::spatial::index::carried::Carried;
use crate::spatial::{Point, Search};

/// One of the [`Neighbours`] of an entity. A field that goes unused costs nothing.
#[non_exhaustive]
pub struct Neighbour<S: Search> {
    /// Its id.
    pub id: S::Id,
    /// Its slot, for a query's `get` with no look-up.
    pub slot: S::Slot,
    /// The shortest step from the entity to the neighbour, which may cross an edge.
    pub offset: S::Point,
    /// The squared length of `offset`. It is zero for two entities on one spot, so take care in
    /// dividing by it.
    pub dist_sq: DistSq<S>,
    /// Its value in the column that the grid carries, or a tuple for several.
    pub carried: ValuesOf<S>,
}

/// An entity in [`Near::par_neighbours`](crate::spatial::Near::par_neighbours), and the others within
/// the radius, in cell order.
pub struct Neighbours<'a, S: Search> {
    pub(super) search: &'a S,
    /// The entity's place among the snapshot's entries.
    pub(super) place: usize,
    /// A place for each neighbour. The other lists may be longer.
    pub(super) places: &'a [u32],
    pub(super) offsets: [&'a [CoordOf<S>]; 3],
    pub(super) dists: &'a [DistSq<S>],
    pub(super) carried: &'a <S::Carried as Carried>::Columns,
}

impl<'a, S: Search> Neighbours<'a, S> {
    /// The number of neighbours.
    #[must_use]
    #[inline(always)]
    pub fn len(self) -> usize {
        self.places.len()
    }

    /// Whether the entity is alone.
    #[must_use]
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.places.is_empty()
    }

    /// The entity itself, at an offset of zero.
    #[must_use]
    #[inline(always)]
    pub fn own(self) -> Neighbour<S> {
        let own = S::Carried::slices(self.search.columns(), self.place..self.place + 1);
        self.neighbour(
            self.place,
            Default::default(),
            Default::default(),
            S::Carried::values(own, 0),
        )
    }

    /// The entity's position, brought within the bounds along the axes that wrap.
    #[must_use]
    #[inline(always)]
    pub fn position(self) -> S::Point {
        Point::from_xyz(self.search.snapshot().entries().xyz(self.place))
    }

    /// The neighbours, one at a time.
    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Neighbour<S>> + FusedIterator + use<'a, S> {
        let at = self.reader(0, self.len());
        (0..self.len()).map(at)
    }

    /// What `f` makes of each neighbour, in order.
    ///
    /// If you go on to `sum` or `fold` them, `f` is worked out for a vector of neighbours at a time.
    /// The results are still combined one by one, so the bits are those of `iter().map(f)`.
    #[inline(always)]
    pub fn map<T: Copy, F: Fn(Neighbour<S>) -> T>(
        self,
        f: F,
    ) -> impl ExactSizeIterator<Item = T> + FusedIterator + use<'a, S, T, F> {
        Mapped { all: self, next: 0, f }
    }

    /// For `len` neighbours from `first` on. Cutting each list to that length drops its bounds checks.
    #[inline(always)]
    fn reader(self, first: usize, len: usize) -> impl Fn(usize) -> Neighbour<S> + use<'a, S> {
        let [xs, ys, zs] = self.offsets;
        let zs = if S::Point::HAS_HEIGHT { zs } else { xs };
        let (xs, ys, zs) = (&xs[first..][..len], &ys[first..][..len], &zs[first..][..len]);
        let (places, dists) = (&self.places[first..][..len], &self.dists[first..][..len]);
        let carried: SlicesOf<S> = S::Carried::slices(self.carried, first..first + len);
        #[inline(always)]
        move |nth| {
            let (offset, values) = ([xs[nth], ys[nth], zs[nth]], S::Carried::values(carried, nth));
            self.neighbour(places[nth] as usize, offset, dists[nth], values)
        }
    }

    #[inline(always)]
    fn neighbour(
        self,
        place: usize,
        offset: [CoordOf<S>; 3],
        dist_sq: DistSq<S>,
        carried: ValuesOf<S>,
    ) -> Neighbour<S> {
        let key = self.search.snapshot().entries().ids.get(place).copied().unwrap_or_default();
        let (id, slot) = (self.search.id(key), self.search.slot(key));
        Neighbour { id, slot, offset: Point::from_xyz(offset), dist_sq, carried }
    }
}

struct Mapped<'a, S: Search, F> {
    all: Neighbours<'a, S>,
    next: usize,
    f: F,
}

/// How many results are worked out before any is folded.
const BATCH: usize = 16;

impl<S: Search, T: Copy, F: Fn(Neighbour<S>) -> T> Iterator for Mapped<'_, S, F> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let next = (self.next < self.all.len()).then(|| self.all.reader(self.next, 1)(0))?;
        self.next += 1;
        Some((self.f)(next))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.next..self.all.len()).size_hint()
    }

    #[inline(always)]
    fn fold<B, G: FnMut(B, T) -> B>(mut self, init: B, mut fold: G) -> B {
        let Some(first) = self.next() else { return init };
        let (mut folded, Self { all, mut next, f }) = (fold(init, first), self);
        vectorized!(_ => {
            let mut batch = [first; BATCH];
            while next < all.len() {
                let len = BATCH.min(all.len() - next);
                let at = all.reader(next, len);
                #[expect(clippy::needless_range_loop, reason = "one count serves every list")]
                for nth in 0..len {
                    batch[nth] = f(at(nth));
                }
                for &result in &batch[..len] {
                    folded = fold(folded, result);
                }
                next += len;
            }
            folded
        })
    }
}

impl<S: Search, T: Copy, F: Fn(Neighbour<S>) -> T> ExactSizeIterator for Mapped<'_, S, F> {}
impl<S: Search, T: Copy, F: Fn(Neighbour<S>) -> T> FusedIterator for Mapped<'_, S, F> {}

impl<S: Search> Clone for Neighbour<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Search> Copy for Neighbour<S> {}

impl<S: Search> Clone for Neighbours<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Search> Copy for Neighbours<'_, S> {}

impl<S: Search> fmt::Debug for Neighbour<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = 2 + usize::from(S::Point::HAS_HEIGHT);
        f.debug_struct("Neighbour")
            .field("offset", &&self.offset.xyz()[..axes])
            .finish_non_exhaustive()
    }
}

impl<S: Search> fmt::Debug for Neighbours<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Neighbours").field("len", &self.len()).finish()
    }
}
