//! The core's own reactions to a death: it sends events, breaks links and tells the value indexes.

use super::registry::DeathListener;
use super::{Deaths, Layout, Registry, State};
use crate::runtime::unwind::HeldPanic;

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
        for (table, slots) in deaths.entities.runs() {
            let (entry, members) = (&self.registry.tables[table], &self.tables[table].members);
            let hooks = if deaths.are_departures { &entry.on_depart } else { &entry.on_despawn };
            let heard =
                entry.subscriptions.iter().zip(members).filter(|it| !it.0.on_leave.is_empty());
            let is_any_heard = heard.clone().next().is_some();
            for slot in slots {
                if is_any_heard {
                    let joined = heard.clone().filter(|it| it.1.set.contains(slot));
                    for send in joined.flat_map(|(subscription, _)| &subscription.on_leave) {
                        send(&mut self.store, &self.tables, table, slot);
                    }
                }
                for send in hooks {
                    panic.attempt(|| send(&mut self.store, &self.tables, table, slot));
                }
            }
        }
    }

    fn tell_followers(&mut self, deaths: Deaths, _: &mut HeldPanic) {
        for (table, slots) in deaths.entities.runs() {
            let indices = || slots.clone().map(|slot| self.tables[table].rows.index_at(slot));
            self.followers.note(|column| column.table == table, indices);
        }
    }
}
