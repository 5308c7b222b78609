//! The cells around a cell that are empty, or that are not. They are found by their bits, so the other
//! cells cost no branch.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::vacancies::{Vacancies, WORD};
use crate::sim::area::{Runs, xyz};
use crate::sim::{Area, Neighbourhood};

/// A patch is a square of up to this many cells a side, with a byte for each row.
const SIDE: u32 = 8;

/// Yields the cells' indices, in the order of `Area::around`.
#[derive(Clone)]
pub(super) struct Cells<'a, const N: usize, const EMPTY: bool> {
    vacancies: &'a Vacancies,
    patch: Patch,
    /// `None` if the whole neighbourhood is one patch.
    rest: Option<Rest<N>>,
}

/// Some cells of a square, which may go round the edges of the area.
#[derive(Clone, Copy, Default)]
struct Patch {
    /// A byte for each row.
    bits: u64,
    /// The index of the square's first cell, and how many of its columns lie before the edge.
    corner: u32,
    columns: u32,
    /// Those of the area.
    width: u32,
    len: u32,
}

impl Patch {
    /// Up to 64 cells in a row.
    fn run(first: usize, bits: u64) -> Self {
        Self { bits, corner: first as u32, columns: SIDE, width: SIDE, len: u32::MAX }
    }

    /// The cells around a centre. The area has two axes, and sides that are as long as the square's.
    #[inline(always)]
    fn around<const N: usize, const EMPTY: bool, const IS_INLAND: bool>(
        vacancies: &Vacancies,
        area: Area<N>,
        centre: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> Self {
        let (radius, [width, height, _]) = (neighbourhood.radius(), xyz(area.size(), 1));
        let back = |at: u32, len: u32| {
            if IS_INLAND || at >= radius { at - radius } else { at + len - radius }
        };
        let (x, y) = (back(centre[0], width), back(centre[1], height));
        let mut patch =
            Self { bits: 0, corner: y * width + x, columns: width - x, width, len: width * height };
        // A bit for each step along an axis that does not lead out of the area.
        let inside = |axis: usize| match IS_INLAND || area.wraps_along(axis) {
            true => u64::MAX,
            false => {
                let ahead = (area.size()[axis] - centre[axis]).min(SIDE);
                u64::MAX << radius.saturating_sub(centre[axis]) & !(u64::MAX << (radius + ahead))
            }
        };
        for row in 0..2 * radius + 1 {
            let Range { start, end } =
                area.reach(centre, neighbourhood, [row as i32 - radius as i32, 0]);
            let wanted = ((1 << (end - start)) - 1) << (radius as i32 + start) & inside(0);
            let first =
                if IS_INLAND { patch.corner + row * width } else { patch.index(row, 0) as u32 };
            let mut found = vacancies.bits_from::<EMPTY>(first as usize);
            if !IS_INLAND && patch.columns < SIDE {
                let round = vacancies.bits_from::<EMPTY>((first - x) as usize);
                found = found & !(u64::MAX << patch.columns) | round << patch.columns;
            }
            patch.bits |= ((found & wanted) * (inside(1) >> row & 1)) << (row * SIDE);
        }
        patch.bits &= !(1 << (radius * SIDE + radius));
        patch
    }

    #[inline(never)]
    fn at_an_edge<const N: usize, const EMPTY: bool>(
        vacancies: &Vacancies,
        area: Area<N>,
        centre: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> Self {
        Self::around::<N, EMPTY, false>(vacancies, area, centre, neighbourhood)
    }

    #[inline(always)]
    fn index(self, row: u32, column: u32) -> usize {
        let round = select_unpredictable(column < self.columns, 0, self.width);
        let index = self.corner + row * self.width + column - round;
        index.min(index.wrapping_sub(self.len)) as usize
    }

    #[inline(always)]
    fn take_first(&mut self) -> usize {
        let at = self.bits.trailing_zeros();
        self.bits &= self.bits - 1;
        self.index(at / SIDE, at % SIDE)
    }
}

#[derive(Clone)]
struct Rest<const N: usize> {
    /// The indices that are left of the present run.
    run: Range<usize>,
    runs: Runs<N>,
}

impl<const N: usize> Rest<N> {
    /// The next cells of a run, of which some are wanted. It takes `self` by value, so that the
    /// caller can keep its own fields in registers.
    #[inline(never)]
    fn next_patch<const EMPTY: bool>(mut self, vacancies: &Vacancies) -> Option<(Patch, Self)> {
        loop {
            if self.run.is_empty() {
                let (first, len) = self.runs.next()?;
                let start = self.runs.area().index(first);
                self.run = start..start + len as usize;
            }
            let (corner, len) = (self.run.start, self.run.len().min(WORD));
            self.run.start += len;
            let patch = vacancies.bits_from::<EMPTY>(corner) & u64::MAX >> (WORD - len);
            if patch != 0 {
                return Some((Patch::run(corner, patch), self));
            }
        }
    }
}

impl<'a, const N: usize, const EMPTY: bool> Cells<'a, N, EMPTY> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn around(
        vacancies: &'a Vacancies,
        area: Area<N>,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
    ) -> Self {
        let radius = neighbourhood.radius();
        // Refuses a cell outside.
        area.index(cell);
        let patch = match N == 2 && radius < SIDE / 2 {
            true if area.is_inland(cell, radius) => {
                Patch::around::<N, EMPTY, true>(vacancies, area, cell, neighbourhood)
            }
            true if area.size().iter().all(|&side| side > 2 * radius) => {
                Patch::at_an_edge::<N, EMPTY>(vacancies, area, cell, neighbourhood)
            }
            _ => {
                let rest = Some(Rest { run: 0..0, runs: area.runs_around(cell, neighbourhood) });
                return Self { vacancies, patch: Patch::default(), rest };
            }
        };
        Self { vacancies, patch, rest: None }
    }
}

impl<const N: usize, const EMPTY: bool> Iterator for Cells<'_, N, EMPTY> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.patch.bits == 0 {
            let (patch, rest) = self.rest.take()?.next_patch::<EMPTY>(self.vacancies)?;
            (self.patch, self.rest) = (patch, Some(rest));
        }
        Some(self.patch.take_first())
    }
}
