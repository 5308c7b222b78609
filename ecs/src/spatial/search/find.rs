//! The searches themselves: all within a radius, the nearest one, and the nearest `k`.

use std::convert::identity;
use std::f64::consts::PI;
use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::Simd;

use super::circles::Circles;
use super::select::{keep_nearest, order};
use crate::runtime::simd::vectorized;
use crate::spatial::geometry::coord::ProbeFor;
use crate::spatial::geometry::kernel::{Kernel, Output, PADDING, Probe};
use crate::spatial::geometry::number::{Arithmetic, Distance};
use crate::spatial::index::node::Region;
use crate::spatial::{CellSnapshot, Coord, Hits, Point};

/// A search for the nearest keeps its hits on the stack, if it has at most so many runs and entries.
const FEW_RUNS: usize = 4;
const FEW: usize = 48;
/// More room takes longer to clear, which pays only in a crowd.
const FEW_IN_A_CROWD: usize = 96;

/// Counts runs and their entries, and keeps the runs while they are few.
#[derive(Default)]
struct FewRuns {
    runs: [Range<usize>; FEW_RUNS],
    count: usize,
    entries: usize,
}

impl FewRuns {
    #[inline(always)]
    fn push(&mut self, run: Range<usize>) {
        self.entries += run.len();
        self.runs[self.count % FEW_RUNS] = run;
        self.count += 1;
    }

    #[inline(always)]
    fn up_to(&self, entries: usize) -> Option<&[Range<usize>]> {
        self.runs.get(..self.count).filter(|_| self.entries <= entries)
    }
}

pub(super) type DistOf<P> = <<P as Point>::Coord as Coord>::DistSq;

impl<P: Point> CellSnapshot<P> {
    #[inline(always)]
    pub(crate) fn probe(&self, center: P, radius: P::Coord) -> Option<ProbeFor<P::Coord>> {
        let center = self.layout.place(center)?.xyz();
        self.probe_from([center; 2], radius)
    }

    /// A probe at the lower corner of a box of placed points, that serves for any centre in the box.
    #[inline(always)]
    pub(super) fn probe_from(
        &self,
        [low, high]: [[P::Coord; 3]; 2],
        radius: P::Coord,
    ) -> Option<ProbeFor<P::Coord>> {
        let (layout, zero) = (&self.layout, P::Coord::default());
        (radius >= zero && self.placed > 0).then_some(())?;
        let radius_sq = P::Coord::square(radius.gap(zero));
        let dist_sq = if layout.is_cubic_for::<P>() { radius_sq } else { Distance::UNLIMITED };
        let reach = layout.reach([low, high], radius_sq);
        let loops = self.loops_crossed(&Region::around([low, high], reach));
        Some(Probe { center: low, loops, radius_sq, dist_sq, reach })
    }

    /// The same probe, for hits within a squared distance.
    #[inline(always)]
    fn narrowed(&self, probe: &ProbeFor<P::Coord>, dist_sq: DistOf<P>) -> ProbeFor<P::Coord> {
        if dist_sq < probe.radius_sq {
            Probe { dist_sq, reach: self.layout.reach([probe.center; 2], dist_sq), ..*probe }
        } else {
            *probe
        }
    }

    /// Visits runs that hold all of a probe's hits. The runs may overlap if the probe crosses an edge.
    #[inline(always)]
    fn visit_runs(&self, probe: &ProbeFor<P::Coord>, mut visit: impl FnMut(Range<usize>)) {
        let region = Region::around([probe.center; 2], probe.reach);
        self.visit_images(&region, probe.loops, |image, _| {
            self.tree.runs(image, P::HAS_HEIGHT, &mut visit)
        });
    }

    #[inline(always)]
    fn runs_for(&self, probe: &ProbeFor<P::Coord>, runs: &mut Vec<Range<usize>>) -> usize {
        self.list_runs(&Region::around([probe.center; 2], probe.reach), probe.loops, runs)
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
        let entries = self.runs_for(probe, &mut hits.runs);
        self.scan(simd, probe, entries, hits);
    }

    #[inline(always)]
    fn circles(&self, probe: &ProbeFor<P::Coord>, k: usize) -> Circles {
        let holding = |count| self.tree.radius_sq_for(probe.center.map(Into::into), count);
        Circles::new(k, holding, probe.radius_sq.approximate(), self.placed)
    }

    #[inline(always)]
    pub(crate) fn find_nearest_k<V: Simd, I: Ord>(
        &self,
        simd: V,
        probe: ProbeFor<P::Coord>,
        k: usize,
        hits: &mut Hits<P::Coord>,
        id: &impl Fn(u32) -> I,
    ) {
        let mut circles = self.circles(&probe, k);
        loop {
            let probe = self.narrowed(&probe, circles.limit());
            let entries = self.runs_for(&probe, &mut hits.runs);
            if circles.retreat(entries) {
                continue;
            }
            self.scan(simd, &probe, entries, hits);
            if hits.len >= k || !circles.grow(entries, hits.len) {
                return keep_nearest(simd, hits, k, probe.dist_sq, id);
            }
        }
    }

    /// The nearest hit that `accept` agrees to, as its distance and its key in the snapshot.
    #[inline(always)]
    pub(crate) fn find_nearest<I: Ord>(
        &self,
        probe: ProbeFor<P::Coord>,
        id: &impl Fn(u32) -> I,
        accept: impl FnMut(u32, DistOf<P>) -> bool,
    ) -> Option<(DistOf<P>, u32)> {
        let cell_size: f64 = self.layout.cell_size.into();
        let is_small = probe.radius_sq.approximate() <= cell_size * cell_size;
        if !is_small || self.tree.has_crowds() || probe.crosses_an_edge() {
            return self.find_nearest_by_circles(probe, id, accept);
        }
        let rows =
            self.tree.rows_around(&Region::around([probe.center; 2], probe.reach), P::HAS_HEIGHT);
        // A hit's id would miss the cache after its position has. Fetching both in a pass of their own
        // pays where the circle holds half an entry or more.
        let area = f64::from(self.tree.cells.count() as u32) * cell_size * cell_size;
        if 2.0 * PI * probe.radius_sq.approximate() * f64::from(self.placed as u32) > area {
            let mut fetch = identity(
                #[inline(always)]
                |run: Range<usize>| self.lists.fetch::<P>(run.start),
            );
            self.tree.runs_of(rows.clone(), &mut fetch);
        }
        let mut few = FewRuns::default();
        let mut list = identity(
            #[inline(always)]
            |run| few.push(run),
        );
        self.tree.runs_of(rows, &mut list);
        match few.up_to(FEW) {
            Some(runs) => self.nearest_of_few::<{ FEW + PADDING }, I>(&probe, runs, id, accept),
            None => self.find_nearest_by_circles(probe, id, accept),
        }
    }

    /// Gathers all hits first, and offers them from the nearest on, so that few branches depend on
    /// a distance.
    #[inline(always)]
    fn nearest_of_few<const ROOM: usize, I: Ord>(
        &self,
        probe: &ProbeFor<P::Coord>,
        runs: &[Range<usize>],
        id: &impl Fn(u32) -> I,
        mut accept: impl FnMut(u32, DistOf<P>) -> bool,
    ) -> Option<(DistOf<P>, u32)> {
        let (mut ids, mut dists) = ([0; ROOM], [Default::default(); ROOM]);
        let output = Output { ids: &mut ids, dists: &mut dists };
        let mut len = vectorized!(simd => {
            P::Coord::scan(simd, self.entries(), runs, &Probe { loops: [None; 3], ..*probe }, output)
        });
        while len > 0 {
            let (mut best, mut least, mut has_ties) = (0, dists[0], false);
            for (at, &dist) in dists[..len].iter().enumerate().skip(1) {
                has_ties |= dist == least;
                best = select_unpredictable(dist < least, at, best);
                least = if dist < least { dist } else { least };
            }
            if has_ties {
                best = (0..len).filter(|&at| dists[at] == least).min_by_key(|&at| id(ids[at]))?;
            }
            if accept(ids[best], least) {
                return Some((least, ids[best]));
            }
            len -= 1;
            (ids[best], dists[best]) = (ids[len], dists[len]);
        }
        None
    }

    #[inline(never)]
    fn find_nearest_by_circles<I: Ord>(
        &self,
        probe: ProbeFor<P::Coord>,
        id: &impl Fn(u32) -> I,
        mut accept: impl FnMut(u32, DistOf<P>) -> bool,
    ) -> Option<(DistOf<P>, u32)> {
        let mut circles = self.circles(&probe, 1);
        loop {
            let probe = self.narrowed(&probe, circles.limit());
            let mut few = FewRuns::default();
            self.visit_runs(&probe, |run| few.push(run));
            if circles.retreat(few.entries) {
                continue;
            }
            const ROOM: usize = FEW_IN_A_CROWD + PADDING;
            let mut nearest = None;
            match few.up_to(FEW_IN_A_CROWD).filter(|_| !probe.crosses_an_edge()) {
                Some(runs) => {
                    nearest = self.nearest_of_few::<ROOM, I>(&probe, runs, id, &mut accept)
                }
                None => self.visit_runs(&probe, |run| {
                    self.improve(&mut nearest, &probe, run, id, &mut accept);
                }),
            }
            if nearest.is_some() || !circles.grow(few.entries, 0) {
                return nearest;
            }
        }
    }

    #[inline(always)]
    fn improve<I: Ord>(
        &self,
        nearest: &mut Option<(DistOf<P>, u32)>,
        probe: &ProbeFor<P::Coord>,
        run: Range<usize>,
        id: &impl Fn(u32) -> I,
        accept: &mut impl FnMut(u32, DistOf<P>) -> bool,
    ) {
        let entries = self.entries();
        probe.each_hit(
            entries,
            run,
            #[inline(always)]
            |at, dist| {
                let hit = (dist, entries.ids[at]);
                if nearest.is_none_or(|best| order(&hit, &best, id).is_lt()) && accept(hit.1, dist)
                {
                    *nearest = Some(hit);
                }
            },
        );
    }
}
