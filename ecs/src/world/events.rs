//! Event queues, and the rule by which they forget.

use std::collections::{VecDeque, vec_deque};

use super::{CursorsAt, Layout, Role, State, WorkloadId};
use crate::unwind::HeldPanic;

const DEFAULT_BACKLOG: u64 = 1 << 20;

/// Events are numbered from zero, and a reader is the number of the next one it will see.
#[doc(hidden)]
pub struct Events<E> {
    pub(crate) queue: VecDeque<E>,
    pub(crate) marks: Marks,
    /// How many at the queue's front are only kept for observers. They come before `marks.first`.
    pub(crate) lingering: usize,
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
pub struct Marks {
    /// The number of the oldest event that is part of the world's state.
    pub(crate) first: u64,
    /// Events from this one on are *recent*: they are kept whether or not anyone wants them.
    pub(crate) first_recent: u64,
    /// What `first_recent` becomes when the queue next ages.
    pub(crate) next_recent: u64,
    /// The most events that are kept, besides the recent ones, for a reader that lags.
    pub(crate) backlog: u64,
    /// `World::read_events` as a reader, from its first call on.
    pub(crate) outside_reader: Option<u64>,
}

impl Default for Marks {
    fn default() -> Self {
        let backlog = DEFAULT_BACKLOG;
        Self { first: 0, first_recent: 0, next_recent: 0, backlog, outside_reader: None }
    }
}

impl Marks {
    /// The marks that are left once all events before `end` are dropped.
    pub(crate) fn past(self, end: u64) -> Self {
        Self { first: end, first_recent: end, next_recent: end, ..self }
    }
}

impl<E> Default for Events<E> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), marks: Marks::default(), lingering: 0 }
    }
}

impl<E> Events<E> {
    #[inline]
    pub(crate) fn send(&mut self, event: E) {
        self.queue.push_back(event);
    }

    pub(crate) fn send_all(&mut self, events: &mut Vec<E>) {
        self.queue.extend(events.drain(..));
    }

    /// The number of the queue's front.
    pub(crate) fn first(&self) -> u64 {
        self.marks.first - self.lingering as u64
    }

    /// The events from number `from` on that are still there.
    pub(crate) fn since(&self, from: u64) -> vec_deque::Iter<'_, E> {
        self.queue.range((from.clamp(self.first(), self.end()) - self.first()) as usize..)
    }

    pub(super) fn start_reading_outside(&mut self) {
        self.marks.outside_reader.get_or_insert(self.marks.first_recent);
    }

    pub(super) fn read_outside(&mut self) -> vec_deque::Iter<'_, E> {
        let from = self.marks.outside_reader.replace(self.end());
        self.since(from.unwrap_or(self.marks.first_recent))
    }
}

/// A queue with its type erased.
pub(crate) trait AnyQueue {
    fn marks(&self) -> Marks;
    /// The number that the next event will have.
    fn end(&self) -> u64;
    /// Removes the events from number `end` on.
    fn take_back(&mut self, end: u64);
    /// Ages the events, and drops those that are not recent and that no reader still needs.
    fn age(&mut self, slowest: [u64; 2]) -> HeldPanic;
    fn len(&self) -> usize;
    fn bytes(&self) -> usize;
    fn shrink_to_fit(&mut self);
}

impl<E> AnyQueue for Events<E> {
    fn marks(&self) -> Marks {
        self.marks
    }

    fn end(&self) -> u64 {
        self.first() + self.queue.len() as u64
    }

    fn take_back(&mut self, end: u64) {
        self.queue.truncate((end - self.first()) as usize);
    }

    fn age(&mut self, [slowest_reader, slowest_observer]: [u64; 2]) -> HeldPanic {
        (self.marks.first_recent, self.marks.next_recent) = (self.marks.next_recent, self.end());
        let wanted = slowest_reader.min(self.marks.outside_reader.unwrap_or(u64::MAX));
        let limit = self.marks.first_recent.saturating_sub(self.marks.backlog);
        let first = wanted.clamp(limit, self.marks.first_recent).max(self.marks.first);
        self.lingering += (first - self.marks.first) as usize;
        self.marks.first = first;
        let keep_from = slowest_observer.clamp(limit, first);
        let mut panic = HeldPanic::default();
        panic.insist(|| {
            while self.first() < keep_from {
                self.lingering -= 1;
                self.queue.pop_front();
            }
        });
        panic
    }

    fn len(&self) -> usize {
        self.queue.len()
    }

    fn bytes(&self) -> usize {
        self.queue.capacity() * size_of::<E>()
    }

    fn shrink_to_fit(&mut self) {
        self.queue.shrink_to_fit();
    }
}

impl<W: Layout> State<W> {
    pub(crate) fn queue(&self, queue: usize) -> &dyn AnyQueue {
        (self.registry.queues[queue].get)(&self.store)
    }

    #[inline]
    pub(crate) fn find_cursors(&mut self, id: &WorkloadId, role: Role) -> CursorsAt {
        // Where a new reader starts does not depend on which other readers there are.
        let start =
            |queue: usize| (self.registry.queues[queue].get)(&self.store).marks().first_recent;
        self.cursors.find(id, role, start)
    }

    pub(super) fn expire_cursors(&mut self) {
        self.cursors.expire_unclaimed(|queue| (self.registry.queues[queue].get)(&self.store).end());
    }

    /// Follows a restore or a load.
    pub(crate) fn rewind_observers(&mut self) {
        self.cursors.rewind_observers(|queue| (self.registry.queues[queue].get)(&self.store).end());
    }

    pub(super) fn age_events(&mut self) {
        (0..self.registry.queues.len()).for_each(|queue| self.age_queue(queue));
    }

    pub(super) fn age_queue(&mut self, queue: usize) {
        let slowest = self.cursors.slowest_readers(queue);
        (self.registry.queues[queue].get_mut)(&mut self.store).age(slowest).resume();
    }
}
