//! Killing entities, with their cascades and events. Their rows go later, in a remap.

use std::mem;

use super::{EntitySet, HasArchetype, Layout, Registry, State};
use crate::names::id::RawId;
use crate::runtime::unwind::HeldPanic;
use crate::sealed::Sealed;
use crate::table::{Packing, Table};
use crate::{AnyId, Archetype, Id};

/// An id that `W` can look up: an `AnyId`, or the id of an archetype or a family that it lists.
#[diagnostic::on_unimplemented(
    message = "expected an `Id`, an `AnyId` or a family, found `{Self}`"
)]
pub trait EntityIn<W: Layout>: Sealed + Copy {
    /// The archetype or the family, and for an `AnyId` itself.
    type Of;

    /// The table and the id, alive or not.
    #[doc(hidden)]
    fn split(self, state: &State<W>) -> Option<(usize, RawId)>;

    /// The tables whose entities it can name.
    #[doc(hidden)]
    fn tables(registry: &Registry<W>) -> Vec<usize>;

    /// The inverse of `split`, or nothing for another table.
    #[doc(hidden)]
    fn in_table(registry: &Registry<W>, table: usize, id: RawId) -> Option<Self>;

    /// The table and the id, if it is alive.
    #[doc(hidden)]
    #[inline(always)]
    fn find(self, state: &State<W>) -> Option<(usize, RawId)> {
        self.split(state).filter(|&(table, id)| state.tables[table].rows.slot_of(id).is_some())
    }
}

impl<W: HasArchetype<A>, A: Archetype> EntityIn<W> for Id<A> {
    type Of = A;

    #[inline(always)]
    fn split(self, _: &State<W>) -> Option<(usize, RawId)> {
        Some((W::TABLE, self.raw))
    }

    fn tables(_: &Registry<W>) -> Vec<usize> {
        vec![W::TABLE]
    }

    #[inline]
    fn in_table(_: &Registry<W>, table: usize, id: RawId) -> Option<Self> {
        (table == W::TABLE).then_some(Self::new(id))
    }
}

impl<W: Layout> EntityIn<W> for AnyId {
    type Of = Self;

    fn split(self, state: &State<W>) -> Option<(usize, RawId)> {
        Some((
            state.registry.tables.iter().position(|table| table.tag == self.archetype)?,
            self.raw,
        ))
    }

    fn tables(registry: &Registry<W>) -> Vec<usize> {
        (0..registry.tables.len()).collect()
    }

    fn in_table(registry: &Registry<W>, table: usize, raw: RawId) -> Option<Self> {
        Some(Self { archetype: registry.tables[table].tag, raw })
    }
}

/// The entities that one despawn kills, with their cascades. They are all still alive.
#[derive(Clone, Copy)]
pub(crate) struct Deaths<'a> {
    pub(crate) entities: &'a EntitySet,
    /// Whether they leave in a parcel.
    pub(crate) are_departures: bool,
}

/// Whatever must act on a death: events, links, relations, indexes and rosters. A panic of user code in
/// it is held, so that the others are still told.
pub(crate) type DeathListener<W> = fn(&mut State<W>, Deaths, &mut HeldPanic);

impl<W: Layout> Registry<W> {
    /// The listener may also be told of deaths in other tables than these.
    pub(crate) fn listen_for_deaths(&mut self, tables: &[usize], listener: DeathListener<W>) {
        tables.iter().for_each(|&table| self.tables[table].observed = true);
        self.death_listeners.push(listener);
    }

    /// Adds the listeners of the core, each only if it has something to do.
    pub(super) fn add_core_listeners(&mut self) {
        let has_subjects = self.queues.iter().any(|queue| !queue.subjects.is_empty());
        let listeners: [(bool, DeathListener<W>); 4] = [
            (has_subjects, State::send_despawn_events),
            (!self.indexed.is_empty(), State::break_links),
            (!self.relations.is_empty(), State::break_pairs),
            (self.columns.iter().any(|it| it.info.keyed), State::tell_followers),
        ];
        let needed = listeners.into_iter().filter(|it| it.0).map(|it| it.1);
        self.death_listeners.splice(..0, needed);
    }
}

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(super) fn despawn(&mut self, entity: impl EntityIn<W>) -> bool {
        let Some((table, id)) = entity.find(self) else { return false };
        self.settle();
        self.doom(table, id);
        // A cascade can leave dead rows in any table.
        let cascades = W::WATCHED && !self.scratch.doomed.list.is_empty();
        self.finish_outside(if cascades { 0..self.tables.len() } else { table..table + 1 });
        true
    }

    /// Like `despawn_all`, for those that went into a parcel.
    pub(crate) fn depart(&mut self, entities: &[(usize, RawId)]) {
        self.doom_all(entities);
        self.scratch.are_departing = !self.scratch.doomed.list.is_empty();
        self.finish_outside(0..self.tables.len());
    }

    /// At once, so that no link among them counts as broken.
    pub(crate) fn despawn_all(&mut self, entities: &[(usize, RawId)]) {
        self.doom_all(entities);
        self.finish_outside(0..self.tables.len());
    }

    fn doom_all(&mut self, entities: &[(usize, RawId)]) {
        self.settle();
        for &(table, id) in entities {
            if self.tables[table].rows.slot_of(id).is_some() {
                self.doom(table, id);
            }
        }
    }

    #[inline(always)]
    pub(super) fn finish_outside(&mut self, affected_tables: std::ops::Range<usize>) {
        self.finish_despawns().resume();
        for table in affected_tables {
            if self.is_overdue(table) {
                self.cleanup_table(table).resume();
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.settle();
        for table in 0..self.tables.len() {
            for slot in 0..self.tables[table].rows.len() {
                self.doom_slot(table, slot);
            }
        }
        let mut panic = self.finish_despawns();
        panic.attempt(|| self.cleanup());
        panic.resume();
    }

    /// Kills the entity in a slot, if there is one, by the next `finish_despawns`.
    #[inline]
    pub(crate) fn doom_slot(&mut self, table: usize, slot: usize) {
        if self.tables[table].rows.is_live(slot) {
            self.doom(table, self.tables[table].rows.id_at(slot));
        }
    }

    #[inline(always)]
    fn doom(&mut self, table: usize, id: RawId) {
        if W::WATCHED && self.registry.tables[table].observed {
            self.scratch.doomed.insert(table, id);
        } else {
            self.tables[table].rows.kill(id);
        }
    }

    #[inline(always)]
    pub(crate) fn finish_despawns(&mut self) -> HeldPanic {
        let is_done = !W::WATCHED || self.scratch.doomed.list.is_empty();
        if is_done { HeldPanic::default() } else { self.kill_doomed() }
    }

    fn kill_doomed(&mut self) -> HeldPanic {
        let mut doomed = mem::take(&mut self.scratch.doomed);
        self.add_cascades(&mut doomed);
        let are_departures = mem::take(&mut self.scratch.are_departing);
        let (deaths, mut panic) =
            (Deaths { entities: &doomed, are_departures }, HeldPanic::default());
        for at in 0..self.registry.death_listeners.len() {
            self.registry.death_listeners[at](self, deaths, &mut panic);
        }
        doomed.list.iter().for_each(|&(table, id)| self.tables[table].rows.kill(id));
        doomed.clear();
        self.scratch.doomed = doomed;
        self.drop_broken_pairs(&mut panic);
        panic
    }

    /// All of them are still alive here, so the links in their last values still have targets.
    fn send_despawn_events(&mut self, deaths: Deaths, panic: &mut HeldPanic) {
        for &(table, id) in &deaths.entities.list {
            let (entry, Table { rows, members, .. }) =
                (&self.registry.tables[table], &self.tables[table]);
            let slot = rows.slot_of(id).expect("the doomed are alive");
            let joined =
                entry.subscriptions.iter().zip(members).filter(|it| it.1.set.contains(slot));
            for send in joined.flat_map(|(subscription, _)| &subscription.on_leave) {
                send(&mut self.store, &self.tables, table, slot);
            }
            for send in if deaths.are_departures { &entry.on_depart } else { &entry.on_despawn } {
                panic.attempt(|| send(&mut self.store, &self.tables, table, slot));
            }
        }
    }

    fn tell_followers(&mut self, deaths: Deaths, _: &mut HeldPanic) {
        for &(table, id) in &deaths.entities.list {
            self.followers.note(|column| column.table == table, || [id.index].into_iter());
        }
    }

    fn break_links(&mut self, deaths: Deaths, _: &mut HeldPanic) {
        let doomed = &deaths.entities.list;
        for link in self.registry.indexed.iter().map(|&column| &self.registry.columns[column]) {
            let Table { rows, watches, .. } = &mut self.tables[link.at.table];
            let index = link.at.watch.and_then(|watch| watches[watch].index.as_mut());
            let index = index.expect("the link is indexed");
            let holders = doomed.iter().filter(|it| it.0 == link.at.table);
            holders.for_each(|(_, holder)| index.detach(holder.index));
            for (member, parent) in
                doomed.iter().filter_map(|&(table, id)| Some((link.at.member(table)?, id)))
            {
                let key = Packing::of(link.at.targets.len()).pack(member, parent.index as usize);
                while let Some(survivor) = index.first_child(key) {
                    index.detach(survivor);
                    for send in &link.on_break {
                        send(
                            &mut self.store,
                            (link.at.table, rows.id_with_index(survivor)),
                            (member, parent),
                        );
                    }
                }
            }
        }
    }
}
