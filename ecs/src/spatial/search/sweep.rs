//! Searching along a segment.

use std::array;
use std::cmp::Ordering;
use std::convert::identity;
use std::ops::Range;

use super::find::DistOf;
use super::select::order;
use crate::runtime::simd::unlikely;
use crate::spatial::geometry::kernel::Probe;
use crate::spatial::geometry::number::{Arithmetic, Distance};
use crate::spatial::index::node::Region;
use crate::spatial::{CellSnapshot, Point};

/// A point that moves by `step` in each unit of time, with a ball around it.
#[derive(Clone, Copy)]
struct Sweep {
    start: [f64; 3],
    /// No longer than a few units, so that its square cannot overflow.
    step: [f64; 3],
    /// A power of two, so that dividing by it rounds nothing.
    duration: f64,
    radius_sq: f64,
    widest_cross_sq: f64,
}

#[inline(always)]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Sweep {
    #[inline]
    fn new(start: [f64; 3], way: [f64; 3], radius: f64) -> Self {
        let longest = way.iter().fold(1.0, |longest, it| it.abs().max(longest));
        let duration = f64::from_bits(longest.to_bits() & f64::INFINITY.to_bits());
        let (step, radius_sq) = (way.map(|it| it / duration), radius * radius);
        let widest_cross_sq = dot(step, step) * radius_sq * (1.0 + 1e-9) + f64::MIN_POSITIVE;
        Self { start, step, duration, radius_sq, widest_cross_sq }
    }

    /// When the ball first touches a point at this offset from the start.
    #[inline(always)]
    fn touches(&self, offset: [f64; 3]) -> Option<f64> {
        let (&Self { step, duration, .. }, outside) = (self, dot(offset, offset) - self.radius_sq);
        if outside <= 0.0 || self.radius_sq == f64::INFINITY {
            return Some(0.0);
        }
        let (along, speed_sq) = (dot(offset, step), dot(step, step));
        // By the cross product, in which nothing cancels however far away the point is.
        let cross = |a: usize, b: usize| offset[a] * step[b] - offset[b] * step[a];
        let across = [cross(1, 2), cross(2, 0), cross(0, 1)];
        let depth = speed_sq * self.radius_sq - dot(across, across);
        let from_end = array::from_fn(|axis| offset[axis] - duration * step[axis]);
        let is_reached = along <= duration * speed_sq || dot(from_end, from_end) <= self.radius_sq;
        (along > 0.0 && depth >= 0.0 && is_reached)
            .then(|| (outside / (along + depth.sqrt())).min(duration))
    }

    /// Whether a point is too far to one side, whatever its height and however `touches` would round.
    #[inline(always)]
    fn passes(&self, [x, y, _]: [f64; 3]) -> bool {
        (x * self.step[1] - y * self.step[0]).powi(2) > self.widest_cross_sq
    }

    #[inline]
    fn at(&self, axis: usize, time: f64) -> f64 {
        self.start[axis] + time * self.step[axis]
    }

    /// Where the ball is between two times. Rounding grows with the distance travelled.
    #[inline(always)]
    fn region(&self, [from, to]: [f64; 2], reach: f64) -> Region {
        let (mut low, mut high) = ([0.0; 3], [0.0; 3]);
        for axis in 0..3 {
            let (a, b) = (self.at(axis, from), self.at(axis, to));
            low[axis] = (a - from * 1e-12).min(b - to * 1e-12);
            high[axis] = (a + from * 1e-12).max(b + to * 1e-12);
        }
        Region { low, high, reach }
    }
}

impl<P: Point> CellSnapshot<P> {
    /// The first hit that `accept` agrees to: the fraction of the way, its distance and its key.
    #[inline(never)]
    pub(crate) fn find_first<I: Ord>(
        &self,
        [from, to]: [P; 2],
        radius: P::Coord,
        id: &impl Fn(u32) -> I,
        mut accept: impl FnMut(u32, DistOf<P>) -> bool,
    ) -> Option<(f64, (DistOf<P>, u32))> {
        let (layout, entries) = (&self.layout, self.entries());
        let (probe, to) = (self.probe(from, radius)?, layout.place(to)?.xyz());
        let (loops, start) = (layout.loops::<P>(), probe.center.map(Into::<f64>::into));
        let way = array::from_fn(|axis| {
            start[axis].step(to[axis].into(), loops[axis].map(|bounds| bounds.map(Into::into)))
        });
        let sweep = Sweep::new(start, way, radius.into());
        let measure =
            Probe { loops, radius_sq: Distance::UNLIMITED, dist_sq: Distance::UNLIMITED, ..probe };

        let mut first: Option<(f64, (DistOf<P>, u32))> = None;
        let mut search = |region: &Region| {
            self.visit_images(region, self.loops_crossed(region), |image, shift| {
                let offset = move |[x, y, z]: [P::Coord; 3]| {
                    let along = |axis: usize, at: P::Coord| at.into() - start[axis] - shift[axis];
                    [along(0, x), along(1, y), along(2, z)]
                };
                let mut try_entry = |at| {
                    let Some(time) = sweep.touches(offset(entries.xyz(at))) else { return };
                    let hit = (measure.test(entries, at).unwrap_or_default(), entries.ids[at]);
                    let is_earlier = first.is_none_or(|(best_time, best)| {
                        time.total_cmp(&best_time).then_with(|| order(&hit, &best, id))
                            == Ordering::Less
                    });
                    if is_earlier && accept(hit.1, hit.0) {
                        first = Some((time, hit));
                    }
                };
                // Copies stay in registers, whatever `try_entry` writes.
                let (sweep, [xs, ys, _]) = (sweep, entries.axes);
                let mut scan = identity(
                    #[inline(always)]
                    |run: Range<usize>| {
                        let (xs, ys) = (&xs[run.clone()], &ys[run.clone()]);
                        for ((&x, &y), at) in xs.iter().zip(ys).zip(run) {
                            if !sweep.passes(offset([x, y, x])) {
                                unlikely();
                                try_entry(at);
                            }
                        }
                    },
                );
                self.tree.runs(image, P::HAS_HEIGHT, &mut scan);
            });
            first.map_or(f64::INFINITY, |(time, _)| time)
        };
        let leaves = self.time_inside(&sweep);
        if self.march(&sweep, [0.0, leaves], probe.reach, &mut search) >= leaves
            && leaves < sweep.duration
        {
            search(&sweep.region([leaves, sweep.duration], probe.reach));
        }
        first.map(|(time, hit)| (time / sweep.duration, hit))
    }

    /// When a sweep has passed the bounds along every axis on which it moves, or else its end.
    fn time_inside(&self, sweep: &Sweep) -> f64 {
        let leaves = |axis: usize| {
            let bound =
                if sweep.step[axis] > 0.0 { self.layout.max } else { self.layout.min }[axis];
            let time = (bound.into() - sweep.start[axis]) / sweep.step[axis];
            if self.layout.wraps[axis] { sweep.duration } else { time }
        };
        let moving = (0..3).filter(|&axis| sweep.step[axis] != 0.0);
        moving.map(leaves).fold(0.0, f64::max).min(sweep.duration)
    }

    /// Searches a part of a sweep in pieces of a few cells, from its start on. `search` and `march`
    /// return the time after which nothing matters.
    fn march(
        &self,
        sweep: &Sweep,
        [from, to]: [f64; 2],
        reach: f64,
        search: &mut impl FnMut(&Region) -> f64,
    ) -> f64 {
        let (middle, loops) = (from.midpoint(to), self.layout.loops::<P>());
        // Outside a bounded layout, a piece of any length stays in the outer cells.
        let length = |axis: usize| {
            let (min, max) = (self.layout.min[axis].into(), self.layout.max[axis].into());
            let inside =
                |value: f64| if loops[axis].is_some() { value } else { value.clamp(min, max) };
            (inside(sweep.at(axis, to)) - inside(sweep.at(axis, from))).abs()
        };
        let short = 2.0 * reach.max(self.layout.cell_size.into());
        if !(0..3).any(|axis| length(axis) > short) || middle <= from || to <= middle {
            return search(&sweep.region([from, to], reach));
        }
        match self.march(sweep, [from, middle], reach, search) {
            time if time < middle => time,
            _ => self.march(sweep, [middle, to], reach, search),
        }
    }
}
