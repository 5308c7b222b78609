//! A system for one entity, which runs tile by tile.

use std::marker::PhantomData;
use std::mem;
use std::sync::Mutex;

use super::{Borrower, EachParam, Earliest, Outcome, Param, Prerequisite, SystemError};
use crate::names::access::{Access, Accesses};
use crate::query::{
    EntityKey, Gait, InSystem, Kernel, Keying, Lend, Source, TiledSource, Tiling, Width, enter,
};
use crate::runtime::unwind::HeldPanic;
use crate::storage::Stretch;
use crate::world::{Commit, Layout, Lender, Phase, Shared, State, lock, unshared};

/// What `each!` expands to: one row's item, which `#[system]` takes apart into named fields.
#[doc(hidden)]
pub struct Each<'w, 'q, S: Source>(pub S::Item<'w, 'q>);

/// For the aliasing checks. No world lends it as it lends other parameters.
impl<S: Source> Param for Each<'_, '_, S> {
    type Item<'w> = Each<'w, 'w, S>;
    type Kept = ();
    const ACCESSES: &'static Accesses = S::ACCESSES;
}

/// The only parameter of what `#[system]` makes of a system for one entity: a function that returns the
/// body as a closure. A function would be called through a shim that LLVM does not inline into a loop.
#[doc(hidden)]
pub struct ForEachEntity(pub(crate) ());

/// That closure. `P` is the tuple of the other parameters.
pub trait EachFn<S: Source, P: Param, Out>: Send + Sync + 'static {
    fn call(&self, entity: Each<'_, '_, S>, params: P::Item<'_>) -> Out;
}

impl<F, S: Source, P: Param, Out> EachFn<S, P, Out> for F
where
    F: Fn(Each<'_, '_, S>, P::Item<'_>) -> Out + Send + Sync + 'static,
{
    #[inline(always)]
    fn call(&self, entity: Each<'_, '_, S>, params: P::Item<'_>) -> Out {
        self(entity, params)
    }
}

/// A system with its parameters in hand, to be called for each tile.
pub trait TileJob: Sync {
    /// `chunk` is below the number of chunks that the job was made for.
    fn run(&self, chunk: usize, rows: Stretch);
}

/// How a run of tiles is cut.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub(crate) count: usize,
    /// Whether the entities must take their turns in slot order, in one chunk.
    pub(crate) in_order: bool,
}

/// Takes a job, and the loans for further jobs.
pub type ThenTiles<'a, 'w, W> =
    &'a mut dyn FnMut(&mut <W as Layout>::Loans<'w>, &mut Tiling, &dyn TileJob);

/// A system that runs in tiles, with its type erased.
pub trait TiledSystem<W: Layout>: Borrower<W> {
    /// Like [`System::with_job`](super::System::with_job). Once `then` has run the tiles, this gathers
    /// their effects, and returns the first error in slot order.
    fn with_tiles<'w>(
        &'w mut self,
        borrowed: (&mut W::Loans<'w>, Shared<'w>, &mut Tiling),
        chunks: Chunks,
        then: ThenTiles<'_, 'w, W>,
    ) -> Result<(), SystemError>;
}

pub struct EachSystem<W: Layout, F, S, P: EachParam<W, C>, Out, C> {
    body: F,
    config: C,
    kept: P::Kept,
    gait: Gait,
    lanes: Vec<Lane<P::Lane>>,
    signature: PhantomData<fn(W, S) -> Out>,
}

/// Each has its cache lines to itself, since neighbouring chunks may be on different threads.
#[derive(Default)]
#[repr(align(128))]
struct Lane<T>(Mutex<T>);

impl<W: Layout, F, S, P: EachParam<W, C>, Out, C> EachSystem<W, F, S, P, Out, C> {
    pub(crate) fn new(body: F, config: C) -> Self {
        let (kept, gait, lanes) = Default::default();
        Self { body, config, kept, gait, lanes, signature: PhantomData }
    }
}

impl<W: Layout, F: Send, S: Lend<W, InSystem>, P: EachParam<W, C>, Out, C: Send> Borrower<W>
    for EachSystem<W, F, S, P, Out, C>
{
    fn accesses(&self) -> Vec<Access> {
        with_own_row(S::ACCESSES, P::ACCESSES)
    }

    fn prerequisites(&self, list: &mut Vec<Prerequisite<W>>) {
        P::prerequisites(list);
    }

    fn run_phases(&mut self, state: &mut State<W>, start: Commit, phases: &mut &[Phase]) {
        while let &[phase, ref rest @ ..] = *phases {
            let commit = &mut Commit { phase, ..start };
            S::commit(state, commit);
            P::commit(&mut self.kept, state, commit);
            *phases = rest;
        }
    }
}

fn with_own_row(entity: &Accesses, others: &Accesses) -> Vec<Access> {
    let own = entity.to_vec().into_iter().map(|access| Access { is_own_row: true, ..access });
    own.chain(others.to_vec()).collect()
}

impl<W: Layout, F, S: TiledSource<W>, P: EachParam<W, C>, Out: Outcome, C: Send> TiledSystem<W>
    for EachSystem<W, F, S, P, Out, C>
where
    F: EachFn<S, P, Out>,
    for<'w> S::Lent<'w>: Sync,
    for<'w> P::Lent<'w>: Sync,
{
    fn with_tiles<'w>(
        &'w mut self,
        (loans, shared, tiling): (&mut W::Loans<'w>, Shared<'w>, &mut Tiling),
        chunks: Chunks,
        then: ThenTiles<'_, 'w, W>,
    ) -> Result<(), SystemError> {
        let Self { body, config, kept, gait, lanes, .. } = self;
        let count = if const { size_of::<P::Lane>() > 0 } { chunks.count } else { 0 };
        if count > lanes.len() {
            lanes.resize_with(count, Lane::default);
        }
        let mut lender = Lender::new(loans, shared);
        let mut job = EachJob::<W, F, S, P, Out, C> {
            body,
            gait: gait.next_run(),
            source: S::lend_tiles(&mut lender, tiling),
            params: P::lend_to_all(kept, config, &mut lender, chunks.in_order),
            lanes: &mut lanes[..count],
            first_error: Earliest::new(),
            output: PhantomData,
        };
        then(loans, tiling, &job);
        // A sum can overflow. No lane may keep its effects for the next run, whose slots are others.
        let mut panic = HeldPanic::default();
        for Lane(lane) in job.lanes {
            panic.insist(|| P::gather(&mut job.params, unshared(lane)));
        }
        panic.resume();
        job.first_error.into_inner().map_or(Ok(()), Err)
    }
}

struct EachJob<'w, W: Layout, F, S: TiledSource<W>, P: EachParam<W, C>, Out, C> {
    body: &'w F,
    gait: &'w Gait,
    source: S::Lent<'w>,
    params: P::Lent<'w>,
    /// None if a lane holds nothing.
    lanes: &'w mut [Lane<P::Lane>],
    first_error: Earliest<SystemError>,
    output: PhantomData<fn() -> Out>,
}

impl<W: Layout, F, S: TiledSource<W>, P: EachParam<W, C>, Out, C> Keying
    for EachJob<'_, W, F, S, P, Out, C>
{
    const IS_KEYED: bool = P::IS_KEYED;
}

impl<'w, W: Layout, F, S: TiledSource<W>, P: EachParam<W, C>, Out: Outcome, C> TileJob
    for EachJob<'w, W, F, S, P, Out, C>
where
    F: EachFn<S, P, Out>,
    S::Lent<'w>: Sync,
    P::Lent<'w>: Sync,
{
    fn run(&self, chunk: usize, rows: Stretch) {
        let (mut held, mut empty);
        let lane = if const { size_of::<P::Lane>() > 0 } {
            held = lock(&self.lanes[chunk].0);
            &mut *held
        } else {
            empty = P::Lane::default();
            &mut empty
        };
        enter(Tile { job: self, lane, chunk, rows });
    }
}

/// A job's work on one tile.
struct Tile<'a, Job, L> {
    job: &'a Job,
    lane: &'a mut L,
    chunk: usize,
    rows: Stretch<'a>,
}

impl<W: Layout, F: EachFn<S, P, Out>, S: TiledSource<W>, P: EachParam<W, C>, Out: Outcome, C> Kernel
    for Tile<'_, EachJob<'_, W, F, S, P, Out, C>, P::Lane>
{
    #[inline(always)]
    fn run(self, simd: impl Width) {
        let Self { job, lane, chunk, mut rows } = self;
        let mut held;
        let lane = if const { P::ONLY_ADDS } {
            held = Held { value: mem::take(lane), home: lane };
            &mut held.value
        } else {
            lane
        };
        let (body, params, mut error) = (job.body, &job.params, None);
        let first = &mut error;
        let mut visit = visitor::<S, _>(
            #[inline(always)]
            move |item, key| {
                let outcome = body.call(Each(item), P::for_entity(params, lane, key));
                if let Err(error) = outcome.into_result() {
                    first.get_or_insert(error);
                }
            },
        );
        S::visit::<EachJob<W, F, S, P, Out, C>>(
            (simd, job.gait),
            &job.source,
            &mut rows,
            &mut visit,
        );
        if let Some(error) = error {
            job.first_error.note(chunk, error);
        }
    }
}

/// A lane in the loop's own frame, where a sum can stay in a register. Dropping it puts it back.
struct Held<'a, L> {
    value: L,
    home: &'a mut L,
}

impl<L> Drop for Held<'_, L> {
    #[inline(always)]
    fn drop(&mut self) {
        mem::swap(self.home, &mut self.value);
    }
}

/// A closure can only have an attribute where it is an argument.
#[inline(always)]
fn visitor<S: Source, F: FnMut(S::Item<'_, '_>, EntityKey)>(closure: F) -> F {
    closure
}
