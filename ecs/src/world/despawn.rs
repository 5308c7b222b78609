//! Killing entities, with their cascades. Their rows go later, in a remap.

use std::mem;

use super::{Deaths, EntityIn, EntitySet, Layout, State};
use crate::names::id::RawId;
use crate::runtime::unwind::HeldPanic;

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(super) fn despawn(&mut self, entity: impl EntityIn<W>) -> bool {
        let Some((table, id)) = entity.find(self) else { return false };
        self.settle();
        self.doom(table, id);
        // A cascade can leave dead rows in any table.
        let cascades = W::WATCHED && !self.scratch.doomed.is_empty();
        self.finish_outside(if cascades { 0..self.tables.len() } else { table..table + 1 });
        true
    }

    /// Like `despawn_all`, for entities that went into a parcel.
    pub(crate) fn depart(&mut self, entities: &[(usize, RawId)]) {
        self.announce_departures(entities);
        self.doom_all(entities);
        self.scratch.are_departing = !self.scratch.doomed.is_empty();
        self.finish_outside(0..self.tables.len());
    }

    fn announce_departures(&mut self, roots: &[(usize, RawId)]) {
        for announce in &self.registry.on_departure {
            self.settle();
            let mut leaving = EntitySet::default();
            for &(table, id) in roots {
                leaving.extend(table, self.tables[table].rows.slot_of(id).into_iter());
            }
            self.add_cascades(&mut leaving);
            for (table, slot) in leaving.iter() {
                announce(self, table, self.tables[table].rows.id_at(slot));
            }
        }
    }

    /// Despawns the entities together, so that no link between two of them counts as broken.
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
            if self.needs_cleanup(table) {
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

    /// Despawns the entity in a slot, if there is one. It is dead after the next `finish_despawns`
    /// at the latest.
    #[inline]
    pub(crate) fn doom_slot(&mut self, table: usize, slot: usize) {
        if self.tables[table].rows.is_live(slot) {
            self.doom(table, self.tables[table].rows.id_at(slot));
        }
    }

    /// Like `doom_slot`, for different slots that are all live.
    #[inline]
    pub(crate) fn doom_slots(&mut self, table: usize, slots: impl ExactSizeIterator<Item = usize>) {
        if self.has_death_listeners(table) {
            self.scratch.doomed.extend(table, slots);
        } else {
            self.tables[table].rows.kill_all(slots);
        }
    }

    #[inline(always)]
    fn has_death_listeners(&self, table: usize) -> bool {
        W::WATCHED && self.registry.tables[table].has_death_listeners
    }

    #[inline(always)]
    fn doom(&mut self, table: usize, id: RawId) {
        if self.has_death_listeners(table) {
            let slot = self.tables[table].rows.slot_of(id).expect("the doomed are alive");
            self.scratch.doomed.insert(table, slot);
        } else {
            self.tables[table].rows.kill(id);
        }
    }

    #[inline(always)]
    pub(crate) fn finish_despawns(&mut self) -> HeldPanic {
        let is_done = !W::WATCHED || self.scratch.doomed.is_empty();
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
        doomed.runs().for_each(|(table, slots)| self.tables[table].rows.kill_all(slots));
        doomed.clear();
        self.scratch.doomed = doomed;
        self.drop_broken_pairs(&mut panic);
        panic
    }
}
