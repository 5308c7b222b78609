//! What Slotwise has to achieve in a workload.

use std::fmt;

#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times faster than the fastest rival.
    Faster(f64),
    /// At most this many times the time of the fastest rival.
    Within(f64),
    /// At least this many times faster than `hand`.
    FasterThanHand(f64),
}

impl Target {
    /// `ratio` is the other's time over Slotwise's.
    pub fn is_met(self, ratio: f64) -> bool {
        match self {
            Self::Faster(factor) | Self::FasterThanHand(factor) => ratio >= factor,
            Self::Within(factor) => ratio.recip() <= factor,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Faster(1.0) => write!(f, "faster"),
            Self::Faster(factor) | Self::FasterThanHand(factor) => write!(f, "{factor}× faster"),
            Self::Within(factor) => write!(f, "within {factor}×"),
        }
    }
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
