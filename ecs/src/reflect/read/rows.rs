//! Archetypes, their subscriptions and their entities.

use std::any::TypeId;
use std::ops::Range;

use super::{ColumnRef, Reflection};
use crate::reflect::model::{ArchetypeModel, Names, SubscriptionModel};
use crate::reflect::value::Value;
use crate::storage::sample::for_each_sampled;
use crate::table::Rows;
use crate::{AnyId, Subscription};

/// One archetype of a [`Reflection`].
#[derive(Clone, Copy)]
pub struct ArchetypeRef<'w> {
    pub(super) world: Reflection<'w>,
    pub(super) table: usize,
}

impl<'w> ArchetypeRef<'w> {
    /// What a file and an `AnyId` call it.
    #[must_use]
    pub fn name(self) -> &'static str {
        &self.model().names.saved
    }

    /// The name of its type, without paths.
    #[must_use]
    pub fn type_name(self) -> &'static str {
        &self.model().names.of_type
    }

    /// The hash of its name, which is the high half of [`AnyId::to_bits`].
    #[must_use]
    pub fn name_hash(self) -> u64 {
        self.model().tag
    }

    /// The number of live entities.
    #[must_use]
    pub fn len(self) -> usize {
        self.rows().live_count()
    }

    /// Whether no entity is alive.
    #[must_use]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The live entities, in the order of a loop.
    #[must_use]
    #[inline]
    pub fn entities(self) -> EntityIter<'w> {
        EntityIter { archetype: self, rows: self.rows(), slots: 0..self.rows().len() }
    }

    /// Visits about one in so many of the live entities, spread evenly over the rows. It takes time only for those.
    #[inline]
    pub fn sample(self, one_in: usize, visit: impl FnMut(EntityRef<'w>)) {
        self.sample_slots(one_in, |_| true, visit);
    }

    #[inline(always)]
    pub(super) fn sample_slots(
        self,
        one_in: usize,
        is_wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(EntityRef<'w>),
    ) {
        let (rows, has_dead) = (self.rows(), self.rows().dead_count() != 0);
        for_each_sampled(rows.len(), one_in, is_wanted, |slot| {
            if !has_dead || rows.is_live(slot) {
                visit(EntityRef { archetype: self, slot });
            }
        });
    }

    /// Its own columns, without those of payloads.
    pub fn columns(self) -> impl ExactSizeIterator<Item = ColumnRef<'w>> + Clone {
        self.world.columns(self.model().columns.clone())
    }

    /// Its own columns, and then those of each payload.
    pub fn all_columns(self) -> impl Iterator<Item = ColumnRef<'w>> + Clone {
        self.columns().chain(self.subscriptions().flat_map(SubscriptionRef::columns))
    }

    /// The column with a path: `hp`, or for a payload `Asleep.wake_at`.
    #[must_use]
    pub fn column(self, path: &str) -> Option<ColumnRef<'w>> {
        match path.rsplit_once('.') {
            Some((owner, name)) => self.subscription(owner)?.columns().find(|it| it.name() == name),
            None => self.columns().find(|it| it.name() == path),
        }
    }

    /// The subscriptions that are listed under it. Each state of an enum is one.
    pub fn subscriptions(self) -> impl ExactSizeIterator<Item = SubscriptionRef<'w>> + Clone {
        (0..self.model().subscriptions.len())
            .map(move |position| SubscriptionRef { archetype: self, position })
    }

    /// The subscription with a name.
    #[must_use]
    pub fn subscription(self, name: &str) -> Option<SubscriptionRef<'w>> {
        self.subscriptions()
            .nth(Names::find(self.model().subscriptions.iter().map(|it| &it.names), name)?)
    }

    /// The subscription `S`, if it is listed under this archetype.
    #[must_use]
    pub fn subscription_of<S: Subscription>(self) -> Option<SubscriptionRef<'w>> {
        self.subscription_with(S::LABEL.id)
    }

    pub(super) fn subscription_with(self, id: TypeId) -> Option<SubscriptionRef<'w>> {
        self.subscriptions().find(|it| it.model().names.id == id)
    }

    #[inline]
    pub(in crate::reflect) fn model(self) -> &'static ArchetypeModel {
        &self.world.model.archetypes[self.table]
    }

    #[inline]
    pub(super) fn rows(self) -> &'w Rows {
        &self.world.tables[self.table].rows
    }
}

/// The live entities of an archetype. See [`ArchetypeRef::entities`].
#[derive(Clone)]
pub struct EntityIter<'w> {
    pub(super) archetype: ArchetypeRef<'w>,
    rows: &'w Rows,
    slots: Range<usize>,
}

impl<'w> Iterator for EntityIter<'w> {
    type Item = EntityRef<'w>;

    #[inline]
    fn next(&mut self) -> Option<EntityRef<'w>> {
        let has_dead = self.rows.dead_count() != 0;
        let slot = self.slots.find(|&slot| !has_dead || self.rows.is_live(slot))?;
        Some(EntityRef { archetype: self.archetype, slot })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.slots.len().saturating_sub(self.rows.dead_count()), Some(self.slots.len()))
    }
}

/// A subscription under one archetype of a [`Reflection`].
#[derive(Clone, Copy)]
pub struct SubscriptionRef<'w> {
    archetype: ArchetypeRef<'w>,
    position: usize,
}

impl<'w> SubscriptionRef<'w> {
    /// What a file calls it.
    #[must_use]
    pub fn name(self) -> &'static str {
        &self.model().names.saved
    }

    /// The name of its type, without paths.
    #[must_use]
    pub fn type_name(self) -> &'static str {
        &self.model().names.of_type
    }

    /// Whether it is one of an enum's exclusive states.
    #[must_use]
    pub fn is_state(self) -> bool {
        self.model().is_state
    }

    /// Its payload's columns.
    pub fn columns(self) -> impl ExactSizeIterator<Item = ColumnRef<'w>> + Clone {
        self.archetype.world.columns(self.model().columns.clone())
    }

    /// Whether an entity is a member.
    #[must_use]
    #[inline]
    pub fn contains(self, entity: EntityRef) -> bool {
        let ArchetypeRef { world, table } = self.archetype;
        entity.slot_in(world, table, Some(self.position)).is_some()
    }

    /// The number of its live members.
    #[must_use]
    pub fn count(self) -> usize {
        let ArchetypeRef { world, table } = self.archetype;
        world.tables[table].count_runs(&[self.position], &[]).0
    }

    /// Its live members, in the order of a loop.
    pub fn members(self) -> impl Iterator<Item = EntityRef<'w>> {
        let Self { archetype, position } = self;
        let slots = archetype.world.tables[archetype.table].members[position].set.iter();
        slots
            .filter(move |&slot| archetype.rows().is_live(slot))
            .map(move |slot| EntityRef { archetype, slot })
    }

    pub(in crate::reflect) fn model(self) -> &'static SubscriptionModel {
        &self.archetype.model().subscriptions[self.position]
    }
}

/// A live entity of a [`Reflection`].
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    pub(super) archetype: ArchetypeRef<'w>,
    pub(crate) slot: usize,
}

impl<'w> EntityRef<'w> {
    /// Its id.
    #[must_use]
    #[inline]
    pub fn id(self) -> AnyId {
        AnyId { archetype: self.archetype.model().tag, raw: self.archetype.rows().id_at(self.slot) }
    }

    /// Its archetype.
    #[must_use]
    pub fn archetype(self) -> ArchetypeRef<'w> {
        self.archetype
    }

    /// The field with a path: `hp`, or for a payload `Asleep.wake_at`.
    #[must_use]
    pub fn get(self, path: &str) -> Option<Value<'w>> {
        self.archetype.column(path)?.get(self)
    }

    /// Its own fields, and then those of its payloads.
    pub fn fields(self) -> impl Iterator<Item = (ColumnRef<'w>, Value<'w>)> {
        self.archetype.all_columns().filter_map(move |column| Some((column, column.get(self)?)))
    }

    /// The subscriptions that it is in.
    pub fn subscriptions(self) -> impl Iterator<Item = SubscriptionRef<'w>> {
        self.archetype.subscriptions().filter(move |it| it.contains(self))
    }

    /// Its slot, if it is of this world and table, and in the subscription.
    #[inline]
    pub(super) fn slot_in(
        self,
        world: Reflection,
        table: usize,
        subscription: Option<usize>,
    ) -> Option<usize> {
        let is_there = self.archetype.world.is(world)
            && self.archetype.table == table
            && subscription
                .is_none_or(|at| world.tables[table].members[at].set.contains(self.slot));
        is_there.then_some(self.slot)
    }
}
