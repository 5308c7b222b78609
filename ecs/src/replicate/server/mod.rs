//! The server's side. A tick has these phases:
//!
//! 1. The [`Tracker`] finds who has jumped. The [`Store`] finds who has died, and encodes all that
//!    are in some view, once.
//! 2. Each client updates its view, on any thread.
//! 3. The store takes in what has come into a view.
//! 4. Each client reads its acknowledgement and writes its packet, on any thread.

// Each uses only those before it.
mod settings;
mod store;
mod tracker;

mod packet;
mod transfer;

mod places;

mod view;
mod writer;

mod client;

mod tick;

mod sight;
mod step;

use std::collections::HashMap;
use std::fmt;

pub use self::client::Client;
use self::client::Listing;
pub use self::step::Replicate;
use self::store::{Entity, Store};
use self::tracker::Tracker;
use super::wire::{Receipt, Session};
use super::{Error, ErrorKind};
use crate::AnyId;
use crate::threads::Pool;

/// The clients of a world, and what each of them knows. List it as an `#[ecs(transient)]` resource,
/// and put a [`Replicate`] step into the workload.
///
/// A client's id is any number that you choose, such as the one that your transport gives it.
///
/// [The module](crate::replicate) has an example.
pub struct Server {
    epoch: u32,
    tick: u32,
    clients: Vec<Client>,
    directory: HashMap<u64, Listing>,
    /// Receipts that are checked, each with its client's position.
    inbox: Vec<(usize, Receipt)>,

    /// The latest packets, each in a room of its own.
    bytes: Vec<u8>,
    store: Store,
    tracker: Tracker,
    /// What every client knows, in order.
    always: Vec<Entity>,
    /// The world's contents at the last tick.
    serial: Option<u64>,
    /// Whether a panic has ended a tick early.
    is_torn: bool,
    scratch: Pool<tick::Scratch>,
}

impl Server {
    /// Makes a server without clients.
    ///
    /// A mirror tells a server that has started again from a late packet by its `epoch`, so give
    /// each start a greater one, such as the time in seconds.
    pub fn new(epoch: u32) -> Self {
        let (clients, directory, inbox, bytes, store, tracker, always, scratch) =
            Default::default();
        Self {
            epoch,
            tick: 0,
            clients,
            directory,
            inbox,

            bytes,
            store,
            tracker,
            always,
            serial: None,
            is_torn: false,
            scratch,
        }
    }

    /// Adds a client, which knows only what is always relevant until it is given a place to look
    /// from: `server.connect(id).follow(player).own(player)`. One that is connected starts again,
    /// and owns and follows nothing.
    pub fn connect(&mut self, client: u64) -> &mut Client {
        self.disconnect(client);

        let client = Client::new(client, self.next_session());
        let at = self.clients.len();
        self.directory.extend([client.listing(at)]);
        self.clients.push(client);
        &mut self.clients[at]
    }

    /// Forgets a client, and returns whether it was connected. Its entities stay in the world.
    pub fn disconnect(&mut self, client: u64) -> bool {
        let Some(at) = self.directory.get(&client).map(|it| it.position as usize) else {
            return false;
        };
        self.read_inbox();
        self.directory.remove(&client);
        self.clients.swap_remove(at).release(&mut self.store);
        self.directory.extend(self.clients.get(at).map(|moved| moved.listing(at)));
        true
    }

    /// Borrows a client, to change where it looks from or what it owns.
    pub fn client_mut(&mut self, client: u64) -> Option<&mut Client> {
        Some(&mut self.clients[self.directory.get(&client)?.position as usize])
    }

    /// Takes what [`Mirror::acknowledgement`](super::Mirror::acknowledgement) gave the client. One
    /// that is late or repeated is no error.
    ///
    /// # Errors
    /// If the client is not connected, or the bytes are damaged or tell of a packet that was never
    /// made. Nothing changes then.
    pub fn acknowledge(&mut self, client: u64, acknowledgement: &[u8]) -> Result<(), Error> {
        let Some(&Listing { position, start }) = self.directory.get(&client) else {
            return Err(Error::new(
                ErrorKind::UnknownClient,
                format_args!("client {client} is not connected"),
            ));
        };
        let (receipt, epoch) = (Receipt::read(acknowledgement)?, self.epoch);
        if receipt.session > (Session { epoch, start })
            || (receipt.session.epoch, receipt.newest) > (epoch, self.tick)
        {
            return Err(Error::damaged(
                "it acknowledges a packet that was never made; if the server has started again, it needs a greater epoch",
            ));
        }
        self.inbox.push((position as usize, receipt));
        if self.inbox.len() > self.clients.len() {
            self.read_inbox();
        }
        Ok(())
    }

    /// Each client's id and its packet from the latest tick. Send every one, and over an
    /// unreliable channel.
    pub fn packets(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.clients.iter().filter_map(|client| Some((client.id, self.packet_of(client)?)))
    }

    /// One client's packet from the latest tick, if it was connected by then.
    pub fn packet(&self, client: u64) -> Option<&[u8]> {
        self.packet_of(self.find(client)?)
    }

    /// How often the [`Replicate`] step has run. A load or a restore does not take it back.
    pub fn tick(&self) -> u64 {
        self.tick.into()
    }

    /// The entities in a client's view at the latest tick, whether or not they have reached it.
    pub fn view(&self, client: u64) -> impl Iterator<Item = AnyId> {
        let keys = self.find(client).into_iter().flat_map(|client| client.places.keys());
        keys.filter_map(|key| self.store.id(key))
    }

    /// Whether an entity is in that [`view`](Self::view). Refuse an input about one that is not.
    pub fn sees(&self, client: u64, entity: impl Into<AnyId>) -> bool {
        let key = self.store.key_of_id(entity.into());
        self.find(client).is_some_and(|client| client.places.keys().any(|known| Some(known) == key))
    }

    /// Whether a client [owns](Client::own) an entity.
    pub fn owns(&self, client: u64, entity: impl Into<AnyId>) -> bool {
        self.find(client)
            .is_some_and(|client| client.view.owned.binary_search(&entity.into()).is_ok())
    }

    /// The ids of the clients, in no fixed order.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = u64> {
        self.clients.iter().map(|client| client.id)
    }

    /// Whether, at the latest tick, a client had acknowledged all of its [`view`](Self::view).
    pub fn is_synchronised(&self, client: u64) -> bool {
        self.find(client).is_some_and(Client::is_synchronised)
    }

    fn find(&self, client: u64) -> Option<&Client> {
        Some(&self.clients[self.directory.get(&client)?.position as usize])
    }

    fn packet_of(&self, client: &Client) -> Option<&[u8]> {
        self.bytes.get(client.packet.clone()).filter(|packet| !packet.is_empty())
    }

    fn read_inbox(&mut self) {
        for nth in 0..self.inbox.len() {
            let (at, receipt) = self.inbox[nth];
            if !self.clients[at].take(receipt) {
                self.clients[at].release(&mut self.store);
                self.restart(at);
            }
        }
        self.inbox.clear();
    }

    fn restart(&mut self, at: usize) {
        let session = self.next_session();
        self.clients[at].restart(session);
        self.directory.extend([self.clients[at].listing(at)]);
    }

    fn next_session(&self) -> Session {
        Session { epoch: self.epoch, start: self.tick + 1 }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Server");
        fields
            .field("tick", &self.tick)
            .field("clients", &self.clients.len())
            .finish_non_exhaustive()
    }
}
