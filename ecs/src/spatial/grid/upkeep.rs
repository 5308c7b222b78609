//! Bringing a grid up to date: by its changes if they are few, and else by a rebuild.

use std::hint::black_box;
use std::mem;

use super::pending::PendingChanges;
use super::source::GridSource;
use crate::query::word_of;
use crate::runtime::threads::{self, Pool};
use crate::spatial::index::carried::{Carried, Copies};
use crate::spatial::index::chunk::{CHUNK, Chunk, Intake};
use crate::spatial::index::edit::{AHEAD, Change};
use crate::spatial::index::sort::is_worth_threads;
use crate::spatial::{CellSnapshot, GridLayout, Point};
use crate::storage::bits::{ALL_WORDS, BLOCK, SlotSet, WORD, bit, ones};

/// A snapshot of a query's rows, whose ids are their slots, and what it takes to keep it fresh.
pub(super) struct Index<P: Point, X: Carried> {
    pub(super) snapshot: CellSnapshot<P>,
    /// Aligned with the snapshot's entries.
    pub(super) columns: X::Columns,
    pub(super) pending: PendingChanges,
    /// The rows as the snapshot has them, by slot. Only a member's values mean anything.
    members: SlotSet,
    points: Vec<P>,
    carried: Vec<X>,
    /// Whether the snapshot matches those rows. It does not if the grid is new, or user code panicked.
    is_built: bool,
    scratch: Scratch<P>,
}

struct Scratch<P> {
    touched: Vec<Touched>,
    changes: Vec<Change<P>>,
    /// The first word of each chunk of a rebuild.
    cuts: Vec<usize>,
    intakes: Pool<Intake<P>>,
}

/// A word of rows with something to look at.
struct Touched {
    word: usize,
    before: u64,
    /// The rows that no longer match.
    gone: u64,
    /// The rows that are new, or may have new values.
    to_read: u64,
}

impl<P: Point, X: Carried> Index<P, X> {
    pub(super) fn new(layout: GridLayout<P::Coord>) -> Self {
        let (touched, changes, cuts, intakes) = Default::default();
        let scratch = Scratch { touched, changes, cuts, intakes };
        let (columns, pending, members, points, carried) = Default::default();
        let snapshot = CellSnapshot::unbuilt(layout);
        Self { snapshot, columns, pending, members, points, carried, is_built: false, scratch }
    }

    pub(super) fn refresh<S: GridSource<Point = P, Carried = X>>(
        &mut self,
        view: &S::View<'_, '_>,
    ) {
        let end = S::end(view);
        assert!(
            u32::try_from(end).is_ok(),
            "a grid's archetypes have at most {} rows in all",
            u32::MAX
        );
        let was_built = mem::take(&mut self.is_built);
        self.pending.suspects_all |= !was_built;
        self.find_touched::<S>(view, end);

        let budget = self.snapshot.change_budget();
        // With many carried values to take over, it is quicker to copy all values than to edit
        // their cells.
        let to_read = self.scratch.touched.iter().map(|it| it.to_read.count_ones() as usize);
        let gathers_all = !X::IS_EMPTY && to_read.sum::<usize>() > budget / 2;
        let (budget, edits_unmoved) = (was_built.then_some(budget), !X::IS_EMPTY && !gathers_all);
        let are_few = self.take_over(&|slot| S::read(view, slot), budget, edits_unmoved);
        self.apply(are_few, gathers_all);
        self.pending.clear();
        self.is_built = true;
    }

    /// Brings the members up to date, and lists the words that may differ in any way.
    fn find_touched<S: GridSource>(&mut self, view: &S::View<'_, '_>, end: usize) {
        let Self { pending, members, scratch: Scratch { touched, .. }, .. } = self;
        touched.clear();
        members.grow(end);
        let mut touch = |word: usize, before: u64, now: u64, suspects: u64| {
            let (gone, to_read) = (before & !now, now & (!before | suspects));
            if gone | to_read != 0 {
                touched.push(Touched { word, before, gone, to_read });
                members.store_word(word, now);
            }
        };
        if !pending.has_other_rows && !pending.suspects_all {
            for (word, suspects) in pending.suspects.words_in(ALL_WORDS) {
                touch(word, members.word(word), members.word(word), suspects);
            }
            return;
        }
        let all = if pending.suspects_all { u64::MAX } else { 0 };
        for block in 0..members.reach().div_ceil(BLOCK) {
            for word in ones(block, S::summary(view, block) | members.summary(block)) {
                let now = word_of::<S>(view, word);
                touch(word, members.word(word), now, all | pending.suspects.word(word));
            }
        }
        members.trim(end);
    }

    /// Takes over the values of the touched rows. It lists their changes until the budget runs out,
    /// and returns whether all changes were within the budget.
    #[inline(never)]
    fn take_over(
        &mut self,
        read: &impl Fn(usize) -> (P, X),
        mut budget: Option<usize>,
        edits_unmoved: bool,
    ) -> bool {
        let Self { snapshot, points, carried, scratch: Scratch { touched, changes, .. }, .. } =
            self;
        changes.clear();
        let last = touched.iter().rev().find_map(|it| ones(it.word, it.to_read).next_back());
        if let Some(last) = last.filter(|&last| last >= points.len()) {
            let (point, values) = read(last);
            points.resize(last + 1, point);
            carried.resize(last + 1, values);
        }
        let (points, carried) = (&mut points[..], &mut carried[..]);
        let mut words = touched.iter();
        while let Some(limit) = budget
            && let Some(&Touched { word, before, gone, to_read }) = words.next()
        {
            // A pass of its own over the next words, so that their cache misses overlap.
            if words.len().is_multiple_of(AHEAD) {
                for &Touched { word, gone, to_read, .. } in words.clone().take(AHEAD) {
                    let slot = word * WORD + (gone | to_read).trailing_zeros() as usize;
                    black_box((points[slot], (to_read & bit(slot) != 0).then(|| read(slot).0)));
                }
            }
            for slot in ones(word, gone) {
                snapshot.plan(slot as u32, Some(points[slot]), None, changes);
            }
            for slot in ones(word, to_read) {
                let old = (before & bit(slot) != 0).then_some(points[slot]);
                (points[slot], carried[slot]) = read(slot);
                if changes.len() <= limit
                    && (edits_unmoved || old.is_none_or(|old| bits(old) != bits(points[slot])))
                {
                    snapshot.plan(slot as u32, old, Some(points[slot]), changes);
                }
            }
            budget = budget.filter(|_| changes.len() <= limit);
        }
        for &Touched { word, to_read, .. } in words {
            let copy = |slot: usize| (points[slot], carried[slot]) = read(slot);
            match to_read {
                u64::MAX => (word * WORD..(word + 1) * WORD).for_each(copy),
                _ => ones(word, to_read).for_each(copy),
            }
        }
        budget.is_some()
    }

    fn apply(&mut self, are_few: bool, gathers_all: bool) {
        let mut copies = Copies { columns: &mut self.columns, rows: &self.carried };
        let is_edited = are_few && self.snapshot.edit(&mut self.scratch.changes, &mut copies);
        if !is_edited {
            self.rebuild();
        }
        let CellSnapshot { tree, lists, places, .. } = &mut self.snapshot;
        if !X::IS_EMPTY {
            places.truncate(lists.ids.len());
            places.extend(places.len() as u32..lists.ids.len() as u32);
            if !is_edited || gathers_all {
                for (_, run) in tree.cells.runs_from(0) {
                    X::gather(&mut self.columns, run.start, &self.carried, &lists.ids[run]);
                }
            }
        }
    }

    fn rebuild(&mut self) {
        let Self { snapshot, members, points, scratch: Scratch { cuts, intakes, .. }, .. } = self;
        cuts.clear();
        let mut room = 0;
        for (word, slots) in members.words_in(ALL_WORDS) {
            if room < WORD {
                cuts.push(word);
                room = CHUNK;
            }
            room -= slots.count_ones() as usize;
        }
        let (layout, is_parallel) = (snapshot.layout, is_worth_threads(cuts.len() * CHUNK - room));
        snapshot.chunks.resize_with(snapshot.chunks.len().max(cuts.len()), Chunk::default);
        let fill = |chunk: &mut [Chunk<P>], at: usize| {
            intakes.with(|intake| {
                intake.clear();
                for (word, slots) in
                    members.words_in(cuts[at]..*cuts.get(at + 1).unwrap_or(&usize::MAX))
                {
                    if slots == u64::MAX {
                        intake.ids.extend((word * WORD) as u32..((word + 1) * WORD) as u32);
                        intake.points.extend_from_slice(&points[word * WORD..][..WORD]);
                    } else {
                        intake.ids.extend(ones(word, slots).map(|slot| slot as u32));
                        intake.points.extend(ones(word, slots).map(|slot| points[slot]));
                    }
                }
                chunk[0].fill(&layout, intake, is_parallel);
            });
        };
        threads::for_pieces(is_parallel, (&mut snapshot.chunks[..cuts.len()], 0), 1, &fill);
        snapshot.merge_chunks(cuts.len(), is_parallel);
    }
}

/// Unlike the coordinates, their bits tell the two zeros apart, and a NaN equals itself.
#[inline(always)]
fn bits(point: impl Point) -> [u64; 3] {
    point.xyz().map(|value| Into::<f64>::into(value).to_bits())
}
