//! The runs of entries that a region touches, also across the edges of a layout that wraps.

use std::array;
use std::convert::identity;
use std::ops::Range;

use crate::spatial::index::node::Region;
use crate::spatial::{CellSnapshot, Point};

/// The bounds of each axis along which something goes round.
type Loops<P> = [Option<[<P as Point>::Coord; 2]>; 3];

impl<P: Point> CellSnapshot<P> {
    /// The axes along which a region crosses an edge that joins the opposite one.
    #[inline(always)]
    pub(super) fn loops_crossed(&self, region: &Region) -> Loops<P> {
        let loops = self.layout.loops::<P>();
        let crossed =
            |axis: usize| loops[axis].filter(|&bounds| turns(region, axis, bounds) != (0..1));
        [crossed(0), crossed(1), crossed(2)]
    }

    /// Visits a region, and its copies that come in at the opposite edges, each with its shift.
    #[inline(always)]
    pub(super) fn visit_images(
        &self,
        region: &Region,
        loops: Loops<P>,
        mut visit: impl FnMut(&Region, [f64; 3]),
    ) {
        if loops.iter().all(Option::is_none) {
            return visit(region, [0.0; 3]);
        }
        self.visit_shifted(region, loops, &mut visit);
    }

    #[inline(never)]
    fn visit_shifted(
        &self,
        region: &Region,
        loops: Loops<P>,
        visit: &mut impl FnMut(&Region, [f64; 3]),
    ) {
        let shifts = |axis: usize| {
            let turns = loops[axis].map_or(0..1, |bounds| turns(region, axis, bounds));
            turns.map(move |turn| f64::from(turn) * self.layout.extent(axis))
        };
        for z in shifts(2) {
            for y in shifts(1) {
                for shift in shifts(0).map(|x| [x, y, z]) {
                    let moved =
                        |corner: [f64; 3]| array::from_fn(|axis| corner[axis] + shift[axis]);
                    let (low, high) = (moved(region.low), moved(region.high));
                    visit(&Region { low, high, ..*region }, shift);
                }
            }
        }
    }

    /// Lists the runs for a region, in cell order and apart, and counts their entries.
    #[inline(always)]
    pub(super) fn list_runs(
        &self,
        region: &Region,
        loops: Loops<P>,
        runs: &mut Vec<Range<usize>>,
    ) -> usize {
        runs.clear();
        if loops.iter().any(Option::is_some) {
            self.visit_shifted(region, loops, &mut |image, _| {
                self.tree.runs(image, P::HAS_HEIGHT, &mut |run| runs.push(run));
            });
            return self.put_in_order(runs);
        }
        let mut entries = 0;
        let mut add = identity(
            #[inline(always)]
            |run: Range<usize>| {
                entries += run.end - run.start;
                match runs.last_mut() {
                    Some(last) if last.end == run.start => last.end = run.end,
                    _ => runs.push(run),
                }
            },
        );
        self.tree.runs(region, P::HAS_HEIGHT, &mut add);
        entries
    }

    #[inline(never)]
    fn put_in_order(&self, runs: &mut Vec<Range<usize>>) -> usize {
        let cells = &self.tree.cells;
        let segment = |at| match cells.is_loose() {
            true => {
                cells.segment_of(self.layout.number_at(self.lists.item::<P>(at).point) as usize)
            }
            false => 0,
        };
        runs.retain(|run| !run.is_empty());
        runs.sort_unstable_by_key(|run| (segment(run.start), run.start));
        runs.dedup_by(|run, last| {
            let joins = (last.start..=last.end).contains(&run.start);
            last.end = if joins { last.end.max(run.end) } else { last.end };
            joins
        });
        runs.iter().map(Range::len).sum()
    }
}

/// The whole periods by which to shift a region, so that its copies cover all its cells within the bounds.
#[inline(always)]
fn turns(region: &Region, axis: usize, [min, max]: [impl Into<f64>; 2]) -> Range<i32> {
    let from = -i32::from(region.high[axis] + region.reach >= max.into());
    from..1 + i32::from(region.low[axis] - region.reach < min.into())
}
