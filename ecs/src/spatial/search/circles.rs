//! The circles that a search for the `k` nearest tries, until one holds `k` hits.
//!
//! The circles only decide how much work the search does. Any circle with `k` hits gives the exact answer.

use std::mem;

use crate::spatial::geometry::number::Distance;

/// After this many bisections, no circle has both enough hits and few enough entries to test.
const MAX_BISECTIONS: u32 = 12;

/// All radii are squared.
pub(crate) struct Circles {
    current: f64,
    /// The search's own radius. From there on, height no longer limits a hit either.
    widest: f64,
    /// The largest circle that held too few hits.
    too_small: f64,
    /// The smallest circle that had too many entries to test.
    too_large: f64,
    bisections: u32,
    /// How many entries are too many.
    tolerance: f64,
    /// The hits to aim at: enough above `k` that chance rarely leaves too few.
    aim: f64,
    all_entries: usize,
}

impl Circles {
    /// `holding` guesses the circle with a number of hits.
    #[inline(always)]
    pub(crate) fn new(
        k: usize,
        holding: impl FnOnce(f64) -> f64,
        widest: f64,
        all_entries: usize,
    ) -> Self {
        let k = k.min(all_entries) as u32 as f64;
        let aim = k + 2.0 * k.sqrt() + 1.0;
        let current = holding(aim).max(f64::MIN_POSITIVE).min(widest);
        Self {
            current,
            widest,
            too_small: 0.0,
            too_large: f64::INFINITY,
            bisections: 0,
            tolerance: 8.0 * aim + 256.0,
            aim,
            all_entries,
        }
    }

    #[inline(always)]
    pub(crate) fn limit<D: Distance>(&self) -> D {
        if self.current < self.widest { D::near(self.current) } else { D::UNLIMITED }
    }

    /// Shrinks the circle, if testing its entries would cost out of proportion to `k`.
    #[inline(always)]
    pub(crate) fn retreat(&mut self, entries: usize) -> bool {
        if entries as f64 <= self.tolerance || self.current.is_infinite() {
            return false;
        }
        self.too_large = self.current;
        self.bisect();
        true
    }

    /// Widens a circle that held too few hits. Returns `false` if the circle was the widest already.
    #[inline(always)]
    pub(crate) fn grow(&mut self, entries: usize, hits: usize) -> bool {
        if self.current >= self.widest {
            return false;
        }
        self.too_small = self.current;
        let factor = (self.aim / hits as u32 as f64).clamp(1.25, 4.0);
        self.current = (self.current * factor).min(self.widest);
        if entries >= self.all_entries {
            (self.current, self.tolerance) = (self.widest, f64::INFINITY);
        } else if self.current >= self.too_large {
            self.bisect();
        }
        true
    }

    fn bisect(&mut self) {
        self.bisections += 1;
        if self.bisections > MAX_BISECTIONS {
            self.current = mem::replace(&mut self.too_large, f64::INFINITY);
            (self.bisections, self.tolerance) = (0, 4.0 * self.tolerance);
        } else {
            let middle = self.too_small.midpoint(self.too_large);
            self.current = middle.max(f64::MIN_POSITIVE).min(self.widest);
        }
    }
}
