//! Searching along a segment.

use std::array;
use std::cmp::Ordering;

use super::find::DistOf;
use super::select::order;
use crate::spatial::geometry::kernel::Probe;
use crate::spatial::geometry::number::{Arithmetic, Distance};
use crate::spatial::index::node::Region;
use crate::spatial::{CellSnapshot, Point};

/// A point that moves by `step` in each unit of time, with a ball around it.
struct Sweep {
    start: [f64; 3],
    /// No longer than a few units, so that its square cannot overflow.
    step: [f64; 3],
    /// A power of two, so that dividing by it rounds nothing.
    duration: f64,
    radius_sq: f64,
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Sweep {
    fn new(start: [f64; 3], way: [f64; 3], radius: f64) -> Self {
        let longest = way.iter().fold(1.0, |longest, it| it.abs().max(longest));
        let duration = f64::from_bits(longest.to_bits() & f64::INFINITY.to_bits());
        Self { start, step: way.map(|it| it / duration), duration, radius_sq: radius * radius }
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
        let across =
            [(1, 2), (2, 0), (0, 1)].map(|(a, b)| offset[a] * step[b] - offset[b] * step[a]);
        let depth = speed_sq * self.radius_sq - dot(across, across);
        if depth < 0.0 {
            return None;
        }
        let from_end = array::from_fn(|axis| offset[axis] - duration * step[axis]);
        let is_reached = along <= duration * speed_sq || dot(from_end, from_end) <= self.radius_sq;
        (along > 0.0 && depth >= 0.0 && is_reached)
            .then(|| (outside / (along + depth.sqrt())).min(duration))
    }

    fn at(&self, axis: usize, time: f64) -> f64 {
        self.start[axis] + time * self.step[axis]
    }

    /// Where the ball is between two times. Rounding grows with the distance travelled.
    fn region(&self, times: [f64; 2], reach: f64) -> Region {
        let ends = |axis: usize, margin: f64| times.map(|time| self.at(axis, time) + time * margin);
        let low = array::from_fn(|axis| ends(axis, -1e-12)).map(|[a, b]| a.min(b));
        let high = array::from_fn(|axis| ends(axis, 1e-12)).map(|[a, b]| a.max(b));
        Region { low, high, reach }
    }
}

impl<P: Point> CellSnapshot<P> {
    /// The first hit that `accept` agrees to: the fraction of the way, its distance and its key.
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
                self.tree.runs(image, P::HAS_HEIGHT, &mut |run| {
                    for at in run {
                        let xyz = entries.xyz(at);
                        let offset =
                            array::from_fn(|axis| xyz[axis].into() - start[axis] - shift[axis]);
                        let Some(time) = sweep.touches(offset) else { continue };
                        let hit = (measure.test(entries, at).unwrap_or_default(), entries.ids[at]);
                        let is_earlier = first.is_none_or(|(best_time, best)| {
                            time.total_cmp(&best_time).then_with(|| order(&hit, &best, id))
                                == Ordering::Less
                        });
                        if is_earlier && accept(hit.1, hit.0) {
                            first = Some((time, hit));
                        }
                    }
                });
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
