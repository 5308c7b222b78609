//! The server's side. A tick has these phases:
//!
//! 1. `Receive` turns each client's mail into inputs and events, before the simulation's systems run.
//! 2. The tracker finds who has jumped. The store finds who has died, and encodes all that are in
//!    some view, once.
//! 3. Each client updates its view, on any thread.
//! 4. The store takes in what has come into a view, and the pairs between that.
//! 5. Each client reads its acknowledgement, picks its events and writes its packet, on any thread.

// Each uses only those before it.
mod settings;
mod space;
mod store;

mod layers;
mod priorities;
mod tracker;

mod block;
mod client;
mod flights;
mod handshake;
mod mail;
mod packet;
mod transfer;

mod intake;
mod timeline;

mod districts;
mod net_ids;
mod survey;

mod history;
mod records;
mod view;
mod writer;

mod dispatch;
mod trailer;

mod connection;

mod tick;

mod grid;
mod plan;
mod roll;

mod journal;
mod receive;
mod replay;
mod rewind;
mod step;

use std::any::TypeId;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

pub use self::client::Client;
use self::client::Grant;
use self::connection::Connection;
use self::intake::{Entry, Intake};
pub use self::journal::Journal;
use self::mail::MAX_BACKLOG;
pub use self::receive::Receive;
pub use self::replay::Replay;
pub use self::rewind::{Rewind, Witness};
use self::roll::Roll;
use self::settings::MAX_PRIORITY;
pub use self::step::Replicate;
use self::tick::Engine;
use super::catalog::Catalog;
use super::events::encode_event;
use super::schema::HOST;
use super::trailer::Reply;
use super::values::Sendable;
use super::wire::{Receipt, Session};
use super::{CanServe, Connected, Disconnected, Error, ErrorKind, FromHost};
use crate::world::{Registry, RosterProbe, State};
use crate::{AnyId, HasEvent, HasResource};

/// The clients of a world, and what each of them knows. List it as an `#[ecs(transient)]` resource,
/// and put a [`Replicate`] step into the workload.
///
/// A client's id is any number that you choose, such as the one that your transport gives it.
///
/// [The module](crate::replicate) has an example.
pub struct Server {
    roll: Roll,
    /// `None` while the step runs.
    engine: Option<Box<Engine>>,
    intake: Intake,
    /// The grids that systems have asked to rewind. Only that of `near` has a history.
    rewound: Mutex<Vec<TypeId>>,
}

const AT_WORK: &str = "a `hide` rule decides the views, so it cannot ask the `Server` about them or \
                       their packets: it can ask `clients`, `owns` and `tick`";

/// A server with a random epoch.
impl Default for Server {
    fn default() -> Self {
        Self::new(RandomState::new().hash_one(()) as u32)
    }
}

impl Server {
    /// Makes a server whose packets are the same in every run, as a test may need.
    ///
    /// A mirror knows a server that has started again at once by another `epoch`, which
    /// [`default`](Self::default) draws at random. With the same one, that takes a round trip.
    pub fn new(epoch: u32) -> Self {
        let (intake, rewound) = Default::default();
        Self { roll: Roll::new(epoch), engine: Some(Box::default()), intake, rewound }
    }

    /// Adds a client, which knows only what is always relevant until it is told where to look
    /// from: `server.connect(id).follow(player).own(player)`. One that is connected starts again,
    /// and owns and follows nothing.
    pub fn connect(&mut self, client: u64) -> &mut Client {
        self.disconnect(client);
        self.intake.waiting.push(Entry::Connected(Connected { client }));
        self.roll.add(client, self.engine.as_mut().expect(AT_WORK))
    }

    /// Forgets a client, and returns whether it was connected. Its entities stay in the world.
    pub fn disconnect(&mut self, client: u64) -> bool {
        self.dismiss(client, false)
    }

    fn dismiss(&mut self, client: u64, fell_behind: bool) -> bool {
        let Some(gone) = self.roll.remove(client, self.engine.as_mut().expect(AT_WORK)) else {
            return false;
        };
        let notice = Disconnected { client, avatar: gone.avatar(), fell_behind };
        self.intake.waiting.push(Entry::Disconnected(notice));
        true
    }

    /// A reliable event cannot be dropped, so a client that takes too few is.
    fn drop_laggards(&mut self) {
        let mails = self.engine().connections.iter().map_while(|it| it.mail.as_deref());
        let mut laggards = Vec::from_iter(
            mails.filter(|it| it.events.outbox.len() > MAX_BACKLOG).map(|it| it.client),
        );
        laggards.sort_unstable();
        laggards.into_iter().for_each(|client| _ = self.dismiss(client, true));
    }

    /// Lets the next [`Receive`] send a [`FromHost`] event. That is the way for what the host knows, such as
    /// the account behind a connection or an operator's command, to get into a [`Journal`].
    ///
    /// # Errors
    /// If the event would not be read back as it is, or is over 16 KiB.
    pub fn submit<W, E: Sendable + 'static>(world: &mut W, event: E) -> Result<(), Error>
    where
        W: CanServe + HasResource<Self> + HasEvent<FromHost<E>>,
    {
        let Catalog { schema, post, .. } = Catalog::<W>::served()?;
        let kind =
            post.submit.iter().position(|it| it.0 == TypeId::of::<E>()).expect("it is listed");
        let about = &schema.events[HOST][kind];
        let value = encode_event(&event, &about.format)
            .map_err(|it| Error::unsendable(&about.name, &it))?;
        world.resource_mut::<Self>().intake.waiting.push(Entry::Submitted { kind, value });
        Ok(())
    }

    /// Gives an entity a priority in place of its archetype's, until it dies. It counts from each client's
    /// next search. A load ends it, and so does a restore of an earlier snapshot.
    ///
    /// # Panics
    /// If the priority is not from 1 to 16.
    #[track_caller]
    pub fn set_priority(&mut self, entity: impl Into<AnyId>, priority: u8) {
        assert!(
            (1..=MAX_PRIORITY).contains(&priority),
            "a priority is from 1 to {MAX_PRIORITY}, not {priority}"
        );
        let id = entity.into();
        self.roll.priorities.insert(id, (Grant::new(id), priority));
    }

    /// Says that an entity has teleported in this tick, so that no client draws it on the way. A move beyond
    /// [`teleport_beyond`](Replicate::teleport_beyond) needs no such call.
    pub fn teleported(&mut self, entity: impl Into<AnyId>) {
        self.roll.teleported.push(entity.into());
    }

    /// Borrows a client, to change where it looks from or what it owns.
    pub fn client_mut(&mut self, client: u64) -> Option<&mut Client> {
        let at = self.roll.position(client)?;
        Some(&mut self.roll.clients[at])
    }

    /// Takes what [`Mirror::reply`](super::Mirror::reply) or
    /// [`Mirror::acknowledgement`](super::Mirror::acknowledgement) gave the client. One that is late or repeated is no error.
    ///
    /// # Errors
    /// If the client is not connected, or the bytes are damaged or tell of a packet that was never
    /// made. Nothing changes then.
    pub fn acknowledge(&mut self, client: u64, acknowledgement: &[u8]) -> Result<(), Error> {
        self.roll.prefetch_directory();
        let Some((at, session)) = self.roll.session(client) else {
            let message = format_args!("client {client} is not connected");
            return Err(Error::new(ErrorKind::UnknownClient, message));
        };
        let (receipt, rest) = Receipt::read(acknowledgement)?;
        let Session { epoch, start } = receipt.session;
        let is_ahead =
            epoch == session.epoch && (start > session.start || receipt.newest > self.roll.tick);
        // Only a mirror that holds an earlier run's packets can be ahead, and it reports dropping
        // this run's.
        if is_ahead && receipt.dropped != Some(session) {
            return Err(Error::damaged("it acknowledges a packet that was never made"));
        }
        let engine = self.engine.as_mut().expect(AT_WORK);
        if !rest.0.is_empty() {
            let reply = Reply::read(rest)?;
            if reply.mirror > receipt.newest {
                return Err(Error::damaged("its client joined after it was sent"));
            }
            if receipt.session == session && !is_ahead {
                let mail = engine.connections[at].mail.as_mut();
                mail.ok_or_else(|| Error::damaged("it goes on past its end"))?.take(&reply)?;
            }
        }
        engine.inbox.push((at, receipt));
        if engine.inbox.len() > engine.connections.len() {
            self.roll.read_inbox(engine);
        }
        Ok(())
    }

    /// Each client's id and its packet from the latest tick. Send every one, and over an
    /// unreliable channel.
    pub fn packets(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let all = self.roll.clients.iter().zip(&self.engine().connections);
        all.filter_map(|(client, connection)| Some((client.id, self.packet_of(connection)?)))
    }

    /// One client's packet from the latest tick, if it was connected by then.
    pub fn packet(&self, client: u64) -> Option<&[u8]> {
        self.packet_of(self.connection(client)?)
    }

    /// How often the [`Replicate`] step has run. A load or a restore does not take it back.
    pub fn tick(&self) -> u64 {
        self.roll.tick.into()
    }

    /// The entities in a client's view at the latest tick, whether or not they have reached it.
    pub fn view(&self, client: u64) -> impl Iterator<Item = AnyId> {
        let keys = self.connection(client).into_iter().flat_map(|it| it.net_ids.keys());
        keys.filter_map(|key| self.engine().store.id(key))
    }

    /// Whether an entity is in that [`view`](Self::view). An id in an event or an input
    /// has been checked for that already. A replay has no views, so no system should depend on this.
    pub fn sees(&self, client: u64, entity: impl Into<AnyId>) -> bool {
        let key = self.engine().store.key_of_id(entity.into());
        self.connection(client).is_some_and(|it| it.net_ids.keys().any(|known| Some(known) == key))
    }

    /// Whether a client [owns](Client::own) an entity.
    pub fn owns(&self, client: u64, entity: impl Into<AnyId>) -> bool {
        self.roll.position(client).is_some_and(|at| self.roll.clients[at].owns(entity.into()))
    }

    /// The entity that a client both follows and owns.
    pub fn avatar(&self, client: u64) -> Option<AnyId> {
        self.roll.clients[self.roll.position(client)?].avatar()
    }

    /// The ids of the clients, the lowest first.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = u64> {
        self.roll.ids.iter().copied()
    }

    /// Whether, at the latest tick, a client had acknowledged all of its [`view`](Self::view), and all
    /// reliable events.
    pub fn is_synchronised(&self, client: u64) -> bool {
        let Engine { connections, store, .. } = self.engine();
        self.roll.position(client).is_some_and(|at| {
            !self.roll.clients[at].has_changed && connections[at].is_synchronised(store)
        })
    }

    /// The share of a client's last 64 packets that were lost or overtaken, as of its newest acknowledgement.
    /// It is `None` before the first.
    pub fn loss(&self, client: u64) -> Option<f32> {
        Some(self.connection(client)?.handshake.receipt?.loss())
    }

    fn engine(&self) -> &Engine {
        self.engine.as_ref().expect(AT_WORK)
    }

    fn connection(&self, client: u64) -> Option<&Connection> {
        self.engine().connections.get(self.roll.position(client)?)
    }

    fn packet_of(&self, connection: &Connection) -> Option<&[u8]> {
        self.engine().bytes.get(connection.packet.clone()).filter(|packet| !packet.is_empty())
    }
}

/// `world!` finds this, so that no restore or load passes a client's entities on to others.
impl RosterProbe<Server> {
    pub fn register<W: HasResource<Server>>(registry: &mut Registry<W>) {
        let mend = |State { store, tables, registry, serial, lineage, .. }: &mut State<W>| {
            let Server { roll, engine, .. } = W::stored_mut(store);
            let is_alive = |id: AnyId| {
                let table = registry.tables.iter().position(|it| it.tag == id.archetype);
                table.is_some_and(|table| tables[table].rows.slot_of(id.raw).is_some())
            };
            // One that is older than the snapshot was in force then, for the very same entity.
            let holds = |it: &Grant| lineage.restored > Some(it.given_at) && is_alive(it.id);
            roll.enter(lineage.previous);
            roll.carry_over(*serial, holds);
            if let Some(engine) = engine {
                engine.store.forget_the_dead(tables);
                _ = engine.dispatch.finish();
                let timelines =
                    engine.connections.iter_mut().filter_map(|it| it.net_ids.timeline.as_mut());
                timelines.for_each(|it| it.ended.retain(|stay| stay.entity.slot(tables).is_some()));
                // Any id may name another entity now, so the mirrors start again.
                engine.is_torn |= lineage.restored.is_none() && roll.tick > 0;
            }
        };
        registry.on_replacement.push(mend);
        registry.on_departure.push(|state, table, raw| {
            let id = AnyId { archetype: state.registry.tables[table].tag, raw };
            W::stored_mut(&mut state.store)
                .engine
                .iter_mut()
                .for_each(|it| it.store.note_departure(id));
        });
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Server");
        fields
            .field("tick", &self.roll.tick)
            .field("clients", &self.roll.clients.len())
            .finish_non_exhaustive()
    }
}
