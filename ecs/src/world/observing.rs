//! Showing a world to an observer without changing the world's checksum.

use super::{Layout, State, Unsettled};
use crate::table::Members;

/// What is needed to undo the part of a settle that a checksum would show.
#[derive(Default)]
pub(crate) struct Unreported {
    members: Vec<(usize, usize, Members)>,
    queue_ends: Vec<u64>,
}

impl<W: Layout> State<W> {
    /// Settles the writes to columns, which no checksum shows, and leaves the lifecycle events unsent.
    #[inline]
    pub(crate) fn settle_quietly(&mut self) {
        if W::WATCHED && self.unsettled != Unsettled::Nothing {
            self.settle_watches();
        }
    }

    /// Settles, so that an observer sees the events of the last loop outside a workload.
    pub(crate) fn begin_observing(&mut self) -> Unreported {
        let mut before = Unreported::default();
        if self.unsettled == Unsettled::Anything {
            for (table, all) in self.tables.iter().enumerate() {
                let lent = all.members.iter().enumerate().filter(|(_, members)| members.is_lent);
                before.members.extend(lent.map(|(at, members)| (table, at, members.clone())));
            }
        }
        if !before.members.is_empty() {
            before.queue_ends =
                (0..self.registry.queues.len()).map(|at| self.queue(at).end()).collect();
        }
        self.settle();
        before
    }

    /// Removes the events that `begin_observing` sent. The next settle sends them again, under the
    /// same numbers.
    pub(crate) fn end_observing(&mut self, Unreported { members, queue_ends }: Unreported) {
        for (table, at, members) in members {
            (self.tables[table].members[at], self.unsettled) = (members, Unsettled::Anything);
        }
        for (entry, end) in self.registry.queues.iter().zip(queue_ends) {
            (entry.get_mut)(&mut self.store).take_back(end);
        }
    }
}
