//! Bringing a grid up to date: by its changes if they are few, and else by a rebuild.

use std::hint::black_box;
use std::mem;
use std::ops::Range;

use super::notice::Notice;
use super::source::GridSource;
use crate::bits::{ALL_WORDS, WORD, bit, ones};
use crate::query::word_of;
use crate::spatial::index::carried::Carried;
use crate::spatial::index::edit::{Alongside, Change};
use crate::spatial::index::sort::{CHUNK, Chunk, Intake, is_worth_threads};
use crate::spatial::{CellSnapshot, GridLayout, Point};
use crate::threads::{self, Pool};

/// A snapshot of a query's rows, whose ids are their slots, and what it takes to keep it fresh.
pub(super) struct Index<P: Point, X: Carried> {
    pub(super) snapshot: CellSnapshot<P>,
    /// Aligned with the snapshot's entries.
    pub(super) columns: X::Columns,
    pub(super) notice: Notice,
    /// The rows as the snapshot has them, by slot. A value means nothing where its bit is clear.
    members: Vec<u64>,
    points: Vec<P>,
    carried: Vec<X>,
    /// If not, the snapshot does not match those: it is new, or user code panicked.
    is_built: bool,
    touched: Vec<Touched>,
    changes: Vec<Change<P>>,
    intakes: Pool<Intake<P>>,
}

/// A word of rows with something to look at.
struct Touched {
    word: usize,
    /// The rows that matched, and those that do.
    before: u64,
    now: u64,
    /// Those that are new, or may have new values.
    to_read: u64,
}

/// The words whose cache misses overlap.
const AHEAD: usize = 32;

/// What an update has found so far.
struct Findings {
    /// There is no point in listing more changes than this.
    budget: usize,
    needs_rebuild: bool,
    /// Whether so many carried values may have changed that all are copied again.
    gathers_all: bool,
}

impl<P: Point, X: Carried> Index<P, X> {
    pub(super) fn new(layout: GridLayout<P::Coord>) -> Self {
        let (columns, notice, members, points, carried, is_built, touched, changes, intakes) =
            Default::default();
        let snapshot = CellSnapshot::unbuilt(layout);
        Self {
            snapshot,
            columns,
            notice,
            members,
            points,
            carried,
            is_built,
            touched,
            changes,
            intakes,
        }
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
        let mut found = self.begin();
        let Self { notice, members, touched, .. } = self;
        let all = if notice.suspects_all { u64::MAX } else { 0 };
        let mut touch = |word: usize, before: u64, now: u64, suspects: u64| {
            let to_read = now & (!before | suspects);
            if to_read | before & !now != 0 {
                touched.push(Touched { word, before, now, to_read });
            }
        };
        if notice.has_other_rows || notice.suspects_all {
            members.resize(members.len().max(end.div_ceil(WORD)), 0);
            for (word, before) in members.iter_mut().enumerate() {
                let now = word_of::<S>(view, word);
                touch(word, mem::replace(before, now), now, all | notice.suspects.word(word));
            }
            members.truncate(end.div_ceil(WORD));
        } else {
            for (word, suspects) in notice.suspects.words_in(0..members.len()) {
                touch(word, members[word], members[word], suspects);
            }
        }
        self.compare(&|slot| S::read(view, slot), &mut found);
        self.finish(found);
    }

    fn begin(&mut self) -> Findings {
        let needs_rebuild = !mem::take(&mut self.is_built);
        self.notice.suspects_all |= needs_rebuild;
        self.touched.clear();
        self.changes.clear();
        let budget = self.snapshot.change_budget();
        let suspects =
            self.notice.suspects.words_in(ALL_WORDS).map(|it| it.1.count_ones() as usize);
        let gathers_all =
            !X::IS_EMPTY && (self.notice.suspects_all || suspects.sum::<usize>() > budget / 4);
        Findings { budget, needs_rebuild, gathers_all }
    }

    /// Takes over the values of the touched rows, and lists the changes that they make.
    #[inline(never)]
    fn compare(&mut self, read: &impl Fn(usize) -> (P, X), found: &mut Findings) {
        let Self { snapshot, points, carried, touched, changes, .. } = self;
        if let Some(last) =
            touched.iter().rev().find_map(|it| ones(it.word, it.to_read).next_back())
            && last >= points.len()
        {
            let (point, values) = read(last);
            points.resize(last + 1, point);
            carried.resize(last + 1, values);
        }
        let (points, carried) = (&mut points[..], &mut carried[..]);
        for words in touched.chunks(AHEAD) {
            if found.needs_rebuild {
                let slots = words.iter().flat_map(|it| ones(it.word, it.to_read));
                slots.for_each(|slot| (points[slot], carried[slot]) = read(slot));
                continue;
            }
            for it in words {
                let slot =
                    it.word * WORD + (it.to_read | it.before ^ it.now).trailing_zeros() as usize;
                black_box((points[slot], (it.to_read & bit(slot) != 0).then(|| read(slot).0)));
            }
            for &Touched { word, before, now, to_read } in words {
                for slot in ones(word, before & !now) {
                    snapshot.plan(slot as u32, Some(points[slot]), None, changes);
                }
                for slot in ones(word, to_read) {
                    let old = (before & bit(slot) != 0).then_some(points[slot]);
                    (points[slot], carried[slot]) = read(slot);
                    let has_moved = old.is_none_or(|old| bits(old) != bits(points[slot]));
                    if has_moved || !X::IS_EMPTY && !found.gathers_all {
                        snapshot.plan(slot as u32, old, Some(points[slot]), changes);
                    }
                }
            }
            found.needs_rebuild = changes.len() > found.budget;
        }
    }

    fn finish(&mut self, found: Findings) {
        let mut alongside = Copies { columns: &mut self.columns, rows: &self.carried };
        let is_edited =
            !found.needs_rebuild && self.snapshot.edit(&mut self.changes, &mut alongside);
        if !is_edited {
            self.rebuild();
        }
        let CellSnapshot { tree, lists, places, .. } = &mut self.snapshot;
        if !X::IS_EMPTY {
            places.truncate(lists.ids.len());
            places.extend(places.len() as u32..lists.ids.len() as u32);
            if !is_edited || found.gathers_all {
                for (_, run) in tree.cells.runs_from(0) {
                    X::gather(&mut self.columns, run.start, &self.carried, &lists.ids[run]);
                }
            }
        }
        self.notice.clear();
        self.is_built = true;
    }

    fn rebuild(&mut self) {
        const WORDS: usize = CHUNK / WORD;
        let Self { snapshot, members, points, intakes, .. } = self;
        let (count, layout) = (members.len().div_ceil(WORDS), snapshot.layout);
        snapshot.chunks.resize_with(count, Chunk::default);
        let is_parallel = is_worth_threads(members.iter().map(|it| it.count_ones() as usize).sum());
        threads::for_pieces(is_parallel, (&mut snapshot.chunks, 0), 1, &|chunk, at| {
            let words = (at * WORDS..).zip(&members[at * WORDS..]).take(WORDS);
            let slots = words.flat_map(|(word, &slots)| ones(word, slots));
            intakes.with(|intake| {
                intake.fill(&layout, slots.map(|slot| (slot as u32, points[slot])));
                chunk[0].fill(&layout, intake);
            });
        });
        snapshot.merge_chunks(count);
    }
}

/// Unlike the values, these tell the two zeros apart, and a NaN equals itself.
#[inline(always)]
fn bits(point: impl Point) -> [u64; 3] {
    point.xyz().map(|value| Into::<f64>::into(value).to_bits())
}

struct Copies<'a, X: Carried> {
    columns: &'a mut X::Columns,
    /// By slot.
    rows: &'a [X],
}

impl<X: Carried> Alongside for Copies<'_, X> {
    #[inline]
    fn shift(&mut self, from: Range<usize>, to: usize) {
        X::shift(self.columns, from, to);
    }

    #[inline]
    fn rewrite(&mut self, first: usize, slots: &[u32]) {
        X::gather(self.columns, first, self.rows, slots);
    }
}
