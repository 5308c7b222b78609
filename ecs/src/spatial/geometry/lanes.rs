//! The inner loops for `f32`, written with vectors.

use std::array;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::kernel::{Entries, EntriesMut, Kernel, Output, PADDING, Probe};

/// Evaluates `$call::<_, WRAPS, AXES>`, so that a search that crosses no edge skips the wrapping.
macro_rules! specialised {
    ($probe:expr, $entries:expr, $call:ident($($argument:expr),*)) => {
        match ($probe.crosses_an_edge(), $entries.has_height) {
            (false, false) => $call::<_, false, 2>($($argument),*),
            (false, true) => $call::<_, false, 3>($($argument),*),
            (true, false) => $call::<_, true, 2>($($argument),*),
            (true, true) => $call::<_, true, 3>($($argument),*),
        }
    };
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
        specialised!(probe, entries, scan(simd, entries, runs, probe, output))
    }

    #[inline(always)]
    fn shortlist<V: Simd>(
        simd: V,
        entries: Entries<f32>,
        runs: &[Range<usize>],
        (probe, corner): (&Probe<f32, f32>, [f32; 3]),
        output: EntriesMut<f32>,
    ) -> usize {
        specialised!(probe, entries, shortlist(simd, entries, runs, probe, corner, output))
    }

    #[inline(always)]
    fn scan_offsets<V: Simd>(
        simd: V,
        entries: (Entries<f32>, usize),
        probe: &Probe<f32, f32>,
        own: u32,
        output: (EntriesMut<f32>, &mut [f32]),
    ) -> usize {
        specialised!(probe, entries.0, scan_offsets(simd, entries, probe, own, output))
    }

    #[inline(always)]
    fn count_within<V: Simd>(simd: V, dists: &[f32], len: usize, limit: f32) -> usize {
        let (mut at, mut count) = (0, 0);
        while at < len {
            let within = load(simd, dists, at).simd_le(limit) & first_lanes(simd, len - at);
            count += count_lanes::<V>(within);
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
            kept += count_lanes::<V>(within);
            at += lanes;
        }
    }
}

/// A [`Probe`] in every lane.
#[derive(Clone, Copy)]
struct Wide<V: Simd, const WRAPS: bool> {
    center: [V::f32s; 3],
    /// Infinite along an axis that does not wrap.
    periods: [V::f32s; 3],
    radius_sq: V::f32s,
    dist_sq: V::f32s,
    has_height: bool,
}

impl<V: Simd, const WRAPS: bool> Wide<V, WRAPS> {
    #[inline(always)]
    fn new(simd: V, probe: &Probe<f32, f32>, has_height: bool) -> Self {
        let period = |axis: usize| probe.loops[axis].map_or(f32::INFINITY, |[min, max]| max - min);
        Self {
            center: splat(simd, probe.center),
            periods: splat(simd, [period(0), period(1), period(2)]),
            radius_sq: V::f32s::splat(simd, probe.radius_sq),
            dist_sq: V::f32s::splat(simd, probe.dist_sq),
            has_height,
        }
    }

    /// As `Arithmetic::step` from the centre.
    #[inline(always)]
    fn step(&self, axis: usize, to: V::f32s) -> V::f32s {
        let (direct, period) = (to - self.center[axis], self.periods[axis]);
        if !WRAPS {
            return direct;
        }
        let goes_round = (period - direct.abs()).simd_lt(direct.abs());
        goes_round.select(direct - period.copysign(direct), direct)
    }

    #[inline(always)]
    fn offsets(&self, [x, y, z]: [V::f32s; 3]) -> [V::f32s; 3] {
        [self.step(0, x), self.step(1, y), self.step(2, z)]
    }

    /// No more than the step from anywhere between the centre and `high`, with the same rounding.
    #[inline(always)]
    fn gap_to_span(&self, axis: usize, high: V::f32s, to: V::f32s) -> V::f32s {
        let low = self.center[axis];
        let direct = (to - to.max(low).min(high)).abs();
        if !WRAPS {
            return direct;
        }
        let round = self.periods[axis] - (high - to).max(to - low);
        round.simd_lt(direct).select(round, direct)
    }

    /// Which lanes are hits, and their squared distances.
    #[inline(always)]
    fn test(&self, [dx, dy, dz]: [V::f32s; 3]) -> (V::mask32s, V::f32s) {
        let horizontal = dx * dx + dy * dy;
        let full = if self.has_height { horizontal + dz * dz } else { horizontal };
        (horizontal.simd_le(self.radius_sq) & full.simd_le(self.dist_sq), full)
    }
}

/// Runs `$body` for each vector of a run, with its ids, its coordinates and the lanes in the run.
macro_rules! for_vectors {
    (($ids:pat, $xyz:pat, $valid:pat) in ($simd:ident, $entries:ident, $run:expr) $body:block) => {
        let (run, lanes, all): (Range<usize>, _, _) = ($run, V::f32s::LEN, $entries.ids.len());
        let [xs, ys, zs] = $entries.axes;
        // With equal lengths, one bounds check serves several slices.
        let axes = [&xs[..all], &ys[..all], &(if $entries.has_height { zs } else { xs })[..all]];
        let len = run.end - run.start;
        let padded = run.start..run.start + len.next_multiple_of(lanes);
        let mut left = V::u32s::splat($simd, len as u32) - lane_numbers($simd);
        let ids = $entries.ids[padded.clone()].chunks_exact(lanes);
        let [xs, ys, zs] = axes.map(|axis| axis[padded.clone()].chunks_exact(lanes));
        for (((ids, xs), ys), zs) in ids.zip(xs).zip(ys).zip(zs) {
            let ($ids, $valid) = (V::u32s::from_slice($simd, ids), left.bitcast::<V::i32s>().simd_gt(0));
            let $xyz = [load($simd, xs, 0), load($simd, ys, 0), load($simd, zs, 0)];
            $body
            left -= lanes as u32;
        }
    };
}

#[inline(always)]
fn scan<V: Simd, const WRAPS: bool, const AXES: usize>(
    simd: V,
    entries: Entries<f32>,
    runs: &[Range<usize>],
    probe: &Probe<f32, f32>,
    output: Output<f32>,
) -> usize {
    let probe = Wide::<V, WRAPS>::new(simd, probe, AXES == 3);
    let mut output = Packer::new(simd, output.ids, [output.dists]);
    for run in runs {
        for_vectors!((ids, xyz, valid) in (simd, entries, run.clone()) {
            let (hit, dists) = probe.test(probe.offsets(xyz));
            output.push(hit & valid, ids, [dists]);
        });
    }
    output.finish()
}

#[inline(always)]
fn shortlist<V: Simd, const WRAPS: bool, const AXES: usize>(
    simd: V,
    entries: Entries<f32>,
    runs: &[Range<usize>],
    probe: &Probe<f32, f32>,
    corner: [f32; 3],
    mut output: EntriesMut<f32>,
) -> usize {
    let probe = Wide::<V, WRAPS>::new(simd, probe, AXES == 3);
    let high = splat(simd, corner);
    let mut output = Packer::<V, AXES>::for_entries(simd, &mut output);
    for run in runs {
        let mut places = lane_numbers(simd) + run.start as u32;
        for_vectors!((_, [x, y, z], valid) in (simd, entries, run.clone()) {
            let (dx, dy) = (probe.gap_to_span(0, high[0], x), probe.gap_to_span(1, high[1], y));
            let (near, _) = probe.test([dx, dy, probe.gap_to_span(2, high[2], z)]);
            output.push(near & valid, places, array::from_fn(|axis| [x, y, z][axis]));
            places += V::f32s::LEN as u32;
        });
    }
    output.finish()
}

#[inline(always)]
fn scan_offsets<V: Simd, const WRAPS: bool, const AXES: usize>(
    simd: V,
    (entries, len): (Entries<f32>, usize),
    probe: &Probe<f32, f32>,
    own: u32,
    (mut output, out_dists): (EntriesMut<f32>, &mut [f32]),
) -> usize {
    let probe = Wide::<V, WRAPS>::new(simd, probe, AXES == 3);
    let mut packer = Packer::<V, AXES>::for_entries(simd, &mut output);
    for_vectors!((ids, xyz, valid) in (simd, entries, 0..len) {
           let offsets = probe.offsets(xyz);
           let hit = probe.test(offsets).0 & valid & !ids.simd_eq(own);
    packer.push(hit, ids, array::from_fn(|axis| offsets[axis]));
       });
    let len = packer.finish();
    // Working the distances out again for the hits is cheaper than packing them for every vector.
    let EntriesMut { ids, axes: [xs, ys, zs] } = output;
    let hits = Entries { ids, axes: [xs, ys, zs], has_height: entries.has_height };
    let mut out_dists = out_dists.chunks_exact_mut(V::f32s::LEN);
    for_vectors!((_, offsets, _) in (simd, hits, 0..len) {
        probe.test(offsets).1.store_slice(out_dists.next().expect("there is room"));
    });
    len
}

/// The lanes to keep, the ids, and the numbers.
type Vector<V, const N: usize> = (<V as Simd>::mask32s, <V as Simd>::u32s, [<V as Simd>::f32s; N]);

/// Appends some lanes of each vector to a list of ids and `N` lists of numbers.
///
/// The stores run two vectors behind. A vector's address depends on the earlier tests, and on some
/// machines the next loads would wait until that address is known.
struct Packer<'a, V: Simd, const N: usize> {
    ids: &'a mut [u32],
    lists: [&'a mut [f32]; N],
    len: usize,
    waiting: [Vector<V, N>; 2],
}

impl<'a, V: Simd, const N: usize> Packer<'a, V, N> {
    #[inline(always)]
    fn new(simd: V, ids: &'a mut [u32], lists: [&'a mut [f32]; N]) -> Self {
        let nothing = (first_lanes(simd, 0), lane_numbers(simd), [V::f32s::splat(simd, 0.0); N]);
        Self { lists: lists.map(|list| &mut list[..ids.len()]), ids, len: 0, waiting: [nothing; 2] }
    }

    /// For the first `N` axes.
    #[inline(always)]
    fn for_entries(simd: V, EntriesMut { ids, axes }: &'a mut EntriesMut<f32>) -> Self {
        let axes: &mut [_; N] = axes.first_chunk_mut().expect("there are three");
        Self::new(simd, ids, axes.each_mut().map(|axis| &mut **axis))
    }

    #[inline(always)]
    fn push(&mut self, lanes: V::mask32s, ids: V::u32s, numbers: [V::f32s; N]) {
        let [oldest, next] = self.waiting;
        self.waiting = [next, (lanes, ids, numbers)];
        self.store(oldest);
    }

    #[inline(always)]
    fn store(&mut self, (lanes, ids, numbers): Vector<V, N>) {
        let at = self.len..self.len + V::f32s::LEN;
        ids.compress(lanes).store_slice(&mut self.ids[at.clone()]);
        for (list, numbers) in self.lists.iter_mut().zip(numbers) {
            numbers.compress(lanes).store_slice(&mut list[at.clone()]);
        }
        self.len += count_lanes::<V>(lanes);
    }

    /// Returns the length of the lists.
    #[inline(always)]
    fn finish(mut self) -> usize {
        self.store(self.waiting[0]);
        self.store(self.waiting[1]);
        self.len
    }
}

#[inline(always)]
fn splat<V: Simd>(simd: V, [x, y, z]: [f32; 3]) -> [V::f32s; 3] {
    [V::f32s::splat(simd, x), V::f32s::splat(simd, y), V::f32s::splat(simd, z)]
}

#[inline(always)]
fn load<V: Simd>(simd: V, values: &[f32], at: usize) -> V::f32s {
    V::f32s::from_slice(simd, &values[at..][..V::f32s::LEN])
}

#[inline(always)]
fn lane_numbers<V: Simd>(simd: V) -> V::u32s {
    const LANES: [u32; PADDING] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    V::u32s::from_slice(simd, &LANES[..V::u32s::LEN])
}

#[inline(always)]
fn first_lanes<V: Simd>(simd: V, count: usize) -> V::mask32s {
    lane_numbers(simd).simd_lt(count as u32)
}

#[inline(always)]
fn count_lanes<V: Simd>(lanes: V::mask32s) -> usize {
    lanes.to_bitmask().count_ones() as usize
}
