//! Running systems for one entity tile by tile, and spreading the tiles over the threads.
//!
//! The rows are cut into chunks by their number alone, and a chunk's tiles run in order on one thread.
//! Effects are gathered chunk by chunk, so no result depends on the threads.

use std::iter;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fixedbitset::FixedBitSet;

use super::Parallelism;
use super::error::Cause;
use super::node::{Action, Node};
use super::stage::Settings;
use crate::query::Tiling;
use crate::runtime::threads::{self, WORTH_A_THREAD};
use crate::runtime::unwind::{Panic, catch};
use crate::storage::bits::WORD;
use crate::storage::{Rota, Stretch};
use crate::system::{Chunks, TileJob};
use crate::world::{Layout, Shared, State, lock, unshared};

/// The rows that each system visits before the next one does. A few columns of them fit the first cache.
const TILE: usize = 256;
const MAX_CHUNKS: usize = 128;
/// Timings tell the systems apart by this many tiles of each chunk.
const TIMED_TILES: usize = 2;

/// Systems for one entity that share their tiles.
pub(super) struct TileRun {
    /// In declared order.
    pub(super) nodes: Vec<usize>,
    /// The later step that could not join, and why.
    pub(super) ended_by: Option<(usize, String)>,
    /// The tables whose rows it visits.
    pub(super) tables: Vec<usize>,
    /// The tags of all tables.
    pub(super) tags: Vec<u64>,
    pub(super) in_order: bool,
    pub(super) writes: Vec<WrittenColumn>,
    /// The numbers of those columns.
    pub(super) written: FixedBitSet,
    /// Whether it was worth threads the last time.
    pub(super) was_heavy: bool,
}

pub(super) struct WrittenColumn {
    pub(super) number: usize,
    /// The subscriptions, by position, that each written row is in or is not in before the run.
    pub(super) filters: Vec<(usize, bool)>,
}

impl TileRun {
    pub(super) fn run<W: Layout>(
        &mut self,
        nodes: &mut [Node<W>],
        state: &mut State<W>,
        settings: Settings,
    ) {
        if !self.nodes.iter().any(|&at| nodes[at].status.active) {
            return;
        }
        if cfg!(feature = "spatial") {
            self.note_writes(state);
        }
        let lens = self.tables.iter().map(|&table| state.tables[table].rows.len());
        let rows = lens.fold(0, |end: usize, len| end.next_multiple_of(WORD) + len);
        let chunk = if self.in_order { rows } else { rows.div_ceil(MAX_CHUNKS) };
        let chunk = chunk.max(1).next_multiple_of(TILE);
        let chunks = Chunks { count: rows.div_ceil(chunk), in_order: self.in_order };

        let (mut loans, shared) = state.lend(settings.workload);
        let mut tiling = Tiling { rota: Rota::new(), written: &self.written, tags: &self.tags };
        let was_heavy = &mut self.was_heavy;
        let mut run_tiles = |first: &Member, tiling: &mut Tiling| {
            let tiles = Tiles { first, chunk, is_timed: settings.timed };
            tiles.run(tiling.rota.close(), settings.parallelism, was_heavy);
        };
        let mut lending = Lending { shared, chunks, run_tiles: &mut run_tiles };
        lending.lend(&self.nodes, nodes, &mut loans, &mut tiling, None);
    }

    /// Tells the grids that follow a written column which rows may change.
    fn note_writes<W: Layout>(&self, state: &mut State<W>) {
        for WrittenColumn { number, filters } in &self.writes {
            let column = &state.registry.columns[*number];
            let Some(journal) = (column.get_mut)(&mut state.store).journal() else { continue };
            state.tables[column.at.table].note_matches(filters, journal);
        }
    }
}

/// A system with its parameters in hand. It lives in the frame that borrowed them.
struct Member<'a> {
    job: &'a dyn TileJob,
    next: Option<&'a Member<'a>>,
    /// The first panic in slot order, with its chunk.
    panic: Mutex<Option<(usize, Panic)>>,
    /// Its time in the timed tiles, and in the end its share of the whole run's.
    nanos: AtomicU64,
    #[cfg(feature = "tracing")]
    span: tracing::Span,
}

struct Lending<'a, 'w> {
    shared: Shared<'w>,
    chunks: Chunks,
    run_tiles: &'a mut dyn FnMut(&Member, &mut Tiling),
}

impl<'w> Lending<'_, 'w> {
    /// Borrows each system's parameters in a frame of its own, from the last system to the first, and runs
    /// the tiles from the innermost frame.
    fn lend<W: Layout>(
        &mut self,
        wanted: &[usize],
        nodes: &'w mut [Node<W>],
        loans: &mut W::Loans<'w>,
        tiling: &mut Tiling,
        next: Option<&Member>,
    ) {
        let Some(last) = wanted.iter().rposition(|&at| nodes[at].status.active) else {
            return next.map_or((), |first| (self.run_tiles)(first, tiling));
        };
        let (earlier, [Node { action: Action::Tiled(system), info, status }, ..]) =
            nodes.split_at_mut(wanted[last])
        else {
            unreachable!("a run has only systems for one entity")
        };
        let cursors = self.shared.cursors.starting_at(info.cursors.start);
        let shared = Shared { cursors, dying: info.dying.as_deref(), ..self.shared };
        let (mut earlier, mut panic) = (Some(earlier), None);
        tiling.rota.next_borrower();
        // Gathering the lanes runs a user's `+=`.
        let gathered = catch(|| {
            system.with_tiles((loans, shared, tiling), self.chunks, &mut |loans, tiling, job| {
                let mut member = Member {
                    job,
                    next,
                    panic: Mutex::new(None),
                    nanos: AtomicU64::new(0),
                    #[cfg(feature = "tracing")]
                    span: tracing::info_span!("system", name = info.name),
                };
                let earlier = earlier.take().expect("a job is passed on once");
                self.lend(&wanted[..last], earlier, loans, tiling, Some(&member));
                status.time = Duration::from_nanos(*member.nanos.get_mut());
                panic = unshared(&mut member.panic).take().map(|(_, panic)| panic);
            })
        });
        status.failure = match panic.map_or(gathered, Err) {
            Ok(result) => result.err().map(Cause::Error),
            Err(panic) => Some(Cause::from_panic(&panic)),
        };
    }
}

/// It names no world, so it is compiled once.
struct Tiles<'a> {
    first: &'a Member<'a>,
    /// The rows in a chunk.
    chunk: usize,
    is_timed: bool,
}

impl<'a> Tiles<'a> {
    fn members(&self) -> impl Iterator<Item = &'a Member<'a>> + Clone {
        iter::successors(Some(self.first), |member| member.next)
    }

    fn run(&self, mut rows: Stretch, parallelism: Parallelism, was_heavy: &mut bool) {
        let chunks = rows.len().div_ceil(self.chunk);
        let may_split = chunks > 1 && cfg!(feature = "parallel");
        let decides = may_split && parallelism == Parallelism::Auto;
        let start = threads::now_if(self.is_timed || decides);
        let elapsed = || start.map_or(Duration::ZERO, |start| start.elapsed());

        let (mut done, mut is_heavy) = (0, may_split && parallelism == Parallelism::Always);
        if decides {
            is_heavy = *was_heavy || {
                // The first chunk runs here, and its time tells whether the rest is worth any threads.
                self.run_chunk(0, rows.take(self.chunk));
                done = 1;
                elapsed() * (chunks as u32 - 1) > 4 * WORTH_A_THREAD
            };
        }
        self.run_chunks(done, rows, is_heavy && threads::available());

        let time = elapsed();
        *was_heavy = decides && time > 2 * WORTH_A_THREAD;
        if self.is_timed {
            let sampled: u64 = self.members().map(|member| member.nanos.load(Relaxed) + 1).sum();
            for Member { nanos, .. } in self.members() {
                let share = (nanos.load(Relaxed) + 1) as f64 / sampled as f64;
                nanos.store(time.mul_f64(share).as_nanos() as u64, Relaxed);
            }
        }
    }

    fn run_chunks(&self, mut first: usize, mut rows: Stretch, is_parallel: bool) {
        if is_parallel && rows.len() > self.chunk {
            let half = rows.len().div_ceil(self.chunk) / 2;
            let front = rows.take(half * self.chunk);
            threads::join(
                || self.run_chunks(first, front, true),
                || self.run_chunks(first + half, rows, true),
            );
            return;
        }
        while rows.len() > 0 {
            self.run_chunk(first, rows.take(self.chunk));
            first += 1;
        }
    }

    /// A panic ends the chunk for its system and the later ones. On threads it could not stop other chunks.
    fn run_chunk(&self, chunk: usize, mut rows: Stretch) {
        let tile = if self.first.next.is_some() { TILE } else { self.chunk };
        let (mut going, mut timed) = (usize::MAX, if self.is_timed { TIMED_TILES } else { 0 });
        while rows.len() > 0 {
            let (mut tile, mut clock) = (rows.take(tile), threads::now_if(timed > 0));
            timed = timed.saturating_sub(1);
            for (nth, member) in self.members().take(going).enumerate() {
                #[cfg(feature = "tracing")]
                let _span = member.span.enter();
                if let Err(panic) = catch(|| member.job.run(chunk, &mut tile)) {
                    member.note_panic(chunk, panic);
                    going = nth;
                    break;
                }
                if let Some(clock) = &mut clock {
                    let time = clock.elapsed();
                    *clock += time;
                    member.nanos.fetch_add(time.as_nanos() as u64, Relaxed);
                }
            }
        }
    }
}

impl Member<'_> {
    #[cold]
    fn note_panic(&self, chunk: usize, panic: Panic) {
        let mut first = lock(&self.panic);
        if first.as_ref().is_none_or(|first| chunk < first.0) {
            *first = Some((chunk, panic));
        }
    }
}
