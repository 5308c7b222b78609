//! Reading the hits of a search.

use std::fmt;
use std::iter::FusedIterator;

use fearless_simd::dispatch;

use super::api::{CoordOf, DistSq, Found, HitOf, SlicesOf, hit};
use super::hits::Buffer;
use super::select::order;
use crate::runtime::simd;
use crate::spatial::index::carried::Carried;
use crate::spatial::{CellSnapshot, Hits, Point, Search};

impl<'a, S: Search> Found<'a, S> {
    #[inline(always)]
    fn new(
        search: &'a S,
        mut hits: Buffer<'a, CoordOf<S>>,
        find: impl FnOnce(&mut Hits<CoordOf<S>>),
    ) -> Self {
        hits.len = 0;
        find(&mut hits);
        Self { search, hits, next: 0 }.with_carried()
    }

    #[inline]
    pub(super) fn around(
        search: &'a S,
        center: S::Point,
        radius: CoordOf<S>,
        hits: Buffer<'a, CoordOf<S>>,
    ) -> Self {
        Self::new(search, hits, |hits| {
            if let Some(probe) = search.snapshot().probe(center, radius) {
                dispatch!(simd::level(), simd => search.snapshot().find_all(simd, &probe, hits));
            }
        })
    }

    #[inline]
    pub(super) fn nearest(
        search: &'a S,
        center: S::Point,
        radius: CoordOf<S>,
        k: usize,
        hits: Buffer<'a, CoordOf<S>>,
    ) -> Self {
        Self::new(search, hits, |hits| {
            if let Some(probe) = search.snapshot().probe(center, radius) {
                let id = |key| search.id(key);
                dispatch!(simd::level(), simd => search.snapshot().find_nearest_k(simd, probe, k, hits, &id));
            }
        })
    }

    #[inline]
    pub(super) fn in_box(
        search: &'a S,
        [min, max]: [S::Point; 2],
        hits: Buffer<'a, CoordOf<S>>,
    ) -> Self {
        Self::new(search, hits, |hits| search.snapshot().find_in_box(min, max, hits))
    }

    #[inline(always)]
    fn with_carried(mut self) -> Self {
        if !S::Carried::IS_EMPTY {
            let Hits { picked, ids, len, .. } = &mut *self.hits;
            S::Carried::pick(
                picked.columns_mut::<S::Carried>(),
                self.search.columns(),
                &ids[..*len],
            );
        }
        self
    }

    /// The values that the grid carries for the hits that are left: a slice, or for several columns a
    /// tuple of slices. An index is one hit in each, in [`dists_sq`](Self::dists_sq) and in
    /// [`iter`](Self::iter).
    #[must_use]
    #[inline]
    pub fn carried(&self) -> SlicesOf<'_, S> {
        let columns = self.hits.picked.columns::<S::Carried>().unwrap_or(self.search.columns());
        S::Carried::slices(columns, self.next..self.hits.len)
    }

    /// The hits that are left, without using them up.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = HitOf<S>> {
        let hits = self.hits.ids[self.next..].iter().zip(self.dists_sq());
        hits.map(|(&key, &dist_sq)| hit(self.search, key, dist_sq))
    }

    /// The squared distances of the hits that are left.
    #[must_use]
    pub fn dists_sq(&self) -> &[DistSq<S>] {
        &self.hits.dists[self.next..self.hits.len]
    }

    /// Puts the nearest first, and among equals the lower id.
    pub fn sorted(mut self) -> Self {
        let Hits { len, ids, dists, pairs, .. } = &mut *self.hits;
        let (ids, dists) = (&mut ids[self.next..*len], &mut dists[self.next..*len]);
        pairs.clear();
        pairs.extend(dists.iter().copied().zip(ids.iter().copied()));
        pairs.sort_unstable_by(|a, b| order(a, b, &|id| self.search.id(id)));
        for (at, &pair) in pairs.iter().enumerate() {
            (dists[at], ids[at]) = pair;
        }
        self.with_carried()
    }
}

impl<P: Point> Found<'_, CellSnapshot<P>> {
    /// The ids of the hits that are left.
    #[must_use]
    pub fn ids(&self) -> &[u32] {
        &self.hits.ids[self.next..self.hits.len]
    }
}

impl<S: Search> Iterator for Found<'_, S> {
    type Item = HitOf<S>;

    #[inline(always)]
    fn next(&mut self) -> Option<HitOf<S>> {
        if self.next == self.hits.len {
            return None;
        }
        self.next += 1;
        Some(hit(self.search, self.hits.ids[self.next - 1], self.hits.dists[self.next - 1]))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.next..self.hits.len).size_hint()
    }
}

impl<S: Search> ExactSizeIterator for Found<'_, S> {}
impl<S: Search> FusedIterator for Found<'_, S> {}

impl<S: Search> fmt::Debug for Found<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Found").field("len", &self.len()).finish()
    }
}
