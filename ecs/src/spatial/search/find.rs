//! The searches themselves: all within a radius, the nearest one, and the nearest `k`.

use std::ops::Range;

use fearless_simd::Simd;

use super::circles::Circles;
use super::select::{keep_nearest, order};
use crate::spatial::geometry::coord::ProbeFor;
use crate::spatial::geometry::kernel::{Kernel, Output, Probe};
use crate::spatial::geometry::number::{Arithmetic, Distance};
use crate::spatial::{CellSnapshot, Coord, Hits, Point};

type DistOf<P> = <<P as Point>::Coord as Coord>::DistSq;

impl<P: Point> CellSnapshot<P> {
    #[inline(always)]
    pub(crate) fn probe(&self, center: P, radius: P::Coord) -> Option<ProbeFor<P::Coord>> {
        let (layout, zero) = (&self.layout, P::Coord::default());
        let center = layout.place(center).filter(|_| radius >= zero && self.entry_count() > 0)?;
        let periods =
            layout.wraps.then(|| [0, 1].map(|axis| layout.max[axis].gap(layout.min[axis])));
        let radius_sq = P::Coord::square(radius.gap(zero));
        Some(Probe { center, periods, radius_sq, dist_sq: Distance::UNLIMITED })
    }

    /// Visits runs that hold all of a probe's hits. Returns whether they may overlap.
    #[inline(always)]
    fn visit_runs(&self, probe: &ProbeFor<P::Coord>, mut visit: impl FnMut(Range<usize>)) -> bool {
        let limit = if probe.dist_sq < probe.radius_sq { probe.dist_sq } else { probe.radius_sq };
        let (layout, reach) = (&self.layout, self.layout.reach(probe.center, limit));
        let [x, y, _] = probe.center.map(Into::<f64>::into);
        if !layout.wraps {
            self.tree.runs([x, y], reach, &mut visit);
            return false;
        }
        // A circle that crosses an edge of a wrapping layout comes in again at the opposite one.
        let turns = |axis: usize, center: f64| {
            let from = -i32::from(center + reach >= layout.max[axis].into());
            from..1 + i32::from(center - reach < layout.min[axis].into())
        };
        let (turns_x, turns_y) = (turns(0, x), turns(1, y));
        for turn_y in turns_y.clone() {
            for turn_x in turns_x.clone() {
                let image = [
                    x + f64::from(turn_x) * layout.extent(0),
                    y + f64::from(turn_y) * layout.extent(1),
                ];
                self.tree.runs(image, reach, &mut visit);
            }
        }
        turns_x.len() * turns_y.len() > 1
    }

    /// Lists the runs for a probe, rising and apart, and counts their entries.
    #[inline(always)]
    fn list_runs(&self, probe: &ProbeFor<P::Coord>, runs: &mut Vec<Range<usize>>) -> usize {
        runs.clear();
        let mut entries = 0;
        let may_overlap = self.visit_runs(probe, |run| {
            entries += run.len();
            match runs.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => runs.push(run),
            }
        });
        if may_overlap {
            runs.sort_unstable_by_key(|run| run.start);
            runs.dedup_by(|run, last| {
                let joins = run.start <= last.end;
                last.end = if joins { last.end.max(run.end) } else { last.end };
                joins
            });
            entries = runs.iter().map(Range::len).sum();
        }
        entries
    }

    #[inline(always)]
    fn scan<V: Simd>(
        &self,
        simd: V,
        probe: &ProbeFor<P::Coord>,
        entries: usize,
        hits: &mut Hits<P::Coord>,
    ) {
        hits.make_room(entries);
        let output = Output { ids: &mut hits.ids, dists: &mut hits.dists };
        hits.len = P::Coord::scan(simd, self.entries(), &hits.runs, probe, output);
    }

    #[inline(always)]
    pub(crate) fn find_all<V: Simd>(
        &self,
        simd: V,
        probe: &ProbeFor<P::Coord>,
        hits: &mut Hits<P::Coord>,
    ) {
        let entries = self.list_runs(probe, &mut hits.runs);
        self.scan(simd, probe, entries, hits);
    }

    #[inline(always)]
    fn circles(&self, probe: &ProbeFor<P::Coord>, k: usize) -> Circles {
        let area = self.tree.area_per_entry([probe.center[0].into(), probe.center[1].into()]);
        Circles::new(k, area, probe.radius_sq.approximate(), self.entry_count())
    }

    #[inline(always)]
    pub(crate) fn find_nearest_k<V: Simd, I: Ord>(
        &self,
        simd: V,
        mut probe: ProbeFor<P::Coord>,
        k: usize,
        hits: &mut Hits<P::Coord>,
        id: &impl Fn(u32) -> I,
    ) {
        let mut circles = self.circles(&probe, k);
        loop {
            probe.dist_sq = circles.limit();
            let entries = self.list_runs(&probe, &mut hits.runs);
            if circles.retreat(entries) {
                continue;
            }
            self.scan(simd, &probe, entries, hits);
            if hits.len >= k || !circles.grow(entries, hits.len) {
                return keep_nearest(simd, hits, k, probe.dist_sq, id);
            }
        }
    }

    /// The nearest hit that `accept` agrees to, as its distance and what the snapshot knows it by.
    #[inline]
    pub(crate) fn find_nearest<I: Ord>(
        &self,
        mut probe: ProbeFor<P::Coord>,
        id: &impl Fn(u32) -> I,
        mut accept: impl FnMut(u32, DistOf<P>) -> bool,
    ) -> Option<(DistOf<P>, u32)> {
        let cell_size: f64 = self.layout.cell_size.into();
        if self.tree.nodes.len() == 1 && probe.radius_sq.approximate() <= cell_size * cell_size {
            return self.nearest_hit(&probe, id, &mut accept);
        }
        let mut circles = self.circles(&probe, 1);
        loop {
            probe.dist_sq = circles.limit();
            let mut entries = 0;
            self.visit_runs(&probe, |run| entries += run.len());
            if circles.retreat(entries) {
                continue;
            }
            let nearest = self.nearest_hit(&probe, id, &mut accept);
            if nearest.is_some() || !circles.grow(entries, 0) {
                return nearest;
            }
        }
    }

    #[inline(always)]
    fn nearest_hit<I: Ord>(
        &self,
        probe: &ProbeFor<P::Coord>,
        id: &impl Fn(u32) -> I,
        accept: &mut impl FnMut(u32, DistOf<P>) -> bool,
    ) -> Option<(DistOf<P>, u32)> {
        let (entries, mut nearest) = (self.entries(), None);
        self.visit_runs(probe, |run| {
            for at in run {
                let Some(dist) = probe.test(entries, at) else { continue };
                let hit = (dist, entries.ids[at]);
                if nearest.is_none_or(|best| order(&hit, &best, id).is_lt()) && accept(hit.1, dist)
                {
                    nearest = Some(hit);
                }
            }
        });
        nearest
    }
}
