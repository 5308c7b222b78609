//! The server's side. A tick has these phases:
//!
//! 1. The tracker finds who has jumped. The store finds who has died, and encodes all that are in
//!    some view, once.
//! 2. Each client updates its view, on any thread.
//! 3. The store takes in what has come into a view.
//! 4. Each client reads its acknowledgement and writes its packet, on any thread.

// Each uses only those before it.
mod settings;
mod store;
mod tracker;

mod block;
mod client;
mod flights;
mod handshake;
mod packet;
mod transfer;

mod net_ids;
mod survey;

mod records;
mod view;
mod writer;

mod connection;

mod tick;

mod grid;
mod roll;
mod step;

use std::fmt;
use std::hash::{BuildHasher, RandomState};

pub use self::client::Client;
use self::connection::Connection;
use self::roll::Roll;
pub use self::step::Replicate;
use self::tick::Engine;
use super::wire::{Receipt, Session};
use super::{Error, ErrorKind};
use crate::world::{Registry, RosterProbe, State};
use crate::{AnyId, HasResource};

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
        Self { roll: Roll::new(epoch), engine: Some(Box::default()) }
    }

    /// Adds a client, which knows only what is always relevant until it is told where to look
    /// from: `server.connect(id).follow(player).own(player)`. One that is connected starts again,
    /// and owns and follows nothing.
    pub fn connect(&mut self, client: u64) -> &mut Client {
        self.disconnect(client);
        self.roll.add(client, self.engine.as_mut().expect(AT_WORK))
    }

    /// Forgets a client, and returns whether it was connected. Its entities stay in the world.
    pub fn disconnect(&mut self, client: u64) -> bool {
        self.roll.remove(client, self.engine.as_mut().expect(AT_WORK))
    }

    /// Borrows a client, to change where it looks from or what it owns.
    pub fn client_mut(&mut self, client: u64) -> Option<&mut Client> {
        let at = self.roll.position(client)?;
        Some(&mut self.roll.clients[at])
    }

    /// Takes what [`Mirror::acknowledgement`](super::Mirror::acknowledgement) gave the client. One
    /// that is late or repeated is no error.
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
        let receipt = Receipt::read(acknowledgement)?;
        let Session { epoch, start } = receipt.session;
        let is_ahead =
            epoch == session.epoch && (start > session.start || receipt.newest > self.roll.tick);
        // Only a mirror that holds an earlier run's packets can be ahead, and it reports dropping
        // this run's.
        if is_ahead && receipt.dropped != Some(session) {
            return Err(Error::damaged("it acknowledges a packet that was never made"));
        }
        let engine = self.engine.as_mut().expect(AT_WORK);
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

    /// Whether an entity is in that [`view`](Self::view). Refuse an input about one that is not.
    pub fn sees(&self, client: u64, entity: impl Into<AnyId>) -> bool {
        let key = self.engine().store.key_of_id(entity.into());
        self.connection(client).is_some_and(|it| it.net_ids.keys().any(|known| Some(known) == key))
    }

    /// Whether a client [owns](Client::own) an entity.
    pub fn owns(&self, client: u64, entity: impl Into<AnyId>) -> bool {
        self.roll.position(client).is_some_and(|at| self.roll.clients[at].owns(entity.into()))
    }

    /// The ids of the clients, in no fixed order.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = u64> {
        self.roll.clients.iter().map(|client| client.id)
    }

    /// Whether, at the latest tick, a client had acknowledged all of its [`view`](Self::view).
    pub fn is_synchronised(&self, client: u64) -> bool {
        let Engine { connections, store, .. } = self.engine();
        self.roll.position(client).is_some_and(|at| {
            !self.roll.clients[at].has_changed && connections[at].is_synchronised(store)
        })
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
            let Server { roll, engine } = W::stored_mut(store);
            let is_alive = |id: AnyId| {
                let table = registry.tables.iter().position(|it| it.tag == id.archetype);
                table.is_some_and(|table| tables[table].rows.slot_of(id.raw).is_some())
            };
            // One that is older than the snapshot was in force then, for the very same entity.
            let holds =
                |it: &client::Grant| lineage.restored > Some(it.given_at) && is_alive(it.id);
            roll.enter(lineage.previous);
            roll.carry_over(*serial, holds);
            if let Some(engine) = engine {
                engine.store.forget_the_dead(tables);
                // Any id may name another entity now, so the mirrors start again.
                engine.is_torn |= lineage.restored.is_none() && roll.tick > 0;
            }
        };
        registry.on_replacement.push(mend);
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
