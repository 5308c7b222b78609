//! Cutting the rows into chunks and tiles, and spreading the chunks over the threads.
//!
//! The cuts follow from the plan and the number of rows, and a chunk's tiles run in order on one thread. Effects
//! are gathered chunk by chunk, so no result depends on the threads.

use std::iter;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::prefetch::Prefetcher;
use crate::runtime::threads::{self, WORTH_A_THREAD};
use crate::runtime::unwind::{Panic, catch};
use crate::storage::Stretch;
use crate::system::{Earliest, TileJob};
use crate::workload::Parallelism;

/// The rows that each system visits before the next one does. A few columns of them fit the first cache.
const TILE: usize = 512;
/// Below this many rows the columns stay in the second cache, and a tile is a whole chunk.
const CACHED_ROWS: usize = 1 << 15;
/// Chunks are multiples of this.
const MIN_CHUNK: usize = 256;
const MAX_CHUNKS: usize = 128;
/// For small systems the calls count, so their chunks grow to this size once there are `FEW_CHUNKS`.
const LARGE_CHUNK: usize = 2048;
const FEW_CHUNKS: usize = 8;
/// Timings tell the systems apart by this many tiles of each chunk.
const TIMED_TILES: usize = 2;

/// How finely a run's rows are cut.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grain {
    /// Into one chunk, since the entities take their turns in order.
    Whole,
    /// For systems that only have their own row and resources, and so are mostly small.
    Coarse,
    /// For all others. A total has this grain in any run, and so the same bits.
    Fine,
}

/// The rows in a chunk, and in a tile.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    pub(super) chunk: usize,
    tile: usize,
}

impl Cuts {
    pub(super) fn new(rows: usize, grain: Grain) -> Self {
        let chunk = match grain {
            Grain::Whole => rows,
            Grain::Coarse => (rows / FEW_CHUNKS).min(LARGE_CHUNK).max(rows.div_ceil(MAX_CHUNKS)),
            Grain::Fine => rows.div_ceil(MAX_CHUNKS),
        };
        let chunk =
            chunk.max(1).next_multiple_of(if rows < CACHED_ROWS { MIN_CHUNK } else { TILE });
        Self { chunk, tile: if rows < CACHED_ROWS { chunk } else { TILE } }
    }
}

/// A system with its parameters in hand. It lives in the frame that borrowed them.
pub(super) struct Member<'a> {
    pub(super) job: &'a dyn TileJob,
    pub(super) next: Option<&'a Member<'a>>,
    pub(super) panic: Earliest<Panic>,
    /// Its time in the timed tiles, and in the end its share of the whole run's.
    pub(super) nanos: AtomicU64,
    #[cfg(feature = "tracing")]
    pub(super) span: tracing::Span,
}

/// It names no world, so it is compiled once.
pub(super) struct Tiles<'a> {
    pub(super) first: &'a Member<'a>,
    pub(super) cuts: Cuts,
    pub(super) prefetcher: &'a Prefetcher,
    pub(super) is_timed: bool,
}

impl<'a> Tiles<'a> {
    fn members(&self) -> impl Iterator<Item = &'a Member<'a>> + Clone {
        iter::successors(Some(self.first), |member| member.next)
    }

    pub(super) fn run(&self, mut rows: Stretch, parallelism: Parallelism, was_heavy: &mut bool) {
        let may_split = cfg!(feature = "parallel");
        let decides = may_split && parallelism == Parallelism::Auto;
        let start = threads::now_if(self.is_timed || decides);
        let elapsed = || start.map_or(Duration::ZERO, |start| start.elapsed());

        // Rows may differ in cost, so the first chunks do not tell how long the rest will take.
        let (mut done, mut time) = (0, Duration::ZERO);
        while decides && !*was_heavy && rows.len() > 0 && time <= 2 * WORTH_A_THREAD {
            let more = done + 1;
            self.run_chunks(done, rows.take(more * self.cuts.chunk), false);
            (done, time) = (done + more, elapsed());
        }
        if rows.len() > 0 {
            let may_share = may_split && parallelism != Parallelism::Never;
            self.run_chunks(done, rows, may_share && threads::available());
            time = elapsed();
        }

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
        if is_parallel && rows.len() > self.cuts.chunk {
            let half = rows.len().div_ceil(self.cuts.chunk) / 2;
            let front = rows.take(half * self.cuts.chunk);
            threads::join(
                || self.run_chunks(first, front, true),
                || self.run_chunks(first + half, rows, true),
            );
            return;
        }
        while rows.len() > 0 {
            self.run_chunk(first, rows.take(self.cuts.chunk));
            first += 1;
        }
    }

    /// A panic ends the chunk for its system and the later ones. On threads it could not stop other chunks.
    fn run_chunk(&self, chunk: usize, mut rows: Stretch) {
        let tile = if self.first.next.is_some() { self.cuts.tile } else { self.cuts.chunk };
        // Each system fetches a part of the next tile, so that the memory is always busy.
        let share =
            if self.first.next.is_some() { tile.div_ceil(self.members().count()) } else { 0 };
        let (mut going, mut timed) = (usize::MAX, if self.is_timed { TIMED_TILES } else { 0 });
        while rows.len() > 0 {
            let (mut tile, mut clock) = (rows.take(tile), threads::now_if(timed > 0));
            timed = timed.saturating_sub(1);
            let mut ahead = rows.start();
            for (nth, member) in self.members().take(going).enumerate() {
                self.prefetcher.fetch(ahead..ahead + share);
                ahead += share;
                #[cfg(feature = "tracing")]
                let _span = member.span.enter();
                if let Err(panic) = catch(|| member.job.run(chunk, tile.reborrow())) {
                    member.panic.note(chunk, panic);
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
