//! Keeping the `k` nearest of some hits.

use std::cmp::Ordering;

use fearless_simd::Simd;

use crate::spatial::geometry::number::Distance;
use crate::spatial::{Coord, Hits};

/// After this many guesses there are probably equal distances at the cut.
const MAX_GUESSES: usize = 12;

/// By distance, then by what `id` makes of each hit.
#[inline(always)]
pub(crate) fn order<D: Distance, I: Ord>(
    a: &(D, u32),
    b: &(D, u32),
    id: &impl Fn(u32) -> I,
) -> Ordering {
    a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal).then_with(|| id(a.1).cmp(&id(b.1)))
}

/// The greatest value, or zero. It keeps several maxima, so that no comparison waits for the previous one.
#[inline(always)]
pub(crate) fn greatest<D: Distance>(values: &[D]) -> D {
    let greater = |a: D, b: &D| if *b > a { *b } else { a };
    let (chunks, rest) = values.as_chunks::<8>();
    let mut maxima = [D::default(); 8];
    for chunk in chunks {
        maxima.iter_mut().zip(chunk).for_each(|(max, value)| *max = greater(*max, value));
    }
    rest.iter().fold(maxima.iter().fold(D::default(), greater), greater)
}

/// Keeps the `k` nearest hits, in the order that they had. All hits are at most `limit` away.
///
/// It guesses the distance at which to cut, by interpolation, since counting the hits within a
/// distance takes a few vector compares and partitioning them takes a branch for each.
#[inline(always)]
pub(crate) fn keep_nearest<V: Simd, C: Coord, I: Ord>(
    simd: V,
    hits: &mut Hits<C>,
    k: usize,
    limit: C::DistSq,
    id: &impl Fn(u32) -> I,
) {
    let len = hits.len;
    if len <= k || k == 0 {
        hits.len = len.min(k);
        return;
    }
    let limit = if limit < Distance::UNLIMITED { limit } else { greatest(&hits.dists[..len]) };
    let (mut low, mut high) = ((0.0, 0), (limit.approximate(), len));
    for _ in 0..MAX_GUESSES {
        let share = f64::from((k - low.1) as u32) / f64::from((high.1 - low.1) as u32);
        let guess = low.0 + (high.0 - low.0) * share;
        let count = C::count_within(simd, &hits.dists, len, C::DistSq::near(guess));
        if count == k {
            C::keep_within(simd, hits.output(), len, C::DistSq::near(guess));
            hits.len = k;
            return;
        }
        (low, high) = if count < k { ((guess, count), high) } else { (low, (guess, count)) };
    }
    keep_by_partition(hits, k, id);
}

#[inline(never)]
fn keep_by_partition<C: Coord, I: Ord>(hits: &mut Hits<C>, k: usize, id: &impl Fn(u32) -> I) {
    let Hits { len, ids, dists, pairs, .. } = hits;
    pairs.clear();
    pairs.extend(dists[..*len].iter().copied().zip(ids.iter().copied()));
    let (nearer, &mut last, _) = pairs.select_nth_unstable_by(k - 1, |a, b| order(a, b, id));
    // A snapshot may hold one id twice, at one distance.
    let mut equals = 1 + nearer.iter().filter(|pair| order(pair, &last, id).is_eq()).count();
    let mut kept = 0;
    for at in 0..*len {
        let place = order(&(dists[at], ids[at]), &last, id);
        if place.is_lt() || (place.is_eq() && equals > 0) {
            equals -= usize::from(place.is_eq());
            (ids[kept], dists[kept]) = (ids[at], dists[at]);
            kept += 1;
        }
    }
    *len = kept;
}
