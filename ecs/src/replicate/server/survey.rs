//! What the views of one tick are made from.

use super::client::{Client, Focus};
use super::districts::Districts;
use super::priorities::Priorities;
use super::settings::Settings;
use super::space::Spot;
use super::store::{Entity, Store};
use super::tracker::Tracker;
use crate::AnyId;
use crate::replicate::schema::Schema;
use crate::table::Table;

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) net_type: u32,
    pub(super) slot: u32,
    pub(super) distance_sq: f64,
}

/// Takes a centre with a radius, a count and whether to sort. Lists that many of the nearest entities within the
/// radius.
pub(super) type SearchFn<'a> = dyn Fn((Spot, f64), usize, bool, &mut Vec<Hit>) + Sync + 'a;
pub(super) type HideFn<'a> = dyn Fn(u64, AnyId) -> bool + Sync + 'a;

/// An always relevant entity, after its layer.
pub(super) type Always = (Option<u64>, Entity);

#[derive(Clone, Copy)]
pub(super) struct Survey<'a> {
    pub(super) now: u32,
    pub(super) settings: &'a Settings,
    pub(super) schema: &'a Schema,
    pub(super) tables: &'a [Table],
    pub(super) store: &'a Store,
    pub(super) tracker: &'a Tracker,
    pub(super) priorities: &'a Priorities,
    pub(super) districts: &'a Districts<'a>,
    /// Sorted.
    pub(super) always: &'a [Always],
    /// The entities in `always` that were not there in the last tick.
    pub(super) newly_always: &'a [Always],
    pub(super) search: Option<&'a SearchFn<'a>>,
    pub(super) hides: Option<&'a HideFn<'a>>,
}

impl Survey<'_> {
    /// Where a client looks from, unless it has no focus or follows an entity outside the grid.
    #[inline]
    pub(super) fn focus_of(&self, client: &Client) -> Option<Spot> {
        match client.focus? {
            Focus::Entity(grant) => self.tracker.spot(Entity::of(grant.id, self.schema)?),
            Focus::Point(spot) => Some(self.tracker.space.wrap(spot)),
        }
    }

    #[inline]
    pub(super) fn entity(&self, hit: &Hit) -> Entity {
        let net_type = hit.net_type as usize;
        Entity { net_type, id: self.tables[net_type].rows.id_at(hit.slot as usize) }
    }

    #[inline]
    pub(super) fn priority(&self, hit: &Hit) -> u8 {
        let shared = self.priorities.shared_by(hit.net_type as usize);
        shared.unwrap_or_else(|| self.priorities.of(self.entity(hit)))
    }

    /// Whether a `hide` rule keeps a living entity from a client.
    #[inline]
    pub(super) fn is_hidden(&self, client: &Client, entity: Entity) -> bool {
        self.hides.is_some_and(|hides| {
            let is_kept = |id| hides(client.id, id) && !client.owns(id) && !client.is_shown(id);
            entity.any_id(self.schema).is_some_and(is_kept)
        })
    }

    /// The square of the outer radius, with slack for rounding, so that an entity found at the very
    /// edge stays.
    pub(super) fn limit_sq(&self) -> f64 {
        (self.settings.outer_radius() * (1.0 + 1e-6) + self.tracker.space.rounding).powi(2)
    }
}

/// Those of some sorted entities that are in a layer, or in all.
pub(super) fn in_layer(sorted: &[Always], layer: u64) -> impl Iterator<Item = Entity> {
    let just = move |layer| {
        let from = &sorted[sorted.partition_point(|it| it.0 < layer)..];
        from.iter().take_while(move |it| it.0 == layer).map(|it| it.1)
    };
    just(None).chain(just(Some(layer)))
}
