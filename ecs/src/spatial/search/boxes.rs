//! Searching a box.

use std::array;

use crate::spatial::index::node::Region;
use crate::spatial::{CellSnapshot, Coord, Hits, Point};

/// The placed values from `low` to `high`, which go round the edge if `high` is the lower.
#[derive(Clone, Copy)]
struct Span<C> {
    low: C,
    high: C,
}

impl<C: Coord> Span<C> {
    /// `low` is at most `high`.
    fn new(low: C, high: C, bounds: Option<[C; 2]>) -> Self {
        let Some([min, max]) = bounds else { return Self { low, high } };
        let length = |low: C, high: C| high.into() - low.into();
        let (wanted, period, all) =
            (length(low, high), length(min, max), Self { low: min, high: max });
        if wanted >= period {
            return all;
        }
        let (low, high) = (low.wrap(min, max), high.wrap(min, max));
        // Rounding may have swapped the ends of a span that covers nearly the whole period.
        if low <= high && wanted - length(low, high) > period / 2.0 {
            all
        } else {
            Self { low, high }
        }
    }

    #[inline(always)]
    fn contains(self, value: C) -> bool {
        let (above, below) = (self.low <= value, value <= self.high);
        if self.low <= self.high { above & below } else { above | below }
    }
}

impl<P: Point> CellSnapshot<P> {
    pub(crate) fn find_in_box(&self, min: P, max: P, hits: &mut Hits<P::Coord>) {
        let (min, max, loops) = (min.xyz(), max.xyz(), self.layout.loops::<P>());
        // Two ends at one infinity hold nothing either.
        let is_sound = |axis: usize| max[axis].into() - min[axis].into() >= 0.0;
        if !(0..3).all(is_sound) {
            return;
        }
        let spans: [_; 3] = array::from_fn(|axis| Span::new(min[axis], max[axis], loops[axis]));
        let mut region = Region::around([spans.map(|it| it.low), spans.map(|it| it.high)], 0.0);
        for axis in (0..3).filter(|&axis| spans[axis].high < spans[axis].low) {
            region.high[axis] += self.layout.extent(axis);
        }
        region.reach = self.layout.reach([self.layout.min, self.layout.max], Default::default());
        let room = self.list_runs(&region, self.loops_crossed(&region), &mut hits.runs);
        hits.make_room(room);
        let (entries, mut len) = (self.entries(), 0);
        for at in hits.runs.iter().cloned().flatten() {
            let [x, y, z] = entries.xyz(at);
            hits.ids[len] = entries.ids[at];
            len += usize::from(spans[0].contains(x) & spans[1].contains(y) & spans[2].contains(z));
        }
        hits.dists[..len].fill(Default::default());
        hits.len = len;
    }
}
