//! Positions and distances, whatever a grid's type of number.

use std::cmp::Ordering;

use crate::spatial::{CellSnapshot, GridLayout, Point};

/// Any position, as three axes.
pub type Spot = [f64; 3];

/// How a grid's radius is measured.
#[derive(Clone, Copy, Default)]
pub(super) struct Space {
    /// The bounds of each axis that wraps.
    pub(super) loops: [Option<[f64; 2]>; 3],
    pub(super) is_cubic: bool,
    /// How far the grid's distances can differ from these, besides a relative error.
    pub(super) rounding: f64,
}

impl Space {
    pub(super) fn of<P: Point>(layout: &GridLayout<P::Coord>) -> Self {
        Self {
            loops: layout.loops::<P>().map(|bounds| Some(bounds?.map(Into::into))),
            is_cubic: layout.is_cubic_for::<P>(),
            rounding: layout.rounding(0.0),
        }
    }

    pub(super) fn wrap(&self, spot: Spot) -> Spot {
        std::array::from_fn(|axis| match self.loops[axis] {
            Some([min, max]) => min + (spot[axis] - min).rem_euclid(max - min),
            None => spot[axis],
        })
    }

    /// Some spots by their positions in the list, in cells that suit their number and spread.
    pub(super) fn snapshot(
        &self,
        spots: impl ExactSizeIterator<Item = Spot> + Clone,
    ) -> CellSnapshot<Spot> {
        const PER_CELL: f64 = 8.0;
        // Entries beyond a layout's bounds are found all the same.
        const FAR: f64 = 1e12;
        let bounds = |axis: usize| {
            let along = spots.clone().map(|spot| spot[axis].clamp(-FAR, FAR));
            let min = along.clone().reduce(f64::min).unwrap_or(0.0);
            self.loops[axis].unwrap_or_else(|| [min, along.fold(min, f64::max) + 1.0])
        };
        let [x, y, z] = [0, 1, 2].map(bounds);
        let wraps = self.loops.map(|bounds| bounds.is_some());
        let axes = if self.is_cubic { &[x, y, z][..] } else { &[x, y] };
        let longest = axes.iter().map(|[min, max]| max - min).fold(0.0, f64::max);
        let side =
            longest / (spots.len() as f64 / PER_CELL).powf(1.0 / axes.len() as f64).ceil().max(1.0);
        let layout = match wraps {
            [true, true, _] if !self.is_cubic => {
                GridLayout::wrapping([x[0], y[0]], [x[1], y[1]], side)
            }
            [false, false, _] if !self.is_cubic => {
                GridLayout::bounded([x[0], y[0]], [x[1], y[1]], side)
            }
            _ => GridLayout::cubic([x[0], y[0], z[0]], [x[1], y[1], z[1]], side, wraps),
        };
        let mut snapshot =
            CellSnapshot::new(layout.expect("the bounds are sound, and the cells few"));
        snapshot.rebuild((0..).zip(spots));
        snapshot
    }

    /// A quick test that all spots within `reach` of a segment pass, and few others.
    pub(super) fn around(self, [from, to]: [Spot; 2], reach: f64) -> impl Fn(Spot) -> bool {
        let axes = if self.is_cubic { 3 } else { 2 };
        let dot = move |a: Spot, b: Spot| (0..axes).map(|axis| a[axis] * b[axis]).sum::<f64>();
        let way: Spot = std::array::from_fn(|axis| to[axis] - from[axis]);
        let (length, wraps) = (dot(way, way).sqrt(), self.loops.iter().any(Option::is_some));
        // The slack is far more than any rounding.
        let reach = reach + length * if wraps { 1.0 } else { 0.0 } + (reach + length) * 1e-6;
        let per_length_sq = if length > 0.0 { length.powi(-2) } else { 0.0 };
        move |spot| {
            let distance_sq = if wraps {
                self.distance_sq(self.wrap(from), self.wrap(spot))
            } else {
                let offset: Spot = std::array::from_fn(|axis| spot[axis] - from[axis]);
                let share = (dot(offset, way) * per_length_sq).clamp(0.0, 1.0);
                let aside = std::array::from_fn(|axis| offset[axis] - way[axis] * share);
                dot(aside, aside)
            };
            // What is not a number is left to the search.
            distance_sq.partial_cmp(&(reach * reach)) != Some(Ordering::Greater)
        }
    }

    /// Whether the short way between two wrapped spots leads over an edge.
    pub(super) fn has_edge_between(&self, a: Spot, b: Spot) -> bool {
        let is_over = |axis: usize| {
            Some((a[axis] - b[axis]).abs() * 2.0 > self.loops[axis].map(|[min, max]| max - min)?)
        };
        (0..3).any(|axis| is_over(axis) == Some(true))
    }

    /// Both spots must be wrapped.
    #[inline]
    pub(super) fn distance_sq(&self, a: Spot, b: Spot) -> f64 {
        let square = |axis: usize| {
            let gap = (a[axis] - b[axis]).abs();
            self.loops[axis].map_or(gap, |[min, max]| gap.min(max - min - gap)).powi(2)
        };
        square(0) + square(1) + if self.is_cubic { square(2) } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spatial::Search;

    #[test]
    fn all_that_a_sweep_touches_is_around_it() {
        let spots =
            Vec::from_iter((0..4096).map(|n| [n % 16, n / 16 % 16, n / 256].map(f64::from)));
        for (wraps, is_cubic) in [(false, false), (false, true), (true, false), (true, true)] {
            let loops = [wraps, wraps, wraps && is_cubic].map(|it| it.then_some([0.0, 16.0]));
            let space = Space { loops, is_cubic, rounding: 0.0 };
            let cells = space.snapshot(spots.iter().copied());
            for ends in [[[1.0, 2.0, 3.0], [4.0, 0.5, 5.0]], [[15.0, 3.0, 0.0]; 2]] {
                let (is_around, mut touched) = (space.around(ends, 2.0), 0);
                cells
                    .first_along(ends[0], ends[1], 2.0, |hit| {
                        touched += 1;
                        !is_around(spots[hit.id as usize])
                    })
                    .inspect(|(hit, _)| panic!("{:?} is left out", spots[hit.id as usize]));
                let around = spots.iter().filter(|&&it| is_around(it)).count();
                assert!(touched > 0 && around < spots.len() / 2);
            }
        }
    }
}
