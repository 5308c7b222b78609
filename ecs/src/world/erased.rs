//! A registry without its world's type, for code that should be compiled once and not in each program.

use std::convert::Infallible;

use super::registry::{
    ColumnEntry, QueueEntry, RelationEntry, RosterEntry, SubscriptionEntry, TableEntry,
};
use super::{Layout, Registry, State};

/// What parts a world has, and how they refer to each other. It has no hooks, and cannot reach a value.
pub(crate) type ErasedRegistry = Registry<NoWorld>;

pub(crate) enum NoWorld {}

#[diagnostic::do_not_recommend]
impl Layout for NoWorld {
    type Store = Infallible;
    type Loans<'w> = ();
    const WATCHED: bool = false;

    fn state(world: &Self) -> &State<Self> {
        match *world {}
    }

    fn state_mut(world: &mut Self) -> &mut State<Self> {
        match *world {}
    }

    fn lend(_: &mut Infallible) {}

    fn register(_: &mut Registry<Self>) {}

    fn registry() -> &'static Registry<Self> {
        unreachable!("there is no such world")
    }
}

fn get<T: ?Sized>(store: &Infallible) -> &T {
    match *store {}
}

fn get_mut<T: ?Sized>(store: &mut Infallible) -> &mut T {
    match *store {}
}

impl<W: Layout> Registry<W> {
    pub(crate) fn erased() -> &'static ErasedRegistry {
        W::registry().memo.get(|| Self::new().erase())
    }

    // Loops are less to compile than `map` and `collect`.
    fn erase(self) -> ErasedRegistry {
        let mut erased =
            Registry { indexed: self.indexed, resources: self.resources, ..Registry::empty() };
        for table in self.tables {
            erased.tables.push(table.erase());
        }
        for &ColumnEntry { at, info, type_name, bytes, .. } in &self.columns {
            let on_break = Vec::new();
            erased.columns.push(ColumnEntry {
                at,
                info,
                type_name,
                bytes,
                get: |store| get(store),
                get_mut: |store| get_mut(store),
                on_break,
            });
        }
        for &RelationEntry { label, names, ends, is_symmetric, .. } in &self.relations {
            erased.relations.push(RelationEntry {
                label,
                names,
                ends,
                is_symmetric,
                get: |store| get(store),
                get_mut: |store| get_mut(store),
                on_break: None,
            });
        }
        for roster in &self.rosters {
            erased.rosters.push(RosterEntry {
                label: roster.label,
                resource: roster.resource,
                tables: roster.tables.clone(),
                death_watch: roster.death_watch.and(Some(|store| Some(get_mut(store)))),
                takes_any_id: roster.takes_any_id,
                forget_the_dead: |_, _| (),
                parcel_format: None,
            });
        }
        for QueueEntry { value, subjects, last_values, .. } in self.queues {
            erased.queues.push(QueueEntry {
                value,
                get: |store| get(store),
                get_mut: |store| get_mut(store),
                subjects,
                last_values,
                wire_format: None,
            });
        }
        erased
    }
}

impl<W: Layout> TableEntry<W> {
    fn erase(self) -> TableEntry<NoWorld> {
        let mut subscriptions = Vec::new();
        for SubscriptionEntry { record, at, states, .. } in self.subscriptions {
            let (on_join, on_leave, leave) = Default::default();
            subscriptions.push(SubscriptionEntry { record, on_join, on_leave, at, states, leave });
        }
        let Self { record, tag, groups, watched, linked_from, has_death_listeners, .. } = self;
        let (on_spawn, on_despawn, on_depart) = Default::default();
        TableEntry {
            record,
            tag,
            subscriptions,
            groups,
            find_keys: None,
            watched,
            linked_from,
            has_death_listeners,
            on_spawn,
            on_despawn,
            on_depart,
        }
    }
}
