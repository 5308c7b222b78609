//! Filling the registry. `world!` makes one call for each of its entries.

use std::any::Any;

use super::registry::{ColumnEntry, QueueEntry, SubscriptionEntry, TableEntry, ValueEntry};
use super::{
    ColumnIn, ColumnOf, Expand, FieldOf, HasEvent, HasSubscription, Layout, ListedIn, MemberIn,
    Own, Parts, PayloadOf, RecordEntry, Registry, Subject, SubscriptionAt, ValueInfo,
};
use crate::names::label::{TypeLabel, short_name};
use crate::table::{
    AnyColumn, ArchetypeOrFamily, Binding, Identifier, Kind, Link, LinkValue, MAX_GROUPS, Pinned,
    Plain, Tracked,
};
use crate::{Archetype, Subscription};

/// A world that lists the target of a link.
#[diagnostic::on_unimplemented(
    message = "a link here points at `{A}`, which `{Self}` does not list",
    label = "add `{A}`, or every member of that family, to `archetypes: [..]`"
)]
pub trait LinksInto<A>: Layout {
    const TARGETS: &'static [usize];
}

#[diagnostic::do_not_recommend]
impl<W: Layout, A: ListedIn<W>> LinksInto<A> for W {
    const TARGETS: &'static [usize] = A::TABLES;
}

/// A resource that can be `#[ecs(sorts_rows)]`.
#[diagnostic::on_unimplemented(
    message = "only a grid can sort rows, and this is `{Self}`",
    label = "expected a `grid!(..)`"
)]
#[doc(hidden)]
pub trait SortsRows<W: Layout> {
    fn register(registry: &mut Registry<W>);
}

/// A subscription that is no state.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be listed by itself",
    label = "expected a subscription, or `enum` and the name of an enum of states"
)]
pub trait ListedAlone: Subscription {}

#[diagnostic::do_not_recommend]
impl<S: Subscription<Listed = S>> ListedAlone for S {}

macro_rules! kinds {
    ($([$($generics:tt)*] $kind:ty => $target:expr;)*) => {$(
        impl<$($generics)*, O, const KEY: u64, Persistence> Parts<Registry<W>>
            for ColumnOf<FieldOf<O, KEY, $kind>, Persistence>
        where
            FieldOf<O, KEY, $kind>: ColumnIn<W>,
        {
            fn visit(registry: &mut Registry<W>) {
                registry.column::<FieldOf<O, KEY, $kind>>($target);
            }
        }
    )*};
}

kinds! {
    [W: Layout, T] Plain<T> => &[];
    [W: Layout, T] Tracked<T> => &[];
    [W: Layout, T, const TRACKED: bool] Pinned<T, TRACKED> => &[];
    [W: LinksInto<<V::Id as Identifier>::Of>, V: LinkValue, const WATCHED: bool] Link<V, WATCHED> => W::TARGETS;
}

fn erased<W: Layout, F: ColumnIn<W>>(store: &W::Store) -> &dyn AnyColumn {
    F::column(store)
}

fn erased_mut<W: Layout, F: ColumnIn<W>>(store: &mut W::Store) -> &mut dyn AnyColumn {
    F::column_mut(store)
}

impl<W: Layout> Registry<W> {
    pub(super) fn empty() -> Self {
        let (tables, columns, indexed, relations, resources, rosters, queues) = Default::default();
        let (death_listeners, on_replacement, on_departure, memo) = Default::default();
        Self {
            tables,
            columns,
            indexed,
            relations,
            resources,
            rosters,
            queues,
            death_listeners,
            on_replacement,
            on_departure,
            memo,
        }
    }

    #[must_use]
    #[expect(clippy::new_without_default, reason = "only `world!` calls it")]
    pub fn new() -> Self {
        let mut registry = Self::empty();
        W::register(&mut registry);
        registry.add_core_listeners();
        for ColumnEntry { at, info, .. } in &registry.columns {
            // A `Despawned` names the targets of its links, so those targets must not die before
            // the event is sent.
            let is_named = !registry.tables[at.table].on_despawn.is_empty();
            for &target in at.targets {
                registry.tables[target].linked_from.push(at.number);
                registry.tables[target].has_death_listeners |= info.indexed || is_named;
            }
            registry.tables[at.table].has_death_listeners |= info.indexed || info.keyed;
        }
        registry
    }

    /// An entry whose columns are the next to be listed.
    fn record(
        &self,
        label: TypeLabel,
        aliases: &'static [&'static str],
        watches: usize,
    ) -> RecordEntry {
        let (columns, watches) = (self.columns.len()..self.columns.len(), watches..watches);
        RecordEntry { label, aliases, columns, watches }
    }

    /// Adds a column to the last record.
    fn column<F: ColumnIn<W>>(&mut self, targets: &'static [usize]) {
        let value_bytes = const { size_of::<<F::Kind as Kind>::Value>() };
        let entry = ColumnEntry {
            at: Binding { number: 0, table: F::TABLE, subscription: None, watch: None, targets },
            info: F::INFO,
            type_name: short_name::<<F::Kind as Kind>::Value>,
            bytes: if targets.is_empty() { value_bytes } else { size_of::<u32>() },
            get: erased::<W, F>,
            get_mut: erased_mut::<W, F>,
            on_break: Vec::new(),
        };
        self.push_column(entry, F::Kind::WATCHED);
    }

    // This and the other `push_` methods are compiled once for a world, and not for each of its parts.
    #[inline(never)]
    fn push_column(&mut self, mut entry: ColumnEntry<W>, is_watched: bool) {
        let (number, table) = (self.columns.len(), &mut self.tables[entry.at.table]);
        let watch = is_watched.then_some(table.watched.len());
        table.watched.extend(watch.map(|_| number));
        self.indexed.extend(entry.info.indexed.then_some(number));
        let subscription = table.subscriptions.len().checked_sub(1);
        let record = table.subscriptions.last_mut().map_or(&mut table.record, |it| &mut it.record);
        (record.columns.end, record.watches.end) = (number + 1, table.watched.len());
        entry.at = Binding { number, subscription, watch, ..entry.at };
        self.columns.push(entry);
    }

    pub fn archetype<A: Archetype>(&mut self)
    where
        Own<A>: Expand<Columns: Parts<Self>>,
    {
        self.push_table(A::LABEL, A::ALIASES);
        <Own<A> as Expand>::Columns::visit(self);
    }

    #[inline(never)]
    fn push_table(&mut self, label: TypeLabel, aliases: &'static [&'static str]) {
        crate::names::id_text::remember_archetype(label);
        let tag = label.tag();
        if let Some(twin) = self.tables.iter().find(|table| table.tag == tag) {
            panic!(
                "an `AnyId` cannot tell the archetypes `{}` and `{}` apart: give them different \
                 names with `#[ecs(name = \"..\")]`",
                twin.record.label.name(),
                label.name(),
            );
        }
        self.tables.push(TableEntry {
            record: self.record(label, aliases, 0),
            tag,
            subscriptions: Vec::new(),
            groups: Vec::new(),
            find_keys: None,
            watched: Vec::new(),
            linked_from: Vec::new(),
            has_death_listeners: false,
            on_spawn: Vec::new(),
            on_despawn: Vec::new(),
            on_depart: Vec::new(),
        });
    }

    pub fn subscription<A: Archetype, S: ListedAlone>(&mut self)
    where
        W: HasSubscription<A, S>,
        PayloadOf<A, S>: Expand<Columns: Parts<Self>>,
    {
        self.set::<A, S>();
    }

    pub(crate) fn set<A: Archetype, S: Subscription>(&mut self)
    where
        W: HasSubscription<A, S>,
        PayloadOf<A, S>: Expand<Columns: Parts<Self>>,
    {
        let at = const { &SubscriptionAt::<W, S>::of::<A>() };
        self.push_subscription(W::TABLE, S::LABEL, S::ALIASES, at);
        <PayloadOf<A, S> as Expand>::Columns::visit(self);
    }

    #[inline(never)]
    fn push_subscription(
        &mut self,
        table: usize,
        label: TypeLabel,
        aliases: &'static [&'static str],
        at: &'static (dyn Any + Send + Sync),
    ) {
        let record = self.record(label, aliases, self.tables[table].watched.len());
        let (on_join, on_leave, states, leave) = Default::default();
        let at = std::panic::AssertUnwindSafe(at);
        let entry = SubscriptionEntry { record, on_join, on_leave, at, states, leave };
        self.tables[table].subscriptions.push(entry);
    }

    #[must_use]
    pub fn group_member<A: ArchetypeOrFamily<Id: MemberIn<W, S>>, S: Subscription>() -> TypeLabel {
        S::LABEL
    }

    pub fn group<A: ListedIn<W>>(&mut self, members: &[TypeLabel]) {
        for &table in A::TABLES {
            let table = &mut self.tables[table];
            let group: Vec<_> = members.iter().map(|&it| table.position(it)).collect();
            // A member may also declare its family's group as its own.
            if !table.groups.contains(&group) {
                assert!(
                    table.groups.len() < MAX_GROUPS,
                    "an archetype has at most {MAX_GROUPS} groups"
                );
                table.groups.push(group);
            }
        }
    }

    pub fn resource<R: 'static>(&mut self, info: ValueInfo) {
        self.resources.push(ValueEntry { label: TypeLabel::of::<R>(), info });
    }

    pub(crate) fn event<E: 'static>(
        &mut self,
        info: ValueInfo,
        subjects: impl IntoIterator<Item = Subject>,
    ) where
        W: HasEvent<E>,
    {
        let subjects: Vec<_> = subjects.into_iter().collect();
        for &table in subjects.iter().flat_map(|subject| subject.tables) {
            self.tables[table].has_death_listeners = true;
        }
        self.queues.push(QueueEntry {
            value: ValueEntry { label: TypeLabel::of::<E>(), info },
            get: |store| W::queue(store),
            get_mut: |store| W::queue_mut(store),
            subjects,
            last_values: None,
            wire_format: None,
        });
    }
}
