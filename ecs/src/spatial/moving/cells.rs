//! Entries sorted by the cell in which they began, and updated where they lie.
//!
//! Most moves are short, so an entry stays in its place, and searches reach further by the longest *drift*.
//! An entry that goes far, or is new, is a *stray*, in a list for its cell.

use std::array;

use crate::spatial::geometry::layout::whole_cells;
use crate::spatial::geometry::number::Arithmetic;
use crate::spatial::{GridLayout, Point};
use crate::table::NONE;

/// A layout whose cells have more entries than this is cut into finer rows.
const CROWD: f64 = 16.0;
/// With fewer, a search's time goes to starting its rows, so those are made twice as deep.
const SPARSE: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) struct Entry<P, X> {
    pub(super) point: P,
    pub(super) carried: X,
    /// The query's row, or `NONE` if the entry is not to be found.
    pub(super) row: u32,
}

pub struct Cells<P: Point, X> {
    /// Those that are sorted by cell, and then the strays.
    pub(super) entries: Vec<Entry<P, X>>,
    /// Where each sorted entry began.
    homes: Vec<P>,
    /// By cell, and one more: its first sorted entry.
    pub(super) starts: Vec<u32>,
    /// By cell: its latest stray. It is empty while there is none.
    pub(super) latest_strays: Vec<u32>,
    /// By stray: the one before it in its cell.
    earlier_strays: Vec<u32>,
    /// By row: its entry.
    places: Vec<u32>,
    /// Along any axis, no sorted entry is further from its home.
    pub(super) drift: f64,
    max_drift: f64,
    /// What a search allows for rounding, apart from that of its centre.
    pub(super) slack: f64,
    pub(super) counts: [u32; 3],
    pub(super) min: [f64; 3],
    /// Cells to a unit of length.
    pub(super) scale: [f64; 3],
    unsorted: Vec<(u32, Entry<P, X>)>,
}

impl<P: Point, X> Default for Cells<P, X> {
    fn default() -> Self {
        let (entries, homes, starts, latest_strays, earlier_strays, places) = Default::default();
        let (drift, max_drift, slack, counts, min, scale, unsorted) = Default::default();
        Self {
            entries,
            homes,
            starts,
            latest_strays,
            earlier_strays,
            places,
            drift,
            max_drift,
            slack,
            counts,
            min,
            scale,
            unsorted,
        }
    }
}

impl<P: Point, X: Copy> Cells<P, X> {
    /// Sorts the entries anew. `rows` is a bound on their rows.
    pub(super) fn rebuild(
        &mut self,
        layout: &GridLayout<P::Coord>,
        rows: usize,
        entries: impl Iterator<Item = (usize, (P, X))>,
    ) {
        self.unsorted.clear();
        entries.for_each(|(row, (point, carried))| {
            if let Some(point) = layout.place(point) {
                self.unsorted.push((0, Entry { point, carried, row: row as u32 }));
            }
        });
        self.sort(layout, rows);
    }

    #[inline(never)]
    fn sort(&mut self, layout: &GridLayout<P::Coord>, rows: usize) {
        let mut unsorted = std::mem::take(&mut self.unsorted);
        self.cut(layout, unsorted.len());
        self.starts.clear();
        self.starts.resize(self.counts.iter().product::<u32>() as usize + 1, 0);
        unsorted.iter_mut().for_each(|(cell, entry)| *cell = self.cell_of(entry.point) as u32);
        let (starts, mut end) = (&mut self.starts[..], 0);
        unsorted.iter().for_each(|&(cell, _)| starts[cell as usize] += 1);
        for start in &mut *starts {
            end += *start;
            *start = end;
        }
        self.places.clear();
        self.places.resize(rows, NONE);
        self.entries.truncate(unsorted.len());
        self.entries.extend(unsorted[self.entries.len()..].iter().map(|it| it.1));
        let (entries, places) = (&mut self.entries[..], &mut self.places[..]);
        for (cell, entry) in unsorted.iter().rev() {
            let place = &mut starts[*cell as usize];
            *place -= 1;
            (entries[*place as usize], places[entry.row as usize]) = (*entry, *place);
        }
        self.homes.clear();
        self.homes.extend(self.entries.iter().map(|it| it.point));
        self.latest_strays.clear();
        self.earlier_strays.clear();
        (self.drift, self.unsorted) = (0.0, unsorted);
    }

    /// Chooses the cells. A row's cells are read as one run, so they can be short at no cost to a search.
    fn cut(&mut self, layout: &GridLayout<P::Coord>, entries: usize) {
        let axes = 2 + usize::from(layout.is_cubic_for::<P>());
        let crowding = entries as f64 / layout.cell_count_for::<P>() as f64;
        let fits = |finer: &u32| f64::from(finer.pow(axes as u32)) * CROWD <= crowding;
        let finer = (1..).take_while(fits).last().unwrap_or(1);
        let shorter = (crowding / f64::from(finer.pow(axes as u32 - 1))).max(1.0) as u32;
        let [x, y, z] = layout.cell_counts();
        self.counts = [x * shorter, y * finer, if axes == 3 { z * finer } else { 1 }];
        if crowding < SPARSE {
            self.counts = [2 * x, y.div_ceil(2), self.counts[2]];
        }
        self.min = layout.min.map(Into::into);
        let scale = |axis: usize| f64::from(self.counts[axis]) / layout.extent(axis);
        self.scale = array::from_fn(|axis| if axis < axes { scale(axis) } else { 0.0 });
        self.slack = layout.rounding(0.0) + 1e-20;
        self.max_drift = 0.5 * layout.cell_size.into() / f64::from(finer);
    }

    #[inline(always)]
    fn cell_of(&self, point: P) -> usize {
        let xyz = point.xyz();
        let along = |axis: usize| {
            whole_cells((xyz[axis].into() - self.min[axis]) * self.scale[axis], self.counts[axis])
        };
        let layer = if P::HAS_HEIGHT { along(2) } else { 0 };
        ((layer * self.counts[1] + along(1)) * self.counts[0] + along(0)) as usize
    }

    /// About how far apart the entries are, if they are spread evenly.
    pub(super) fn spacing(&self) -> f64 {
        (self.scale[0] * self.scale[1]).sqrt().recip()
    }

    /// Keeps a row from being found, until it is [`set`](Self::set).
    #[inline(always)]
    pub(super) fn hide(&mut self, row: usize) {
        if let Some(entry) = self.places.get(row).and_then(|&at| self.entries.get_mut(at as usize))
        {
            entry.row = NONE;
        }
    }

    /// Gives a row its position and values, or with `None` takes it out.
    #[inline(always)]
    pub(super) fn set(&mut self, layout: &GridLayout<P::Coord>, row: usize, now: Option<(P, X)>) {
        let place = self.places.get(row).map_or(usize::MAX, |&place| place as usize);
        if let Some(((point, carried), home)) = now.zip(self.homes.get(place))
            && layout.stands(point)
        {
            let (home, to) = (home.xyz(), point.xyz());
            let is_near = |axis: usize| (to[axis].into() - home[axis].into()).abs() <= self.drift;
            // A branch, so that the next search need not wait for this turn's result.
            if is_near(0) & is_near(1) & (!layout.is_cubic_for::<P>() | is_near(2)) {
                return self.entries[place] = Entry { point, carried, row: row as u32 };
            }
        }
        self.set_further(layout, row, now);
    }

    /// `set`, for a row that is not within the drift of its home.
    #[cold]
    fn set_further(&mut self, layout: &GridLayout<P::Coord>, row: usize, now: Option<(P, X)>) {
        let entry = now.and_then(|(point, carried)| {
            Some(Entry { point: layout.place(point)?, carried, row: row as u32 })
        });
        let place = self.places.get(row).map_or(usize::MAX, |&place| place as usize);
        if let Some((entry, home)) = entry.zip(self.homes.get(place)) {
            let (home, to, loops) = (home.xyz(), entry.point.xyz(), layout.loops::<P>());
            let gap = |axis: usize| home[axis].step(to[axis], loops[axis]).into().abs();
            let drift =
                gap(0).max(gap(1)).max(if layout.is_cubic_for::<P>() { gap(2) } else { 0.0 });
            if drift <= self.max_drift {
                return (self.entries[place], self.drift) = (entry, self.drift.max(drift));
            }
        }
        self.set_stray(layout, row, entry);
    }

    fn set_stray(&mut self, layout: &GridLayout<P::Coord>, row: usize, entry: Option<Entry<P, X>>) {
        self.hide(row);
        let Some(entry) = entry else { return };
        self.places.resize(self.places.len().max(row + 1), NONE);
        self.latest_strays.resize(self.starts.len(), NONE);
        let (cell, place) = (self.cell_of(entry.point), self.entries.len() as u32);
        self.earlier_strays.push(std::mem::replace(&mut self.latest_strays[cell], place));
        self.entries.push(entry);
        self.places[row] = place;
        // Lists are slower to search than runs, so they are sorted in once that has paid for itself.
        if self.earlier_strays.len() > (self.homes.len() + self.starts.len()) / 4 {
            self.unsorted.clear();
            self.unsorted
                .extend(self.entries.iter().filter(|it| it.row != NONE).map(|&it| (0, it)));
            self.sort(layout, self.places.len());
        }
    }

    /// The places of a cell's strays.
    #[inline]
    pub(super) fn strays_in(&self, cell: usize) -> impl Iterator<Item = usize> {
        let some = |place: u32| (place != NONE).then_some(place as usize);
        let earlier = move |place: &usize| some(self.earlier_strays[place - self.homes.len()]);
        std::iter::successors(some(self.latest_strays[cell]), earlier)
    }
}
