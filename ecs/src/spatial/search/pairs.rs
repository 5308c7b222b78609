//! The neighbour loop.
//!
//! The entities of a cell have nearly the same neighbours. So those near any of them are copied into
//! one short list, which each of them then scans with no cells to look up.

use std::array;
use std::mem;
use std::ops::Range;

use fearless_simd::Simd;

use super::api::CoordOf;
use super::neighbours::Neighbours;
use crate::Workers;
use crate::simd::vectorized;
use crate::spatial::geometry::kernel::{Kernel, Probe};
use crate::spatial::index::carried::Carried;
use crate::spatial::index::cells::Cells;
use crate::spatial::index::tree::Region;
use crate::spatial::{Hits, Search};
use crate::threads::{self, WORTH_A_THREAD};

/// The most entities that share a list. More of a crowd would make its box too large.
const GROUP: usize = 32;
/// The fewest entities that go to a thread together.
const MIN_SHARE: usize = 64;

/// `f` of each entity, in cell order, with its key.
pub(super) fn run<'o, S: Search + Sync, T: Send>(
    search: &'o S,
    radius: CoordOf<S>,
    workers: &'o mut Workers<T, Hits<CoordOf<S>>>,
    f: impl Fn(Neighbours<'_, S>) -> T + Sync,
) -> impl Iterator<Item = (u32, T)> {
    let snapshot = search.snapshot();
    let cells = &snapshot.tree.cells;
    let results = workers.collect(|lanes, scratch| {
        let size = snapshot.placed.div_ceil(lanes.len()).max(MIN_SHARE);
        let (count, starts) = (snapshot.placed.div_ceil(size), share_starts(cells, size));
        let work = |lane: &mut [Vec<T>], at: usize| {
            // Neighbouring lanes share a cache line, so the loop has its own copy of the header.
            let (mut results, (cell, skip)) = (mem::take(&mut lane[0]), starts[at]);
            scratch.with(|hits| {
                for run in share(cells, cell, skip..skip + size) {
                    let (results, hits, f) = (&mut results, &mut *hits, &f);
                    vectorized!(simd => visit(simd, search, run, radius, hits, results, f));
                }
            });
            lane[0] = results;
        };
        let Some((first, rest)) = lanes[..count].split_at_mut_checked(1) else { return };
        // The first share runs here, and its time tells whether the rest is worth any threads.
        let ((), time) = threads::timed(|| work(first, 0));
        let is_parallel = time * rest.len() as u32 > 2 * WORTH_A_THREAD && threads::available();
        threads::for_pieces(is_parallel, (rest, 1), 1, &work);
    });
    let keys = snapshot.entries().ids;
    cells.runs_from(0).flat_map(move |(_, run)| &keys[run]).copied().zip(results)
}

/// For each share of `size` entries: the first cell of its first segment, and the entries of that
/// segment that come before it.
fn share_starts(cells: &Cells, size: usize) -> [(usize, usize); crate::query::MAX_CHUNKS] {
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
fn share(cells: &Cells, cell: usize, wanted: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    cells.runs_from(cell).scan(wanted, |wanted, (_, run)| {
        let [start, end] = [wanted.start, wanted.end].map(|nth| nth.min(run.len()));
        let is_wanted = wanted.end > 0;
        *wanted = wanted.start - start..wanted.end - end;
        is_wanted.then_some(run.start + start..run.start + end)
    })
}

#[inline(always)]
fn visit<V: Simd, S: Search, T>(
    simd: V,
    search: &S,
    mut run: Range<usize>,
    radius: CoordOf<S>,
    hits: &mut Hits<CoordOf<S>>,
    results: &mut Vec<T>,
    f: &impl Fn(Neighbours<'_, S>) -> T,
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
            snapshot.list_runs(
                &Region::around([low, high], probe.reach),
                probe.loops,
                &mut hits.runs,
            )
        });
        hits.shortlist.make_room::<S::Point>(room);
        hits.offsets.make_room::<S::Point>(room);
        hits.make_room(hits.offsets.room());
        let Hits { runs, dists, shortlist, offsets, picked, .. } = hits;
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
            results.push(f(Neighbours { search, place, places, offsets, dists, carried }));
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
