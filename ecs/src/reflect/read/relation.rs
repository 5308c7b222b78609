//! Relations and their pairs.

use super::{EntityRef, Reflection};
use crate::AnyId;
use crate::reflect::model::RelationModel;
use crate::reflect::value::{Content, Value};
use crate::world::{AnyRelation, ends_of};

/// One relation of a [`Reflection`].
#[derive(Clone, Copy)]
pub struct RelationRef<'w> {
    pub(super) world: Reflection<'w>,
    pub(super) number: usize,
}

/// Two entities that are related.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<'w> {
    /// Where it starts.
    pub from: AnyId,
    /// Where it leads.
    pub to: AnyId,
    /// The relation's struct.
    pub payload: Value<'w>,
}

impl<'w> RelationRef<'w> {
    /// What a file calls it.
    #[must_use]
    pub fn name(self) -> &'static str {
        &self.model().names.saved
    }

    /// Whether its pairs have no direction.
    #[must_use]
    pub fn is_symmetric(self) -> bool {
        self.model().is_symmetric
    }

    /// Every pair, once.
    pub fn pairs(self) -> impl ExactSizeIterator<Item = Pair<'w>> + Clone {
        (0..self.erased().pairs().len()).map(move |pair| self.pair(pair))
    }

    /// The pairs that start at an entity. In a symmetric relation that is all of the entity's.
    pub fn pairs_from(self, entity: EntityRef<'w>) -> impl Iterator<Item = Pair<'w>> {
        self.pairs_at(0, entity).map(move |pair| match pair {
            Pair { from, to, .. } if from != entity.id() => Pair { from: to, to: from, ..pair },
            _ => pair,
        })
    }

    /// The pairs that lead to an entity. A symmetric relation has none.
    pub fn pairs_to(self, entity: EntityRef<'w>) -> impl Iterator<Item = Pair<'w>> {
        self.pairs_at(1, entity)
    }

    fn pairs_at(self, end: usize, entity: EntityRef<'w>) -> impl Iterator<Item = Pair<'w>> {
        let (&RelationModel { ends, is_symmetric, .. }, archetype) =
            (self.model(), entity.archetype);
        let own = ends_of(ends, is_symmetric, archetype.table, entity.slot);
        let own = own.filter(move |it| it.0 == end && archetype.world.is(self.world));
        own.flat_map(move |(end, packed)| self.erased().pairs_at(end, packed))
            .map(move |pair| self.pair(pair))
    }

    fn pair(self, number: usize) -> Pair<'w> {
        let (relation, RelationModel { ends, ty, .. }) = (self.erased(), self.model());
        let [from, to] = [0, 1].map(|end| {
            let packed = relation.pairs()[number].ends[end];
            self.world.id_at(ends[end], packed).expect("a pair ends with either of its entities")
        });
        Pair { from, to, payload: Value { content: Content::Stored(relation.payload(number)), ty } }
    }

    fn model(self) -> &'static RelationModel {
        &self.world.model.relations[self.number]
    }

    fn erased(self) -> &'w dyn AnyRelation {
        (self.world.model.relation)(self.world.world, self.number)
    }
}
