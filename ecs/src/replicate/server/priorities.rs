//! How much each entity matters: its archetype's priority, or the one that it was given.

use hashbrown::HashMap;

use super::store::Entity;
use crate::replicate::schema::Schema;

#[derive(Default)]
pub(super) struct Priorities {
    by_type: Vec<u8>,
    given: HashMap<Entity, u8>,
    /// No entity that a search finds is outside these.
    pub(super) lowest: u8,
    pub(super) highest: u8,
}

impl Priorities {
    /// `searched` are the net types that a search finds.
    pub(super) fn renew(
        &mut self,
        schema: &Schema,
        searched: &[usize],
        given: impl Iterator<Item = (Entity, u8)>,
    ) {
        self.by_type.clear();
        self.by_type.extend(schema.types.iter().map(|net_type| net_type.priority));
        self.given.clear();
        self.given.extend(given);
        let all = searched.iter().map(|&at| self.by_type[at]).chain(self.given.values().copied());
        (self.lowest, self.highest) = (all.clone().min().unwrap_or(1), all.max().unwrap_or(1));
    }

    /// The priority of all entities of a net type, unless some may have their own.
    #[inline]
    pub(super) fn shared_by(&self, net_type: usize) -> Option<u8> {
        self.given.is_empty().then(|| self.by_type[net_type])
    }

    #[inline]
    pub(super) fn of(&self, entity: Entity) -> u8 {
        let own = || self.given.get(&entity).copied().unwrap_or(self.by_type[entity.net_type]);
        self.shared_by(entity.net_type).unwrap_or_else(own)
    }
}

/// What a full view goes by, the least first: an entity counts as nearer by its priority.
#[inline]
pub(super) fn rank(distance_sq: f64, priority: u8) -> f64 {
    distance_sq / f64::from(priority).powi(2)
}
