//! What a `Replicate` step was told, and its limits.

use crate::replicate::wire::MAX_PACKET;

/// The limit for the entities that a search finds, and again for the owned and always relevant
/// entities.
pub(super) const MAX_KNOWN: usize = 16_384;
/// Room for a greeting and two fragments.
const MIN_BUDGET: usize = 128;
/// Room for a trailer too.
pub(super) const MIN_TIMED_BUDGET: usize = 256;
pub(super) const MAX_PRIORITY: u8 = 16;
pub(super) const MAX_REWIND: u32 = 1024;

#[track_caller]
pub(super) fn check_budget(bytes: usize, may_be_timed: bool) {
    let least = if may_be_timed { MIN_TIMED_BUDGET } else { MIN_BUDGET };
    assert!(
        (least..=MAX_PACKET).contains(&bytes),
        "a budget is from {least} to {MAX_PACKET} bytes, not {bytes}"
    );
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub(super) radius: f64,
    pub(super) margin: Option<f64>,
    pub(super) teleport: Option<f64>,
    pub(super) max_known: usize,
    pub(super) budget: usize,
    pub(super) search_every: u32,
    pub(super) rewind: u32,
}

impl Settings {
    pub(super) const DEFAULT: Self = Self {
        radius: 0.0,
        margin: None,
        teleport: None,
        max_known: 256,
        budget: 1198,
        search_every: 8,
        rewind: 32,
    };

    /// For a client with a radius of its own. A teleport is the same for all.
    pub(super) fn with_radius(&self, radius: f64) -> Self {
        Self { radius, teleport: Some(self.longest_walk()), ..*self }
    }

    /// How far an entity that is known can go before it is forgotten.
    pub(super) fn outer_radius(&self) -> f64 {
        self.radius + self.margin.unwrap_or(self.radius / 16.0)
    }

    /// The longest move in one tick that is no teleport.
    pub(super) fn longest_walk(&self) -> f64 {
        self.teleport.unwrap_or(self.radius / 8.0)
    }
}
