//! Counting the neighbours that carry some value.

use super::Lattice;
use super::neighbours::Neighbours;
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::sim::Neighbourhood;
use crate::sim::area::rarely;

/// The cells that are tested at once. The lists by cell have so many past the last cell.
pub(super) const LANES: usize = 8;

/// A count for each of `LANES` columns.
type Lanes = [u8; LANES];

/// The sum of the first counts, which is under 256.
#[inline(always)]
fn sum(lanes: Lanes, len: usize) -> usize {
    let wanted = u64::from_le_bytes(lanes) & u64::MAX >> (8 * (LANES - len));
    (wanted.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize
}

impl<A: ArchetypeOrFamily, T: Copy, const N: usize> Lattice<A, T, N> {
    /// How many of the [`neighbours`](Self::neighbours) carry a value for which `is_it` holds.
    /// `is_it` may also be called with the values of other entities.
    #[inline(always)]
    #[track_caller]
    pub fn count_around(
        &self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
        is_it: impl Fn(T) -> bool,
    ) -> usize {
        let (area, radius) = (self.area, neighbourhood.radius());
        let (centre, width) = (area.index(cell), area.size()[0] as usize);
        let is_square =
            N == 2 && !area.is_hexagonal() && neighbourhood == Neighbourhood::Moore(radius);
        let wraps = area.wraps_along(0) || area.wraps_along(1);
        if !is_square
            || radius as usize >= LANES / 2
            || !self.has_values_by_cell()
            || wraps && !area.is_inland(cell, radius)
        {
            rarely();
            return self.count_in_runs(cell, neighbourhood, is_it);
        }
        let span = |axis: usize| {
            let (at, len) = (cell[axis], area.size()[axis]);
            at.saturating_sub(radius) as usize..len.min(at + radius + 1) as usize
        };
        let (columns, mut counts) = (span(0), [0; LANES]);
        for row in span(1) {
            self.add(&mut counts, row * width + columns.start, &is_it);
        }
        sum(counts, columns.end - columns.start) - self.count_one(centre, is_it)
    }

    #[inline(always)]
    fn count_one(&self, cell: usize, is_it: impl Fn(T) -> bool) -> usize {
        usize::from(self.is_taken[cell] & u8::from(is_it(self.by_cell[cell])))
    }

    #[inline(always)]
    fn has_values_by_cell(&self) -> bool {
        !self.by_cell.is_empty() && !self.deaths.watch.is_pending()
    }

    /// Tests the cells from `first` on. An empty cell has a value too, so that this has no branch.
    #[inline(always)]
    fn add(&self, counts: &mut Lanes, first: usize, is_it: &impl Fn(T) -> bool) {
        let lanes = first..first + LANES;
        let (values, is_taken) = (&self.by_cell[lanes.clone()], &self.is_taken[lanes]);
        for lane in 0..LANES {
            counts[lane] += u8::from(is_it(values[lane])) & is_taken[lane];
        }
    }

    #[inline(never)]
    #[track_caller]
    fn count_in_runs(
        &self,
        cell: [u32; N],
        neighbourhood: Neighbourhood,
        is_it: impl Fn(T) -> bool,
    ) -> usize {
        if !self.has_values_by_cell() {
            let neighbours = Neighbours::around(self, cell, neighbourhood);
            return neighbours.filter(|id| is_it(self.values[id.to_index().0])).count();
        }
        let (mut all, width) = (0, self.area.size()[0] as i32);
        let mut count = |first: usize, len: i32| {
            for done in (0..len as usize).step_by(LANES) {
                let mut counts = [0; LANES];
                self.add(&mut counts, first + done, &is_it);
                all += sum(counts, LANES.min(len as usize - done));
            }
        };
        for (row, across, _) in self.area.rows_around(cell, neighbourhood) {
            let (row, len) = (self.area.index(row), across.end - across.start);
            let x = cell[0] as i32 + across.start;
            let x = if (0..width).contains(&x) { x } else { x.rem_euclid(width) };
            count(row + x as usize, len.min(width - x));
            count(row, (len - (width - x)).max(0));
        }
        all - self.count_one(self.area.index(cell), &is_it)
    }
}
