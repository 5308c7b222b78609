//! Changing a few entries of a snapshot that was built in the order of its ids, to the same effect as
//! a rebuild.

use std::ops::Range;

use super::carried::{Carried, Copies};
use super::cells::Cells;
use super::lists::Item;
use super::snapshot::CellSnapshot;
use super::tree::CROWDED;
use crate::spatial::Point;

/// What a change costs, in entries of a rebuild.
const CHANGE_COST: usize = 12;
/// What each entry of a crowd that changes costs.
const RESORT_COST: usize = 3;
/// With more entries than this, places for the loose segments might not fit a `u32`.
const MAX_EDITED: usize = 1 << 28;
/// How many changes are fetched at once, so that their cache misses overlap.
pub(crate) const AHEAD: usize = 32;

/// An id leaves a cell or, if there is a `point`, arrives in the cell. A move within a cell is both.
#[derive(Clone, Copy)]
pub(crate) struct Change<P> {
    cell: u32,
    id: u32,
    point: Option<P>,
}

impl<P: Point> CellSnapshot<P> {
    fn rebuild_cost(&self) -> usize {
        self.placed + self.tree.cells.count() / 8
    }

    /// With more changes than this a rebuild is quicker, or is due to clear what edits left behind.
    pub(crate) fn change_budget(&self) -> usize {
        let is_worn = self.lists.room() > 3 * self.placed + self.tree.cells.count() / 2 + 8
            || self.tree.starts.len() > self.placed;
        if is_worn || self.placed > MAX_EDITED { 0 } else { self.rebuild_cost() / CHANGE_COST }
    }

    /// Lists what it takes for an id to go from one position to another. `None` means that the id
    /// is absent.
    #[inline]
    pub(crate) fn plan(
        &mut self,
        id: u32,
        from: Option<P>,
        to: Option<P>,
        list: &mut Vec<Change<P>>,
    ) {
        for (position, arrives) in [(from, false), (to, true)] {
            match position.map(|position| self.layout.place(position)) {
                Some(Some(point)) => {
                    let cell = self.layout.number_at(point);
                    list.push(Change { cell, id, point: arrives.then_some(point) });
                }
                Some(None) if arrives => self.unplaced += 1,
                Some(None) => self.unplaced -= 1,
                None => {}
            }
        }
    }

    /// Makes the changes and returns `true`, or gives up half-way if a rebuild would be quicker.
    pub(crate) fn edit(
        &mut self,
        changes: &mut [Change<P>],
        copies: &mut Copies<impl Carried>,
    ) -> bool {
        if !changes.is_empty() && !self.tree.cells.is_loose() {
            self.loosen(copies);
        }
        let mut in_crowds = 0;
        for at in 0..changes.len() {
            if at % AHEAD == 0 {
                self.fetch(&changes[at..changes.len().min(at + AHEAD)]);
            }
            if self.tree.cells.of(changes[at].cell as usize).len() < CROWDED {
                self.add_or_remove(&changes[at], copies);
            } else {
                changes[in_crowds] = changes[at];
                in_crowds += 1;
            }
        }
        let changes = &mut changes[..in_crowds];
        changes.sort_unstable_by_key(|change| (change.cell, change.id));
        let crowds = changes.chunk_by(|a, b| a.cell == b.cell);
        let sizes = crowds.clone().map(|crowd| self.tree.cells.of(crowd[0].cell as usize).len());
        let is_worthwhile = RESORT_COST * sizes.sum::<usize>() <= self.rebuild_cost();
        crowds.take_while(|_| is_worthwhile).for_each(|crowd| self.resort(crowd, copies));
        is_worthwhile
    }

    fn loosen(&mut self, copies: &mut Copies<impl Carried>) {
        let room = self.tree.cells.loose_room();
        self.lists.resize::<P>(room);
        self.tree.cells.loosen(room, |from, to| {
            self.lists.copy_within::<P>(from.clone(), to);
            copies.shift(from, to);
        });
    }

    /// Brings what these changes will touch into the cache.
    #[inline]
    fn fetch(&self, changes: &[Change<P>]) {
        let (cells, mut places) = (&self.tree.cells, [[0; 2]; AHEAD]);
        for (places, change) in places.iter_mut().zip(changes) {
            let cell = change.cell as usize;
            *places = [cells.of(cell).start, cells.segment_entries(cell).end];
        }
        for &at in places[..changes.len()].as_flattened() {
            self.lists.fetch::<P>(at);
        }
    }

    /// Makes all changes to a cell that is crowded, or nearly.
    fn resort(&mut self, changes: &[Change<P>], copies: &mut Copies<impl Carried>) {
        let cell = changes[0].cell as usize;
        let old = self.tree.cells.of(cell);
        self.items.clear();
        self.items.extend(old.clone().map(|at| self.lists.item::<P>(at)));
        self.items.retain(|item| changes.binary_search_by_key(&item.id, |it| it.id).is_err());
        for &Change { id, point, .. } in changes {
            self.items.extend(point.map(|point| Item { cell: 0, id, point }));
        }
        self.items.sort_unstable_by_key(|item| item.id);

        let start = self.splice(cell, 0..old.len(), self.items.len(), copies);
        let new = start..start + self.items.len();
        let mut entries = self.lists.entries_mut();
        for (at, item) in new.clone().zip(&self.items) {
            entries.set(at, item.id, item.point.xyz(), P::HAS_HEIGHT);
        }
        self.subdivide(cell);
        copies.rewrite(new.start, &self.lists.ids[new]);
    }

    /// For a cell that is in the order of its ids and stays so.
    #[inline(always)]
    fn add_or_remove(
        &mut self,
        &Change { cell, id, point }: &Change<P>,
        copies: &mut Copies<impl Carried>,
    ) {
        let ids = &self.lists.ids[self.tree.cells.of(cell as usize)];
        let nth = ids.iter().filter(|&&other| other < id).count();
        let Some(point) = point else {
            self.splice(cell as usize, nth..nth + 1, 0, copies);
            return;
        };
        let at = self.splice(cell as usize, nth..nth, 1, copies);
        self.lists.entries_mut().set(at, id, point.xyz(), P::HAS_HEIGHT);
        copies.rewrite(at, &[id]);
    }

    /// Puts `len` entries in place of the cell's entries `old`, and returns where to write the
    /// first new entry.
    #[inline(always)]
    fn splice(
        &mut self,
        cell: usize,
        old: Range<usize>,
        len: usize,
        copies: &mut Copies<impl Carried>,
    ) -> usize {
        let (cells, lists) = (&mut self.tree.cells, &mut self.lists);
        if len > old.len() && !cells.has_room(cell, len - old.len()) {
            let (entries, end) = (cells.segment_entries(cell), lists.room());
            let room = end..end + Cells::room_for(entries.len() + len - old.len());
            lists.resize::<P>(room.end);
            lists.copy_within::<P>(entries.clone(), room.start);
            copies.shift(entries, room.start);
            cells.move_segment(cell, room);
        }
        let start = cells.of(cell).start + old.start;
        if len != old.len() {
            let rest = start + old.len()..cells.segment_entries(cell).end;
            lists.copy_within::<P>(rest.clone(), start + len);
            copies.shift(rest, start + len);
            cells.grow(cell, len as i32 - old.len() as i32);
            self.placed = self.placed + len - old.len();
        }
        start
    }
}
