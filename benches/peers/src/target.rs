//! What plain Slotwise has to achieve in a workload.

use std::fmt;

#[derive(Clone, Copy)]
enum Bound {
    Faster(f64),
    Within(f64),
}

#[derive(Clone, Copy)]
pub struct Target {
    bound: Bound,
    /// The contender to compare with, if it is not the fastest rival.
    pub against: Option<&'static str>,
}

/// At least this many times faster.
pub const fn faster(factor: f64) -> Target {
    Target { bound: Bound::Faster(factor), against: None }
}

/// At most this many times the time.
pub const fn within(factor: f64) -> Target {
    Target { bound: Bound::Within(factor), against: None }
}

impl Target {
    pub const fn against(self, contender: &'static str) -> Self {
        Self { against: Some(contender), ..self }
    }

    /// `ratio` is the other's time over Slotwise's.
    pub fn is_met(self, ratio: f64) -> bool {
        match self.bound {
            Bound::Faster(factor) => ratio >= factor,
            Bound::Within(factor) => ratio.recip() <= factor,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bound {
            Bound::Faster(1.0) => write!(f, "faster"),
            Bound::Faster(factor) => write!(f, "{factor}× faster"),
            Bound::Within(factor) => write!(f, "within {factor}×"),
        }
    }
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
