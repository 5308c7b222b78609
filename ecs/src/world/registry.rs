//! A world type's tables and queues as data, so that the code which walks them exists once.

use std::iter;

use super::events::AnyQueue;
use super::{HasArchetype, HasEvent, HasSubscription, Layout, Own, PayloadOf, PlaceIn};
use crate::id::RawId;
use crate::label::TypeLabel;
use crate::table::{
    AnyColumn, FieldEntry, FieldInfo, Fields, LinksWithin, MAX_GROUPS, Members, Record, Rows,
};
use crate::{Archetype, Subscription};

/// Sends a lifecycle event about the live row in a slot.
pub(crate) type Hook<W> = fn(&mut <W as Layout>::Store, &[Rows], usize);
/// Sends a `LinkBroken` for a holder and its target.
pub(crate) type LinkHook<W> = fn(&mut <W as Layout>::Store, RawId, RawId);

type Visit<W> = fn(&<W as Layout>::Store, &mut dyn FnMut(&dyn AnyColumn));
type VisitMut<W> = fn(&mut <W as Layout>::Store, &mut dyn FnMut(&mut dyn AnyColumn));

#[doc(hidden)]
pub struct Registry<W: Layout> {
    pub(crate) tables: Vec<TableEntry<W>>,
    pub(crate) indexes: Vec<IndexEntry<W>>,
    pub(crate) queues: Vec<QueueEntry<W>>,
}

pub(crate) struct RecordEntry<W: Layout> {
    pub(crate) label: TypeLabel,
    #[cfg(feature = "persist")]
    pub(crate) names: (Option<&'static str>, &'static [&'static str]),
    pub(crate) fields: Vec<FieldEntry>,
    pub(crate) visit: Visit<W>,
    pub(crate) visit_mut: VisitMut<W>,
}

pub(crate) struct TableEntry<W: Layout> {
    pub(crate) record: RecordEntry<W>,
    pub(crate) tag: u64,
    pub(crate) subscriptions: Vec<SubscriptionEntry<W>>,
    /// Each group's subscriptions, by position.
    pub(crate) groups: Vec<Vec<usize>>,
    /// The tables with a link into this one.
    pub(crate) linked_from: Vec<usize>,
    /// Whether a despawn has events to send or indexes to update.
    pub(crate) observed: bool,
    pub(crate) on_spawn: Option<Hook<W>>,
    pub(crate) on_despawn: Option<Hook<W>>,
}

pub(crate) struct SubscriptionEntry<W: Layout> {
    pub(crate) record: RecordEntry<W>,
    pub(crate) members: fn(&W::Store) -> &Members,
    pub(crate) members_mut: fn(&mut W::Store) -> &mut Members,
    pub(crate) on_join: Option<Hook<W>>,
    pub(crate) on_leave: Option<Hook<W>>,
}

pub(crate) struct IndexEntry<W: Layout> {
    pub(crate) table: usize,
    pub(crate) record: TypeLabel,
    pub(crate) field: FieldInfo,
    pub(crate) target: TypeLabel,
    pub(crate) on_break: Option<LinkHook<W>>,
}

pub(crate) struct QueueEntry<W: Layout> {
    pub(crate) label: TypeLabel,
    pub(crate) queue: fn(&W::Store) -> &dyn AnyQueue,
    pub(crate) queue_mut: fn(&mut W::Store) -> &mut dyn AnyQueue,
    pub(crate) subject: Option<Subject>,
}

/// What a lifecycle event is about. Its readers wait for the systems that change that.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    pub(crate) table: TypeLabel,
    pub(crate) subscription: Option<TypeLabel>,
}

impl<W: Layout> RecordEntry<W> {
    fn of<P: PlaceIn<W>>() -> Self {
        let mut fields = Vec::new();
        <P::Record as Record>::Fields::describe(&mut fields);
        Self {
            label: P::Record::LABEL,
            #[cfg(feature = "persist")]
            names: (P::Record::NAME, P::Record::ALIASES),
            fields,
            visit: |store, visit| <P::Record as Record>::Fields::visit(P::columns(store), visit),
            visit_mut: |store, visit| {
                <P::Record as Record>::Fields::visit_mut(P::columns_mut(store), visit);
            },
        }
    }
}

impl<W: Layout> TableEntry<W> {
    pub(crate) fn records(&self) -> impl Iterator<Item = &RecordEntry<W>> {
        iter::once(&self.record).chain(self.subscriptions.iter().map(|entry| &entry.record))
    }

    /// Visits the archetype's columns and those of all its payloads.
    pub(crate) fn each_column(&self, store: &mut W::Store, mut f: impl FnMut(&mut dyn AnyColumn)) {
        self.records().for_each(|record| (record.visit_mut)(store, &mut f));
    }

    pub(crate) fn position(&self, subscription: TypeLabel) -> usize {
        let position = self.subscriptions.iter().position(|it| it.record.label == subscription);
        position.expect("the type system has checked that the world lists the subscription")
    }

    /// `Hungry + Asleep`.
    pub(crate) fn group_name(&self, group: &[usize]) -> String {
        let names: Vec<_> =
            group.iter().map(|&at| self.subscriptions[at].record.label.name()).collect();
        names.join(" + ")
    }

    fn links_to(&self, target: TypeLabel) -> bool {
        self.records().flat_map(|record| &record.fields).any(|field| field.target == Some(target))
    }
}

impl<W: Layout> Registry<W> {
    pub(crate) fn new() -> Self {
        let mut registry = Self { tables: Vec::new(), indexes: Vec::new(), queues: Vec::new() };
        W::register(&mut registry);
        for position in 0..registry.tables.len() {
            let Self { tables, indexes, .. } = &mut registry;
            let label = tables[position].record.label;
            if let Some(twin) = tables[..position].iter().find(|t| t.tag == tables[position].tag) {
                panic!(
                    "an `AnyId` cannot tell the archetypes `{}` and `{}` apart: give them different \
                     names with `#[ecs(name = \"..\")]`",
                    twin.record.label.name(),
                    label.name(),
                );
            }
            let linked_from = (0..tables.len()).filter(|&t| tables[t].links_to(label)).collect();
            let named_in_farewell =
                tables.iter().any(|t| t.on_despawn.is_some() && t.links_to(label));
            let table = &mut tables[position];
            table.linked_from = linked_from;
            table.observed |= named_in_farewell;
            table.observed |= indexes.iter().any(|ix| ix.table == position || ix.target == label);
        }
        registry
    }

    pub(crate) fn table(&self, label: TypeLabel) -> usize {
        let position = self.tables.iter().position(|table| table.record.label == label);
        position.expect("the type system has checked that the world lists the archetype")
    }

    pub(crate) fn index(&self, table: usize, record: TypeLabel, field: &str) -> Option<usize> {
        let is_it =
            |ix: &IndexEntry<W>| (ix.table, ix.record, ix.field.name) == (table, record, field);
        self.indexes.iter().position(is_it)
    }

    pub(crate) fn queue(&self, label: TypeLabel) -> Option<usize> {
        self.queues.iter().position(|queue| queue.label == label)
    }

    fn record<P: PlaceIn<W>>(&mut self) -> RecordEntry<W> {
        let entry = RecordEntry::of::<P>();
        for &FieldEntry { info: field, target, .. } in &entry.fields {
            if let Some(target) = target.filter(|_| field.indexed) {
                let (table, record) = (P::TABLE, entry.label);
                self.indexes.push(IndexEntry { table, record, field, target, on_break: None });
            }
        }
        entry
    }

    pub fn archetype<A: Archetype<Fields: LinksWithin<W, A>>>(&mut self)
    where
        W: HasArchetype<A>,
    {
        let record = self.record::<Own<A>>();
        self.tables.push(TableEntry {
            record,
            tag: A::LABEL.tag(),
            subscriptions: Vec::new(),
            groups: Vec::new(),
            linked_from: Vec::new(),
            observed: false,
            on_spawn: None,
            on_despawn: None,
        });
    }

    pub fn subscription<A: Archetype, S: Subscription<Fields: LinksWithin<W, S>>>(&mut self)
    where
        W: HasSubscription<A, S>,
    {
        let record = self.record::<PayloadOf<A, S>>();
        self.tables[W::TABLE].subscriptions.push(SubscriptionEntry {
            record,
            members: |store| &W::subscription(store).members,
            members_mut: |store| &mut W::subscription_mut(store).members,
            on_join: None,
            on_leave: None,
        });
    }

    #[must_use]
    pub fn group_member<A: Archetype, S: Subscription>() -> usize
    where
        W: HasSubscription<A, S>,
    {
        W::POSITION
    }

    pub fn group<A: Archetype>(&mut self, members: &[usize])
    where
        W: HasArchetype<A>,
    {
        let groups = &mut self.tables[W::TABLE].groups;
        assert!(groups.len() < MAX_GROUPS, "an archetype has at most {MAX_GROUPS} groups");
        groups.push(members.to_vec());
    }

    pub(crate) fn event<E: 'static>(&mut self, subject: Option<Subject>)
    where
        W: HasEvent<E>,
    {
        if let Some(subject) = subject {
            let table = self.table(subject.table);
            self.tables[table].observed = true;
        }
        self.queues.push(QueueEntry {
            label: TypeLabel::of::<E>(),
            queue: |store| W::queue(store),
            queue_mut: |store| W::queue_mut(store),
            subject,
        });
    }
}
