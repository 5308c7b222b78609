//! Lending a world to all the systems of a run of tiles at once.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use fixedbitset::FixedBitSet;

use super::prefetch::Prefetcher;
use super::schedule::{Cuts, Grain, Member, Tiles};
use crate::query::Tiling;
use crate::runtime::threads;
use crate::runtime::unwind::{Panic, catch};
use crate::storage::Rota;
use crate::storage::bits::WORD;
use crate::system::{Chunks, Earliest, TileJob};
use crate::workload::error::Cause;
use crate::workload::node::{Action, Info, Node};
use crate::workload::stage::Settings;
use crate::world::{Layout, Shared, State};

/// Systems for one entity that share their tiles.
pub(in crate::workload) struct TileRun {
    /// In declared order.
    pub(in crate::workload) nodes: Vec<usize>,
    /// The later step that could not join, and why.
    pub(in crate::workload) ended_by: Option<(usize, String)>,
    /// The tables whose rows it visits.
    pub(in crate::workload) tables: Vec<usize>,
    /// The tags of all tables.
    pub(super) tags: Vec<u64>,
    pub(super) grain: Grain,
    pub(super) writes: Vec<WrittenColumn>,
    /// The numbers of those columns.
    pub(super) written: FixedBitSet,
    pub(super) prefetcher: Prefetcher,
    /// Whether it was worth threads the last time.
    pub(super) was_heavy: bool,
}

pub(super) struct WrittenColumn {
    pub(super) number: usize,
    /// The subscriptions, by position, that each written row is in or is not in before the run.
    pub(super) filters: Vec<(usize, bool)>,
}

impl TileRun {
    pub(in crate::workload) fn is_in_order(&self) -> bool {
        self.grain == Grain::Whole
    }

    pub(in crate::workload) fn run<W: Layout>(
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
        let cuts = Cuts::new(rows, self.grain);
        let chunks = Chunks { count: rows.div_ceil(cuts.chunk), in_order: self.is_in_order() };
        self.prefetcher.aim(state, &self.tables, rows);

        let (mut loans, shared) = state.lend(settings.workload);
        let mut tiling = Tiling { rota: Rota::new(), written: &self.written, tags: &self.tags };
        let (lending, borrowed) = (Lending { shared, chunks }, (&mut loans, &mut tiling));
        if chunks.count <= 1 {
            return lending.one_by_one(&self.nodes, nodes, borrowed, settings.timed);
        }
        let (was_heavy, prefetcher) = (&mut self.was_heavy, &self.prefetcher);
        lending.all_at_once(&self.nodes, nodes, borrowed, None, &mut |first, tiling| {
            let tiles = Tiles { first, cuts, prefetcher, is_timed: settings.timed };
            tiles.run(tiling.rota.all_rows(), settings.parallelism, was_heavy);
        });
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

/// What a system's tiles came to: its time, and its first panic.
type Report = (Duration, Option<Panic>);

/// What is the same for each system.
#[derive(Clone, Copy)]
struct Lending<'w> {
    shared: Shared<'w>,
    chunks: Chunks,
}

impl<'w> Lending<'w> {
    /// Borrows a system's parameters for the time of `run_tiles`, and notes how the system fared.
    #[inline(always)]
    fn with_job<W: Layout>(
        &self,
        Node { action, info, status }: &'w mut Node<W>,
        (loans, tiling): (&mut W::Loans<'w>, &mut Tiling),
        mut run_tiles: impl FnMut(&mut W::Loans<'w>, &mut Tiling, &dyn TileJob, &Info) -> Report,
    ) {
        let Action::Tiled(system) = action else {
            unreachable!("a run has only systems for one entity")
        };
        let cursors = self.shared.cursors.starting_at(info.cursors.start);
        let (shared, mut panic) =
            (Shared { cursors, dying: info.dying.as_deref(), ..self.shared }, None);
        tiling.rota.next_borrower();
        // Gathering the lanes runs a user's `+=`.
        let gathered = catch(|| {
            system.with_tiles((loans, shared, tiling), self.chunks, &mut |loans, tiling, job| {
                (status.time, panic) = run_tiles(loans, tiling, job, info);
            })
        });
        match panic.map_or(gathered, Err) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => status.failure = Some(Cause::Error(error)),
            Err(panic) => status.failure = Some(Cause::from_panic(&panic)),
        }
    }

    /// For rows that are one chunk. It costs less than `all_at_once`, whose frames lie deep.
    fn one_by_one<W: Layout>(
        &self,
        wanted: &[usize],
        mut nodes: &'w mut [Node<W>],
        (loans, tiling): (&mut W::Loans<'w>, &mut Tiling),
        is_timed: bool,
    ) {
        let (mut passed, mut has_panicked) = (0, false);
        for &at in wanted {
            let node = nodes
                .split_off_mut(..=at - passed)
                .and_then(<[_]>::last_mut)
                .expect("it is a node");
            passed = at + 1;
            if node.status.active {
                self.with_job(node, (loans, tiling), |_, tiling, job, _info| {
                    #[cfg(feature = "tracing")]
                    let _span = tracing::info_span!("system", name = &*_info.name).entered();
                    let (start, rows) = (threads::now_if(is_timed), tiling.rota.all_rows());
                    let goes_on = !has_panicked && rows.len() > 0;
                    let panic = goes_on.then(|| catch(|| job.run(0, rows)).err()).flatten();
                    has_panicked |= panic.is_some();
                    (start.map_or(Duration::ZERO, |start| start.elapsed()), panic)
                });
            }
        }
    }

    /// Borrows each system's parameters in a frame of its own, from the last system to the first, and runs
    /// the tiles from the innermost frame.
    fn all_at_once<W: Layout>(
        &self,
        wanted: &[usize],
        nodes: &'w mut [Node<W>],
        (loans, tiling): (&mut W::Loans<'w>, &mut Tiling),
        next: Option<&Member>,
        run_tiles: &mut dyn FnMut(&Member, &mut Tiling),
    ) {
        let Some(last) = wanted.iter().rposition(|&at| nodes[at].status.active) else {
            return next.map_or((), |first| run_tiles(first, tiling));
        };
        let (mut earlier, later) = nodes.split_at_mut(wanted[last]);
        self.with_job(&mut later[0], (loans, tiling), |loans, tiling, job, _info| {
            let member = Member {
                job,
                next,
                panic: Earliest::new(),
                nanos: AtomicU64::new(0),
                #[cfg(feature = "tracing")]
                span: tracing::info_span!("system", name = &*_info.name),
            };
            let earlier = std::mem::take(&mut earlier);
            self.all_at_once(&wanted[..last], earlier, (loans, tiling), Some(&member), run_tiles);
            (Duration::from_nanos(member.nanos.into_inner()), member.panic.into_inner())
        });
    }
}
