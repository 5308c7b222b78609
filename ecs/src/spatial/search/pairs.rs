//! The neighbour loop.
//!
//! The entities of a cell have nearly the same neighbours. So all entries near any of those
//! entities are copied into one short list, which each entity then scans with no cells to look up.

use std::convert::identity;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{array, fmt, mem};

use fearless_simd::Simd;

use super::api::CoordOf;
use super::neighbours::Neighbours;
use crate::runtime::simd::vectorized;
use crate::runtime::threads::{self, Pool};
use crate::spatial::geometry::kernel::{Kernel, PADDING, Probe};
use crate::spatial::index::carried::{Carried, Picked};
use crate::spatial::index::cells::Cells;
use crate::spatial::index::lists::Lists;
use crate::spatial::index::node::Region;
use crate::spatial::{Coord, Search};

/// The most entities that share a list. More of a crowd would make its box too large.
const GROUP: usize = 32;
/// The entities are cut into at most this many shares, of at least `MIN_SHARE`.
const SHARES: usize = 256;
const MIN_SHARE: usize = 64;

/// The reusable memory of [`Near::par_neighbours`](crate::spatial::Near::par_neighbours), for results
/// of type `T` on a grid with coordinates `C`. Keep one in a [`Scratch`](crate::Scratch), and a steady
/// loop allocates nothing.
pub struct NeighbourScratch<T, C: Coord = f32> {
    results: Results<T>,
    workers: Pool<Worker<C>>,
}

impl<T, C: Coord> crate::Clear for NeighbourScratch<T, C> {
    // Each loop overwrites it.
    #[inline]
    fn clear(&mut self) {}
}

impl<T, C: Coord> Default for NeighbourScratch<T, C> {
    fn default() -> Self {
        Self {
            results: Results { shares: Vec::new(), places: Vec::new() },
            workers: Pool::default(),
        }
    }
}

impl<T, C: Coord> fmt::Debug for NeighbourScratch<T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NeighbourScratch").finish_non_exhaustive()
    }
}

/// A result for some slots.
pub(crate) struct Results<T> {
    /// Each result with its slot, in cell order.
    pub(crate) shares: Vec<Vec<(u32, T)>>,
    /// By slot: the result's place in its share times `SHARES`, plus the share. A slot without a result
    /// has a stale place.
    places: Vec<AtomicU32>,
}

impl<T> Results<T> {
    #[inline(always)]
    pub(crate) fn get(&self, slot: usize) -> Option<&T> {
        let place = self.places.get(slot)?.load(Relaxed) as usize;
        let (owner, result) = self.shares.get(place % SHARES)?.get(place / SHARES)?;
        (*owner as usize == slot).then_some(result)
    }
}

#[derive(Default)]
struct Worker<C: Coord> {
    runs: Vec<Range<usize>>,
    shortlist: Lists<C>,
    offsets: Lists<C>,
    dists: Vec<C::DistSq>,
    picked: Picked,
}

/// `f` of each entity of a snapshot whose ids are below `slots`.
pub(crate) fn run<'o, S: Search + Sync, T: Send>(
    (search, slots): (&S, usize),
    radius: CoordOf<S>,
    NeighbourScratch { results, workers }: &'o mut NeighbourScratch<T, CoordOf<S>>,
    f: impl Fn(Neighbours<'_, S>) -> T + Sync,
) -> &'o Results<T> {
    let (snapshot, Results { shares, places }) = (search.snapshot(), &mut *results);
    let (cells, size) = (&snapshot.tree.cells, snapshot.placed.div_ceil(SHARES).max(MIN_SHARE));
    let (count, starts) = (snapshot.placed.div_ceil(size), share_starts(cells, size));
    shares.resize_with(shares.len().max(count), Vec::new);
    shares.iter_mut().for_each(Vec::clear);
    places.resize_with(slots, AtomicU32::default);

    let work = |share: &mut [Vec<(u32, T)>], at: usize| {
        // Neighbouring shares lie in one cache line, so the loop has its own copy of the header.
        let (mut results, (cell, skip)) = (mem::take(&mut share[0]), starts[at]);
        let mut each = identity(
            #[inline(always)]
            |around: Neighbours<'_, S>| results.push((snapshot.lists.ids[around.place], f(around))),
        );
        workers.with(|worker| {
            for run in runs_of(cells, cell, skip..skip + size) {
                let (worker, each) = (&mut *worker, &mut each);
                vectorized!(simd => visit(simd, search, run, radius, worker, each));
            }
        });
        for (nth, &(slot, _)) in results.iter().enumerate() {
            places[slot as usize].store((nth * SHARES + at) as u32, Relaxed);
        }
        share[0] = results;
    };
    threads::share_pieces(&mut shares[..count], 1, &work);
    results
}

/// For each share of `size` entries: the first cell of its first segment, and how many entries of that
/// segment come before the share.
fn share_starts(cells: &Cells, size: usize) -> [(usize, usize); SHARES] {
    let (mut starts, mut count, mut passed) = ([(0, 0); _], 0, 0);
    for (cell, run) in cells.runs_from(0) {
        while count * size < passed + run.len() {
            starts[count] = (cell, count * size - passed);
            count += 1;
        }
        passed += run.len();
    }
    starts
}

/// The runs of some entries, which are counted from a cell on.
fn runs_of(cells: &Cells, cell: usize, wanted: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    cells.runs_from(cell).scan(wanted, |wanted, (_, run)| {
        let [start, end] = [wanted.start, wanted.end].map(|nth| nth.min(run.len()));
        let is_wanted = wanted.end > 0;
        *wanted = wanted.start - start..wanted.end - end;
        is_wanted.then_some(run.start + start..run.start + end)
    })
}

#[inline(always)]
fn visit<V: Simd, S: Search>(
    simd: V,
    search: &S,
    mut run: Range<usize>,
    radius: CoordOf<S>,
    Worker { runs, shortlist, offsets, dists, picked }: &mut Worker<CoordOf<S>>,
    each: &mut impl FnMut(Neighbours<'_, S>),
) {
    let (snapshot, entries) = (search.snapshot(), search.snapshot().entries());
    while !run.is_empty() {
        let cell = snapshot.layout.number_at(snapshot.lists.item::<S::Point>(run.start).point);
        let end = snapshot.tree.cells.of(cell as usize).end.min(run.end).min(run.start + GROUP);
        let group = mem::replace(&mut run.start, end)..end;
        let [low, high] =
            corners(group.clone().map(|at| entries.xyz(at)), entries.xyz(group.start));

        let probe = snapshot.probe_from([low, high], radius);
        let room = probe.map_or(0, |probe| {
            snapshot.list_runs(&Region::around([low, high], probe.reach), probe.loops, runs)
        });
        shortlist.make_room::<S::Point>(room);
        offsets.make_room::<S::Point>(room);
        dists.resize(offsets.room() + PADDING, Default::default());
        let listed = match &probe {
            Some(probe) => {
                Kernel::shortlist(simd, entries, runs, (probe, high), shortlist.entries_mut())
            }
            None => 0,
        };
        let (shortlist, carried) =
            (shortlist.entries::<S::Point>(), picked.columns_mut::<S::Carried>());
        for place in group {
            let len = match probe {
                Some(probe) => {
                    let probe = Probe { center: entries.xyz(place), ..probe };
                    let output = (offsets.entries_mut(), &mut dists[..]);
                    Kernel::scan_offsets(simd, (shortlist, listed), &probe, place as u32, output)
                }
                None => 0,
            };
            let (places, offsets) = (&offsets.ids[..len], offsets.entries::<S::Point>().axes);
            S::Carried::pick(carried, search.columns(), places);
            each(Neighbours { search, place, places, offsets, dists, carried });
        }
    }
}

/// The box around some points, of which `any` is one.
#[inline(always)]
fn corners<C: Copy + PartialOrd>(points: impl Iterator<Item = [C; 3]>, any: [C; 3]) -> [[C; 3]; 2] {
    points.fold([any; 2], |[low, high], point| {
        [
            array::from_fn(|axis| if point[axis] < low[axis] { point[axis] } else { low[axis] }),
            array::from_fn(|axis| if point[axis] > high[axis] { point[axis] } else { high[axis] }),
        ]
    })
}
