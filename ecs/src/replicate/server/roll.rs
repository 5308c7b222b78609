//! The part of a server that stays in the world during a tick: its clients, and what they are granted.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use hashbrown::HashMap;

use super::client::{Client, Grant};
use super::connection::Connection;
use super::handshake::Restart;
use super::mail::Mail;
use super::store::{Entity, Store};
use super::tick::{Engine, Tick};
use crate::AnyId;
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::Schema;
use crate::replicate::wire::Session;
use crate::replicate::{Error, ErrorKind};
use crate::runtime::simd::{prefetch, prefetch_whole};
use crate::table::Table;
use crate::world::{Layout, State};

/// How often, in ticks, the clients are sorted by position, so that neighbours find the same
/// entities in the cache.
const SORT_EVERY: u32 = 64;
/// How many receipts ahead to prefetch. They come in any order.
const AHEAD: usize = 12;

/// What is needed to check an acknowledgement. It is kept apart from the connection, to stay in the
/// cache.
#[derive(Clone, Copy)]
struct Listing {
    position: u32,
    /// The first tick of the client's session.
    start: u32,
}

pub(super) struct Roll {
    epoch: u32,
    pub(super) tick: u32,
    /// In the order of the engine's connections.
    pub(super) clients: Vec<Client>,
    directory: HashMap<u64, Listing>,
    /// The clients' ids, in an order that a replay has too.
    pub(super) ids: BTreeSet<u64>,
    /// The tick after which the directory was last prefetched.
    prefetched_at: u32,
    /// The serial of the world's contents when the server last saw them.
    serial: Option<u64>,
    /// The entities that have a priority of their own.
    pub(super) priorities: BTreeMap<AnyId, (Grant, u8)>,
    /// The entities that the program has called teleported since the last tick.
    pub(super) teleported: Vec<AnyId>,
}

impl Roll {
    pub(super) fn new(epoch: u32) -> Self {
        let (clients, directory, ids, priorities, teleported) = Default::default();
        Self {
            epoch,
            tick: 0,
            clients,
            directory,
            ids,
            prefetched_at: 0,
            serial: None,
            priorities,
            teleported,
        }
    }

    pub(super) fn position(&self, client: u64) -> Option<usize> {
        Some(self.directory.get(&client)?.position as usize)
    }

    /// A client's position and its session.
    pub(super) fn session(&self, client: u64) -> Option<(usize, Session)> {
        let &Listing { position, start } = self.directory.get(&client)?;
        Some((position as usize, Session { epoch: self.epoch, start }))
    }

    /// A tick pushes the directory out of the cache. Fetching it once, in order, is many times faster
    /// than a miss for each acknowledgement.
    pub(super) fn prefetch_directory(&mut self) {
        if mem::replace(&mut self.prefetched_at, self.tick) != self.tick {
            self.directory.values().for_each(prefetch);
        }
    }

    fn next_session(&self) -> Session {
        Session { epoch: self.epoch, start: self.tick + 1 }
    }

    fn list(&mut self, at: usize, engine: &Engine) {
        let start = engine.connections[at].handshake.session.start;
        self.directory.insert(self.clients[at].id, Listing { position: at as u32, start });
    }

    pub(super) fn add(&mut self, client: u64, engine: &mut Engine) -> &mut Client {
        let at = self.clients.len();
        self.clients.push(Client::new(client));
        self.ids.insert(client);
        engine.connections.push(Connection::new(self.next_session()));
        self.list(at, engine);
        &mut self.clients[at]
    }

    pub(super) fn remove(&mut self, client: u64, engine: &mut Engine) -> Option<Client> {
        let at = self.position(client)?;
        self.read_inbox(engine);
        self.directory.remove(&client);
        self.ids.remove(&client);
        let gone = self.clients.swap_remove(at);
        engine.connections.swap_remove(at).release(&mut engine.store);
        if at < self.clients.len() {
            self.list(at, engine);
        }
        Some(gone)
    }

    pub(super) fn read_inbox(&mut self, engine: &mut Engine) {
        for nth in 0..engine.inbox.len() {
            if let Some(&(ahead, _)) = engine.inbox.get(nth + AHEAD) {
                prefetch_whole(&engine.connections[ahead].handshake);
            }
            let (at, receipt) = engine.inbox[nth];
            if let Err(cause) = engine.connections[at].handshake.take(receipt, self.tick) {
                engine.connections[at].release(&mut engine.store);
                self.restart(at, cause, engine);
            }
        }
        engine.inbox.clear();
    }

    fn restart(&mut self, at: usize, cause: Restart, engine: &mut Engine) {
        engine.connections[at].restart(self.next_session(), cause);
        self.list(at, engine);
    }

    /// Notes the serial of the world's contents. If the server was moved here from another world,
    /// only the grants since its last tick can be about this world.
    pub(super) fn enter(&mut self, serial: u64) {
        if self.serial.replace(serial).is_some_and(|before| before != serial) {
            self.priorities.clear();
            self.clients
                .iter_mut()
                .for_each(|it| it.review(serial, |grant| grant.since == Some(serial)));
        }
    }

    /// After a restore or a load, keeps only the grants that still hold.
    pub(super) fn carry_over(&mut self, serial: u64, holds: impl Fn(&Grant) -> bool) {
        if let Some(before) = self.serial.replace(serial) {
            self.clients.iter_mut().for_each(|client| client.review(before, &holds));
        }
        self.clients.iter_mut().for_each(|client| client.held.clear());
        self.priorities.retain(|_, it| holds(&it.0));
    }

    /// Takes in the acknowledgements and grants since the last tick, and returns the new tick's
    /// number.
    pub(super) fn begin(
        &mut self,
        engine: &mut Engine,
        schema: &Schema,
        serial: u64,
    ) -> Result<u32, Error> {
        if self.tick == u32::MAX - 1 {
            let message = "this server has run 2³² − 2 ticks: replace it with a new one";
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if mem::replace(&mut engine.is_torn, true) {
            (0..self.clients.len())
                .for_each(|at| self.restart(at, Restart { ousts: None }, engine));
            engine.store = Store::default();
        }
        self.read_inbox(engine);
        self.enter(serial);
        engine.store.prepare(schema);
        engine.ever_owned.resize(schema.types.len(), false);
        let all = self.clients.iter_mut().zip(&mut engine.connections);
        for (client, Connection { view, mail, handshake, .. }) in all.filter(|it| it.0.has_changed)
        {
            if schema.has_mail && mail.is_none() {
                *mail = Some(Box::new(Mail::new(client.id, client.since, handshake.session.start)));
            }
            client.review(serial, |_| true);
            let given = client.all_owned().chain(client.all_revealed());
            let owned = given.filter_map(|id| Entity::of(id, schema));
            owned.for_each(|entity| engine.ever_owned[entity.net_type] = true);
            (client.has_changed, view.is_current) = (false, false);
            if mem::take(&mut client.has_turned) {
                view.centre = None;
            }
        }
        self.tick += 1;
        Ok(self.tick)
    }

    /// What each client owns through `holder` links, with its position, if that has changed.
    pub(super) fn new_holdings<W: Layout>(
        &self,
        catalog: &Catalog<W>,
        state: &State<W>,
    ) -> Vec<(usize, Vec<AnyId>)> {
        let (schema, mut all, mut held) = (&catalog.schema, Vec::new(), Vec::new());
        let changed = self.clients.iter().enumerate().filter_map(|(at, client)| {
            let owned = client.owned.iter().filter_map(|grant| Entity::of(grant.id, schema));
            all.clear();
            all.extend(owned.map(|it| (it.net_type, it.id)));
            let owned = all.len();
            catalog.add_held(state, &mut all);
            held.clear();
            held.extend(
                all[owned..]
                    .iter()
                    .filter_map(|&(net_type, id)| Entity { net_type, id }.any_id(schema)),
            );
            held.sort_unstable();
            (held != client.held).then(|| (at, held.clone()))
        });
        changed.collect()
    }

    /// Each entity that is owned now, with each of its owners, sorted.
    pub(super) fn owners<W: Layout>(
        &self,
        catalog: &Catalog<W>,
        state: &State<W>,
    ) -> Vec<(AnyId, u64)> {
        let (mut holdings, mut all) =
            (self.new_holdings(catalog, state).into_iter().peekable(), Vec::new());
        for (at, client) in self.clients.iter().enumerate() {
            let new = holdings.next_if(|it| it.0 == at).map(|it| it.1);
            let owned = client
                .owned
                .iter()
                .map(|grant| &grant.id)
                .chain(new.as_ref().unwrap_or(&client.held));
            all.extend(owned.map(|&id| (id, client.id)));
        }
        all.sort_unstable();
        all
    }

    /// Gives net ids to the entities that have come into the views. The views must be up to date.
    pub(super) fn admit(&mut self, engine: &mut Engine, tick: Tick, tables: &[Table]) {
        if tick.now % SORT_EVERY == 1 {
            self.sort(engine, tick.settings.radius);
        }
        let is_alive = |id| Entity::of(id, tick.schema).is_some_and(|it| it.slot(tables).is_some());
        for (nth, &at) in engine.stirred.iter().enumerate() {
            let ahead = |by: usize| engine.stirred.get(nth + by).map(|&at| &engine.connections[at]);
            ahead(2).inspect(|it| prefetch_whole(*it));
            ahead(1).inspect(|it| it.prefetch_arrivals());
            let (client, connection) = (&mut self.clients[at], &mut engine.connections[at]);
            connection.admit(&mut engine.store, tick.schema);
            if mem::take(&mut connection.view.has_dead_grants) {
                client.forget_the_dead(is_alive);
            }
        }
    }

    fn sort(&mut self, engine: &mut Engine, radius: f64) {
        let mut all = Vec::from_iter(self.clients.drain(..).zip(engine.connections.drain(..)));
        all.sort_by_cached_key(|(_, connection)| connection.view.district(radius / 16.0));
        (self.clients, engine.connections) = all.into_iter().unzip();
        (0..self.clients.len()).for_each(|at| self.list(at, engine));
        engine.stirred.clear();
        engine.stirred.extend(0..self.clients.len());
    }
}
