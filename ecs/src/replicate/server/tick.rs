//! The phases of a tick that need no types.

use std::hint::black_box;
use std::mem;

use super::packet::room_for;
use super::places::Finder;
use super::settings::{MAX_KNOWN, Settings};
use super::store::{Entity, Store};
use super::view::{self, HideFn, SearchFn, Survey};
use super::writer::Source;
use super::{Client, Server};
use crate::bits::{WORD, ones};
use crate::replicate::schema::Schema;
use crate::replicate::{Error, ErrorKind};
use crate::table::Table;
use crate::threads::{self, Pool};

/// The clients that a thread takes at once, which is work for some tens of microseconds. They
/// search in the same ticks.
const PIECE: usize = 32;
/// Neighbours are served in turn, so that what they all see is in the cache.
const SORT_EVERY: u32 = 64;

#[derive(Default)]
pub(super) struct Scratch {
    finder: Finder,
    view: view::Scratch,
    buffer: Vec<u8>,
}

/// What one tick is served with.
#[derive(Clone, Copy)]
pub(super) struct Tick<'a> {
    pub(super) settings: &'a Settings,
    pub(super) schema: &'a Schema,
    pub(super) tables: &'a [Table],
    pub(super) serial: u64,
}

fn is_worth_threads(clients: &[Client]) -> bool {
    clients.len() > PIECE && threads::available()
}

/// `out` has a room for each client, and starts at `first` among the server's bytes.
fn write_all(
    clients: &mut [Client],
    (out, first): (&mut [u8], usize),
    source: &Source,
    pool: &Pool<Scratch>,
) {
    let (room, half) = (room_for(source.budget), clients.len() / 2);
    if is_worth_threads(clients) {
        let ((front, back), (front_out, back_out)) =
            (clients.split_at_mut(half), out.split_at_mut(half * room));
        threads::join(
            || write_all(front, (front_out, first), source, pool),
            || write_all(back, (back_out, first + half * room), source, pool),
        );
        return;
    }
    pool.with(|Scratch { finder, buffer, .. }| {
        let mut clients = clients.iter_mut();
        for (out, start) in out.chunks_mut(room).zip((first..).step_by(room)) {
            let Some(client) = clients.next() else { break };
            client.packet = start
                ..start + client.write(out, clients.as_slice().first(), source, finder, buffer);
        }
    });
}

impl Server {
    pub(super) fn begin(
        &mut self,
        Tick { settings, schema, tables, .. }: Tick,
    ) -> Result<(), Error> {
        if self.tick == u32::MAX - 1 {
            let message =
                "this server has run 2³² − 2 ticks: replace it with one of a greater epoch";
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if mem::replace(&mut self.is_torn, true) {
            (0..self.clients.len()).for_each(|at| self.restart(at));
            self.store = Store::default();
        }
        self.read_inbox();
        self.tick += 1;
        self.store.prepare(schema);
        self.tracker.begin(tables.len(), settings.longest_walk());
        Ok(())
    }

    /// Returns whether the list has changed.
    fn list_always(&mut self, Tick { schema, tables, .. }: Tick) -> bool {
        // Behind the old list, so that a steady tick does not allocate.
        let before = self.always.len();
        for (kind, about) in schema.kinds.iter().enumerate().filter(|it| it.1.is_public()) {
            let Some(Table { rows, members, .. }) = tables.get(kind) else {
                self.always.push(Entity::resource(kind));
                continue;
            };
            if about.is_always_relevant || !about.beacons.is_empty() {
                let all = if about.is_always_relevant { u64::MAX } else { 0 };
                let lit = |word| {
                    about.beacons.iter().fold(all, |lit, &at| lit | members[at].set.word(word))
                };
                let slots = (0..rows.len().div_ceil(WORD))
                    .flat_map(|word| ones(word, rows.live_word(word) & lit(word)));
                self.always.extend(
                    slots.take(MAX_KNOWN + 1).map(|slot| Entity { kind, id: rows.id_at(slot) }),
                );
            }
        }
        let (old, new) = self.always.split_at_mut(before);
        new.sort_unstable();
        let has_changed = old != new;
        self.always.drain(..before);
        has_changed
    }

    /// Brings every view up to date, once the tracker has seen the grid.
    pub(super) fn look(&mut self, tick: Tick, search: Option<&SearchFn>, hides: Option<&HideFn>) {
        let Tick { settings, schema, tables, serial } = tick;
        let is_upheaval = self.list_always(tick) | (self.serial.replace(serial) != Some(serial));
        let Self { tick: now, clients, directory, store, tracker, always, scratch, .. } = self;
        tracker.finish();
        let survey = Survey {
            now: *now,
            settings,
            schema,
            tables,
            store,
            tracker,
            always,
            is_upheaval,
            search,
            hides,
        };
        threads::for_pieces(is_worth_threads(clients), (clients, 0), PIECE, &|clients, first| {
            // A pass of its own, so that its cache misses overlap.
            clients.iter().for_each(|client| _ = black_box(client.view.focus_now(&survey)));
            scratch.with(|Scratch { finder, view, .. }| {
                clients.iter_mut().for_each(|it| {
                    it.view.look((first / PIECE) as u32, &mut it.places, &survey, finder, view)
                });
            });
        });
        if *now % SORT_EVERY == 1 {
            clients.sort_by_cached_key(|client| client.view.district(settings.radius));
            directory.extend(clients.iter().enumerate().map(|(at, client)| client.listing(at)));
        }
        clients.iter_mut().for_each(|client| client.admit(store, schema));
    }

    /// Makes every packet, once the store is encoded.
    pub(super) fn write(&mut self, Tick { settings, schema, .. }: Tick) -> Result<(), Error> {
        let source = Source { now: self.tick, budget: settings.budget, schema, store: &self.store };
        self.bytes.resize(self.clients.len() * room_for(settings.budget), 0);
        write_all(&mut self.clients, (&mut self.bytes, 0), &source, &self.scratch);
        let mut overfull = None;
        for Client { id, view, .. } in &mut self.clients {
            view.departures.drain(..).for_each(|key| self.store.release(key));
            view.departures.shrink_to(64);
            overfull = overfull.or(view.is_overfull.then_some(*id));
        }
        self.is_torn = false;
        overfull.map_or(Ok(()), |client| {
            Err(Error::new(
                ErrorKind::Limit,
                format_args!(
                    "client {client} has more than {MAX_KNOWN} entities that are its own or always \
                 relevant, and knows only that many of them"
                ),
            ))
        })
    }
}
