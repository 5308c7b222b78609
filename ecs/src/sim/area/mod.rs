//! A rectangle or a box of cells.

mod geometry;
mod neighbourhood;
#[cfg(feature = "persist")]
mod saving;
mod touching;

use std::{array, fmt};

pub(super) use self::geometry::ROW_HEIGHT;
pub use self::neighbourhood::Neighbourhood;
pub(super) use self::neighbourhood::Runs;
use super::Dice;

const MAX_CELLS: u64 = 1 << 28;
/// The longest side of a box, so that a cell fits into a parcel's 64 bits.
const MAX_SIDE: u32 = 1 << 16;

/// The shape of a [`Lattice`](super::Lattice) or a [`Field`](super::Field): squares or hexagons in a
/// rectangle, or cubes in a box. A cell is `[x, y]`, or `[x, y, z]`.
///
/// ```
/// use ecs::sim::{Area, Moore};
///
/// assert_eq!(Area::bounded(10, 10)?.around([0, 0], Moore(1)).count(), 3);
/// assert_eq!(Area::wrapping(10, 10)?.step([0, 0], [-1, 2]), Some([9, 2]));
///
/// let tube = Area::hexagonal(10, 10)?.wrap([true, false])?;
/// assert_eq!(tube.around([0, 5], Moore(1)).count(), 6);
/// assert_eq!(Area::cubic(10, 10, 10)?.around([5, 5, 5], Moore(1)).count(), 26);
/// # Ok::<(), ecs::sim::AreaError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Area<const N: usize = 2> {
    size: [u32; N],
    /// A bit for each axis that wraps, and `HEXAGONAL`. LLVM copies a struct of `bool`s bit by bit.
    flags: u32,
}

const HEXAGONAL: u32 = 1 << 3;

/// Why an area or a field cannot have some shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AreaError(pub(super) String);

impl fmt::Display for AreaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for AreaError {}

/// Tells LLVM to lay the branch that calls this out of the way.
#[cold]
#[inline]
pub(super) fn rarely() {}

/// Lets code be written once, for three axes. In a plane, all that concerns the third is folded away.
#[inline(always)]
pub(super) fn xyz<T: Copy, const N: usize>(axes: [T; N], third: T) -> [T; 3] {
    [axes[0], axes[1], axes.get(2).copied().unwrap_or(third)]
}

#[inline(always)]
pub(super) fn from_xyz<T: Copy, const N: usize>(xyz: [T; 3]) -> [T; N] {
    array::from_fn(|axis| xyz[axis])
}

impl Area {
    /// Squares, with edges.
    ///
    /// # Errors
    /// If the area has no cells, or more than 2²⁸.
    pub fn bounded(width: u32, height: u32) -> Result<Self, AreaError> {
        Self::new([width, height])
    }

    /// Squares, where each edge joins the opposite one.
    ///
    /// # Errors
    /// As for [`bounded`](Self::bounded).
    pub fn wrapping(width: u32, height: u32) -> Result<Self, AreaError> {
        Self::bounded(width, height)?.wrap([true; 2])
    }

    /// Hexagons, with edges. They lie in rows, and each odd row is half a cell further along the first axis.
    /// Both kinds of [`Neighbourhood`] are the cells within so many steps, which for one step are six.
    ///
    /// # Errors
    /// As for [`bounded`](Self::bounded).
    pub fn hexagonal(width: u32, height: u32) -> Result<Self, AreaError> {
        Ok(Self { flags: HEXAGONAL, ..Self::bounded(width, height)? })
    }
}

impl Area<3> {
    /// Cubes, with edges.
    ///
    /// # Errors
    /// If the area has no cells, or more than 2²⁸, or a side of over 65,536.
    pub fn cubic(width: u32, height: u32, depth: u32) -> Result<Self, AreaError> {
        Self::new([width, height, depth])
    }
}

impl<const N: usize> Area<N> {
    fn new(size: [u32; N]) -> Result<Self, AreaError> {
        let area = Self { size, flags: 0 };
        let cells = size.iter().fold(1_u64, |cells, &side| cells.saturating_mul(side.into()));
        if !(1..=MAX_CELLS).contains(&cells) {
            return Err(AreaError(format!("an area has from 1 to {MAX_CELLS} cells, not {area}")));
        }
        if N == 3 && size.iter().any(|&side| side > MAX_SIDE) {
            return Err(AreaError(format!(
                "a box has sides of up to {MAX_SIDE} cells, not {area}"
            )));
        }
        Ok(area)
    }

    /// The same cells, where the edges join along each axis that is `true`, and along no other.
    ///
    /// # Errors
    /// If an odd number of rows of hexagons is to wrap, since the first and the last would not fit together.
    pub fn wrap(self, axes: [bool; N]) -> Result<Self, AreaError> {
        if self.is_hexagonal() && axes[1] && !self.size[1].is_multiple_of(2) {
            let rows = self.size[1];
            return Err(AreaError(format!(
                "hexagons wrap only with an even number of rows, not {rows}"
            )));
        }
        let wraps = (0..N).map(|axis| u32::from(axes[axis]) << axis).sum::<u32>();
        Ok(Self { flags: self.flags & HEXAGONAL | wraps, ..self })
    }

    /// The width, the height and any depth.
    #[inline]
    pub fn size(self) -> [u32; N] {
        self.size
    }

    /// Whether the edges join along every axis.
    pub fn wraps(self) -> bool {
        self.wrapping_axes() == [true; N]
    }

    /// For each axis, whether its edges join.
    #[inline]
    pub fn wrapping_axes(self) -> [bool; N] {
        array::from_fn(|axis| self.wraps_along(axis))
    }

    #[inline(always)]
    pub(super) fn wraps_along(self, axis: usize) -> bool {
        self.flags >> axis & 1 != 0
    }

    /// Whether the cells are hexagons.
    #[inline(always)]
    pub fn is_hexagonal(self) -> bool {
        N == 2 && self.flags & HEXAGONAL != 0
    }

    /// Whether a cell is inside.
    #[inline(always)]
    pub fn contains(self, cell: [u32; N]) -> bool {
        (0..N).all(|axis| cell[axis] < self.size[axis])
    }

    /// Every cell, row by row and layer by layer.
    pub fn cells(self) -> impl ExactSizeIterator<Item = [u32; N]> + Clone {
        (0..self.len()).map(move |index| self.cell(index))
    }

    /// The cell some columns, rows and layers from another, or `None` past an edge.
    #[inline(always)]
    pub fn step(self, from: [u32; N], steps: [i32; N]) -> Option<[u32; N]> {
        let mut to = from;
        for axis in 0..N {
            to[axis] = self.along(axis, i64::from(from[axis]) + i64::from(steps[axis]))?;
        }
        Some(to)
    }

    /// A coordinate as one inside the area.
    #[inline(always)]
    fn along(self, axis: usize, at: i64) -> Option<u32> {
        let len = i64::from(self.size[axis]);
        if (at as u64) < len as u64 {
            return Some(at as u32);
        }
        rarely();
        self.wraps_along(axis).then(|| at.rem_euclid(len) as u32)
    }

    /// Any cell, each as likely as any other.
    #[inline]
    pub fn random_cell(self, dice: &mut Dice) -> [u32; N] {
        self.cell(dice.range(0..self.len()))
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.size.iter().product::<u32>() as usize
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn index(self, cell: [u32; N]) -> usize {
        if !self.contains(cell) {
            outside(self.size, cell);
        }
        self.index_inside(cell)
    }

    /// `index`, for a cell that is known to be inside.
    #[inline(always)]
    pub(super) fn index_inside(self, cell: [u32; N]) -> usize {
        let [x, y, z] = xyz(cell, 0);
        ((z * self.size[1] + y) * self.size[0] + x) as usize
    }

    #[inline(always)]
    pub(crate) fn cell(self, index: usize) -> [u32; N] {
        let (x, row) = (index as u32 % self.size[0], index as u32 / self.size[0]);
        from_xyz(if N == 2 { [x, row, 0] } else { [x, row % self.size[1], row / self.size[1]] })
    }
}

/// Its size: `40 by 30`.
impl<const N: usize> fmt::Display for Area<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.size.map(|side| side.to_string()).join(" by "))
    }
}

impl<const N: usize> fmt::Debug for Area<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Area")
            .field("size", &self.size)
            .field("wraps", &self.wrapping_axes())
            .field("is_hexagonal", &self.is_hexagonal())
            .finish()
    }
}

#[cold]
#[track_caller]
fn outside<const N: usize>(size: [u32; N], cell: [u32; N]) -> ! {
    panic!("the cell {cell:?} is outside an area of {}", Area { size, flags: 0 });
}
