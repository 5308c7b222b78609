//! The circles that a search for the `k` nearest tries, until one holds `k` hits.
//!
//! They only decide how much work it is. Any circle with `k` hits gives the exact answer.

use std::f64::consts::PI;

use super::coord::Distance;

/// How often a search may draw back from a crowd. Each time halves the doubt about its edge.
const MAX_RETREATS: u32 = 24;

/// All radii are squared.
pub(super) struct Circles {
    current: f64,
    /// The search's own radius. From there on, height no longer limits a hit either.
    widest: f64,
    /// The largest circle that held too few hits.
    too_small: f64,
    /// The smallest that had too many entries to test.
    too_large: f64,
    retreats: u32,
    /// The hits to aim at: enough above `k` that chance rarely leaves too few.
    aim: f64,
    all_entries: usize,
}

impl Circles {
    #[inline(always)]
    pub(super) fn new(k: usize, area_per_entry: f64, widest: f64, all_entries: usize) -> Self {
        let k = k.min(all_entries) as u32 as f64;
        let aim = k + 2.0 * k.sqrt() + 1.0;
        let current = (aim * area_per_entry / PI).max(f64::MIN_POSITIVE).min(widest);
        Self {
            current,
            widest,
            too_small: 0.0,
            too_large: f64::INFINITY,
            retreats: 0,
            aim,
            all_entries,
        }
    }

    #[inline(always)]
    pub(super) fn limit<D: Distance>(&self) -> D {
        if self.current < self.widest { D::near(self.current) } else { D::UNLIMITED }
    }

    /// Shrinks the circle, if testing its entries would cost out of proportion to `k`.
    #[inline(always)]
    pub(super) fn retreat(&mut self, entries: usize) -> bool {
        let is_crowd = entries as u32 as f64 > 8.0 * self.aim + 256.0;
        if !is_crowd || self.retreats >= MAX_RETREATS || self.current.is_infinite() {
            return false;
        }
        self.too_large = self.current;
        self.bisect();
        true
    }

    /// Widens a circle that held too few hits. Returns `false` if it was the widest.
    #[inline(always)]
    pub(super) fn grow(&mut self, entries: usize, hits: usize) -> bool {
        if self.current >= self.widest {
            return false;
        }
        self.too_small = self.current;
        let factor = (self.aim / hits as u32 as f64).clamp(1.25, 4.0);
        self.current = (self.current * factor).min(self.widest);
        if entries >= self.all_entries {
            (self.current, self.retreats) = (self.widest, MAX_RETREATS);
        } else if self.current >= self.too_large && self.retreats < MAX_RETREATS {
            self.bisect();
        }
        true
    }

    fn bisect(&mut self) {
        self.current =
            self.too_small.midpoint(self.too_large).max(f64::MIN_POSITIVE).min(self.widest);
        self.retreats += 1;
    }
}
