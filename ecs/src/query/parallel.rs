//! A query's parallel loops.

use std::convert::identity;
use std::{fmt, mem, slice, vec};

use super::chunks::{self, MAX_CHUNKS};
use super::source::visitor;
use super::{Gait, Query, Source, Term, drive};
use crate::runtime::threads::Pool;

/// The reusable memory of [`Query::par_collect`]: scratch space of type `S` for each worker, and
/// outputs of type `T`. Keep one in a [`Local`](crate::Local), and a steady loop allocates nothing.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ship { fuel: u32 }
/// # subscription! { struct Docked; }
/// # world! { struct Sea { archetypes: [Ship(Docked)], events: [u32] } }
/// #[system]
/// fn report(ships: query!(Ship { fuel }), mut workers: Scratch<Workers<u32>>, mut low: EventWriter<u32>) {
///     low.extend(ships.par_collect(&mut workers, |&fuel, _scratch, out| {
///         out.extend((fuel < 10).then_some(fuel));
///     }));
/// }
/// ```
pub struct Workers<T, S = ()> {
    outputs: Vec<Vec<T>>,
    scratch: Pool<S>,
}

impl<T, S> crate::Clear for Workers<T, S> {
    // Each loop starts its outputs anew.
    #[inline]
    fn clear(&mut self) {}
}

impl<T, S> Default for Workers<T, S> {
    fn default() -> Self {
        Self { outputs: Vec::new(), scratch: Pool::default() }
    }
}

impl<T, S> fmt::Debug for Workers<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workers").finish_non_exhaustive()
    }
}

/// The outputs of [`Query::par_collect`], in slot order.
#[derive(Debug)]
pub struct Collected<'o, T> {
    chunks: slice::IterMut<'o, Vec<T>>,
    current: Option<vec::Drain<'o, T>>,
}

impl<T> Iterator for Collected<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        loop {
            if let Some(output) = self.current.as_mut().and_then(Iterator::next) {
                return Some(output);
            }
            self.current = Some(self.chunks.next()?.drain(..));
        }
    }
}

fn for_each<'w, 'q, S: Source>(
    gait: &Gait,
    view: S::View<'w, 'q>,
    f: impl Fn(S::Item<'w, '_>) + Sync,
) where
    S::View<'w, 'q>: Send,
{
    let f = &f;
    let work = |view, slots, (): &mut ()| {
        let visit = visitor::<S, _>(
            #[inline(always)]
            |item| f(item),
        );
        drive::for_each::<S>(gait, view, slots, visit);
    };
    chunks::run::<S, _, _>(view, &mut [(); MAX_CHUNKS], &work, &|(), ()| ());
}

fn fold<'w, 'q, S: Source, T: Send>(
    view: S::View<'w, 'q>,
    init: impl Fn() -> T + Sync,
    fold: impl Fn(T, S::Item<'w, 'q>) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> T
where
    S::View<'w, 'q>: Send,
{
    let (init, fold) = (&init, &fold);
    let work = |view, slots, (): &mut ()| {
        #[expect(clippy::redundant_closure, reason = "a call through `&F` may not be inlined")]
        let step = identity(
            #[inline(always)]
            |folded, item| fold(folded, item),
        );
        drive::fold::<S, T>(view, slots, init(), step)
    };
    chunks::run::<S, _, _>(view, &mut [(); MAX_CHUNKS], &work, &merge).unwrap_or_else(init)
}

fn collect<'w, 'q, 'o, S: Source, T: Send, X: Default + Send>(
    gait: &Gait,
    view: S::View<'w, 'q>,
    workers: &'o mut Workers<T, X>,
    f: impl Fn(S::Item<'w, '_>, &mut X, &mut Vec<T>) + Sync,
) -> Collected<'o, T>
where
    S::View<'w, 'q>: Send,
{
    let (Workers { outputs, scratch }, f) = (workers, &f);
    outputs.resize_with(MAX_CHUNKS, Vec::new);
    outputs.iter_mut().for_each(Vec::clear);
    let work = |view, slots, output: &mut Vec<T>| {
        scratch.with(|scratch| {
            // Neighbouring lanes share a cache line, so the loop works on its own copy of the header.
            let mut local = mem::take(output);
            let out = &mut local;
            let visit = visitor::<S, _>(
                #[inline(always)]
                |item| f(item, scratch, out),
            );
            drive::for_each::<S>(gait, view, slots, visit);
            *output = local;
        });
    };
    chunks::run::<S, _, _>(view, outputs, &work, &|(), ()| ());
    Collected { chunks: outputs.iter_mut(), current: None }
}

/// The same three methods for both kinds of query, which differ in how they borrow their view.
macro_rules! parallel_loops {
    ($source:ty, $this:ident: $receiver:ty => $view:expr) => {
        /// Calls `f` with each item, on several threads if the loop is long enough to gain.
        ///
        /// Without the `parallel` feature this and the other `par_` loops run in order, with the
        /// same results. A panic ends only its own chunk of rows, whatever the threads, and the
        /// first in slot order passes on when the other chunks have run.
        #[doc(alias("par_iter", "par_iter_mut"))]
        pub fn par_for_each<'q>(
            $this: $receiver,
            f: impl Fn(<$source as Term>::Item<'w, '_>) + Sync,
        ) where
            <$source as Term>::View<'w, 'q>: Send,
        {
            for_each::<$source>($this.gait(), $view, f);
        }

        /// Folds chunks of rows in parallel, each from `init()`, and merges the results in slot
        /// order.
        ///
        /// The chunks and the order of the merges depend on the rows alone, so even a sum of
        /// floats has the same bits at any thread count. `init()` must be neutral to `merge`.
        pub fn par_fold<'q, T: Send>(
            $this: $receiver,
            init: impl Fn() -> T + Sync,
            fold: impl Fn(T, <$source as Term>::Item<'w, 'q>) -> T + Sync,
            merge: impl Fn(T, T) -> T + Sync,
        ) -> T
        where
            <$source as Term>::View<'w, 'q>: Send,
        {
            self::fold::<$source, T>($view, init, fold, merge)
        }

        /// Calls `f(item, scratch, output)` for each item in parallel, and yields what it pushed
        /// to `output` in slot order. This is how a parallel loop spawns, despawns and sends
        /// events with a fixed result: it outputs what to do, and the caller does it.
        ///
        /// `scratch` holds whatever an earlier row on the same worker left there, so clear it
        /// before use.
        pub fn par_collect<'q, 'o, T: Send, X: Default + Send>(
            $this: $receiver,
            workers: &'o mut Workers<T, X>,
            f: impl Fn(<$source as Term>::Item<'w, '_>, &mut X, &mut Vec<T>) + Sync,
        ) -> Collected<'o, T>
        where
            <$source as Term>::View<'w, 'q>: Send,
        {
            collect::<$source, T, X>($this.gait(), $view, workers, f)
        }
    };
}

impl<'w, S: Source<Shared: Source>> Query<'w, S, false> {
    parallel_loops!(S::Shared, self: &'q Self => S::share(&self.view));
}

impl<'w, S: Source> Query<'w, S, true> {
    parallel_loops!(S, self: &'q mut Self => self.all_mut());
}
