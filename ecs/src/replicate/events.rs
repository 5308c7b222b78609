//! The events that cross the link, and how a world's list of them becomes a catalog.

use std::any::{Any, TypeId};
use std::panic::AssertUnwindSafe;

use serde::{Deserialize, Serialize};

use super::letter::{Glance, MAX_EVENT};
use super::schema::{Measure, Message};
use super::supply::{Given, Supplies};
use super::values::{Archetypes, Codec, Encoded, Format, Sendable};
use crate::codec::{Fault, FaultKind};
use crate::names::label::short_name;
use crate::table::replication::Exact;
use crate::world::{AnyQueue, EventProbe, Layout, Registry, State, ValueInfo};
use crate::{AnyId, HasEvent};

/// An event for clients. List it in the server's world, and [`FromServer<E>`] in the clients'.
///
/// It arrives once and in order, unless it is made [`unreliable`](Self::unreliable).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToClients<E> {
    /// What the clients get.
    pub event: E,
    audience: Audience,
    is_reliable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Audience {
    All,
    Client(u64),
    Seeing(AnyId),
    Owning(AnyId),
}

impl<E> ToClients<E> {
    /// For every client that is connected.
    pub fn all(event: E) -> Self {
        Self { event, audience: Audience::All, is_reliable: true }
    }

    /// For one client, if it is connected.
    pub fn one(client: u64, event: E) -> Self {
        Self { audience: Audience::Client(client), ..Self::all(event) }
    }

    /// For the clients that see an entity at the end of this tick, or saw it until it died in this tick.
    pub fn seeing(entity: impl Into<AnyId>, event: E) -> Self {
        Self { audience: Audience::Seeing(entity.into()), ..Self::all(event) }
    }

    /// For the clients that own an entity, or owned it until it died in this tick.
    pub fn owning(entity: impl Into<AnyId>, event: E) -> Self {
        Self { audience: Audience::Owning(entity.into()), ..Self::all(event) }
    }

    /// Sends it at most once: it is lost with its packet, or if the packet has no room for it.
    #[must_use]
    pub fn unreliable(self) -> Self {
        Self { is_reliable: false, ..self }
    }
}

/// What a client's world gets for a [`ToClients<E>`]. The entities that it names are at least as
/// new as its tick, and so are the replicated resources and the client's avatar.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FromServer<E> {
    /// Its ids are the client's own. One of an entity that was out of view names nothing.
    pub event: E,
    /// The server's tick in which it was sent.
    pub tick: u64,
}

/// An event for the server. List it in a client's world, and [`FromClient<E>`] in the server's.
///
/// It arrives once and in order, unless it is made [`unreliable`](Self::unreliable).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToServer<E> {
    /// What the server gets.
    pub event: E,
    is_reliable: bool,
}

impl<E> ToServer<E> {
    /// For the server that the mirror follows, or that it joins next.
    pub fn new(event: E) -> Self {
        Self { event, is_reliable: true }
    }

    /// Sends it at most once: it is lost with its message, or if that has no room for it.
    #[must_use]
    pub fn unreliable(self) -> Self {
        Self { is_reliable: false, ..self }
    }
}

/// What the server's world gets for a [`ToServer<E>`], from the [`Receive`](super::Receive) step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FromClient<E> {
    /// Its ids are the server's. One of an entity that the sender does not see names nothing.
    pub event: E,
    /// Who sent it.
    pub client: u64,
    /// The entity that the sender both follows and owns.
    pub avatar: Option<AnyId>,
    pub(super) glance: Glance,
}

/// What the server's world gets for a [`Server::submit`](super::Server::submit), from the
/// [`Receive`](super::Receive) step. No client can send one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FromHost<E> {
    /// What was submitted.
    pub event: E,
}

/// A client has been [connected](super::Server::connect). The [`Receive`](super::Receive) step sends
/// it once `world!` lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Connected {
    /// Who it is.
    pub client: u64,
}

/// A client is no longer connected, or is about to be [`Connected`] again. The [`Receive`](super::Receive)
/// step sends it once `world!` lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Disconnected {
    /// Who it was.
    pub client: u64,
    /// The entity that it both followed and owned. That stays in the world.
    pub avatar: Option<AnyId>,
    /// Whether the server dropped it, since too many events waited for it.
    pub fell_behind: bool,
}

/// An event that is about to leave its world.
#[derive(Clone)]
pub(super) struct Outgoing {
    pub(super) value: Encoded,
    pub(super) audience: Audience,
    pub(super) is_reliable: bool,
}

/// Who an event or an input is from.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Origin {
    pub(super) glance: Glance,
    pub(super) avatar: Option<AnyId>,
}

/// Takes the next event that has not left the world.
pub(super) type Take<W> = fn(&mut State<W>, &Format) -> Option<Result<Outgoing, Fault>>;
pub(super) type Deliver<W> = fn(&mut State<W>, Origin, Given);
pub(super) type Submit<W> = fn(&mut State<W>, Given);

/// What the registry keeps about one of these events.
enum Listed<W: Layout> {
    Leaving { is_for_clients: bool, about: About, take: Take<W> },
    Arriving { is_for_clients: bool, about: About, deliver: Deliver<W> },
    Submitted(About, Submit<W>),
    Connected(fn(&mut State<W>, Connected)),
    Disconnected(fn(&mut State<W>, Disconnected)),
}

#[derive(Clone, Copy)]
struct About {
    name: fn() -> String,
    format: fn(&Archetypes) -> Format,
    measure: Measure,
    event: TypeId,
}

impl About {
    fn of<E: Sendable + 'static>() -> Self {
        let (format, measure) = (<Exact as Codec<E>>::format, <Exact as Codec<E>>::measure);
        Self { name: short_name::<E>, format, measure, event: TypeId::of::<E>() }
    }

    fn message(self, wrapper: &str, archetypes: &Archetypes) -> Message {
        let name = format!("{wrapper}<{}>", (self.name)());
        Message { name, format: (self.format)(archetypes), measure: self.measure }
    }
}

/// How one side takes events out of its world and puts them in, in the order of the schema's events.
pub(super) struct Post<W: Layout> {
    pub(super) take: Vec<Take<W>>,
    pub(super) deliver: Vec<Deliver<W>>,
    pub(super) submit: Vec<(TypeId, Submit<W>)>,
    pub(super) connected: Option<fn(&mut State<W>, Connected)>,
    pub(super) disconnected: Option<fn(&mut State<W>, Disconnected)>,
}

impl<W: Layout> Post<W> {
    /// Also returns the schema's events.
    pub(super) fn of(
        registry: &Registry<W>,
        is_server: bool,
        archetypes: &Archetypes,
    ) -> (Self, [Vec<Message>; 3]) {
        let (mut leaving, mut arriving, mut submitted) = (Vec::new(), Vec::new(), Vec::new());
        let (mut connected, mut disconnected) = (None, None);
        let message = |about: About, is_for_clients| {
            about.message(if is_for_clients { "ToClients" } else { "ToServer" }, archetypes)
        };
        for listed in
            registry.queues.iter().filter_map(|it| it.wire_format.as_ref()?.downcast_ref())
        {
            match *listed {
                Listed::Leaving { is_for_clients, about, take } if is_for_clients == is_server => {
                    leaving.push((message(about, is_for_clients), take));
                }
                Listed::Arriving { is_for_clients, about, deliver }
                    if is_for_clients != is_server =>
                {
                    arriving.push((message(about, is_for_clients), deliver));
                }
                Listed::Submitted(about, submit) if is_server => {
                    submitted.push((about.message("FromHost", archetypes), (about.event, submit)));
                }
                Listed::Connected(send) => connected = Some(send),
                Listed::Disconnected(send) => disconnected = Some(send),
                _ => {}
            }
        }
        let ((leaving, take), (arriving, deliver)) = (by_name(leaving), by_name(arriving));
        let (submitted, submit) = by_name(submitted);
        let (down, up) = if is_server { (leaving, arriving) } else { (arriving, leaving) };
        (Self { take, deliver, submit, connected, disconnected }, [down, up, submitted])
    }
}

fn by_name<T>(mut all: Vec<(Message, T)>) -> (Vec<Message>, Vec<T>) {
    all.sort_by(|(a, _), (b, _)| (&a.name, &a.format.shape).cmp(&(&b.name, &b.format.shape)));
    all.into_iter().unzip()
}

/// Encodes an event, and makes sure that it would arrive as it is.
pub(super) fn encode_event<E: Sendable>(event: &E, format: &Format) -> Result<Encoded, Fault> {
    let (mut value, mut echo) = Default::default();
    let too_large = || {
        Fault::new(
            FaultKind::TooLarge,
            format_args!("an event has at most {} KiB", MAX_EVENT >> 10),
        )
    };
    Exact::encode(event, format, &mut value)
        .map_err(|fault| if fault.kind() == FaultKind::TooLarge { too_large() } else { fault })?;
    if value.size_in_a_letter() > MAX_EVENT {
        return Err(too_large());
    }
    Exact::check(event, format, &value, &mut echo)?;
    Ok(value)
}

/// The next event of a queue that the network has not had.
fn tap<W: HasEvent<E>, E: 'static>(state: &mut State<W>) -> Option<Result<&E, Fault>> {
    let events = W::queue_mut(&mut state.store);
    // At first, and after a restore or a load, a reader would start there too.
    let next = events.tap.unwrap_or_else(|| events.counts.start().at);
    let missed = events.first().saturating_sub(next);
    events.tap = Some(if missed > 0 { events.first() } else { (next + 1).min(events.end()) });
    if missed > 0 {
        let why =
            format!("{missed} are lost, since more than the world's backlog waited to be sent");
        return Some(Err(Fault::new(FaultKind::TooLarge, why)));
    }
    events.since(next).next().map(Ok)
}

impl<W: Layout> Registry<W> {
    fn network_event<E: 'static>(&mut self, info: ValueInfo, listed: Listed<W>)
    where
        W: HasEvent<E>,
    {
        self.event::<E>(info, None);
        if let Listed::Leaving { .. } = listed {
            // The events of a restored or loaded world were sent when they were new.
            self.on_replacement.push(|state| {
                let events = W::queue_mut(&mut state.store);
                events.tap = Some(events.end());
            });
        }
        let listed: Box<dyn Any + Send + Sync> = Box::new(listed);
        self.queues.last_mut().expect("it was just added").wire_format =
            Some(AssertUnwindSafe(listed));
    }
}

// The bounds are on the functions. On an impl, an event that lacks them would pass for a plain one.
impl<E: 'static> EventProbe<ToClients<E>> {
    pub fn register<W: HasEvent<ToClients<E>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        E: Sendable,
    {
        let take: Take<W> = |state, format| {
            Some(tap(state)?.and_then(|&ToClients::<E> { ref event, audience, is_reliable }| {
                Ok(Outgoing { value: encode_event(event, format)?, audience, is_reliable })
            }))
        };
        let listed = Listed::Leaving { is_for_clients: true, about: About::of::<E>(), take };
        registry.network_event::<ToClients<E>>(info, listed);
    }
}

impl<E: 'static> EventProbe<ToServer<E>> {
    pub fn register<W: HasEvent<ToServer<E>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        E: Sendable,
    {
        let take: Take<W> = |state, format| {
            Some(tap(state)?.and_then(|&ToServer::<E> { ref event, is_reliable }| {
                Ok(Outgoing {
                    value: encode_event(event, format)?,
                    audience: Audience::All,
                    is_reliable,
                })
            }))
        };
        let listed = Listed::Leaving { is_for_clients: false, about: About::of::<E>(), take };
        registry.network_event::<ToServer<E>>(info, listed);
    }
}

impl<E: 'static> EventProbe<FromServer<E>> {
    pub fn register<W: HasEvent<FromServer<E>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        E: Sendable,
    {
        let deliver: Deliver<W> = |state, origin, given| {
            let tick = origin.glance.tick.into();
            let event = Exact::supply(given, None).map(|event| FromServer { event, tick });
            W::queue_mut(&mut state.store).extend(event.into_iter());
        };
        let listed = Listed::Arriving { is_for_clients: true, about: About::of::<E>(), deliver };
        registry.network_event::<FromServer<E>>(info, listed);
    }
}

impl<E: 'static> EventProbe<FromClient<E>> {
    pub fn register<W: HasEvent<FromClient<E>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        E: Sendable,
    {
        let deliver: Deliver<W> = |state, Origin { glance, avatar }, given| {
            let client = glance.client;
            let event = Exact::supply(given, None).map(|event| FromClient {
                event,
                client,
                avatar,
                glance,
            });
            W::queue_mut(&mut state.store).extend(event.into_iter());
        };
        let listed = Listed::Arriving { is_for_clients: false, about: About::of::<E>(), deliver };
        registry.network_event::<FromClient<E>>(info, listed);
    }
}

impl<E: 'static> EventProbe<FromHost<E>> {
    pub fn register<W: HasEvent<FromHost<E>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        E: Sendable,
    {
        let submit: Submit<W> = |state, given| {
            let event = Exact::supply(given, None).map(|event| FromHost { event });
            W::queue_mut(&mut state.store).extend(event.into_iter());
        };
        registry.network_event::<FromHost<E>>(info, Listed::Submitted(About::of::<E>(), submit));
    }
}

macro_rules! from_the_roll {
    ($($event:ident)*) => {$(
        impl EventProbe<$event> {
            pub fn register<W: HasEvent<$event>>(registry: &mut Registry<W>, info: ValueInfo) {
                let listed = Listed::$event(|state, event| W::queue_mut(&mut state.store).send(event));
                registry.network_event::<$event>(info, listed);
            }
        }
    )*};
}

from_the_roll!(Connected Disconnected);
