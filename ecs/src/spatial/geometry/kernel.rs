//! The inner loops of a search. Every width does the same operations in the same order, so the
//! results have the same bits.

use std::array;
use std::ops::Range;

use fearless_simd::Simd;

use super::number::{Arithmetic, Distance};
use crate::storage::bits::{low_bits, ones};

/// Elements past the end of every list, so that a whole vector can be loaded or stored there.
pub(crate) const PADDING: usize = 16;

#[derive(Clone, Copy)]
pub struct Entries<'a, C> {
    pub(crate) ids: &'a [u32],
    pub(crate) axes: [&'a [C]; 3],
    /// A constant of the position's type, which is folded away since every loop is inlined.
    pub(crate) has_height: bool,
}

impl<C: Copy + Default> Entries<'_, C> {
    #[inline(always)]
    pub(crate) fn xyz(&self, at: usize) -> [C; 3] {
        let [xs, ys, zs] = self.axes;
        [xs[at], ys[at], if self.has_height { zs[at] } else { C::default() }]
    }
}

/// Like [`Entries`], to be written.
pub struct EntriesMut<'a, C> {
    pub(crate) ids: &'a mut [u32],
    /// The last axis is empty where there is no height.
    pub(crate) axes: [&'a mut [C]; 3],
}

impl<C: Copy> EntriesMut<'_, C> {
    #[inline(always)]
    pub(crate) fn set(&mut self, at: usize, id: u32, [x, y, z]: [C; 3], has_height: bool) {
        (self.ids[at], self.axes[0][at], self.axes[1][at]) = (id, x, y);
        if has_height {
            self.axes[2][at] = z;
        }
    }
}

/// What an entry must satisfy to be a hit.
#[derive(Clone, Copy)]
pub struct Probe<C, D> {
    pub(crate) center: [C; 3],
    /// The bounds of each axis along which a hit may lie across an edge.
    pub(crate) loops: [Option<[C; 2]>; 3],
    /// The limit on the horizontal distance.
    pub(crate) radius_sq: D,
    /// A further limit, on the distance over all axes.
    pub(crate) dist_sq: D,
    /// No hit is farther away than this, whatever the rounding.
    pub(crate) reach: f64,
}

impl<C: Arithmetic<D>, D: Distance> Probe<C, D> {
    #[inline(always)]
    pub(crate) fn crosses_an_edge(&self) -> bool {
        self.loops[0].is_some() | self.loops[1].is_some() | self.loops[2].is_some()
    }

    #[inline(always)]
    fn gap(&self, axis: usize, value: C) -> C::Gap {
        let gap = value.gap(self.center[axis]);
        self.loops[axis].map_or(gap, |[min, max]| C::shorter(gap, max.gap(min)))
    }

    /// The squared distance of an entry, if it is a hit.
    #[inline(always)]
    pub(crate) fn test(&self, entries: Entries<C>, at: usize) -> Option<D> {
        let [x, y, z] = entries.xyz(at);
        let horizontal = C::square(self.gap(0, x)).plus(C::square(self.gap(1, y)));
        let full = if entries.has_height {
            horizontal.plus(C::square(self.gap(2, z)))
        } else {
            horizontal
        };
        ((horizontal <= self.radius_sq) & (full <= self.dist_sq)).then_some(full)
    }

    /// Visits the hits of a run with their squared distances, in order.
    #[inline(always)]
    pub(crate) fn each_hit(
        &self,
        entries: Entries<C>,
        run: Range<usize>,
        mut visit: impl FnMut(usize, D),
    ) where
        C: Kernel<D>,
    {
        const LANES: usize = 8;
        let mut start = run.start;
        while start < run.end {
            // The compiler vectorises this pass, and the exact test is only for its survivors.
            let (xs, ys) =
                (&entries.axes[0][start..start + LANES], &entries.axes[1][start..start + LANES]);
            let mut candidates = 0;
            for lane in 0..LANES {
                let near = C::may_be_within(
                    [self.gap(0, xs[lane]), self.gap(1, ys[lane])],
                    self.radius_sq,
                );
                candidates |= u8::from(near) << lane;
            }
            for lane in ones(0, u64::from(candidates) & low_bits(run.end - start)) {
                if let Some(dist) = self.test(entries, start + lane) {
                    visit(start + lane, dist);
                }
            }
            start += LANES;
        }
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
            probe.each_hit(entries, run.clone(), |at, dist| {
                (output.ids[len], output.dists[len]) = (entries.ids[at], dist);
                len += 1;
            });
        }
        len
    }

    /// Copies at least the entries of `runs` that a probe would hit from some centre in a box, in order
    /// and with their places for ids, and counts them. The box reaches from the probe's centre to
    /// `corner`.
    #[inline(always)]
    fn shortlist<V: Simd>(
        _: V,
        entries: Entries<Self>,
        runs: &[Range<usize>],
        (_probe, _corner): (&Probe<Self, D>, [Self; 3]),
        mut output: EntriesMut<Self>,
    ) -> usize {
        let mut len = 0;
        for run in runs {
            for at in run.clone() {
                output.set(len, at as u32, entries.xyz(at), entries.has_height);
                len += 1;
            }
        }
        len
    }

    /// Like `scan` over the first `len` entries, but it leaves out the id `own`, and writes each
    /// hit's offset from the centre too.
    #[inline(always)]
    fn scan_offsets<V: Simd>(
        _: V,
        (entries, len): (Entries<Self>, usize),
        probe: &Probe<Self, D>,
        own: u32,
        (mut output, dists): (EntriesMut<Self>, &mut [D]),
    ) -> usize {
        let mut count = 0;
        probe.each_hit(entries, 0..len, |at, dist| {
            let (id, xyz) = (entries.ids[at], entries.xyz(at));
            let offset =
                array::from_fn(|axis| probe.center[axis].step(xyz[axis], probe.loops[axis]));
            output.set(count, id, offset, entries.has_height);
            dists[count] = dist;
            count += usize::from(id != own);
        });
        count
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

impl Kernel<u128> for i32 {
    /// In 64 bits, which vectors have. A radius is under 2³¹, so a capped gap is still too far.
    #[inline(always)]
    fn may_be_within(gaps: [u32; 2], radius_sq: u128) -> bool {
        let [dx, dy] = gaps.map(|gap| u64::from(gap.min(1 << 31)));
        dx * dx + dy * dy <= radius_sq as u64
    }
}
