//! How space is cut into cells.

use std::array;

use super::error::{LayoutError, MAX_CELLS};
use super::number::Distance;
use super::z_order;
use crate::spatial::{Coord, Point, Position};

/// A cell of a [`GridLayout`], counted from its lower corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
pub struct Cell {
    /// Along the first axis.
    pub x: u32,
    /// Along the second axis.
    pub y: u32,
    /// Along the third axis. It is zero unless the layout is [cubic](GridLayout::cubic).
    #[cfg_attr(feature = "persist", serde(default))]
    pub z: u32,
}

/// A rectangle of the horizontal plane cut into squares, or a box cut into cubes. The last cell
/// along an axis may be cut short.
///
/// Cells about as wide as a typical search radius, or half that, are a good start.
///
/// ```
/// use ecs::spatial::GridLayout;
///
/// let torus = GridLayout::wrapping([0.0_f32; 2], [100.0; 2], 10.0)?;
/// assert_eq!(torus.cell_counts(), [10, 10, 1]);
/// assert_eq!(torus.offset([95.0, 0.0], [5.0, 0.0]), [10.0, 0.0]);
/// # Ok::<(), ecs::spatial::LayoutError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridLayout<C> {
    pub(crate) min: [C; 3],
    pub(crate) max: [C; 3],
    pub(crate) cell_size: C,
    pub(crate) cells: [u32; 3],
    pub(crate) wraps: [bool; 3],
    /// In a flat layout the third axis has one cell, no extent, and does not wrap.
    pub(crate) is_cubic: bool,
}

impl<C: Coord> GridLayout<C> {
    /// Square cells from `min` to `max`. What lies outside belongs to the nearest cell.
    ///
    /// # Errors
    /// If the cell size is not positive and finite, the bounds are not finite with `min < max`, or
    /// that makes more than [`MAX_CELLS`] cells.
    pub fn bounded(min: [C; 2], max: [C; 2], cell_size: C) -> Result<Self, LayoutError> {
        let bounds = |min, max| LayoutError::Bounds { min, max };
        let [columns, rows] = count_cells(min, max, cell_size, bounds, LayoutError::TooManyCells)?;
        let (min, max, cells) = (min.xyz(), max.xyz(), [columns, rows, 1]);
        Ok(Self { min, max, cell_size, cells, wraps: [false; 3], is_cubic: false })
    }

    /// Like [`bounded`](Self::bounded), but each edge joins the opposite one.
    ///
    /// # Errors
    /// As for `bounded`.
    pub fn wrapping(min: [C; 2], max: [C; 2], cell_size: C) -> Result<Self, LayoutError> {
        Self::bounded(min, max, cell_size).map(|flat| Self { wraps: [true, true, false], ..flat })
    }

    /// Cubes from `min` to `max`, in which a search radius is that of a sphere. Along each axis
    /// that `wraps` the two faces join, and along any other it is bounded.
    ///
    /// Positions with two axes all lie in the lowest layer.
    ///
    /// # Errors
    /// As for [`bounded`](Self::bounded).
    pub fn cubic(
        min: [C; 3],
        max: [C; 3],
        cell_size: C,
        wraps: [bool; 3],
    ) -> Result<Self, LayoutError> {
        let bounds = |min, max| LayoutError::CubicBounds { min, max };
        let cells = count_cells(min, max, cell_size, bounds, LayoutError::TooManyCubes)?;
        Ok(Self { min, max, cell_size, cells, wraps, is_cubic: true })
    }

    /// The number of cells along each axis. A flat layout has one along the third.
    #[must_use]
    pub fn cell_counts(&self) -> [u32; 3] {
        self.cells
    }

    /// The lower and the upper corner, in the horizontal plane.
    #[must_use]
    pub fn bounds(&self) -> [[C; 2]; 2] {
        [self.min, self.max].map(Point::from_xyz)
    }

    /// For a cubic layout, its lowest and its highest height.
    #[must_use]
    pub fn heights(&self) -> Option<[C; 2]> {
        self.is_cubic.then_some([self.min[2], self.max[2]])
    }

    /// Where a search takes a position to be: brought within the bounds along the axes that wrap,
    /// and otherwise, or if it is not finite, as it is.
    #[must_use]
    #[inline]
    pub fn wrap<P: Point<Coord = C>>(&self, position: impl Position<Point = P>) -> P {
        self.place(position.point()).unwrap_or(position.point())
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
        let (from, to, loops) = (self.wrap(from).xyz(), self.wrap(to).xyz(), self.loops::<P>());
        P::from_xyz(array::from_fn(|axis| from[axis].step(to[axis], loops[axis])))
    }

    /// The cell of a position, or `None` if it is NaN or infinite.
    #[must_use]
    #[inline]
    pub fn cell_of(&self, position: impl Position<Point: Point<Coord = C>>) -> Option<Cell> {
        let [x, y, z] = self.indices_at(self.place(position.point())?);
        Some(Cell { x, y, z })
    }

    /// A key for [`compact_by_key`](crate::World::compact_by_key) that puts rows which are close in
    /// space close in memory: the cell's place on a Z-order curve. A NaN position comes last. A grid that is
    /// `#[ecs(sorts_rows)]` in [`world!`](crate::world) keeps that order by itself.
    #[must_use]
    #[inline]
    pub fn z_order(&self, position: impl Position<Point: Point<Coord = C>>) -> u64 {
        self.z_order_of(position.point())
    }

    #[inline]
    pub(crate) fn z_order_of(&self, point: impl Point<Coord = C>) -> u64 {
        let Some(point) = self.place(point) else { return u64::MAX };
        let [x, y, z] = self.indices_at(point);
        if self.is_cubic { z_order::of_cube([x, y, z]) } else { z_order::of_square([x, y]) }
    }

    /// Whether points of this type are in cells along all three axes.
    #[inline(always)]
    pub(crate) fn is_cubic_for<P: Point>(&self) -> bool {
        P::HAS_HEIGHT && self.is_cubic
    }

    /// The number of cells that points of this type can be in.
    pub(crate) fn cell_count_for<P: Point>(&self) -> usize {
        let axes = 2 + usize::from(P::HAS_HEIGHT);
        self.cells[..axes].iter().map(|&count| count as usize).product()
    }

    /// The bounds of each axis along which points of this type wrap.
    #[inline(always)]
    pub(crate) fn loops<P: Point>(&self) -> [Option<[C; 2]>; 3] {
        let along = |axis: usize| self.wraps[axis].then_some([self.min[axis], self.max[axis]]);
        [along(0), along(1), along(2).filter(|_| P::HAS_HEIGHT)]
    }

    /// The coordinates that a point is stored with, if it is finite.
    #[inline(always)]
    pub(crate) fn place<P: Point<Coord = C>>(&self, point: P) -> Option<P> {
        if self.stands(point) {
            Some(point)
        } else {
            self.place_outside(point.xyz()).map(P::from_xyz)
        }
    }

    /// Whether a point is stored as it is.
    #[inline(always)]
    pub(crate) fn stands<P: Point<Coord = C>>(&self, point: P) -> bool {
        let along = |axis: usize, value: C| {
            let is_inside = (self.min[axis] <= value) & (value < self.max[axis]);
            is_inside | !self.wraps[axis] & value.is_finite()
        };
        let [x, y, z] = point.xyz();
        along(0, x) & along(1, y) & (!P::HAS_HEIGHT | along(2, z))
    }

    #[cold]
    fn place_outside(&self, xyz: [C; 3]) -> Option<[C; 3]> {
        let wrap = |axis: usize| match self.wraps[axis] {
            true => xyz[axis].wrap(self.min[axis], self.max[axis]),
            false => xyz[axis],
        };
        xyz.iter().all(|value| value.is_finite()).then(|| array::from_fn(wrap))
    }

    #[inline(always)]
    fn indices_at<P: Point<Coord = C>>(&self, point: P) -> [u32; 3] {
        let [x, y, z] = point.xyz();
        let layer = if self.is_cubic_for::<P>() { self.cell_along(2, z.into()) } else { 0 };
        [self.cell_along(0, x.into()), self.cell_along(1, y.into()), layer]
    }

    /// The number of a placed point's cell, counting row by row and layer by layer.
    #[inline(always)]
    pub(crate) fn number_at(&self, point: impl Point<Coord = C>) -> u32 {
        let [x, y, z] = self.indices_at(point);
        (z * self.cells[1] + y) * self.cells[0] + x
    }

    /// The index of a coordinate's cell. This divides, since a reciprocal would put some points on
    /// an edge into the lower cell.
    #[inline(always)]
    pub(crate) fn cell_along(&self, axis: usize, value: f64) -> u32 {
        let cells = (value - self.min[axis].into()) / self.cell_size.into();
        whole_cells(cells, self.cells[axis])
    }

    #[inline(always)]
    pub(crate) fn extent(&self, axis: usize) -> f64 {
        self.max[axis].into() - self.min[axis].into()
    }

    /// How far a point can be whose squared distance is computed as `dist_sq`, from a centre that
    /// lies between two corners.
    #[inline(always)]
    pub(crate) fn reach(&self, [low, high]: [[C; 3]; 2], dist_sq: C::DistSq) -> f64 {
        let size = |axis: usize| low[axis].into().abs() + high[axis].into().abs();
        let size = size(0) + size(1) + if self.is_cubic { size(2) } else { 0.0 };
        // The last term is for gaps whose square underflows.
        dist_sq.approximate().sqrt() * (1.0 + 1e-6) + self.rounding(size) + 1e-20
    }

    /// A bound on the error of wrapping a gap, and of finding the cells of coordinates of this size.
    #[inline(always)]
    pub(crate) fn rounding(&self, size: f64) -> f64 {
        let wraps = self.wraps != [false; 3];
        let periods = if wraps { self.extent(0) + self.extent(1) + self.extent(2) } else { 0.0 };
        8.0 * (periods * C::ROUNDING + size * f64::EPSILON)
    }
}

fn count_cells<C: Coord, const N: usize>(
    min: [C; N],
    max: [C; N],
    cell_size: C,
    bad_bounds: fn([f64; N], [f64; N]) -> LayoutError,
    too_many: fn([f64; N]) -> LayoutError,
) -> Result<[u32; N], LayoutError> {
    let size: f64 = cell_size.into();
    if !(size > 0.0 && size.is_finite()) {
        return Err(LayoutError::CellSize(size));
    }
    let (low, high) = (min.map(Into::into), max.map(Into::into));
    let is_sound = |axis: usize| {
        min[axis] < max[axis] && C::square(max[axis].gap(min[axis])).approximate().is_finite()
    };
    if !(0..N).all(is_sound) {
        return Err(bad_bounds(low, high));
    }
    let cells = array::from_fn(|axis| ((high[axis] - low[axis]) / size).ceil().max(1.0));
    if cells.iter().product::<f64>() > MAX_CELLS as f64 {
        return Err(too_many(cells));
    }
    Ok(cells.map(|count| count as u32))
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
