//! What a world does with its event queues and their readers' cursors.

use super::{AnyQueue, CursorsAt, Layout, Outline, Role, State};

impl<W: Layout> State<W> {
    pub(crate) fn queue(&self, queue: usize) -> &dyn AnyQueue {
        (self.registry.queues[queue].get)(&self.store)
    }

    #[inline]
    pub(crate) fn find_cursors(&mut self, outline: &Outline, role: Role) -> CursorsAt {
        let start = |queue: usize| (self.registry.queues[queue].get)(&self.store).counts().start();
        self.cursors.find(outline, role, start)
    }

    /// Follows a restore or a load.
    pub(crate) fn rewind_observers(&mut self) {
        self.cursors.rewind_observers(|queue| {
            let queue = (self.registry.queues[queue].get)(&self.store);
            queue.counts().first..queue.end()
        });
    }

    /// Lets every reader begin anew, with the recent events.
    pub(crate) fn restart_queues(&mut self) {
        for entry in &self.registry.queues {
            let counts = (entry.get_mut)(&mut self.store).counts_mut();
            (counts.origin, counts.awaits_readers, counts.batches_kept) =
                (counts.first_recent, true, 0);
        }
    }

    pub(super) fn age_events(&mut self) {
        (0..self.registry.queues.len()).for_each(|queue| self.age_queue(queue, false));
    }

    pub(super) fn age_queue(&mut self, queue: usize, is_being_read: bool) {
        let slowest = |limit| self.cursors.slowest_readers(queue, limit);
        (self.registry.queues[queue].get_mut)(&mut self.store)
            .age(&slowest, is_being_read)
            .resume();
    }
}
