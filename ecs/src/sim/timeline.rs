//! Events in continuous time.

use std::collections::BTreeMap;
use std::fmt;

/// A resource with events at any times, and a clock that jumps from each to the next.
///
/// Events of one time come in the order in which they were scheduled. An event that names an entity outlives
/// it, and its id is then dead.
///
/// ```
/// use ecs::sim::Timeline;
///
/// let mut day = Timeline::new();
/// day.schedule(0.5, "noon");
/// let nap = day.schedule_at(0.6, "nap");
/// day.schedule_at(1.25, "breakfast");
/// day.cancel(nap);
///
/// while let Some(event) = day.next_until(1.0) {
///     assert_eq!((day.now(), event), (0.5, "noon"));
/// }
/// assert_eq!((day.now(), day.len()), (1.0, 1));
/// ```
#[derive(Clone)]
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Unchecked<E>")
)]
pub struct Timeline<E> {
    now: f64,
    /// How many events were ever scheduled.
    scheduled: u64,
    events: BTreeMap<Ticket, E>,
}

/// Names an event of a [`Timeline`], to cancel it. It never comes to name another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
pub struct Ticket {
    /// The bits of the time. No time is negative, so they are ordered as the times are.
    time: u64,
    number: u64,
}

impl Ticket {
    /// When the event is due.
    #[inline]
    pub fn time(self) -> f64 {
        f64::from_bits(self.time)
    }
}

impl<E> Timeline<E> {
    /// Makes a timeline at time zero, without events.
    pub fn new() -> Self {
        Self { now: 0.0, scheduled: 0, events: BTreeMap::new() }
    }

    /// The present time.
    #[inline]
    pub fn now(&self) -> f64 {
        self.now
    }

    /// The number of events to come.
    pub fn len(&self) -> usize {
        self.events.len()
    }

    /// Whether no event is to come.
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Schedules an event for so long after now. With an infinite delay it never comes.
    ///
    /// # Panics
    /// If the delay is negative or NaN.
    #[inline]
    #[track_caller]
    pub fn schedule(&mut self, delay: f64, event: E) -> Ticket {
        assert!(delay >= 0.0, "an event cannot have a delay of {delay}");
        self.schedule_at(self.now + delay, event)
    }

    /// Schedules an event for a time.
    ///
    /// # Panics
    /// If the time has passed, or is NaN.
    #[inline]
    #[track_caller]
    pub fn schedule_at(&mut self, time: f64, event: E) -> Ticket {
        assert!(time >= self.now, "an event cannot be at {time}, since it is {} now", self.now);
        // `abs` makes zero of a negative zero.
        let ticket = Ticket { time: time.abs().to_bits(), number: self.scheduled };
        self.scheduled += 1;
        self.events.insert(ticket, event);
        ticket
    }

    /// Takes an event out, unless it has come or was cancelled before.
    #[inline]
    pub fn cancel(&mut self, ticket: impl Into<Option<Ticket>>) -> Option<E> {
        self.events.remove(&ticket.into()?)
    }

    /// An event that is still to come.
    pub fn get(&self, ticket: Ticket) -> Option<&E> {
        self.events.get(&ticket)
    }

    /// The events to come, in their order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Ticket, &E)> {
        self.events.iter().map(|(&ticket, event)| (ticket, event))
    }

    /// Jumps to the next event, and takes it.
    #[inline]
    pub fn next_event(&mut self) -> Option<E> {
        self.take_next(f64::MAX)
    }

    /// Jumps to the next event and takes it, if that is due by `end`. If not, it jumps to `end`, unless that
    /// has passed. So a loop over this leaves the timeline at `end`.
    ///
    /// # Panics
    /// If `end` is not finite.
    #[inline]
    #[track_caller]
    pub fn next_until(&mut self, end: f64) -> Option<E> {
        assert!(end.is_finite(), "time cannot run until {end}: `next_event` has no end");
        let event = self.take_next(end);
        if event.is_none() && end > self.now {
            self.now = end;
        }
        event
    }

    #[inline]
    fn take_next(&mut self, end: f64) -> Option<E> {
        let first = self.events.first_entry().filter(|it| it.key().time() <= end)?;
        self.now = first.key().time();
        Some(first.remove())
    }
}

impl<E> Default for Timeline<E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E> fmt::Debug for Timeline<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timeline").field("now", &self.now).field("len", &self.len()).finish()
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("time", &self.time()).field("number", &self.number).finish()
    }
}

#[cfg(feature = "persist")]
#[derive(serde::Deserialize)]
#[serde(rename = "Timeline")]
struct Unchecked<E> {
    now: f64,
    scheduled: u64,
    events: BTreeMap<Ticket, E>,
}

#[cfg(feature = "persist")]
impl<E> TryFrom<Unchecked<E>> for Timeline<E> {
    type Error = &'static str;

    fn try_from(Unchecked { now, scheduled, events }: Unchecked<E>) -> Result<Self, Self::Error> {
        let is_time = |time: f64| time.is_sign_positive() && time >= now;
        let is_sound = |it: &Ticket| is_time(it.time()) && it.number < scheduled;
        (now.is_finite() && is_time(now) && scheduled < u64::MAX / 2 && events.keys().all(is_sound))
            .then_some(Self { now, scheduled, events })
            .ok_or("a timeline has an event in its past, or a time that is none")
    }
}
