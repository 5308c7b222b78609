//! The phases of a tick that do not depend on the world's type, and their state.

use std::hint::black_box;
use std::mem;
use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::dispatch;

use super::client::Client;
use super::connection::{Connection, Post};
use super::dispatch::Dispatch;
use super::districts::Districts;
use super::history::History;
use super::net_ids::Finder;
use super::packet::room_for;
use super::priorities::Priorities;
use super::records::Source;
use super::settings::{MAX_KNOWN, Settings};
use super::store::{Entity, Store};
use super::survey::{Always, HideFn, SearchFn, Survey};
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
    /// The net types that a search finds.
    pub(super) searched: &'a [usize],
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
    /// The latest packets, each in a span that its budget decides.
    pub(super) bytes: Vec<u8>,
    pub(super) store: Store,
    pub(super) tracker: Tracker,
    pub(super) priorities: Priorities,
    pub(super) dispatch: Dispatch,
    pub(super) history: History,
    /// The always relevant entities, sorted.
    always: Vec<Always>,
    /// The always relevant entities that are new in this tick. `list_always` also uses it for the
    /// old list.
    newly_always: Vec<Always>,
    /// By net type: whether any client has ever owned such an entity.
    pub(super) ever_owned: Vec<bool>,
    /// Whether a panic has ended a tick early, or a load has replaced the entities.
    pub(super) is_torn: bool,
    /// How far the latest packets' spans reach, by client. It begins with a zero.
    spans: Vec<usize>,
    scratch: Pool<Scratch>,
}

/// `spans` has where each client's bytes start, and where the last end. `out` starts with the first.
fn write_all(
    is_parallel: bool,
    clients: &mut [Connection],
    (mut out, spans): (&mut [u8], &[usize]),
    source: (&Source, &Post),
    pool: &Pool<Scratch>,
) {
    let half = clients.len() / 2;
    if is_parallel && half >= PIECE {
        let ((front, back), (front_out, back_out)) =
            (clients.split_at_mut(half), out.split_at_mut(spans[half] - spans[0]));
        threads::join(
            || write_all(true, front, (front_out, spans), source, pool),
            || write_all(true, back, (back_out, &spans[half..]), source, pool),
        );
        return;
    }
    pool.with(|Scratch { finder, buffer, .. }| {
        let mut clients = clients.iter_mut();
        // Blocks are aligned to cache lines, so the widest vectors pay here.
        dispatch!(simd::level(), simd => for &[start, end] in spans.array_windows() {
            let Some((client, out)) = clients.next().zip(out.split_off_mut(..end - start)) else { break };
            let len = client.write(simd, out, clients.as_slice(), source, finder, buffer);
            client.packet = start..start + len;
        });
    });
}

impl Engine {
    fn list_always(&mut self, schema: &Schema, tables: &[Table]) {
        let Self { always, newly_always: other, store, tracker, .. } = self;
        mem::swap(always, other);
        always.clear();
        for (net_type, about) in
            schema.types.iter().enumerate().filter(|it| it.1.is_public() && !it.1.is_pair)
        {
            let Some(Table { rows, members, .. }) = tables.get(net_type) else {
                always.push((None, Entity::resource(net_type)));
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
                let entities = slots.map(|slot| Entity { net_type, id: rows.id_at(slot) });
                always.extend(entities.map(|entity| (tracker.layers.of(entity), entity)));
            }
        }
        always.sort_unstable();
        if always == other {
            return other.clear();
        }
        other
            .iter()
            .filter(|it| always.binary_search(it).is_err())
            .for_each(|it| store.unpin(it.1));
        *other = always.iter().filter(|it| other.binary_search(it).is_err()).copied().collect();
    }

    /// Brings every view up to date. The tracker must have seen the grid, and the store must have
    /// found the fates.
    pub(super) fn look(
        &mut self,
        Tick { now, settings, schema, searched }: Tick,
        (clients, tables): (&[Client], &[Table]),
        search: Option<&SearchFn>,
        hides: Option<&HideFn>,
    ) {
        self.list_always(schema, tables);
        let Self {
            connections,
            store,
            tracker,
            always,
            newly_always,
            stirred,
            scratch,
            priorities,
            ..
        } = self;
        let districts = &Districts::new(searched, tables, tracker, priorities);
        let survey = Survey {
            now,
            settings,
            schema,
            tables,
            store,
            tracker,
            priorities,
            districts,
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
                    let (own_settings, own_survey);
                    let mut survey = &survey;
                    if let Some(radius) = client.radius {
                        own_settings = settings.with_radius(radius);
                        own_survey = Survey { settings: &own_settings, ..*survey };
                        survey = &own_survey;
                    }
                    it.view.look(client, &mut it.net_ids, survey, view);
                }
            });
            let stirred = (first..).zip(&*connections).filter(|it| it.1.view.is_stirred());
            lock(&listed).extend(stirred.map(|it| it.0));
        });
        lock(&listed).sort_unstable();
    }

    /// Brings the pairs in every view up to date, once the store has listed them.
    pub(super) fn find_pairs(&mut self, Tick { settings, schema, .. }: Tick) {
        let Self { connections, store, stirred, scratch, .. } = self;
        if store.pairs.has_changed {
            stirred.clear();
            stirred.extend(0..connections.len());
        }
        scratch.with(|Scratch { finder, .. }| {
            for &at in &*stirred {
                let it = &mut connections[at];
                it.view.find_pairs(&mut it.net_ids, (store, schema, settings), finder);
                it.admit(store, schema);
            }
        });
    }

    /// Makes every packet, once the store is encoded.
    pub(super) fn write(&mut self, tick: Tick, clients: &[Client]) -> Result<(), Error> {
        let Tick { now, settings, schema, searched } = tick;
        let source = Source { now, budget: settings.budget, schema, store: &self.store };
        // Without a grid, nothing teleports.
        let longest_walk =
            if searched.is_empty() { f32::INFINITY } else { settings.longest_walk() as f32 };
        let post =
            Post { dispatch: &self.dispatch, ticks_kept: self.history.ticks_kept(), longest_walk };
        let (pieces, mut end) = (clients.len().div_ceil(PIECE), 0);
        self.spans.clear();
        self.spans.push(end);
        self.spans.extend(clients.iter().map(|client| {
            end += room_for(client.budget.map_or(settings.budget, usize::from));
            end
        }));
        self.bytes.resize(end, 0);
        let mut write = |is_parallel, pieces: Range<usize>| {
            let (start, end) = (pieces.start * PIECE, clients.len().min(pieces.end * PIECE));
            let out = (&mut self.bytes[self.spans[start]..], &self.spans[start..]);
            write_all(
                is_parallel,
                &mut self.connections[start..end],
                out,
                (&source, &post),
                &self.scratch,
            );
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
                    "client {client} has more than {MAX_KNOWN} entities that are its own, revealed or always \
                 relevant, and pairs between those that it sees, and knows only that many of them"
                ),
            ))
        })
    }
}
