//! How the plane is cut into cells.

use std::error::Error;
use std::fmt;

use super::number::Distance;
use crate::spatial::{Coord, Point, Position};

/// A cell of a [`GridLayout`], counted from its lower corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
pub struct Cell {
    /// Along the first axis.
    pub x: u32,
    /// Along the second axis.
    pub y: u32,
}

/// The most cells that a [`GridLayout`] can have. A snapshot takes four bytes for each.
pub const MAX_CELLS: usize = 1 << 26;

/// A rectangle of the horizontal plane, cut into square cells. The last of a row may be cut short.
///
/// Cells about as wide as a typical search radius, or half that, are a good start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridLayout<C> {
    pub(crate) min: [C; 2],
    pub(crate) max: [C; 2],
    pub(crate) cell_size: C,
    pub(crate) cells: [u32; 2],
    pub(crate) wraps: bool,
}

impl<C: Coord> GridLayout<C> {
    /// Cells from `min` to `max`. What lies outside belongs to the nearest cell.
    ///
    /// # Errors
    /// If the cell size is not positive and finite, the bounds are not finite with `min < max`, or
    /// that makes more than [`MAX_CELLS`] cells.
    pub fn bounded(min: [C; 2], max: [C; 2], cell_size: C) -> Result<Self, LayoutError> {
        let size: f64 = cell_size.into();
        if !(size > 0.0 && size.is_finite()) {
            return Err(LayoutError::CellSize(size));
        }
        let (low, high) = (min.map(Into::into), max.map(Into::into));
        let is_sound = |axis: usize| {
            min[axis] < max[axis] && C::square(max[axis].gap(min[axis])).approximate().is_finite()
        };
        if !(is_sound(0) && is_sound(1)) {
            return Err(LayoutError::Bounds { min: low, max: high });
        }
        let cells = [0, 1].map(|axis| ((high[axis] - low[axis]) / size).ceil().max(1.0));
        if cells[0] * cells[1] > MAX_CELLS as f64 {
            return Err(LayoutError::TooManyCells(cells));
        }
        Ok(Self { min, max, cell_size, cells: cells.map(|count| count as u32), wraps: false })
    }

    /// Like [`bounded`](Self::bounded), but each edge joins the opposite one.
    ///
    /// # Errors
    /// As for `bounded`.
    pub fn wrapping(min: [C; 2], max: [C; 2], cell_size: C) -> Result<Self, LayoutError> {
        Self::bounded(min, max, cell_size).map(|layout| Self { wraps: true, ..layout })
    }

    /// The number of cells along each axis.
    #[must_use]
    pub fn cell_counts(&self) -> [u32; 2] {
        self.cells
    }

    /// The lower and the upper corner.
    #[must_use]
    pub fn bounds(&self) -> [[C; 2]; 2] {
        [self.min, self.max]
    }

    /// Where a search takes a position to be: brought within the bounds if the layout wraps, and
    /// otherwise, or if it is not finite, as it is.
    #[must_use]
    #[inline]
    pub fn wrap<P: Point<Coord = C>>(&self, position: impl Position<Point = P>) -> P {
        self.place(position.point()).map_or(position.point(), P::from_xyz)
    }

    /// The shortest step from one position to another. In a layout that wraps it may cross an edge,
    /// where `to - from` would point the wrong way. For `i32` it saturates.
    #[must_use]
    #[inline]
    pub fn offset<P: Point<Coord = C>>(
        &self,
        from: impl Position<Point = P>,
        to: impl Position<Point = P>,
    ) -> P {
        let (from, to) = (self.wrap(from).xyz(), self.wrap(to).xyz());
        let bounds =
            |axis: usize| (self.wraps && axis < 2).then(|| [self.min[axis], self.max[axis]]);
        P::from_xyz([0, 1, 2].map(|axis| from[axis].step(to[axis], bounds(axis))))
    }

    /// The cell of a position, or `None` if it is NaN or infinite.
    #[must_use]
    #[inline]
    pub fn cell_of(&self, position: impl Position<Point: Point<Coord = C>>) -> Option<Cell> {
        self.place(position.point()).map(|point| self.cell_at(point))
    }

    /// A key for [`compact_by_key`](crate::World::compact_by_key) that puts rows which are close in
    /// space close in memory: the cell's place on a Z-order curve. A NaN position comes last.
    #[must_use]
    #[inline]
    pub fn z_order(&self, position: impl Position<Point: Point<Coord = C>>) -> u64 {
        self.cell_of(position).map_or(u64::MAX, |Cell { x, y }| spread(x) | spread(y) << 1)
    }

    /// The coordinates that a point is stored with, if it is finite.
    #[inline(always)]
    pub(crate) fn place(&self, point: impl Point<Coord = C>) -> Option<[C; 3]> {
        let ([x, y, z], Self { min, max, .. }) = (point.xyz(), self);
        let is_inside = (min[0] <= x) & (x < max[0]) & (min[1] <= y) & (y < max[1]);
        if is_inside & z.is_finite() { Some([x, y, z]) } else { self.place_outside([x, y, z]) }
    }

    #[cold]
    fn place_outside(&self, [x, y, z]: [C; 3]) -> Option<[C; 3]> {
        let wrap = |axis: usize, value: C| {
            if self.wraps { value.wrap(self.min[axis], self.max[axis]) } else { value }
        };
        (x.is_finite() && y.is_finite() && z.is_finite()).then(|| [wrap(0, x), wrap(1, y), z])
    }

    #[inline(always)]
    pub(crate) fn cell_at(&self, [x, y, _]: [C; 3]) -> Cell {
        Cell { x: self.cell_along(0, x.into()), y: self.cell_along(1, y.into()) }
    }

    /// It divides, since a reciprocal would put some points on an edge into the lower cell.
    #[inline(always)]
    pub(crate) fn cell_along(&self, axis: usize, value: f64) -> u32 {
        let cells = (value - self.min[axis].into()) / self.cell_size.into();
        whole_cells(cells, self.cells[axis])
    }

    pub(crate) fn extent(&self, axis: usize) -> f64 {
        self.max[axis].into() - self.min[axis].into()
    }

    /// How far from `center` a point can be whose squared distance is computed as `dist_sq`.
    #[inline(always)]
    pub(crate) fn reach(&self, center: [C; 3], dist_sq: C::DistSq) -> f64 {
        let [x, y, _] = center.map(Into::<f64>::into);
        let period = if self.wraps { self.extent(0) + self.extent(1) } else { 0.0 };
        let rounding = 8.0 * (period * C::ROUNDING + (x.abs() + y.abs()) * f64::EPSILON);
        // The last term is for gaps whose square underflows.
        dist_sq.approximate().sqrt() * (1.0 + 1e-6) + rounding + 1e-20
    }
}

/// Rounds down into `0..count`. Unlike `as u32`, this is quick and can be vectorised.
#[inline(always)]
pub(crate) fn whole_cells(cells: f64, count: u32) -> u32 {
    // A sum this large has no fraction, and its low bits are the integer.
    const NO_FRACTION: f64 = (1_u64 << 52) as f64;
    let last = f64::from(count - 1);
    let cells = if cells > 0.0 { cells } else { 0.0 };
    let cells = if cells < last { cells } else { last };
    let nearest = cells + NO_FRACTION;
    (nearest.to_bits() - u64::from(nearest - NO_FRACTION > cells)) as u32
}

/// Puts a zero bit above each bit.
#[inline]
fn spread(value: u32) -> u64 {
    let steps = [
        (16, 0x0000_ffff_0000_ffff),
        (8, 0x00ff_00ff_00ff_00ff),
        (4, 0x0f0f_0f0f_0f0f_0f0f),
        (2, 0x3333_3333_3333_3333),
        (1, 0x5555_5555_5555_5555),
    ];
    steps
        .into_iter()
        .fold(value.into(), |bits, (shift, mask): (u32, u64)| (bits | bits << shift) & mask)
}

/// Why a [`GridLayout`] was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LayoutError {
    /// The cell size is zero, negative, NaN or infinite.
    CellSize(f64),
    /// The bounds are empty, NaN, or so far apart that the square of that is infinite.
    Bounds {
        /// The lower corner given.
        min: [f64; 2],
        /// The upper corner given.
        max: [f64; 2],
    },
    /// This many cells along each axis are more than [`MAX_CELLS`].
    TooManyCells([f64; 2]),
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CellSize(size) => {
                write!(f, "a cell size must be positive and finite, not {size}")
            }
            Self::Bounds { min, max } => write!(
                f,
                "a grid's bounds must have min < max and a finite squared extent, not {min:?} to {max:?}"
            ),
            Self::TooManyCells([x, y]) => write!(
                f,
                "{x:?} by {y:?} cells are more than the limit of {MAX_CELLS}: use larger cells or tighter bounds"
            ),
        }
    }
}

impl Error for LayoutError {}
