//! The one list of a world type's parts, as data. Remaps, files, the planner and `schema()` walk
//! it, so that their code is not repeated for each part.

use std::any::Any;
use std::ops::Range;
use std::panic::AssertUnwindSafe;

use super::memo::Memo;
use super::roster::FindWatch;
use super::{AnyQueue, AnyRelation, Deaths, Layout, State};
use crate::names::access::{Access, Mode, Part};
use crate::names::id::RawId;
use crate::names::label::TypeLabel;
use crate::runtime::unwind::HeldPanic;
use crate::table::{AnyColumn, Binding, FieldInfo, Members, Order, Rows, SortedRow, Table, Watch};

/// Sends a lifecycle event about the live row in a table and a slot.
pub(crate) type EventSender<W> = fn(&mut <W as Layout>::Store, &[Table], usize, usize);
/// Like an [`EventSender`], but for a range of slots, and is told whether they came in a parcel.
pub(crate) type SpawnSender<W> = fn(&mut <W as Layout>::Store, &[Table], usize, Range<usize>, bool);
/// Sends a `LinkBroken` for a holder with its table, and its target with its member.
pub(crate) type LinkSender<W> = fn(&mut <W as Layout>::Store, (usize, RawId), (usize, RawId));
/// Sends a `PairBroken` for two packed slots.
type PairSender<W> = fn(&mut <W as Layout>::Store, &[Table], [u32; 2]);

/// Gives some rows of a table the keys that it is sorted by.
pub(crate) type KeyFinder<W> = fn(&State<W>, usize, &mut [SortedRow]);

/// Reacts to deaths, for events, links, relations, indexes or rosters. A listener holds any panic
/// of user code, so that the other listeners are still called.
pub(crate) type DeathListener<W> = fn(&mut State<W>, Deaths, &mut HeldPanic);

#[doc(hidden)]
pub struct Registry<W: Layout> {
    pub(crate) tables: Vec<TableEntry<W>>,
    /// Table by table: the archetype's own columns, and then those of each payload.
    pub(crate) columns: Vec<ColumnEntry<W>>,
    /// The columns that are indexed links.
    pub(crate) indexed: Vec<usize>,
    pub(crate) relations: Vec<RelationEntry<W>>,
    pub(crate) resources: Vec<ValueEntry>,
    pub(crate) rosters: Vec<RosterEntry<W>>,
    pub(crate) queues: Vec<QueueEntry<W>>,
    pub(crate) death_listeners: Vec<DeathListener<W>>,
    /// Called after a restore or a load.
    pub(crate) on_replacement: Vec<fn(&mut State<W>)>,
    /// Called with the table and the id of each entity that is about to leave in a parcel.
    pub(crate) on_departure: Vec<fn(&mut State<W>, usize, RawId)>,
    pub(crate) memo: Memo,
}

/// An archetype, or a subscription under one.
pub(crate) struct RecordEntry {
    pub(crate) label: TypeLabel,
    pub(crate) aliases: &'static [&'static str],
    pub(crate) columns: Range<usize>,
    /// Positions among the watches of the record's table.
    pub(crate) watches: Range<usize>,
}

impl RecordEntry {
    /// What the record is called outside the program.
    pub(crate) fn saved_name(&self) -> String {
        self.label.saved_name()
    }
}

pub(crate) struct TableEntry<W: Layout> {
    pub(crate) record: RecordEntry,
    pub(crate) tag: u64,
    pub(crate) subscriptions: Vec<SubscriptionEntry<W>>,
    /// Each group's subscriptions, by position.
    pub(crate) groups: Vec<Vec<usize>>,
    /// For a table that is kept in a grid's order.
    pub(crate) find_keys: Option<KeyFinder<W>>,
    /// The column of each watch.
    pub(crate) watched: Vec<usize>,
    /// The columns that link into this table.
    pub(crate) linked_from: Vec<usize>,
    /// Whether a despawn has events to send or indexes to update.
    pub(crate) has_death_listeners: bool,
    pub(crate) on_spawn: Vec<SpawnSender<W>>,
    pub(crate) on_despawn: Vec<EventSender<W>>,
    /// Called instead of `on_despawn` for an entity that leaves in a parcel.
    pub(crate) on_depart: Vec<EventSender<W>>,
}

pub(crate) struct SubscriptionEntry<W: Layout> {
    pub(crate) record: RecordEntry,
    pub(crate) on_join: Vec<EventSender<W>>,
    pub(crate) on_leave: Vec<EventSender<W>>,
    /// The subscription's [`SubscriptionAt`](super::SubscriptionAt), for an `AnyId` to find.
    pub(crate) at: AssertUnwindSafe<&'static (dyn Any + Send + Sync)>,
    /// For a state: the positions of all states of its enum.
    pub(crate) states: Range<usize>,
    /// For a state: takes the row in a slot out of the state.
    pub(crate) leave: Option<fn(&mut State<W>, usize)>,
}

pub(crate) struct ColumnEntry<W: Layout> {
    pub(crate) at: Binding,
    pub(crate) info: FieldInfo,
    pub(crate) type_name: fn() -> String,
    /// The size of one value as it is stored.
    pub(crate) bytes: usize,
    pub(crate) get: fn(&W::Store) -> &dyn AnyColumn,
    pub(crate) get_mut: fn(&mut W::Store) -> &mut dyn AnyColumn,
    pub(crate) on_break: Vec<LinkSender<W>>,
}

pub struct RelationEntry<W: Layout> {
    pub(crate) label: TypeLabel,
    /// The relation's name in a file, and then its aliases.
    pub(crate) names: &'static [&'static str],
    /// The tables of each end, by member.
    pub(crate) ends: [&'static [usize]; 2],
    pub(crate) is_symmetric: bool,
    pub(crate) get: fn(&W::Store) -> &dyn AnyRelation,
    pub(crate) get_mut: fn(&mut W::Store) -> &mut dyn AnyRelation,
    pub(crate) on_break: Option<PairSender<W>>,
}

pub(crate) struct RosterEntry<W: Layout> {
    pub(crate) label: TypeLabel,
    /// The roster's position among the resources.
    pub(crate) resource: usize,
    pub(crate) tables: Vec<usize>,
    pub(crate) death_watch: Option<FindWatch<W::Store>>,
    /// Whether a write can put a dead id into the roster unnoticed.
    pub(crate) takes_any_id: bool,
    pub(super) forget_the_dead: fn(&mut State<W>, &mut HeldPanic),
    /// What parcels need to know about the roster. The core does not look into it.
    pub(crate) parcel_format: Option<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>,
}

/// What `world!` says about a resource or an event.
#[doc(hidden)]
pub struct ValueInfo {
    /// The name as `world!` spells it, and then its aliases.
    pub names: &'static [&'static str],
    pub transient: bool,
    pub tracked: bool,
}

pub(crate) struct ValueEntry {
    pub(crate) label: TypeLabel,
    pub(crate) info: ValueInfo,
}

pub(crate) struct QueueEntry<W: Layout> {
    pub(crate) value: ValueEntry,
    pub(crate) get: fn(&W::Store) -> &dyn AnyQueue,
    pub(crate) get_mut: fn(&mut W::Store) -> &mut dyn AnyQueue,
    pub(crate) subjects: Vec<Subject>,
    /// For `Despawned`.
    pub(crate) last_values: Option<LastValues>,
    /// What a network needs to know about the event. The core does not look into it.
    pub(crate) wire_format: Option<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>,
}

/// How to put the `Despawned` events of a table together.
#[derive(Clone, Copy)]
pub(crate) struct LastValues {
    pub(crate) table: usize,
    /// Turns the events' ids and a boxed `Vec` for each field into a boxed `Vec` of the events.
    pub(crate) assemble: fn(Vec<RawId>, Vec<Values>) -> Values,
}

type Values = Box<dyn Any>;

/// The tables and the subscription that a lifecycle event is about. The event's readers wait for
/// the systems that change them.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    pub(crate) tables: &'static [usize],
    pub(crate) subscription: Option<TypeLabel>,
}

impl<W: Layout> TableEntry<W> {
    pub(crate) fn record(&self, subscription: Option<usize>) -> &RecordEntry {
        subscription.map_or(&self.record, |at| &self.subscriptions[at].record)
    }

    /// The archetype's columns and those of all its payloads.
    pub(crate) fn columns(&self) -> Range<usize> {
        let last = self.record(self.subscriptions.len().checked_sub(1));
        self.record.columns.start..last.columns.end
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
}

impl<W: Layout> Registry<W> {
    pub(crate) fn table(&self, label: TypeLabel) -> usize {
        let position = self.tables.iter().position(|table| table.record.label == label);
        position.expect("the type system has checked that the world lists the archetype")
    }

    pub(crate) fn queue(&self, label: TypeLabel) -> Option<usize> {
        self.queues.iter().position(|queue| queue.value.label == label)
    }

    /// The columns of an archetype, or of a subscription under it.
    pub(crate) fn columns_of(&self, table: TypeLabel, under: Option<TypeLabel>) -> Range<usize> {
        let table = &self.tables[self.table(table)];
        table.record(under.map(|it| table.position(it))).columns.clone()
    }

    /// The columns that an access writes. An entry writes all of its payload.
    pub(crate) fn written_by(&self, write: &Access) -> impl Iterator<Item = usize> {
        let is_written = |&number: &usize| {
            write.part == Part::Members || self.columns[number].info.name == write.column
        };
        self.columns_of(write.owner, write.subscription).filter(is_written)
    }

    /// A read of a column's values.
    pub(crate) fn access_to(&self, column: usize) -> Access {
        let ColumnEntry { at, info, .. } = &self.columns[column];
        let table = &self.tables[at.table];
        let subscription = at.subscription.map(|at| table.subscriptions[at].record.label);
        Access {
            subscription,
            column: info.name,
            ..Access::new(Mode::Read, Part::Values, table.record.label)
        }
    }

    pub(crate) fn each_column(
        &self,
        columns: Range<usize>,
        store: &mut W::Store,
        mut visit: impl FnMut(&mut dyn AnyColumn),
    ) {
        self.columns[columns].iter().for_each(|entry| visit((entry.get_mut)(store)));
    }

    pub(crate) fn empty_table(&self, table: usize) -> Table {
        let entry = &self.tables[table];
        let members = entry.subscriptions.iter().map(|it| Members {
            reported: (it.on_join.len() + it.on_leave.len() > 0).then(Default::default),
            ..Members::default()
        });
        let watches = entry.watched.iter().map(|&column| Watch::new(&self.columns[column].info));
        Table {
            rows: Rows::default(),
            members: members.collect(),
            watches: watches.collect(),
            order: Order::default(),
        }
    }
}
