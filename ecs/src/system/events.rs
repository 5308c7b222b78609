//! Sending and reading events in a system.

use std::collections::vec_deque;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Param, ParamIn};
use crate::HasEvent;
use crate::access::{Access, Accesses, Mode, Part};
use crate::label::TypeLabel;
use crate::world::{AnyQueue, Commit, Events, Lender, Phase, State};

/// Sends events of type `E`, which join their queue when the system returns. [`EventReader`] has an
/// example.
#[derive(Debug)]
#[doc(alias = "MessageWriter")]
pub struct EventWriter<'w, E>(&'w mut Vec<E>);

impl<E> EventWriter<'_, E> {
    /// Sends one event. To send many, use `extend`.
    #[inline]
    #[doc(alias = "write")]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }
}

impl<E> Extend<E> for EventWriter<'_, E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        self.0.extend(events);
    }
}

impl<E: Send + 'static> Param for EventWriter<'_, E> {
    type Item<'w> = EventWriter<'w, E>;
    type Kept = Vec<E>;
    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Deferred, Part::Events, TypeLabel::of::<E>()));
}

impl<W: HasEvent<E>, C, E: Send + 'static> ParamIn<W, C> for EventWriter<'_, E> {
    fn lend<'w>(sent: &'w mut Vec<E>, _: &'w C, _: &mut Lender<'_, 'w, W>) -> EventWriter<'w, E> {
        EventWriter(sent)
    }

    fn commit(sent: &mut Vec<E>, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Settle {
            W::queue_mut(&mut state.store).send_all(sent);
        }
    }
}

/// Reads events of type `E`: each one once, in the order in which they were sent.
///
/// ```
/// # use ecs::prelude::*;
/// struct Catch(u32);
/// world! { struct Port { resources: { fish: u32 }, events: [Catch] } }
///
/// #[system]
/// fn trawl(mut catches: EventWriter<Catch>) {
///     catches.send(Catch(3));
/// }
///
/// #[system]
/// fn tally(mut catches: EventReader<Catch>, mut fish: ResMut<u32>) {
///     *fish += catches.read().map(|catch| catch.0).sum::<u32>();
/// }
///
/// let mut port = Port::new(PortResources { fish: 0 });
/// workload![trawl, trawl, tally].run(&mut port);
/// assert_eq!(*port.resource::<u32>(), 6);
/// ```
///
/// # In a condition
///
/// A condition of [`run_if`](crate::IntoStep::run_if) that calls any method of a reader has seen all
/// of its events, so `|bells: EventReader<Bell>| !bells.is_empty()` opens once for each batch.
///
/// # How long events are kept
///
/// A queue *ages* at the end of every workload run, and in `cleanup` and `read_events`. An event is
/// *recent* until its queue has aged twice. A reader starts at the oldest recent event when its
/// workload is [attached](crate::Workload::attach) to a world, or else first runs on it.
///
/// After that an event is kept until every reader has seen it, however rarely a reader runs. So
/// that a stalled reader cannot fill the memory, at most 2²⁰ such events are kept (see
/// [`set_event_backlog`](crate::World::set_event_backlog)); [`missed`](Self::missed) counts the
/// rest. A reader stops counting when its workload is dropped.
#[doc(alias = "MessageReader")]
pub struct EventReader<'w, E> {
    events: &'w Events<E>,
    next: &'w mut u64,
    has_looked: &'w AtomicBool,
    missed: u64,
}

/// What a reader leaves for its commit.
#[derive(Default)]
pub struct Progress {
    next: u64,
    end: u64,
    has_looked: AtomicBool,
}

impl<'w, E> EventReader<'w, E> {
    /// The events that this reader has not seen. Those that the loop leaves come again next time.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> {
        self.unseen().inspect(|_| *self.next += 1)
    }

    /// The number of events that this reader has not seen.
    #[must_use]
    pub fn len(&self) -> usize {
        self.unseen().len()
    }

    /// Whether this reader has seen them all.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many events were dropped unread since this system last ran, because it lagged by more
    /// than the backlog. In its first run, unless its workload was attached, those that were gone
    /// before it count too.
    #[must_use]
    pub fn missed(&self) -> u64 {
        self.has_looked.store(true, Relaxed);
        self.missed
    }

    fn unseen(&self) -> vec_deque::Iter<'w, E> {
        self.has_looked.store(true, Relaxed);
        self.events.since(*self.next)
    }
}

impl<E> fmt::Debug for EventReader<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventReader").field("len", &self.len()).finish()
    }
}

impl<E: 'static> Param for EventReader<'_, E> {
    type Item<'w> = EventReader<'w, E>;
    type Kept = Progress;
    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Read, Part::Events, TypeLabel::of::<E>()).with_cursor());
}

impl<W: HasEvent<E>, C, E: 'static> ParamIn<W, C> for EventReader<'_, E> {
    fn lend<'w>(
        progress: &'w mut Progress,
        _: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> EventReader<'w, E> {
        let (events, cursor) = (W::queue_loan(lender.loans()).share(), lender.next_cursor());
        let next = cursor.at.max(events.first());
        *progress = Progress { next, end: events.end(), has_looked: AtomicBool::new(false) };
        let missed = cursor.missed + next - cursor.at;
        EventReader { events, next: &mut progress.next, has_looked: &progress.has_looked, missed }
    }

    fn commit(progress: &mut Progress, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Cursors {
            let has_seen_all = commit.is_condition && *progress.has_looked.get_mut();
            commit.save_cursor(state, if has_seen_all { progress.end } else { progress.next });
        }
    }
}
