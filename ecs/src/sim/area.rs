//! A rectangle of cells.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use super::Dice;

const MAX_CELLS: u64 = 1 << 28;

/// A column and a row, counted from zero.
pub(super) type Cell = [u32; 2];

/// The shape of a [`Lattice`](super::Lattice) or a [`Field`](super::Field). A cell is `[x, y]`.
///
/// ```
/// use ecs::sim::{Area, Moore};
///
/// assert_eq!(Area::bounded(10, 10)?.around([0, 0], Moore(1)).count(), 3);
/// assert_eq!(Area::wrapping(10, 10)?.step([0, 0], [-1, 2]), Some([9, 2]));
/// # Ok::<(), ecs::sim::AreaError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Unchecked")
)]
pub struct Area {
    width: u32,
    height: u32,
    wraps: bool,
}

#[cfg(feature = "persist")]
#[derive(serde::Deserialize)]
#[serde(rename = "Area")]
struct Unchecked {
    width: u32,
    height: u32,
    wraps: bool,
}

#[cfg(feature = "persist")]
impl TryFrom<Unchecked> for Area {
    type Error = AreaError;

    fn try_from(Unchecked { width, height, wraps }: Unchecked) -> Result<Self, AreaError> {
        Ok(Self { wraps, ..Self::bounded(width, height)? })
    }
}

/// An area would have no cells, or more than 2²⁸.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AreaError([u32; 2]);

impl fmt::Display for AreaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an area has from 1 to {MAX_CELLS} cells, not {} by {}", self.0[0], self.0[1])
    }
}

impl std::error::Error for AreaError {}

/// The cells around a centre, up to a radius. The centre is not among them, and no cell comes
/// twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Neighbourhood {
    /// A square: so many steps along each axis. `Moore(1)` is eight cells.
    Moore(u32),
    /// A diamond: so many steps along both axes together. `VonNeumann(1)` is four cells.
    VonNeumann(u32),
}

impl Neighbourhood {
    /// How far the neighbourhood reaches along one axis, at `steps` from the centre along the other
    /// axis.
    #[inline]
    pub(super) fn reach(self, steps: i32) -> Option<u32> {
        match self {
            Self::Moore(radius) => Some(radius),
            Self::VonNeumann(radius) => radius.checked_sub(steps.unsigned_abs()),
        }
    }

    /// The steps to a random cell of the neighbourhood, within a span along each axis.
    #[inline(always)]
    fn draw(self, [across, along]: [RangeInclusive<i32>; 2], dice: &mut Dice) -> Option<[i32; 2]> {
        let ((left, right), (up, down)) = (across.into_inner(), along.into_inner());
        let (width, height) = ((right - left + 1) as u32, (down - up + 1) as u32);
        let (others, centre) =
            (width * height - 1, up.unsigned_abs() * width + left.unsigned_abs());
        // At least half of the box around a diamond is in the diamond.
        loop {
            let nth = dice.range(0..=others.checked_sub(1)?);
            let nth = nth + u32::from(nth >= centre);
            let steps = [left + (nth % width) as i32, up + (nth / width) as i32];
            if Some(steps[0].unsigned_abs()) <= self.reach(steps[1]) {
                return Some(steps);
            }
        }
    }
}

/// A run ends at the centre, at an edge, and with its row.
#[derive(Clone)]
pub(super) struct Runs {
    area: Area,
    cell: Cell,
    neighbourhood: Neighbourhood,
    /// The steps to the present row, and to the last.
    down: i32,
    last: i32,
    /// The steps along the present row that are left.
    across: Range<i32>,
}

impl Iterator for Runs {
    type Item = (Cell, u32);

    #[inline]
    fn next(&mut self) -> Option<(Cell, u32)> {
        loop {
            self.across.start += i32::from([self.across.start, self.down] == [0; 2]);
            if !self.across.is_empty() {
                break;
            }
            self.down = (self.down < self.last).then_some(self.down + 1)?;
            let span = self.area.span(0, self.cell[0], self.neighbourhood.reach(self.down)?);
            self.across = *span.start()..span.end() + 1;
        }
        let Range { start, end } = self.across;
        let first = self.area.step(self.cell, [start, self.down])?;
        let end = if self.down == 0 && start < 0 { 0 } else { end };
        let len = end.abs_diff(start).min(self.area.width - first[0]);
        self.across.start += len as i32;
        Some((first, len))
    }
}

impl Area {
    /// An area with edges.
    ///
    /// # Errors
    /// If the area has no cells, or more than 2²⁸.
    pub fn bounded(width: u32, height: u32) -> Result<Self, AreaError> {
        let is_sound = (1..=MAX_CELLS).contains(&(u64::from(width) * u64::from(height)));
        is_sound.then_some(Self { width, height, wraps: false }).ok_or(AreaError([width, height]))
    }

    /// An area in which each edge joins the opposite one.
    ///
    /// # Errors
    /// As for [`bounded`](Self::bounded).
    pub fn wrapping(width: u32, height: u32) -> Result<Self, AreaError> {
        Ok(Self { wraps: true, ..Self::bounded(width, height)? })
    }

    /// The width and the height.
    #[inline]
    pub fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    /// Whether the edges join.
    pub fn wraps(self) -> bool {
        self.wraps
    }

    /// Every cell, row by row.
    pub fn cells(self) -> impl ExactSizeIterator<Item = [u32; 2]> + Clone {
        (0..self.len()).map(move |index| self.cell(index))
    }

    /// The cell some steps from another, or `None` past an edge.
    #[inline]
    pub fn step(self, from: [u32; 2], steps: [i32; 2]) -> Option<[u32; 2]> {
        let along = |axis: usize| {
            let (at, len) =
                (i64::from(from[axis]) + i64::from(steps[axis]), i64::from(self.size()[axis]));
            if (0..len).contains(&at) {
                Some(at as u32)
            } else {
                self.wraps.then(|| at.rem_euclid(len) as u32)
            }
        };
        Some([along(0)?, along(1)?])
    }

    /// The cell that holds a position. The cell `[x, y]` reaches from that point to
    /// `[x + 1, y + 1]`. Returns `None` past an edge, or for a position that is not finite.
    #[inline]
    pub fn cell_at(self, position: [impl Into<f64> + Copy; 2]) -> Option<[u32; 2]> {
        let along = |axis: usize| {
            let (at, len) = (position[axis].into().floor(), f64::from(self.size()[axis]));
            let at = if self.wraps && !(0.0..len).contains(&at) { at.rem_euclid(len) } else { at };
            (0.0..len).contains(&at).then_some(at as u32)
        };
        Some([along(0)?, along(1)?])
    }

    /// The cells around a cell, row by row.
    ///
    /// # Panics
    /// If the cell is outside the area. The same goes for every method that takes a cell.
    #[inline]
    #[track_caller]
    pub fn around(
        self,
        cell: [u32; 2],
        neighbourhood: Neighbourhood,
    ) -> impl Iterator<Item = [u32; 2]> + Clone {
        let runs = self.runs_around(cell, neighbourhood);
        runs.flat_map(|([first, y], len)| (first..first + len).map(move |x| [x, y]))
    }

    /// Any cell, each as likely as any other.
    #[inline]
    pub fn random_cell(self, dice: &mut Dice) -> [u32; 2] {
        self.cell(dice.range(0..self.len()))
    }

    /// One of the cells [`around`](Self::around) a cell, each as likely as any other, in constant
    /// time.
    #[inline(always)]
    #[track_caller]
    pub fn random_neighbour(
        self,
        cell: [u32; 2],
        neighbourhood: Neighbourhood,
        dice: &mut Dice,
    ) -> Option<[u32; 2]> {
        self.index(cell);
        let radius = neighbourhood.reach(0)?;
        if self.is_inland(cell, radius) {
            // With a constant radius, nothing is left to divide by.
            let span = -(radius as i32)..=radius as i32;
            let steps = neighbourhood.draw([span.clone(), span], dice)?;
            return Some([0, 1].map(|axis| cell[axis].wrapping_add_signed(steps[axis])));
        }
        self.random_neighbour_at_an_edge(cell, neighbourhood, dice)
    }

    #[inline(never)]
    fn random_neighbour_at_an_edge(
        self,
        cell: Cell,
        neighbourhood: Neighbourhood,
        dice: &mut Dice,
    ) -> Option<Cell> {
        let radius = neighbourhood.reach(0)?;
        self.step(
            cell,
            neighbourhood.draw([0, 1].map(|axis| self.span(axis, cell[axis], radius)), dice)?,
        )
    }

    /// Whether a cell of the area is at least this far from every edge.
    #[inline(always)]
    pub(super) fn is_inland(self, [x, y]: Cell, radius: u32) -> bool {
        x.min(y).min(self.width - 1 - x).min(self.height - 1 - y) >= radius
    }

    /// The cells around a cell as runs within a row: each run's first cell, and its length.
    #[inline]
    #[track_caller]
    pub(super) fn runs_around(self, cell: Cell, neighbourhood: Neighbourhood) -> Runs {
        self.index(cell);
        let (up, last) = self.span(1, cell[1], neighbourhood.reach(0).unwrap_or(0)).into_inner();
        Runs { area: self, cell, neighbourhood, down: up - 1, last, across: 0..0 }
    }

    /// The steps along an axis that lead to different cells, each by the shorter way.
    #[inline]
    fn span(self, axis: usize, at: u32, radius: u32) -> RangeInclusive<i32> {
        let len = self.size()[axis];
        let (back, forth) = if self.wraps { ((len - 1) / 2, len / 2) } else { (at, len - 1 - at) };
        -(back.min(radius) as i32)..=forth.min(radius) as i32
    }

    /// For each row of a neighbourhood: the steps to the row, and the range of steps along it. The
    /// centre is included.
    #[inline]
    #[track_caller]
    pub(super) fn rows_around(
        self,
        cell: Cell,
        neighbourhood: Neighbourhood,
    ) -> impl Iterator<Item = (i32, RangeInclusive<i32>)> + Clone {
        self.index(cell);
        let reach = move |steps| neighbourhood.reach(steps).unwrap_or(0);
        let (up, down) = self.span(1, cell[1], reach(0)).into_inner();
        (up..down + 1).map(move |down| (down, self.span(0, cell[0], reach(down))))
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        (self.width * self.height) as usize
    }

    #[inline]
    #[track_caller]
    pub(super) fn index(self, [x, y]: Cell) -> usize {
        if x >= self.width || y >= self.height {
            outside(self, [x, y]);
        }
        (y * self.width + x) as usize
    }

    #[inline]
    pub(super) fn cell(self, index: usize) -> Cell {
        [index as u32 % self.width, index as u32 / self.width]
    }
}

#[cold]
#[track_caller]
fn outside(Area { width, height, .. }: Area, cell: Cell) -> ! {
    panic!("the cell {cell:?} is outside an area of {width} by {height}");
}
