//! Sending and reading events in a system.

use std::collections::vec_deque;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, mem};

use super::{EachParam, Param, ParamIn};
use crate::HasEvent;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::query::EntityKey;
use crate::world::{AnyQueue, Commit, Events, Lender, Loss, Phase, Position, State, unshared};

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

impl<W: HasEvent<E>, C, E: Send + 'static> EachParam<W, C> for EventWriter<'_, E> {
    type Lent<'w> = Mutex<&'w mut Vec<E>>;
    type Lane = Vec<E>;

    fn lend_to_all<'w>(
        sent: &'w mut Vec<E>,
        _: &'w C,
        _: &mut Lender<'_, 'w, W>,
        _: bool,
    ) -> Self::Lent<'w> {
        Mutex::new(sent)
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        _: &'r Self::Lent<'w>,
        lane: &'r mut Vec<E>,
        _: EntityKey,
    ) -> EventWriter<'r, E> {
        EventWriter(lane)
    }

    fn gather(sent: &mut Self::Lent<'_>, lane: &mut Vec<E>) {
        match &mut **unshared(sent) {
            sent if sent.is_empty() && !lane.is_empty() => mem::swap(sent, lane),
            sent => sent.append(lane),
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
/// # Each event once
///
/// A system sees every event from the world's first on, and the world remembers how far it has read,
/// whatever becomes of its workload. In a loaded world, a system that the save does not know carries on
/// where the save's readers stopped.
///
/// A system that cannot be given every event fails, unless it asks [`missed`](Self::missed). Events
/// are missed if more than [the backlog](crate::World::set_event_backlog) waits for the system, or
/// if the system first runs long after the events began and its workload was not
/// [attached](crate::Workload::attach).
#[doc(alias = "MessageReader")]
pub struct EventReader<'w, E> {
    events: &'w Events<E>,
    next: &'w mut u64,
    notes: &'w Notes,
    missed: u64,
}

/// What a system has done with its reader.
#[derive(Default)]
struct Notes {
    has_looked: AtomicBool,
    has_asked_for_missed: AtomicBool,
}

/// What a reader leaves for its commit.
#[derive(Default)]
pub struct Progress {
    next: u64,
    end: u64,
    /// How many events the reader has lost to the backlog.
    overflow: u64,
    notes: Notes,
}

impl<'w, E> EventReader<'w, E> {
    /// The events that this reader has not seen. Events that the loop does not reach are returned
    /// by the next call.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> {
        self.unseen().inspect(|_| *self.next += 1)
    }

    /// The number of events that this reader has not seen.
    #[must_use]
    pub fn len(&self) -> usize {
        self.unseen().len()
    }

    /// Whether this reader has seen every event.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many events this reader has missed since it last looked. A system that calls this method
    /// does not fail for the missed events.
    #[must_use]
    pub fn missed(&self) -> u64 {
        self.notes.has_looked.store(true, Relaxed);
        self.notes.has_asked_for_missed.store(true, Relaxed);
        self.missed
    }

    fn unseen(&self) -> vec_deque::Iter<'w, E> {
        self.notes.has_looked.store(true, Relaxed);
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
        let (end, overflow) = (events.end(), events.overflow(cursor.at));
        *progress = Progress { next, end, overflow, notes: Notes::default() };
        let missed = cursor.missed + next - cursor.at;
        EventReader { events, next: &mut progress.next, notes: &progress.notes, missed }
    }

    fn commit(progress: &mut Progress, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase != Phase::Cursors {
            return;
        }
        let cursor = commit.cursor(state);
        let before = *cursor;
        if *progress.notes.has_looked.get_mut() {
            let at = if commit.is_condition { progress.end } else { progress.next };
            *cursor = Position { at, ..Position::default() };
            let is_loss =
                progress.overflow > 0 || before.missed > 0 && before.loss != Loss::Accepted;
            if is_loss && !*progress.notes.has_asked_for_missed.get_mut() {
                state.scratch.fail_system(
                    describe_loss(TypeLabel::of::<E>(), progress.overflow, before).into(),
                );
            }
        }
        if !commit.workload.observes {
            W::queue_mut(&mut state.store).counts.note_reading(before.at);
        }
    }
}

#[cold]
fn describe_loss(
    event: TypeLabel,
    overflow: u64,
    Position { missed, loss, .. }: Position,
) -> String {
    let event = event.name();
    match loss {
        _ if overflow > 0 => format!(
            "it has missed {overflow} events of `{event}`, since more than the backlog waited for it: \
             run it more often, raise `set_event_backlog`, or ask `missed()` to go on without them"
        ),
        Loss::Unknown => format!(
            "the save does not know it, so it may have missed {missed} events of `{event}`: if it was \
             renamed, give it `#[system(name = \"old name\")]`, and if it is new, `attach` its workload"
        ),
        Loss::Ambiguous => format!(
            "the save cannot tell it from a namesake that stopped {missed} events of `{event}` apart: tell \
             them apart with `named`, and to load this save, `attach` their workloads in their old order"
        ),
        _ => format!(
            "it has missed {missed} events of `{event}`, which were gone before it first ran: `attach` \
             its workload before they are sent, or just before its first run to go on without them"
        ),
    }
}
