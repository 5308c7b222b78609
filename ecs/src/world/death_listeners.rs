//! The core's own reactions to a death: it sends events, breaks links and tells the value indexes.

use super::registry::DeathListener;
use super::{Deaths, Layout, Registry, State};
use crate::runtime::unwind::HeldPanic;
use crate::table::{Packing, Table};

impl<W: Layout> Registry<W> {
    /// The listener may also be told of deaths in other tables than these.
    pub(crate) fn listen_for_deaths(&mut self, tables: &[usize], listener: DeathListener<W>) {
        tables.iter().for_each(|&table| self.tables[table].has_death_listeners = true);
        self.death_listeners.push(listener);
    }

    /// Adds those of the core's listeners that this world needs.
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
    /// All the entities are still alive here, so the links in their last values still have targets.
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
