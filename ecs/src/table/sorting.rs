//! Keeping a table in the order of a key, by sorting a small share of it in each run.
//!
//! Windows of three widths take turns, as in a Shell sort: a wide one brings a row near its place, and a narrow
//! one does the rest. Rows keep to their groups' slots.

use std::iter::StepBy;
use std::mem;
use std::ops::Range;

use super::{NONE, Remap, Table};
use crate::storage::bits::{WORD, bits_within, ones};

/// A window has one in this many of a table's words ..
const SHARE: usize = 128;
/// .. or this many.
const MIN_WORDS: usize = 4;
/// The distances between a window's words, in turn. The first stands for the widest that fits.
const STRIDES: [usize; 3] = [usize::MAX, 8, 1];
/// A row stays if it is this share of its window from its place, so that one newcomer does not move them all.
const LEEWAY: usize = 256;

#[derive(Clone, Copy)]
pub struct SortedRow {
    /// Orders the sets of groups as a regroup does.
    class: u32,
    pub(crate) key: u64,
    pub(crate) slot: u32,
}

impl SortedRow {
    #[inline]
    fn new(table: &Table, groups: &[Vec<usize>], slot: usize) -> Self {
        let is_in =
            |group: &Vec<usize>| group.iter().all(|&at| table.members[at].set.contains(slot));
        let rank =
            groups.iter().fold(0, |rank, group| rank << 1 | (rank & 1 ^ u32::from(is_in(group))));
        Self { class: !rank, key: 0, slot: slot as u32 }
    }
}

/// Memory for one window.
#[derive(Default)]
pub(crate) struct Window {
    pub(crate) rows: Vec<SortedRow>,
    /// For each place in the window, the one whose row is to come there.
    sources: Vec<u32>,
    /// The rows' keys with their places, and then the places of the rows that move.
    sorted: Vec<(u64, u32)>,
}

/// The words of a table's `sweep`th window. The first is all of them.
fn words(sweep: u32, len: usize) -> StepBy<Range<usize>> {
    let all = len.div_ceil(WORD);
    let Some(sweep) = (sweep as usize).checked_sub(1) else { return (0..all).step_by(1) };
    let size = all.div_ceil(SHARE).max(MIN_WORDS);
    let parts = all.div_ceil(size).max(1);
    let (turn, stride) = (sweep / STRIDES.len(), STRIDES[sweep % STRIDES.len()].min(parts));
    let (span, spans) = (size * stride, parts.div_ceil(stride));
    let (round, nth) = (turn / (spans * stride), turn % (spans * stride));
    // Every other round lies across the borders of the last.
    let start = nth % spans * span + if spans > 1 { round % 2 * (span / 2) } else { 0 };
    (start + nth / spans..all.min(start + span)).step_by(stride)
}

impl Window {
    /// Lists the rows of the table's next window that a cleanup would leave where they are.
    pub(crate) fn open(&mut self, table: &mut Table, groups: &[Vec<usize>]) {
        let kept = 0..table.rows.live_count();
        let slots = words(table.order.sweeps, kept.end).flat_map(|word| {
            ones(word, table.rows.live_word(word) & bits_within(&kept, word * WORD))
        });
        self.rows.clear();
        slots.for_each(|slot| self.rows.push(SortedRow::new(table, groups, slot)));
        let order = &mut table.order;
        if !kept.is_empty() {
            order.sweeps = order.sweeps.checked_add(1).unwrap_or(1);
        }
    }

    /// Lists the rows that a cleanup moves into the holes.
    pub(crate) fn open_on_fillers(
        &mut self,
        table: &Table,
        groups: &[Vec<usize>],
        cleanup: &Remap,
    ) {
        self.rows.clear();
        self.rows.extend(
            cleanup.swaps.iter().map(|&(_, slot)| SortedRow::new(table, groups, slot as usize)),
        );
    }

    /// Gives them the holes in the order of their keys. They move anyway, so this is free.
    pub(crate) fn refill(&mut self, cleanup: &mut Remap) {
        self.rows.sort_unstable_by_key(|row| (row.class, row.key, row.slot));
        cleanup.swaps.iter_mut().zip(&self.rows).for_each(|((_, filler), row)| *filler = row.slot);
    }

    /// Adds the swaps that sort the rows, now that they have their keys. Unless `is_exact`, a row that is
    /// nearly in its place stays, and the others share out their slots.
    pub(crate) fn plan(&mut self, is_exact: bool, remap: &mut Remap) {
        // A stable sort would allocate.
        self.rows.sort_unstable_by_key(|row| (row.class, row.slot));
        let leeway = if is_exact { 0 } else { self.rows.len() / LEEWAY };
        let Self { rows, sources, sorted } = self;
        for alike in rows.chunk_by(|a, b| a.class == b.class) {
            sorted.clear();
            sorted.extend(alike.iter().map(|row| row.key).zip(0..));
            sorted.sort_unstable_by_key(|&(key, place)| u128::from(key) << 32 | u128::from(place));
            let mut rank = 0_usize..;
            sorted.retain(|&(_, place)| {
                rank.next().is_some_and(|it| it.abs_diff(place as usize) > leeway)
            });

            sources.clear();
            sources.extend(0..alike.len() as u32);
            sorted.iter().for_each(|&(_, place)| sources[place as usize] = NONE);
            let vacated = sources.iter_mut().filter(|source| **source == NONE);
            vacated.zip(&*sorted).for_each(|(source, &(_, place))| *source = place);

            for start in 0..sources.len() {
                let mut here = start;
                loop {
                    let from = mem::replace(&mut sources[here], here as u32) as usize;
                    if from == start {
                        break;
                    }
                    remap.swaps.push((alike[here].slot, alike[from].slot));
                    here = from;
                }
            }
        }
    }
}
