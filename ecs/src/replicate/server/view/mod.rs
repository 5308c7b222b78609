//! Which entities a client should know.
//!
//! A search is made every few ticks, and at once after a jump or the end of hiding. In between, entities only leave the
//! view: when they die, are hidden, or walk out of the margin.
//!
//! A client's packets show when a search was made, so no hidden entity may cause a search.

mod finds;
mod nearest;
mod pairs;
mod search;
mod update;

pub(super) use self::finds::Scratch;
use super::block::Interest;
use super::net_ids::NetIds;
use super::settings::Settings;
use super::space::Spot;
use super::store::{Entity, Key};
use super::tracker::Tracker;
use crate::spatial::z_order;
use crate::storage::bits::WORD;

#[derive(Default)]
pub(super) struct View {
    /// Whether the last search still stands.
    pub(super) is_current: bool,
    searched_at: u32,
    /// The offset of the ticks in which this view's regular searches fall.
    turn: u32,
    pub(super) centre: Option<Spot>,
    layer: u64,
    /// How far the last search came before the view was full.
    reach: f64,
    /// An entity within the radius would have been found by the last search, if its rank is no worse.
    worst_rank: f64,
    /// The entities that would be in the view if they were not hidden.
    lurkers: Vec<Entity>,
    /// How far entities can still move before one that is not on the fringe may be out of the
    /// margin.
    slack: f64,
    /// The same for the entities on the fringe.
    fringe_slack: f64,
    /// The entities that the last search found to be new.
    pub(super) arrivals: Vec<(Entity, Interest)>,
    /// Whether some arrivals have to wait for a free net id.
    is_waiting: bool,
    /// Whether some pairs do.
    lacks_pairs: bool,
    /// Whether the client has more owned and always relevant entities than it can know.
    pub(super) is_overfull: bool,
    /// Whether an entity that the client owned or was shown may have died.
    pub(super) has_dead_grants: bool,
    /// The entities that have left the view in this tick.
    pub(super) departures: Vec<Key>,
}

/// Whether arrivals must wait. This bounds the net ids of a client that acknowledges no departures.
fn is_congested(net_ids: &NetIds, settings: &Settings) -> bool {
    net_ids.count(|block| block.leaving) > settings.max_known.max(WORD)
}

impl View {
    /// Whether every entity that belongs in the view has a net id.
    pub(super) fn is_whole(&self) -> bool {
        self.is_current && !self.is_waiting && !self.lacks_pairs && !self.is_overfull
    }

    /// Whether the rest of the tick has something to take in or to report.
    #[inline]
    pub(super) fn is_stirred(&self) -> bool {
        self.arrivals.len() + self.departures.len() > 0
            || self.has_dead_grants
            || self.is_overfull
            || self.lacks_pairs
    }

    /// The Z-order of the centre, on squares of this side. Clients that see much the same have
    /// close keys.
    pub(super) fn district(&self, side: f64) -> u64 {
        let [x, y, _] = self.centre.unwrap_or_default().map(|axis| (axis / side) as i64 as u32);
        z_order::of_square([x, y]) ^ self.layer.reverse_bits()
    }

    /// The square of an entity's distance, if the entity is in the layer and within the margin.
    #[inline]
    fn measure(&self, entity: Entity, tracker: &Tracker, limit_sq: f64) -> Option<f64> {
        Some(tracker.space.distance_sq(tracker.spot(entity)?, self.centre?))
            .filter(|&distance_sq| distance_sq <= limit_sq)
            .filter(|_| tracker.layers.of(entity).is_none_or(|layer| layer == self.layer))
    }
}
