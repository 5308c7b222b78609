//! The phases of a tick that do not depend on the world's type, and their state.

use std::hint::black_box;
use std::mem;
use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::dispatch;

use super::client::Client;
use super::connection::Connection;
use super::net_ids::Finder;
use super::packet::room_for;
use super::records::Source;
use super::settings::{MAX_KNOWN, Settings};
use super::store::{Entity, Store};
use super::survey::{HideFn, SearchFn, Survey};
use super::tracker::Tracker;
use super::view;
use crate::replicate::schema::Schema;
use crate::replicate::wire::Receipt;
use crate::replicate::{Error, ErrorKind};
use crate::runtime::simd;
use crate::runtime::threads::{self, Pool};
use crate::storage::bits::{WORD, ones};
use crate::table::Table;
use crate::world::lock;

/// How many clients a thread takes at once.
const PIECE: usize = 16;

#[derive(Default)]
struct Scratch {
    finder: Finder,
    view: view::Scratch,
    buffer: Vec<u8>,
}

/// What one tick is served with.
#[derive(Clone, Copy)]
pub(super) struct Tick<'a> {
    pub(super) now: u32,
    pub(super) settings: &'a Settings,
    pub(super) schema: &'a Schema,
}

/// The part of a server that a tick changes. It is taken out of the world, so that the tick can
/// read the world meanwhile.
#[derive(Default)]
pub(super) struct Engine {
    /// One for each of the server's clients.
    pub(super) connections: Vec<Connection>,
    /// The connections whose views have news in this tick, in order. Few do.
    pub(super) stirred: Vec<usize>,
    /// Checked receipts, each with its client's position.
    pub(super) inbox: Vec<(usize, Receipt)>,
    /// The latest packets, each in a span of fixed length.
    pub(super) bytes: Vec<u8>,
    pub(super) store: Store,
    pub(super) tracker: Tracker,
    /// The always relevant entities, sorted.
    always: Vec<Entity>,
    /// The always relevant entities that are new in this tick. `list_always` also uses it for the
    /// old list.
    newly_always: Vec<Entity>,
    /// By net type: whether any client has ever owned such an entity.
    pub(super) ever_owned: Vec<bool>,
    /// Whether a panic has ended a tick early, or a load has replaced the entities.
    pub(super) is_torn: bool,
    scratch: Pool<Scratch>,
}

/// `out` has a span for each client, and starts at `first` in the server's bytes.
fn write_all(
    is_parallel: bool,
    clients: &mut [Connection],
    (out, first): (&mut [u8], usize),
    source: &Source,
    pool: &Pool<Scratch>,
) {
    let (room, half) = (room_for(source.budget), clients.len() / 2);
    if is_parallel && half >= PIECE {
        let ((front, back), (front_out, back_out)) =
            (clients.split_at_mut(half), out.split_at_mut(half * room));
        threads::join(
            || write_all(true, front, (front_out, first), source, pool),
            || write_all(true, back, (back_out, first + half * room), source, pool),
        );
        return;
    }
    pool.with(|Scratch { finder, buffer, .. }| {
        let mut clients = clients.iter_mut();
        let spans = out.chunks_mut(room).zip((first..).step_by(room));
        // Blocks are aligned to cache lines, so the widest vectors pay here.
        dispatch!(simd::level(), simd => for (out, start) in spans {
            let Some(client) = clients.next() else { break };
            let len = client.write(simd, out, clients.as_slice(), source, finder, buffer);
            client.packet = start..start + len;
        });
    });
}

impl Engine {
    fn list_always(&mut self, schema: &Schema, tables: &[Table]) {
        let Self { always, newly_always: other, store, .. } = self;
        mem::swap(always, other);
        always.clear();
        for (net_type, about) in schema.types.iter().enumerate().filter(|it| it.1.is_public()) {
            let Some(Table { rows, members, .. }) = tables.get(net_type) else {
                always.push(Entity::resource(net_type));
                continue;
            };
            if about.is_always_relevant || !about.always_relevant.is_empty() {
                let all = if about.is_always_relevant { u64::MAX } else { 0 };
                let lit = |word| {
                    about
                        .always_relevant
                        .iter()
                        .fold(all, |lit, &at| lit | members[at].set.word(word))
                };
                let slots = (0..rows.len().div_ceil(WORD))
                    .flat_map(|word| ones(word, rows.live_word(word) & lit(word)));
                always.extend(slots.map(|slot| Entity { net_type, id: rows.id_at(slot) }));
            }
        }
        always.sort_unstable();
        if always == other {
            return other.clear();
        }
        other.iter().filter(|it| always.binary_search(it).is_err()).for_each(|&it| store.unpin(it));
        *other = always.iter().filter(|it| other.binary_search(it).is_err()).copied().collect();
    }

    /// Brings every view up to date. The tracker must have seen the grid, and the store must have
    /// found the fates.
    pub(super) fn look(
        &mut self,
        Tick { now, settings, schema }: Tick,
        (clients, tables): (&[Client], &[Table]),
        search: Option<&SearchFn>,
        hides: Option<&HideFn>,
    ) {
        self.list_always(schema, tables);
        let Self { connections, store, tracker, always, newly_always, stirred, scratch, .. } = self;
        tracker.finish();
        let survey = Survey {
            now,
            settings,
            schema,
            tables,
            store,
            tracker,
            always,
            newly_always,
            search,
            hides,
        };
        stirred.clear();
        let listed = Mutex::new(stirred);
        threads::share_pieces(connections, PIECE, &|connections, first| {
            let clients = &clients[first..][..connections.len()];
            // A pass of its own, so that its cache misses overlap.
            clients.iter().for_each(|client| _ = black_box(survey.focus_of(client)));
            scratch.with(|Scratch { view, .. }| {
                for (it, client) in connections.iter_mut().zip(clients) {
                    it.view.look(client, &mut it.net_ids, &survey, view);
                }
            });
            let stirred = (first..).zip(&*connections).filter(|it| it.1.view.is_stirred());
            lock(&listed).extend(stirred.map(|it| it.0));
        });
        lock(&listed).sort_unstable();
    }

    /// Makes every packet, once the store is encoded.
    pub(super) fn write(&mut self, tick: Tick, clients: &[Client]) -> Result<(), Error> {
        let Tick { now, settings, schema } = tick;
        let source = Source { now, budget: settings.budget, schema, store: &self.store };
        let (room, pieces) = (room_for(settings.budget), clients.len().div_ceil(PIECE));
        self.bytes.resize(clients.len() * room, 0);
        let mut write = |is_parallel, pieces: Range<usize>| {
            let (start, end) = (pieces.start * PIECE, clients.len().min(pieces.end * PIECE));
            let out = (&mut self.bytes[start * room..], start * room);
            write_all(is_parallel, &mut self.connections[start..end], out, &source, &self.scratch);
        };
        let done = threads::start_alone(pieces, |pieces| write(false, pieces));
        if done < pieces {
            write(threads::available(), done..pieces);
        }
        let mut overfull = None;
        for &at in &self.stirred {
            let (view, client) = (&mut self.connections[at].view, &clients[at]);
            view.departures.drain(..).for_each(|key| self.store.release(key));
            view.departures.shrink_to(64);
            if view.is_overfull {
                overfull.get_or_insert(client.id);
            }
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
