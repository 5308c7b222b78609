//! Sending and reading events in a system.

use std::fmt;

use super::{Param, ParamIn};
use crate::HasEvent;
use crate::access::{Access, Accesses, Mode, Part};
use crate::label::TypeLabel;
use crate::world::{Commit, Events, Lender, Phase, State};

/// Sends events of type `E`, which join their queue when the system returns. [`EventReader`] has an
/// example.
#[derive(Debug)]
pub struct EventWriter<'w, E>(&'w mut Vec<E>);

impl<E> EventWriter<'_, E> {
    /// Sends one event. To send many, use `extend`.
    #[inline]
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
/// # How long events are kept
///
/// A queue *ages* at the end of every workload run, and in `cleanup` and `read_events`. An event is
/// *recent* until its queue has aged twice, and a reader starts at the oldest recent event when its
/// workload first runs on a world.
///
/// After that an event is kept until every reader has seen it, however rarely a reader runs. So
/// that a stalled reader cannot fill the memory, at most 2²⁰ such events are kept (see
/// [`set_event_backlog`](crate::World::set_event_backlog)); [`missed`](Self::missed) counts the
/// rest. A reader stops counting when its workload is dropped.
pub struct EventReader<'w, E> {
    events: &'w Events<E>,
    next: &'w mut u64,
    missed: u64,
}

impl<'w, E> EventReader<'w, E> {
    /// The events that this reader has not seen. Those that the loop leaves come again next time.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> {
        self.events.since(*self.next).inspect(|_| *self.next += 1)
    }

    /// The number of events that this reader has not seen.
    #[must_use]
    pub fn len(&self) -> usize {
        self.events.since(*self.next).len()
    }

    /// Whether this reader has seen them all.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many events were dropped unread since this system last ran, because it lagged by more
    /// than the backlog.
    #[must_use]
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<E> fmt::Debug for EventReader<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventReader").field("len", &self.len()).finish()
    }
}

impl<E: 'static> Param for EventReader<'_, E> {
    type Item<'w> = EventReader<'w, E>;
    type Kept = u64;
    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Read, Part::Events, TypeLabel::of::<E>()).with_cursor());
}

impl<W: HasEvent<E>, C, E: 'static> ParamIn<W, C> for EventReader<'_, E> {
    fn lend<'w>(next: &'w mut u64, _: &'w C, lender: &mut Lender<'_, 'w, W>) -> EventReader<'w, E> {
        let (events, cursor) = (W::queue_loan(lender.loans()).share(), lender.next_cursor());
        *next = cursor.max(events.first());
        EventReader { events, missed: *next - cursor, next }
    }

    fn commit(next: &mut u64, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Cursors {
            commit.save_cursor(state, *next);
        }
    }
}
