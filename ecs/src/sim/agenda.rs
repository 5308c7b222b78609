//! Sending an event at a later tick.

use std::collections::BTreeMap;

use super::Clock;
use crate::{EventWriter, Res, ResMut};

/// A resource with events that are to be sent later. Events that should end with an entity belong
/// in [`Timers`](super::Timers).
///
/// ```
/// use ecs::prelude::*;
/// use ecs::sim::{Agenda, Clock, next_tick};
///
/// struct Frost;
///
/// world! { struct Year { resources: { clock: Clock, agenda: Agenda<Frost> }, events: [Frost] } }
///
/// let mut year = Year::new(YearResources { clock: Clock::new(1), agenda: Agenda::new() });
/// year.resource_mut::<Agenda<Frost>>().send_at(2, Frost);
/// let mut tick = workload![next_tick, Agenda::<Frost>::send_due];
/// for frosts in [0, 1, 0] {
///     tick.run(&mut year);
///     assert_eq!(year.read_events::<Frost>().count(), frosts);
/// }
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
pub struct Agenda<E> {
    ticks: BTreeMap<u64, Vec<E>>,
}

impl<E> Agenda<E> {
    /// Makes an agenda without events.
    pub fn new() -> Self {
        Self { ticks: BTreeMap::new() }
    }

    /// Keeps an event until that tick.
    pub fn send_at(&mut self, tick: u64, event: E) {
        self.ticks.entry(tick).or_default().push(event);
    }

    /// The step that sends the events of this tick and of any earlier tick, in the order in which
    /// they were given.
    pub fn send_due(mut agenda: ResMut<Self>, clock: Res<Clock>, mut events: EventWriter<E>) {
        while agenda.ticks.first_key_value().is_some_and(|it| *it.0 <= clock.tick()) {
            events.extend(agenda.ticks.pop_first().into_iter().flat_map(|it| it.1));
        }
    }
}

impl<E> Default for Agenda<E> {
    fn default() -> Self {
        Self::new()
    }
}
