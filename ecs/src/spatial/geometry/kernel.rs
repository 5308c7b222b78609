//! The inner loops of a search. Every width does the same operations in the same order, so the
//! results have the same bits.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::number::{Arithmetic, Distance};
use crate::bits::{WORD, ones};

/// Elements past the end of every list, so that a whole vector can be loaded or stored there.
pub(crate) const PADDING: usize = 16;

#[derive(Clone, Copy)]
pub struct Entries<'a, C> {
    pub(crate) ids: &'a [u32],
    pub(crate) axes: [&'a [C]; 3],
    /// A constant of the position's type, which is folded away since every loop is inlined.
    pub(crate) has_height: bool,
}

/// What an entry must satisfy to be a hit.
#[derive(Clone, Copy)]
pub struct Probe<C: Arithmetic<D>, D> {
    pub(crate) center: [C; 3],
    /// The extents of a layout that wraps.
    pub(crate) periods: Option<[C::Gap; 2]>,
    pub(crate) radius_sq: D,
    /// A further limit, on the distance over all axes.
    pub(crate) dist_sq: D,
}

impl<C: Arithmetic<D>, D: Distance> Probe<C, D> {
    #[inline(always)]
    fn horizontal_gaps(&self, x: C, y: C) -> [C::Gap; 2] {
        let [dx, dy] = [x.gap(self.center[0]), y.gap(self.center[1])];
        match self.periods {
            Some([width, depth]) => [C::shorter(dx, width), C::shorter(dy, depth)],
            None => [dx, dy],
        }
    }

    /// The squared distance of an entry, if it is a hit.
    #[inline(always)]
    pub(crate) fn test(&self, entries: Entries<C>, at: usize) -> Option<D> {
        let [xs, ys, zs] = entries.axes;
        let [dx, dy] = self.horizontal_gaps(xs[at], ys[at]);
        let horizontal = C::square(dx).plus(C::square(dy));
        let full = if entries.has_height {
            horizontal.plus(C::square(zs[at].gap(self.center[2])))
        } else {
            horizontal
        };
        ((horizontal <= self.radius_sq) & (full <= self.dist_sq)).then_some(full)
    }
}

/// Parallel lists of hits, each with `PADDING` elements to spare.
pub struct Output<'a, D> {
    pub(crate) ids: &'a mut [u32],
    pub(crate) dists: &'a mut [D],
}

/// The inner loops for one type of coordinate.
pub trait Kernel<D: Distance>: Arithmetic<D> {
    /// Writes the hits among `runs` to `output`, in order, and counts them.
    #[inline(always)]
    fn scan<V: Simd>(
        _: V,
        entries: Entries<Self>,
        runs: &[Range<usize>],
        probe: &Probe<Self, D>,
        output: Output<D>,
    ) -> usize {
        let mut len = 0;
        for run in runs {
            for start in run.clone().step_by(WORD) {
                // The compiler vectorises this pass, and the exact one is only for its survivors.
                let block = start..run.end.min(start + WORD);
                let points = entries.axes[0][block.clone()].iter().zip(&entries.axes[1][block]);
                let mut candidates = 0;
                for (i, (&x, &y)) in points.enumerate() {
                    let near = Self::may_be_within(probe.horizontal_gaps(x, y), probe.radius_sq);
                    candidates |= u64::from(near) << i;
                }
                for at in ones(0, candidates).map(|i| start + i) {
                    if let Some(dist) = probe.test(entries, at) {
                        (output.ids[len], output.dists[len]) = (entries.ids[at], dist);
                        len += 1;
                    }
                }
            }
        }
        len
    }

    #[inline(always)]
    fn may_be_within([dx, dy]: [Self::Gap; 2], radius_sq: D) -> bool {
        Self::square(dx).plus(Self::square(dy)) <= radius_sq
    }

    /// Counts the first `len` distances that are at most `limit`.
    #[inline(always)]
    fn count_within<V: Simd>(_: V, dists: &[D], len: usize, limit: D) -> usize {
        dists[..len].iter().filter(|&&dist| dist <= limit).count()
    }

    /// Keeps, in order, those of the first `len` hits that are at most `limit` away.
    #[inline(always)]
    fn keep_within<V: Simd>(_: V, hits: Output<D>, len: usize, limit: D) {
        let mut kept = 0;
        for at in 0..len {
            (hits.ids[kept], hits.dists[kept]) = (hits.ids[at], hits.dists[at]);
            kept += usize::from(hits.dists[at] <= limit);
        }
    }
}

impl Kernel<f64> for f64 {}

impl Kernel<u128> for i32 {
    /// In 64 bits, which vectors have. A radius is under 2³¹, so a capped gap is still too far.
    #[inline(always)]
    fn may_be_within(gaps: [u32; 2], radius_sq: u128) -> bool {
        let [dx, dy] = gaps.map(|gap| u64::from(gap.min(1 << 31)));
        dx * dx + dy * dy <= radius_sq as u64
    }
}

impl Kernel<f32> for f32 {
    #[inline(always)]
    fn scan<V: Simd>(
        simd: V,
        entries: Entries<f32>,
        runs: &[Range<usize>],
        probe: &Probe<f32, f32>,
        output: Output<f32>,
    ) -> usize {
        match probe.periods {
            Some(periods) => scan_f32::<V, true>(simd, entries, runs, probe, periods, output),
            None => scan_f32::<V, false>(simd, entries, runs, probe, [0.0; 2], output),
        }
    }

    #[inline(always)]
    fn count_within<V: Simd>(simd: V, dists: &[f32], len: usize, limit: f32) -> usize {
        let (mut at, mut count) = (0, 0);
        while at < len {
            let within = load(simd, dists, at).simd_le(limit) & first_lanes(simd, len - at);
            count += within.to_bitmask().count_ones() as usize;
            at += V::f32s::LEN;
        }
        count
    }

    #[inline(always)]
    fn keep_within<V: Simd>(simd: V, hits: Output<f32>, len: usize, limit: f32) {
        let lanes = V::f32s::LEN;
        let (mut at, mut kept) = (0, 0);
        // Lanes past `len` can only land after the true hits, where nothing reads them.
        while at < len {
            let (ids, dists) =
                (V::u32s::from_slice(simd, &hits.ids[at..][..lanes]), load(simd, hits.dists, at));
            let within = dists.simd_le(limit);
            ids.compress(within).store_slice(&mut hits.ids[kept..][..lanes]);
            dists.compress(within).store_slice(&mut hits.dists[kept..][..lanes]);
            kept += within.to_bitmask().count_ones() as usize;
            at += lanes;
        }
    }
}

#[inline(always)]
fn scan_f32<V: Simd, const WRAPS: bool>(
    simd: V,
    Entries { ids, axes: [xs, ys, zs], has_height }: Entries<f32>,
    runs: &[Range<usize>],
    probe: &Probe<f32, f32>,
    [width, depth]: [f32; 2],
    output: Output<f32>,
) -> usize {
    let (lanes, probe) = (V::f32s::LEN, *probe);
    // With equal lengths, one bounds check serves several slices.
    let (xs, ys) = (&xs[..ids.len()], &ys[..ids.len()]);
    let zs = if has_height { &zs[..ids.len()] } else { xs };
    let (out_ids, out_dists) = (&mut output.ids[..output.dists.len()], output.dists);
    let mut len = 0;
    for run in runs {
        let padded = run.start..run.start + run.len().next_multiple_of(lanes);
        let [xs, ys, zs] = [xs, ys, zs].map(|axis| axis[padded.clone()].chunks_exact(lanes));
        let mut left = run.len();
        for (((ids, xs), ys), zs) in ids[padded].chunks_exact(lanes).zip(xs).zip(ys).zip(zs) {
            let mut dx = V::f32s::from_slice(simd, xs) - probe.center[0];
            let mut dy = V::f32s::from_slice(simd, ys) - probe.center[1];
            if WRAPS {
                dx = dx.abs().min(V::f32s::splat(simd, width) - dx.abs());
                dy = dy.abs().min(V::f32s::splat(simd, depth) - dy.abs());
            }
            let horizontal = dx * dx + dy * dy;
            let mut full = horizontal;
            if has_height {
                let dz = V::f32s::from_slice(simd, zs) - probe.center[2];
                full += dz * dz;
            }
            let hit = horizontal.simd_le(probe.radius_sq) & full.simd_le(probe.dist_sq);
            let hit = hit & first_lanes(simd, left);
            V::u32s::from_slice(simd, ids)
                .compress(hit)
                .store_slice(&mut out_ids[len..len + lanes]);
            full.compress(hit).store_slice(&mut out_dists[len..len + lanes]);
            len += hit.to_bitmask().count_ones() as usize;
            left = left.wrapping_sub(lanes);
        }
    }
    len
}

#[inline(always)]
fn load<V: Simd>(simd: V, values: &[f32], at: usize) -> V::f32s {
    V::f32s::from_slice(simd, &values[at..][..V::f32s::LEN])
}

#[inline(always)]
fn first_lanes<V: Simd>(simd: V, count: usize) -> V::mask32s {
    const LANES: [u32; PADDING] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    V::u32s::from_slice(simd, &LANES[..V::u32s::LEN]).simd_lt(count as u32)
}
