//! Killing entities, with their cascades and events. Their rows go later, in a remap.

use super::{HasArchetype, Layout, State};
use crate::bits::SlotSet;
use crate::id::RawId;
use crate::unwind::HeldPanic;
use crate::{AnyId, Archetype, Id};

/// An id that `W` can look up: an `AnyId`, or the `Id` of an archetype that it lists.
#[diagnostic::on_unimplemented(message = "expected an `Id` or an `AnyId`, found `{Self}`")]
pub trait EntityIn<W: Layout>: Copy {
    /// The table and the id, if it is alive.
    fn find(self, state: &State<W>) -> Option<(usize, RawId)>;
}

impl<W: HasArchetype<A>, A: Archetype> EntityIn<W> for Id<A> {
    #[inline(always)]
    fn find(self, state: &State<W>) -> Option<(usize, RawId)> {
        state.rows::<A>().slot_of(self.raw).map(|_| (W::TABLE, self.raw))
    }
}

impl<W: Layout> EntityIn<W> for AnyId {
    fn find(self, state: &State<W>) -> Option<(usize, RawId)> {
        let table = state.registry.tables.iter().position(|table| table.tag == self.archetype)?;
        state.tables[table].slot_of(self.raw).map(|_| (table, self.raw))
    }
}

/// The entities that one despawn takes along, parents before their children.
pub(super) struct Doomed {
    list: Vec<(usize, RawId)>,
    /// By table: the id indices in `list`, so that a cycle ends.
    marks: Box<[SlotSet]>,
}

impl Doomed {
    pub(super) fn new(tables: usize) -> Self {
        Self { list: Vec::new(), marks: super::state::defaults(tables) }
    }

    fn add(&mut self, table: usize, id: RawId) {
        if self.marks[table].insert(id.index as usize) {
            self.list.push((table, id));
        }
    }
}

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(super) fn despawn(&mut self, entity: impl EntityIn<W>) -> bool {
        let Some((table, id)) = entity.find(self) else { return false };
        self.settle();
        self.doom(table, id);
        // A cascade can leave dead rows in any table.
        let cascades = W::WATCHED && !self.doomed.list.is_empty();
        self.finish_outside(if cascades { 0..self.tables.len() } else { table..table + 1 });
        true
    }

    /// At once, so that no link among them counts as broken.
    #[cfg(feature = "persist")]
    pub(crate) fn despawn_all(&mut self, entities: &[(usize, RawId)]) {
        self.settle();
        for &(table, id) in entities {
            if self.tables[table].slot_of(id).is_some() {
                self.doom(table, id);
            }
        }
        self.finish_outside(0..self.tables.len());
    }

    #[inline(always)]
    fn finish_outside(&mut self, affected_tables: std::ops::Range<usize>) {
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
            for slot in 0..self.tables[table].len() {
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
        if self.tables[table].is_live(slot) {
            self.doom(table, self.tables[table].id_at(slot));
        }
    }

    #[inline(always)]
    fn doom(&mut self, table: usize, id: RawId) {
        if W::WATCHED && self.registry.tables[table].observed {
            self.doomed.add(table, id);
        } else {
            self.tables[table].kill(id);
        }
    }

    #[inline(always)]
    pub(crate) fn finish_despawns(&mut self) -> HeldPanic {
        let mut panic = HeldPanic::default();
        if W::WATCHED && !self.doomed.list.is_empty() {
            self.follow_cascades();
            self.send_farewells(&mut panic);
            self.break_links();
            self.kill_doomed();
        }
        panic
    }

    fn follow_cascades(&mut self) {
        let mut next = 0;
        while let Some(&(table, parent)) = self.doomed.list.get(next) {
            let label = self.registry.tables[table].record.label;
            for (entry, index) in self.registry.indexes.iter().zip(&self.indexes) {
                if entry.field.cascade && entry.target == label {
                    for child in index.children(parent.index) {
                        self.doomed.add(entry.table, self.tables[entry.table].id_with_index(child));
                    }
                }
            }
            next += 1;
        }
    }

    /// All of them are still alive here, so the links in their last values still have targets.
    fn send_farewells(&mut self, panic: &mut HeldPanic) {
        for &(table, id) in &self.doomed.list {
            let slot = self.tables[table].slot_of(id).expect("the doomed are alive");
            let entry = &self.registry.tables[table];
            for subscription in &entry.subscriptions {
                if let Some(send) = subscription.on_leave
                    && (subscription.members)(&self.store).set.contains(slot)
                {
                    send(&mut self.store, &self.tables, slot);
                }
            }
            if let Some(send) = entry.on_despawn {
                panic.attempt(|| send(&mut self.store, &self.tables, slot));
            }
        }
    }

    fn break_links(&mut self) {
        for (entry, index) in self.registry.indexes.iter().zip(&mut self.indexes) {
            let target = self.registry.table(entry.target);
            let doomed_in = |table| self.doomed.list.iter().filter(move |doomed| doomed.0 == table);
            doomed_in(entry.table).for_each(|(_, holder)| index.detach(holder.index));
            for &(_, parent) in doomed_in(target) {
                while let Some(survivor) = index.first_child(parent.index) {
                    index.detach(survivor);
                    if let Some(send) = entry.on_break {
                        let holder = self.tables[entry.table].id_with_index(survivor);
                        send(&mut self.store, holder, parent);
                    }
                }
            }
        }
    }

    fn kill_doomed(&mut self) {
        for (table, id) in self.doomed.list.drain(..) {
            self.doomed.marks[table].remove(id.index as usize);
            self.tables[table].kill(id);
        }
    }
}
