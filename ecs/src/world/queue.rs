//! Event queues, and the rule by which they forget.

use std::collections::{VecDeque, vec_deque};
use std::mem;

use super::{Loss, Position};
use crate::runtime::unwind::HeldPanic;

const DEFAULT_BACKLOG: u64 = 1 << 20;

/// Events are numbered from zero, and a reader is the number of the next one it will see.
#[doc(hidden)]
pub struct Events<E> {
    pub(crate) queue: VecDeque<E>,
    pub(crate) counts: QueueCounts,
    /// How many events at the queue's front are only kept for observers. They come before
    /// `counts.first`.
    pub(crate) kept_for_observers: usize,
    /// The next event for a reader that is no system and no part of the world's state, such as the
    /// network. Events are kept for it as for an observer.
    pub(crate) tap: Option<u64>,
}

/// A queue keeps its start-up events for readers that have yet to run. It stops once events have
/// been sent in this many runs, since keeping them would only swell every snapshot.
const START_UP_BATCHES: u16 = 256;

#[derive(Clone, Copy)]
pub struct QueueCounts {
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
    /// The first event that a new reader should see: the first ever, or the first after a load.
    pub(crate) origin: u64,
    /// Whether events are kept for readers that have yet to run. That ends when some reader starts
    /// a read past `origin`.
    pub(crate) awaits_readers: bool,
    /// The number of runs in which events were sent while `awaits_readers` was set.
    pub(crate) batches_kept: u16,
    /// The events before this one were left out of a snapshot or a file, as the program asked.
    pub(crate) discarded: u64,
}

impl Default for QueueCounts {
    fn default() -> Self {
        Self {
            first: 0,
            first_recent: 0,
            next_recent: 0,
            backlog: DEFAULT_BACKLOG,
            outside_reader: None,
            origin: 0,
            awaits_readers: true,
            batches_kept: 0,
            discarded: 0,
        }
    }
}

impl QueueCounts {
    /// The counts that are left once all events before `end` are discarded.
    pub(crate) fn past(self, end: u64) -> Self {
        Self {
            first: end,
            first_recent: end,
            next_recent: end,
            origin: end,
            discarded: end,
            ..self
        }
    }

    /// Where a new reader begins.
    pub(crate) fn start(&self) -> Position {
        let at = if self.origin >= self.first { self.origin } else { self.first_recent };
        Position { at, missed: at - self.origin, loss: Loss::Late }
    }

    /// Notes that a reader has run, and that it began at the event `from`.
    pub(crate) fn note_reading(&mut self, from: u64) {
        self.awaits_readers &= from <= self.origin;
    }
}

impl<E> Default for Events<E> {
    fn default() -> Self {
        let counts = QueueCounts::default();
        Self { queue: VecDeque::new(), counts, kept_for_observers: 0, tap: None }
    }
}

impl<E> Events<E> {
    #[inline]
    pub(crate) fn send(&mut self, event: E) {
        self.queue.push_back(event);
    }

    #[inline]
    pub(crate) fn extend(&mut self, events: impl Iterator<Item = E>) {
        self.queue.extend(events);
    }

    pub(crate) fn send_all(&mut self, events: &mut Vec<E>) {
        // As a `VecDeque` the events are copied in bulk. Neither conversion moves them.
        let mut sent = VecDeque::from(mem::take(events));
        if self.queue.is_empty() && !sent.is_empty() {
            mem::swap(&mut self.queue, &mut sent);
        }
        self.queue.append(&mut sent);
        *events = sent.into();
    }

    /// The number of the queue's front.
    pub(crate) fn first(&self) -> u64 {
        self.counts.first - self.kept_for_observers as u64
    }

    /// The events from number `from` on that are still there.
    pub(crate) fn since(&self, from: u64) -> vec_deque::Iter<'_, E> {
        self.queue.range((from.clamp(self.first(), self.end()) - self.first()) as usize..)
    }

    /// How many events a reader at `at` has lost because the backlog overflowed.
    pub(crate) fn overflow(&self, at: u64) -> u64 {
        self.first().saturating_sub(at.max(self.counts.discarded))
    }

    pub(super) fn start_reading_outside(&mut self) {
        self.counts.outside_reader.get_or_insert(self.counts.start().at);
    }

    /// Moves the outside reader past the events that are gone, and counts those that it has lost.
    pub(super) fn skip_lost_outside(&mut self) -> u64 {
        let Some(at) = self.counts.outside_reader else { return 0 };
        self.counts.outside_reader = Some(at.max(self.counts.first));
        self.counts.first.saturating_sub(at.max(self.counts.discarded))
    }

    pub(super) fn read_outside(&mut self) -> vec_deque::Iter<'_, E> {
        let from =
            self.counts.outside_reader.replace(self.end()).unwrap_or(self.counts.first_recent);
        self.counts.note_reading(from);
        self.since(from.max(self.counts.first))
    }
}

/// A queue with its type erased.
pub(crate) trait AnyQueue {
    fn counts(&self) -> QueueCounts;
    /// The number that the next event will have.
    fn end(&self) -> u64;
    /// Removes the events from number `end` on.
    fn take_back(&mut self, end: u64);
    fn counts_mut(&mut self) -> &mut QueueCounts;
    /// Ages the events, and drops those that are not recent and that no reader still needs.
    /// `slowest` is given the oldest event that may be kept, and returns the slowest reader and
    /// observer. With `is_being_read`, the events that `read_events` is about to return are kept.
    fn age(&mut self, slowest: &dyn Fn(u64) -> [u64; 2], is_being_read: bool) -> HeldPanic;
    fn len(&self) -> usize;
    fn bytes(&self) -> usize;
    fn shrink_to_fit(&mut self);
}

impl<E> AnyQueue for Events<E> {
    fn counts(&self) -> QueueCounts {
        self.counts
    }

    fn end(&self) -> u64 {
        self.first() + self.queue.len() as u64
    }

    fn take_back(&mut self, end: u64) {
        self.queue.truncate((end - self.first()) as usize);
    }

    fn counts_mut(&mut self) -> &mut QueueCounts {
        &mut self.counts
    }

    fn age(&mut self, slowest: &dyn Fn(u64) -> [u64; 2], is_being_read: bool) -> HeldPanic {
        (self.counts.first_recent, self.counts.next_recent) = (self.counts.next_recent, self.end());
        let unread = self.counts.outside_reader.filter(|_| is_being_read).unwrap_or(u64::MAX);
        let (limit, len) = (
            self.counts.first_recent.saturating_sub(self.counts.backlog).min(unread),
            self.queue.len(),
        );
        let [slowest_reader, slowest_observer] = slowest(limit.max(self.first()));
        let has_awaited = self.counts.awaits_readers;
        if has_awaited {
            let is_batch = self.counts.next_recent > self.counts.first_recent;
            self.counts.batches_kept = self.counts.batches_kept.saturating_add(is_batch.into());
            self.counts.awaits_readers =
                self.counts.origin >= limit && self.counts.batches_kept <= START_UP_BATCHES;
        }
        let newcomer = self.counts.awaits_readers.then_some(self.counts.origin);
        let wanted = [newcomer, self.counts.outside_reader]
            .into_iter()
            .flatten()
            .fold(slowest_reader, u64::min);
        let first = wanted.clamp(limit, self.counts.first_recent).max(self.counts.first);
        self.kept_for_observers += (first - self.counts.first) as usize;
        self.counts.first = first;
        let keep_from = slowest_observer.min(self.tap.unwrap_or(u64::MAX)).clamp(limit, first);
        let mut panic = HeldPanic::default();
        if !mem::needs_drop::<E>() {
            let count = keep_from.saturating_sub(self.first()) as usize;
            self.kept_for_observers -= count;
            self.queue.drain(..count);
        }
        panic.insist(|| {
            while self.first() < keep_from {
                self.kept_for_observers -= 1;
                self.queue.pop_front();
            }
        });
        // Free the memory of events that were kept for a reader that never came.
        let was_backlog = (len - self.queue.len()) as u64 >= self.counts.backlog.max(1 << 10);
        if (was_backlog || has_awaited && !self.counts.awaits_readers) && len > 8 * self.queue.len()
        {
            self.queue.shrink_to(2 * self.queue.len());
        }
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
