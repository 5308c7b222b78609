//! The cells around a cell.

use std::ops::Range;

use either::Either;

use super::{Area, from_xyz, rarely, xyz};
use crate::sim::Dice;

/// No two cells are this far apart, and sums of such steps fit an `i32`.
const MAX_RADIUS: u32 = 1 << 29;

/// The cells around a centre, up to a radius. The centre is not among them, and no cell comes
/// twice. Among hexagons both kinds are the cells within so many steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Neighbourhood {
    /// A square or a cube: so many steps along each axis. `Moore(1)` is eight cells, or 26.
    Moore(u32),
    /// A diamond: so many steps along all axes together. `VonNeumann(1)` is four cells, or six.
    VonNeumann(u32),
}

impl Neighbourhood {
    #[inline(always)]
    pub(crate) fn radius(self) -> u32 {
        let (Self::Moore(radius) | Self::VonNeumann(radius)) = self;
        radius.min(MAX_RADIUS)
    }
}

/// The rows that a neighbourhood touches, each as its first cell of the area, the steps along it from the
/// centre's column, and whether it is the centre's own row.
#[derive(Clone)]
pub(in crate::sim) struct Rows<const N: usize> {
    area: Area<N>,
    centre: [u32; N],
    neighbourhood: Neighbourhood,
    /// The steps to the rows that are left in the present layer, and to the layers that are left.
    rows: Range<i32>,
    layers: Range<i32>,
}

impl<const N: usize> Iterator for Rows<N> {
    type Item = ([u32; N], Range<i32>, bool);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Self { area, centre, neighbourhood, .. } = *self;
        loop {
            let Some(down) = self.rows.next() else {
                self.layers.start += 1;
                self.rows = (N == 3 && !self.layers.is_empty())
                    .then(|| area.span(1, centre[1], neighbourhood.radius()))?;
                continue;
            };
            let deep = if N == 3 { self.layers.start } else { 0 };
            let Range { start, end } = area.reach(centre, neighbourhood, [down, deep]);
            let (x, width) = (centre[0] as i32, area.size[0] as i32);
            let across = match area.wraps_along(0) {
                false => start.max(-x)..end.min(width - x),
                true if end - start < width => start..end,
                true => area.span(0, centre[0], MAX_RADIUS),
            };
            if !across.is_empty() {
                let first = area.step(centre, from_xyz([-x, down, deep]))?;
                return Some((first, across, [down, deep] == [0; 2]));
            }
        }
    }
}

/// The cells around a cell as runs within a row: each run's first cell, and its length. A run ends at the
/// centre, at an edge, and with its row.
#[derive(Clone)]
pub(in crate::sim) struct Runs<const N: usize> {
    rows: Rows<N>,
    /// What is left of the present row.
    row: ([u32; N], Range<i32>, bool),
}

impl<const N: usize> Runs<N> {
    #[inline(always)]
    pub(in crate::sim) fn area(&self) -> Area<N> {
        self.rows.area
    }
}

impl<const N: usize> Iterator for Runs<N> {
    type Item = ([u32; N], u32);

    #[inline(always)]
    fn next(&mut self) -> Option<([u32; N], u32)> {
        loop {
            let (_, across, has_centre) = &mut self.row;
            across.start += i32::from(*has_centre && across.start == 0);
            if across.start < across.end {
                break;
            }
            self.row = self.rows.next()?;
        }
        let (mut first, ref mut across, has_centre) = self.row;
        let Rows { area, centre, .. } = self.rows;
        first[0] = area.along(0, i64::from(centre[0]) + i64::from(across.start))?;
        let end = if has_centre && across.start < 0 { 0 } else { across.end };
        let len = end.abs_diff(across.start).min(area.size[0] - first[0]);
        across.start += len as i32;
        Some((first, len))
    }
}

impl<const N: usize> Area<N> {
    /// The cells around a cell, row by row.
    ///
    /// # Panics
    /// If the cell is outside the area. The same goes for every method that takes a cell.
    #[inline(always)]
    #[track_caller]
    pub fn around(
        self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> impl Iterator<Item = [u32; N]> + Clone {
        self.index(cell);
        // Along a shorter axis that wraps, two steps lead to one cell.
        if neighbourhood.radius() == 1 && self.size.iter().all(|&side| side >= 3) {
            return Either::Left(self.touching(cell, neighbourhood));
        }
        Either::Right(self.runs_around(cell, neighbourhood).flat_map(|(first, len)| {
            let [x, y, z] = xyz(first, 0);
            (x..x + len).map(move |x| from_xyz([x, y, z]))
        }))
    }

    /// One of the cells [`around`](Self::around) a cell, each as likely as any other.
    #[inline(always)]
    #[track_caller]
    pub fn random_neighbour(
        self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
        dice: &mut Dice,
    ) -> Option<[u32; N]> {
        self.index(cell);
        self.draw_neighbour(cell, neighbourhood, dice)
    }

    /// `random_neighbour`, for a cell that is known to be inside.
    #[inline(always)]
    pub(in crate::sim) fn draw_neighbour(
        self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
        dice: &mut Dice,
    ) -> Option<[u32; N]> {
        let radius = neighbourhood.radius();
        if radius == 0 || self.size.into_iter().fold(u32::MAX, u32::min) <= 2 * radius {
            rarely();
            let count = self.count_cells_around(cell, neighbourhood);
            let nth = dice.range(0..=count.checked_sub(1)?);
            return Some(self.cell(self.nth_around(cell, neighbourhood, nth)));
        }
        // A copy of the loop for each shape, so that squares pay nothing for hexagons.
        if self.is_hexagonal() {
            return Some(self.try_steps::<true>(cell, neighbourhood, dice));
        }
        Some(self.try_steps::<false>(cell, neighbourhood, dice))
    }

    /// No two steps may lead to one cell. Even in a corner, a good part of them then stay inside.
    #[inline(always)]
    fn try_steps<const HEXAGONS: bool>(
        self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
        dice: &mut Dice,
    ) -> [u32; N] {
        loop {
            let steps = self.random_steps(neighbourhood, dice);
            let is_taken = matches!(neighbourhood, Neighbourhood::Moore(_)) && !HEXAGONS
                || self.reach(cell, neighbourhood, [steps[1], steps[2]]).contains(&steps[0]);
            if is_taken && let Some(to) = self.step(cell, from_xyz(steps)) {
                return to;
            }
        }
    }

    /// Steps to any cell of a shape that includes the neighbourhood, and not the centre.
    #[inline(always)]
    fn random_steps(self, neighbourhood: Neighbourhood, dice: &mut Dice) -> [i32; 3] {
        if neighbourhood == Neighbourhood::VonNeumann(1) && !self.is_hexagonal() {
            let nth = dice.range(0..2 * N as i32);
            return [0, 1, 2].map(|axis| if axis == nth / 2 { nth % 2 * 2 - 1 } else { 0 });
        }
        if neighbourhood == Neighbourhood::Moore(1) && N == 2 {
            const STEPS: [[i8; 2]; 8] =
                [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];
            let [across, down] = &STEPS[dice.range(0..8)];
            return [i32::from(*across), i32::from(*down), 0];
        }
        // With a constant radius, nothing is left to divide by.
        let (radius, side) = (neighbourhood.radius(), 2 * neighbourhood.radius() + 1);
        let others = side.pow(N as u32) - 1;
        let nth = dice.range(0..others);
        let nth = nth + u32::from(nth >= others / 2);
        let [y, z] =
            if N == 3 { [nth / side % side, nth / side / side] } else { [nth / side, radius] };
        [(nth % side) as i32 - radius as i32, y as i32 - radius as i32, z as i32 - radius as i32]
    }

    #[inline(never)]
    fn count_cells_around(self, cell: [u32; N], neighbourhood: Neighbourhood) -> u32 {
        self.runs_around(cell, neighbourhood).map(|run| run.1).sum()
    }

    /// The index of a cell. If the cell itself came back through memory, the caller's quick way would too.
    #[inline(never)]
    fn nth_around(self, cell: [u32; N], neighbourhood: Neighbourhood, mut nth: u32) -> usize {
        let mut runs = self.runs_around(cell, neighbourhood);
        let run = runs.find(|run| nth.checked_sub(run.1).map(|rest| nth = rest).is_none());
        self.index(run.expect("the cells were counted").0) + nth as usize
    }

    /// Whether a cell of the area is at least this far from every edge.
    #[inline(always)]
    pub(in crate::sim) fn is_inland(self, cell: [u32; N], radius: u32) -> bool {
        let to_edge = |axis: usize| cell[axis].min(self.size[axis] - 1 - cell[axis]);
        (0..N).map(to_edge).fold(u32::MAX, u32::min) >= radius
    }

    /// The steps along a row that a neighbourhood has, some rows and layers from its centre, where there
    /// is no edge. The centre is included.
    #[inline(always)]
    pub(in crate::sim) fn reach(
        self,
        centre: [u32; N],
        neighbourhood: Neighbourhood,
        [down, deep]: [i32; 2],
    ) -> Range<i32> {
        let (radius, away) = (neighbourhood.radius() as i32, down.abs() + deep.abs());
        match neighbourhood {
            _ if self.is_hexagonal() => {
                let start = (away + centre[1] as i32 % 2) / 2 - radius;
                start..start + 2 * radius + 1 - away
            }
            Neighbourhood::Moore(_) => -radius..radius + 1,
            Neighbourhood::VonNeumann(_) => away - radius..radius - away + 1,
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(in crate::sim) fn rows_around(
        self,
        centre: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> Rows<N> {
        self.index(centre);
        let span = |axis: usize| self.span(axis, centre[axis], neighbourhood.radius());
        let layers = if N == 3 { span(2) } else { 0..1 };
        Rows { area: self, centre, neighbourhood, rows: span(1), layers }
    }

    #[inline]
    #[track_caller]
    pub(in crate::sim) fn runs_around(
        self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> Runs<N> {
        Runs { rows: self.rows_around(cell, neighbourhood), row: (cell, 0..0, false) }
    }

    /// The steps along an axis that lead to different cells, each by the shorter way.
    #[inline(always)]
    fn span(self, axis: usize, at: u32, radius: u32) -> Range<i32> {
        let len = self.size[axis];
        let (back, forth) =
            if self.wraps_along(axis) { ((len - 1) / 2, len / 2) } else { (at, len - 1 - at) };
        -(back.min(radius) as i32)..forth.min(radius) as i32 + 1
    }
}
