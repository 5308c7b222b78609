//! Which entities a client should know.
//!
//! A search is made every few ticks, and at once after a jump. In between, entities only go: those
//! that die, are hidden, or walk out of the margin.
//!
//! A client can tell when it was searched for, so nothing that it may not see decides that.

mod search;
mod update;

pub(super) use self::search::Scratch;
use super::block::Interest;
use super::places::Places;
use super::settings::Settings;
use super::store::{Entity, Key};
use super::tracker::{Spot, Tracker};
use crate::spatial::z_order;
use crate::storage::bits::WORD;

#[derive(Default)]
pub(super) struct View {
    /// Whether the last search still stands.
    pub(super) is_current: bool,
    searched_at: u32,
    /// Which of the ticks it searches in.
    turn: u32,
    pub(super) centre: Option<Spot>,
    /// Whatever lands within this would have been found.
    reach: f64,
    /// How far things can move before one that is not on the fringe may be out of the margin.
    slack: f64,
    has_fringe: bool,
    /// What the last look found to be new.
    pub(super) arrivals: Vec<(Entity, Interest)>,
    /// Whether some have to wait for places.
    is_waiting: bool,
    /// Whether it has more owned and always relevant entities than it can know.
    pub(super) is_overfull: bool,
    /// Whether something that it owned has died.
    pub(super) has_dead_grants: bool,
    /// What has gone in this tick.
    pub(super) departures: Vec<Key>,
}

/// Whether arrivals must wait, which bounds the places of a client that acknowledges no departures.
fn is_congested(places: &Places, settings: &Settings) -> bool {
    places.count(|block| block.leaving) > settings.max_known.max(WORD)
}

impl View {
    /// Whether all that it should have has a place.
    pub(super) fn is_whole(&self) -> bool {
        self.is_current && !self.is_waiting && !self.is_overfull
    }

    /// A key by which clients that see much the same come together, for squares of this side.
    pub(super) fn district(&self, side: f64) -> u64 {
        let [x, y, _] = self.centre.unwrap_or_default().map(|axis| (axis / side) as i64 as u32);
        z_order::of_square([x, y])
    }

    /// The square of an entity's distance, if that is within the margin.
    #[inline]
    fn measure(&self, entity: Entity, tracker: &Tracker, limit_sq: f64) -> Option<f64> {
        Some(tracker.space.distance_sq(tracker.spot(entity)?, self.centre?))
            .filter(|&distance_sq| distance_sq <= limit_sq)
    }
}
