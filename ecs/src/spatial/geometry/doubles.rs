//! The inner loops for `f64`. A vector has few of them, so it only finds the hits, and each hit is
//! then written by itself.

use std::array;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::kernel::{Entries, EntriesMut, Kernel, Output, Probe};
use super::number::Arithmetic;
use crate::storage::bits::{WORD, low_bits, ones};

impl Kernel<f64> for f64 {
    #[inline(always)]
    fn scan<V: Simd>(
        simd: V,
        entries: Entries<f64>,
        runs: &[Range<usize>],
        probe: &Probe<f64, f64>,
        Output { ids, dists }: Output<f64>,
    ) -> usize {
        let mut len = 0;
        for run in runs {
            each_hit(
                simd,
                probe,
                entries,
                run.clone(),
                #[inline(always)]
                |id, _, dist| {
                    (ids[len], dists[len]) = (id, dist);
                    len += 1;
                },
            );
        }
        len
    }

    #[inline(always)]
    fn scan_offsets<V: Simd>(
        simd: V,
        (entries, len): (Entries<f64>, usize),
        probe: &Probe<f64, f64>,
        own: u32,
        (EntriesMut { ids, axes: [xs, ys, zs] }, dists): (EntriesMut<f64>, &mut [f64]),
    ) -> usize {
        let zs = if entries.has_height { &mut zs[..len] } else { zs };
        let mut output =
            EntriesMut { ids: &mut ids[..len], axes: [&mut xs[..len], &mut ys[..len], zs] };
        let (dists, mut count) = (&mut dists[..len], 0);
        each_hit(
            simd,
            probe,
            entries,
            0..len,
            #[inline(always)]
            |id, offset, dist| {
                output.set(count, id, offset, entries.has_height);
                dists[count] = dist;
                count += usize::from(id != own);
            },
        );
        count
    }
}

/// Visits the id, the offset and the squared distance of each hit in a run.
#[inline(always)]
fn each_hit<V: Simd>(
    simd: V,
    probe: &Probe<f64, f64>,
    entries: Entries<f64>,
    run: Range<usize>,
    visit: impl FnMut(u32, [f64; 3], f64),
) {
    if probe.crosses_an_edge() {
        each_hit_round(simd, probe, entries, run, visit);
    } else {
        each_hit_round(simd, &Probe { loops: [None; 3], ..*probe }, entries, run, visit);
    }
}

#[inline(always)]
fn each_hit_round<V: Simd>(
    simd: V,
    probe: &Probe<f64, f64>,
    entries: Entries<f64>,
    mut run: Range<usize>,
    mut visit: impl FnMut(u32, [f64; 3], f64),
) {
    let (lanes, [xs, ys, zs]) = (V::f64s::LEN, entries.axes);
    let zs = if entries.has_height { zs } else { xs };
    while !run.is_empty() {
        let (len, mut hits) = (run.len().min(WORD), 0);
        let padded = run.start..run.start + len.next_multiple_of(lanes);
        let (ids, xs, ys, zs) =
            (&entries.ids[padded.clone()], &xs[padded.clone()], &ys[padded.clone()], &zs[padded]);
        let vectors =
            xs.chunks_exact(lanes).zip(ys.chunks_exact(lanes)).zip(zs.chunks_exact(lanes));
        for ((xs, ys), zs) in vectors.rev() {
            let horizontal = square(simd, probe, 0, xs) + square(simd, probe, 1, ys);
            let full = if entries.has_height {
                horizontal + square(simd, probe, 2, zs)
            } else {
                horizontal
            };
            let is_hit = horizontal.simd_le(probe.radius_sq) & full.simd_le(probe.dist_sq);
            hits = hits << lanes | is_hit.to_bitmask();
        }
        for at in ones(0, hits & low_bits(len)) {
            let xyz = [xs[at], ys[at], zs[at]];
            let [dx, dy, dz] =
                array::from_fn(|axis| probe.center[axis].step(xyz[axis], probe.loops[axis]));
            match entries.has_height {
                true => visit(ids[at], [dx, dy, dz], dx * dx + dy * dy + dz * dz),
                false => visit(ids[at], [dx, dy, 0.0], dx * dx + dy * dy),
            }
        }
        run.start += len;
    }
}

/// The squares of the shorter gaps between the centre and some coordinates.
#[inline(always)]
fn square<V: Simd>(simd: V, probe: &Probe<f64, f64>, axis: usize, to: &[f64]) -> V::f64s {
    let mut gap = V::f64s::from_slice(simd, to) - probe.center[axis];
    if let Some([min, max]) = probe.loops[axis] {
        let round = V::f64s::splat(simd, max - min) - gap.abs();
        gap = round.simd_lt(gap.abs()).select(round, gap);
    }
    gap * gap
}
