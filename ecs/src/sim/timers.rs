//! Waking an entity at a later tick.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::marker::PhantomData;

use super::Live;
use super::hidden::Deaths;
use super::live::{IdOf, TakeLiveInASystemOrCallLiveOf};
use crate::Key;
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::extend::{DeathWatch, Roster};

/// A resource with at most one timer for each entity of the archetype or family `A`, which holds an
/// `E`. Change it through [`Live`]. A death cancels the entity's timer, and timers that are not due
/// cost nothing. For a second timer, list a second resource with another `E`.
///
/// ```
/// # use ecs::prelude::*;
/// # use ecs::sim::{Clock, Live, Timers};
/// # #[derive(Archetype)] struct Hen { eggs: u32 }
/// #[system]
/// fn lay(mut hens: query!(Hen { mut eggs }), mut timers: Live<Timers<Hen>>, clock: Res<Clock>) {
///     while let Some((hen, ())) = timers.next_due(clock.tick()) {
///         *hens.get_mut(hen).unwrap() += 1;
///         timers.set(hen, clock.tick() + 24, ());
///     }
/// }
/// ```
pub struct Timers<A, E = ()> {
    /// By tick. Each queue has at least one timer that is not cancelled.
    ticks: BTreeMap<u64, Queue<E>>,
    /// By packed id index.
    tickets: Vec<Ticket>,
    len: usize,
    deaths: Deaths,
    of: PhantomData<fn() -> A>,
}

/// Where an entity's timer is.
#[derive(Clone, Copy, Default)]
struct Ticket {
    tick: u64,
    /// The entity's generation, or zero if the entity has no timer.
    generation: u32,
    /// The timer's number in its queue, counted from the first timer that the queue ever had. The
    /// count wraps.
    number: u32,
}

#[derive(Clone)]
struct Timer<E> {
    position: u32,
    /// A copy of the ticket's generation, so that the ticket need not be read.
    generation: u32,
    /// `None` once the timer is cancelled.
    value: Option<E>,
}

/// The timers of one tick, in the order in which they were set.
#[derive(Clone)]
struct Queue<E> {
    timers: VecDeque<Timer<E>>,
    /// The number of the front.
    first: u32,
    /// How many timers are not cancelled.
    live: usize,
}

impl<A: ArchetypeOrFamily, E> Timers<A, E> {
    /// Makes the resource, without timers.
    pub fn new() -> Self {
        Self {
            ticks: BTreeMap::new(),
            tickets: Vec::new(),
            len: 0,
            deaths: Deaths::default(),
            of: PhantomData,
        }
    }

    /// The number of timers.
    pub fn len(&self) -> usize {
        let hidden =
            self.deaths.hidden(|hidden, id| hidden.len += usize::from(self.ticket(id).is_some()));
        self.len - hidden.map_or(0, |it| it.len)
    }

    /// Whether there is no timer.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The tick and the value of an entity's timer.
    pub fn get(&self, entity: impl Into<IdOf<A>>) -> Option<(u64, &E)> {
        self.find(entity.into()).map(|(tick, _, value)| (tick, value))
    }

    /// Like `get`, with the timer's position in the queue of its tick.
    fn find(&self, entity: IdOf<A>) -> Option<(u64, u32, &E)> {
        let Ticket { tick, number, .. } = self
            .ticket(entity)
            .filter(|_| !self.deaths.watch.hides::<IdOf<A>>(entity.to_index().0))?;
        let queue = &self.ticks[&tick];
        let offset = number.wrapping_sub(queue.first);
        Some((tick, offset, queue.timers[offset as usize].value.as_ref()?))
    }

    /// Every timer with its tick, in the order in which they fall due.
    pub fn iter(&self) -> impl Iterator<Item = (IdOf<A>, u64, &E)> {
        let timers = self
            .ticks
            .iter()
            .flat_map(|(&tick, queue)| queue.timers.iter().map(move |it| (tick, it)));
        let timers =
            timers.filter(|(_, it)| !self.deaths.watch.hides::<IdOf<A>>(it.position as usize));
        timers.filter_map(|(tick, it)| {
            Some((
                Identifier::from_index(it.position as usize, it.generation),
                tick,
                it.value.as_ref()?,
            ))
        })
    }

    #[inline]
    fn ticket(&self, entity: IdOf<A>) -> Option<Ticket> {
        let (position, generation) = entity.to_index();
        self.tickets.get(position).copied().filter(|it| it.generation == generation)
    }

    /// Sets a timer. Returns the value of the timer that it replaces, which may be that of an
    /// earlier entity with the same index.
    #[inline]
    fn put(&mut self, entity: IdOf<A>, tick: u64, value: E) -> Option<E> {
        let (position, generation) = entity.to_index();
        let old = self.tickets.get(position).copied().filter(|it| it.generation != 0);
        let replaced = old.and_then(|ticket| self.take_by_ticket(ticket));
        let queue = self.ticks.entry(tick).or_insert_with(|| Queue {
            timers: VecDeque::new(),
            first: 0,
            live: 0,
        });
        if position >= self.tickets.len() {
            self.tickets.resize(position + 1, Ticket::default());
        }
        self.tickets[position] = Ticket {
            tick,
            generation,
            number: queue.first.wrapping_add(queue.timers.len() as u32),
        };
        queue.timers.push_back(Timer { position: position as u32, generation, value: Some(value) });
        (queue.live, self.len) = (queue.live + 1, self.len + 1);
        replaced
    }

    #[inline]
    fn take(&mut self, entity: IdOf<A>) -> Option<E> {
        self.take_by_ticket(self.ticket(entity)?)
    }

    #[inline]
    fn take_by_ticket(&mut self, Ticket { tick, number, .. }: Ticket) -> Option<E> {
        let queue = self.ticks.get_mut(&tick)?;
        let timer = &mut queue.timers[number.wrapping_sub(queue.first) as usize];
        self.tickets[timer.position as usize] = Ticket::default();
        let value = timer.value.take();
        (queue.live, self.len) = (queue.live - 1, self.len - 1);
        if queue.live == 0 {
            self.ticks.remove(&tick);
        } else if queue.timers.len() > 2 * queue.live + 16 {
            queue.timers.retain(|timer| timer.value.is_some());
            queue.first = 0;
            (0..)
                .zip(&queue.timers)
                .for_each(|(number, it)| self.tickets[it.position as usize].number = number);
        }
        value
    }
}

impl<A: ArchetypeOrFamily, E: 'static> Live<'_, Timers<A, E>> {
    /// Sets an entity's timer for a tick, and replaces any timer that the entity had. Returns
    /// whether the entity is alive.
    #[inline]
    pub fn set(&mut self, entity: impl Key<A>, tick: u64, value: E) -> bool {
        let Some(entity) = self.id(entity).filter(|&id| self.entities.is_alive(id)) else {
            return false;
        };
        self.roster.put(entity, tick, value);
        true
    }

    /// Cancels an entity's timer, and returns its value if it had one.
    pub fn cancel(&mut self, entity: impl Key<A>) -> Option<E> {
        let entity = self.id(entity)?;
        self.roster.take(entity)
    }

    /// Takes the next timer that is set for `now` or before: the earliest, and then the first to
    /// have been set.
    #[inline]
    pub fn next_due(&mut self, now: u64) -> Option<(IdOf<A>, E)> {
        self.catch_up();
        let Timers { ticks, tickets, len, .. } = &mut *self.roster;
        let mut earliest = ticks.first_entry().filter(|it| *it.key() <= now)?;
        loop {
            let queue = earliest.get_mut();
            queue.first = queue.first.wrapping_add(1);
            if let Timer { position, generation, value: Some(value) } = queue.timers.pop_front()? {
                tickets[position as usize] = Ticket::default();
                (queue.live, *len) = (queue.live - 1, *len - 1);
                if queue.live == 0 {
                    earliest.remove();
                }
                return Some((Identifier::from_index(position as usize, generation), value));
            }
        }
    }
}

#[doc(hidden)]
impl<A, E> Timers<A, E>
where
    Self: TakeLiveInASystemOrCallLiveOf,
{
    pub fn set(&self) {}
    pub fn cancel(&self) {}
    pub fn next_due(&self) {}
}

impl<A: ArchetypeOrFamily, E: 'static> Roster for Timers<A, E> {
    type Id = A::Id;

    const DEATH_WATCH: Option<fn(&mut Self) -> Option<&mut DeathWatch>> =
        Some(|it| Some(&mut it.deaths.watch));
    const REFUSES_THE_DEAD: bool = true;

    fn ids(&self) -> Vec<A::Id> {
        self.iter().map(|it| it.0).collect()
    }

    #[inline]
    fn forget(&mut self, entity: A::Id) -> bool {
        self.take(entity).is_some()
    }
}

impl<A: ArchetypeOrFamily, E> Default for Timers<A, E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A, E: Clone> Clone for Timers<A, E> {
    fn clone(&self) -> Self {
        Self {
            ticks: self.ticks.clone(),
            tickets: self.tickets.clone(),
            deaths: self.deaths.clone(),
            ..*self
        }
    }
}

impl<A, E> fmt::Debug for Timers<A, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timers").field("len", &self.len).finish_non_exhaustive()
    }
}

/// A file has what `iter` yields.
#[cfg(feature = "persist")]
const _: () = {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::persist::{ParcelRoster, can_exist};

    impl<A: ArchetypeOrFamily, E: 'static> ParcelRoster for Timers<A, E> {
        type Value = E;

        fn entry(&self, entity: A::Id) -> Option<(u64, u32, &E)> {
            self.find(entity)
        }

        fn enter(&mut self, entity: A::Id, tick: u64, value: E) {
            self.put(entity, tick, value);
        }
    }

    impl<A: ArchetypeOrFamily<Id: Serialize>, E: Serialize> Serialize for Timers<A, E> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Vec::from_iter(self.iter()).serialize(serializer)
        }
    }

    impl<'de, A: ArchetypeOrFamily<Id: Deserialize<'de>>, E: Deserialize<'de>> Deserialize<'de>
        for Timers<A, E>
    {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let mut saved = Vec::<(IdOf<A>, u64, E)>::deserialize(deserializer)?;
            saved.retain(|it| can_exist::<A>(it.0));
            let mut timers = Self::new();
            super::live::make_room(&mut timers.tickets, saved.iter().map(|it| it.0.to_index().0))?;
            for (entity, tick, value) in saved {
                if timers.put(entity, tick, value).is_some() {
                    return Err(D::Error::custom("an entity has two timers"));
                }
            }
            Ok(timers)
        }
    }
};
