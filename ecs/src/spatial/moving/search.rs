//! Finding the entries within a radius.

use std::ops::Range;

use super::cells::{Cells, Entry};
use crate::spatial::geometry::number::{Arithmetic, Distance, nearest_whole};
use crate::spatial::{Coord, GridLayout, Point};
use crate::table::NONE;

pub(super) type DistSq<P> = <<P as Point>::Coord as Coord>::DistSq;

/// An entry that a search has found.
#[derive(Clone, Copy)]
pub struct Find<P: Point> {
    pub(super) offset: P,
    pub(super) dist_sq: DistSq<P>,
    pub(super) place: u32,
}

/// What an entry must satisfy, and the list of those that do.
struct Sieve<'a, P: Point> {
    centre: [P::Coord; 3],
    radius_sq: DistSq<P>,
    is_cubic: bool,
    /// It never shrinks, so that an entry can be written before it is known to be a hit.
    finds: &'a mut Vec<Find<P>>,
    len: usize,
}

impl<P: Point> Sieve<'_, P> {
    /// Whether an entry is a hit is hard to predict, so this has no branch on it.
    #[inline(always)]
    fn pour<X>(
        &mut self,
        entries: &[Entry<P, X>],
        places: Range<usize>,
        loops: [Option<[P::Coord; 2]>; 3],
    ) {
        let (zero, centre, mut len) = (P::Coord::default(), self.centre, self.len);
        if self.finds.len() < len + places.len() {
            let blank =
                Find { offset: P::from_xyz([zero; 3]), dist_sq: Default::default(), place: 0 };
            self.finds.resize(len + places.len(), blank);
        }
        let finds = self.finds.as_mut_slice();
        for (entry, place) in entries[places.clone()].iter().zip(places.start as u32..) {
            let to = entry.point.xyz();
            let step = |axis: usize| centre[axis].step(to[axis], loops[axis]);
            let offset = [step(0), step(1), if P::HAS_HEIGHT { step(2) } else { zero }];
            let square = |axis: usize| P::Coord::square(offset[axis].gap(zero));
            let flat = square(0).plus(square(1));
            let dist_sq = if P::HAS_HEIGHT { flat.plus(square(2)) } else { flat };
            finds[len] = Find { offset: P::from_xyz(offset), dist_sq, place };
            let is_near = if self.is_cubic { dist_sq } else { flat } <= self.radius_sq;
            len += usize::from(is_near & (entry.row != NONE));
        }
        self.len = len;
    }
}

/// Rounds down, far more quickly than `as`. A whole number may go down by one, which a search's slack allows for.
#[inline(always)]
fn cell_near(cells: f64) -> i32 {
    const FAR: f64 = (1 << 29) as f64;
    let cells = if cells > -FAR { cells } else { -FAR };
    let cells = if cells < FAR { cells } else { FAR };
    nearest_whole(cells - 0.5)
}

impl<P: Point, X: Copy> Cells<P, X> {
    /// Writes the hits to the front of `finds`, and returns how many there are.
    #[inline(always)]
    pub(super) fn search(
        &self,
        layout: &GridLayout<P::Coord>,
        centre: P,
        radius: P::Coord,
        finds: &mut Vec<Find<P>>,
    ) -> usize {
        let zero = P::Coord::default();
        let Some(centre) = layout.place(centre).filter(|_| radius >= zero).map(P::xyz) else {
            return 0;
        };
        let size = centre.iter().map(|&it| it.into().abs()).sum::<f64>();
        let reach =
            radius.into() * (1.0 + 1e-6) + self.drift + (self.slack + 8.0 * f64::EPSILON * size);
        let (is_cubic, loops) = (layout.is_cubic_for::<P>(), layout.loops::<P>());
        let span = |axis: usize| self.span(axis, centre[axis].into(), reach, loops[axis].is_some());
        let spans = [span(0), span(1), if is_cubic { span(2) } else { (0, 1, false) }];
        let radius_sq = P::Coord::square(radius.gap(zero));
        let mut sieve = Sieve { centre, radius_sq, is_cubic, finds, len: 0 };
        if spans.iter().any(|span| span.2) {
            self.pour_cells(spans, &mut sieve, loops);
        } else {
            self.pour_cells(spans, &mut sieve, [None; 3]);
        }
        sieve.len
    }

    /// The cells along an axis that a search touches: the first, their number, and whether the search
    /// reaches across an edge that wraps.
    #[inline(always)]
    fn span(&self, axis: usize, at: f64, reach: f64, wraps: bool) -> (usize, usize, bool) {
        let count = self.counts[axis] as i32;
        let cell = |at: f64| cell_near((at - self.min[axis]) * self.scale[axis]);
        let (low, high) = (cell(at - reach), cell(at + reach));
        if low >= 0 && high < count {
            return (low as usize, (high + 1 - low) as usize, false);
        }
        if !wraps {
            let [low, high] = [low, high].map(|it| it.min(count - 1).max(0) as usize);
            return (low, high + 1 - low, false);
        }
        let len = (high + 1 - low).min(count);
        let first = if len == count {
            0
        } else if low < 0 {
            low + count
        } else {
            low
        };
        (first as usize, len as usize, true)
    }

    #[inline(always)]
    fn pour_cells(
        &self,
        [(x, columns, _), (y, rows, _), (z, layers, _)]: [(usize, usize, bool); 3],
        sieve: &mut Sieve<P>,
        loops: [Option<[P::Coord; 2]>; 3],
    ) {
        let [width, height, depth] = self.counts.map(|count| count as usize);
        let wrapped = |at: usize, count: usize| if at < count { at } else { at - count };
        for layer in z..z + layers {
            for row in y..y + rows {
                let first = (wrapped(layer, depth) * height + wrapped(row, height)) * width;
                let (mut start, mut end) = (x, x + columns);
                loop {
                    let cells = first + start..first + end.min(width);
                    let places = self.starts[cells.start] as usize..self.starts[cells.end] as usize;
                    sieve.pour(&self.entries, places, loops);
                    if !self.latest_strays.is_empty() {
                        sieve.len =
                            self.pour_strays(cells, Sieve { finds: sieve.finds, ..*sieve }, loops);
                    }
                    if end <= width {
                        break;
                    }
                    (start, end) = (0, end - width);
                }
            }
        }
    }

    #[inline(never)]
    fn pour_strays(
        &self,
        cells: Range<usize>,
        mut sieve: Sieve<P>,
        loops: [Option<[P::Coord; 2]>; 3],
    ) -> usize {
        for place in cells.flat_map(|cell| self.strays_in(cell)) {
            sieve.pour(&self.entries, place..place + 1, loops);
        }
        sieve.len
    }
}
