//! Positions and distances, whatever a grid's type of number.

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
