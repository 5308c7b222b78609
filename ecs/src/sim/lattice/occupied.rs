//! The cells around a cell that are empty, or that are not. They are found by their bits, so the other
//! cells cost no branch.

use std::ops::Range;

use super::vacancies::{Vacancies, WORD};
use crate::sim::area::Runs;
use crate::sim::{Area, Neighbourhood};

/// A patch is a square of up to this many cells a side, with a byte for each row.
const SIDE: u32 = 8;

/// Yields the cells' indices, in the order of `Area::around`.
#[derive(Clone)]
pub(super) struct Cells<'a, const N: usize, const EMPTY: bool> {
    vacancies: &'a Vacancies,
    /// The index of the patch's first cell, the step from row to row, and its cells that are left.
    corner: usize,
    stride: usize,
    patch: u64,
    /// `None` if the whole neighbourhood is one patch.
    rest: Option<Rest<N>>,
}

#[derive(Clone)]
struct Rest<const N: usize> {
    /// The indices that are left of the present run.
    run: Range<usize>,
    runs: Runs<N>,
}

impl<const N: usize> Rest<N> {
    /// The next cells of a run, of which some are wanted: the first index, and their bits. It
    /// takes `self` by value, so that the caller can keep its own fields in registers.
    #[inline(never)]
    fn next_patch<const EMPTY: bool>(
        mut self,
        vacancies: &Vacancies,
    ) -> Option<(usize, u64, Self)> {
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
                return Some((corner, patch, self));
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
        let (centre, radius) = (area.index(cell), neighbourhood.radius());
        let mut this = Self { vacancies, corner: 0, stride: SIDE as usize, patch: 0, rest: None };
        if N != 2 || radius >= SIDE / 2 || !area.is_inland(cell, radius) {
            let runs = area.runs_around(cell, neighbourhood);
            return Self { rest: Some(Rest { run: 0..0, runs }), ..this };
        }
        this.stride = area.size()[0] as usize;
        this.corner = centre - radius as usize * (this.stride + 1);
        for row in 0..2 * radius + 1 {
            let Range { start, end } =
                area.reach(cell, neighbourhood, [row as i32 - radius as i32, 0]);
            let wanted = ((1 << (end - start)) - 1) << (radius as i32 + start);
            this.patch |= (vacancies.bits_from::<EMPTY>(this.corner + row as usize * this.stride)
                & wanted)
                << (row * SIDE);
        }
        this.patch &= !(1 << (radius * SIDE + radius));
        this
    }
}

impl<const N: usize, const EMPTY: bool> Iterator for Cells<'_, N, EMPTY> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.patch == 0 {
            let (corner, patch, rest) = self.rest.take()?.next_patch::<EMPTY>(self.vacancies)?;
            (self.corner, self.patch, self.rest) = (corner, patch, Some(rest));
        }
        let at = self.patch.trailing_zeros();
        self.patch &= self.patch - 1;
        Some(self.corner + (at / SIDE) as usize * self.stride + (at % SIDE) as usize)
    }
}
