//! Where the entries of each of a layout's cells are.

use std::ops::Range;

/// The cells of a loose segment. An edit moves half of one's entries, and a search may be cut in two.
const SEGMENT: usize = 8;
/// A cell's segment is its number shifted right by one of these.
const LOOSE: u32 = SEGMENT.ilog2();
const TIGHT: u32 = crate::spatial::MAX_CELLS.ilog2() + 1;

type Segment = [u32; SEGMENT + 2];

/// The cells are in *segments*, in each of which the entries follow each other with no gap.
///
/// A rebuild leaves one *tight* segment. For edits it is cut into *loose* ones, which have room to
/// grow and may lie in any order. Two of those never touch.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    /// For each segment: the start of each cell, the end of the last, and the end of its room.
    starts: Vec<u32>,
    is_loose: bool,
    count: usize,
}

impl Cells {
    /// Makes it tight, and returns the start of each cell for the caller to fill in.
    pub(super) fn restart(&mut self, count: usize, entries: usize) -> &mut [u32] {
        (self.count, self.is_loose) = (count, false);
        self.starts.resize(count + 1, 0);
        self.starts[count] = entries as u32;
        &mut self.starts[..count]
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(crate) fn is_loose(&self) -> bool {
        self.is_loose
    }

    #[inline(always)]
    fn shift(&self) -> u32 {
        if self.is_loose { LOOSE } else { TIGHT }
    }

    #[inline(always)]
    pub(crate) fn segment_of(&self, cell: usize) -> usize {
        cell >> self.shift()
    }

    /// The first cell after the segment of this one.
    #[inline(always)]
    fn segment_end(&self, cell: usize) -> usize {
        (self.segment_of(cell) + 1) << self.shift()
    }

    /// The entries of some cells of one segment.
    #[inline(always)]
    pub(crate) fn entries(&self, cells: Range<usize>) -> Range<usize> {
        let skipped = 2 * self.segment_of(cells.start);
        self.starts[skipped + cells.start] as usize..self.starts[skipped + cells.end] as usize
    }

    #[inline(always)]
    pub(crate) fn of(&self, cell: usize) -> Range<usize> {
        self.entries(cell..cell + 1)
    }

    /// Some cells, cut where their segments end.
    #[inline(always)]
    pub(crate) fn pieces(&self, mut cells: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let piece = cells.start..cells.end.min(self.segment_end(cells.start));
                cells.start = piece.end;
                (piece.start < piece.end).then_some(piece)
            },
        )
    }

    /// The entries of all cells from one on, as a run for each segment.
    pub(crate) fn runs_from(&self, cell: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.pieces(cell..self.count).map(|piece| (piece.start, self.entries(piece)))
    }

    /// The room that a segment with this many entries is given.
    pub(super) fn room_for(entries: usize) -> usize {
        if entries == 0 { 0 } else { entries + entries / 4 + 4 }
    }

    /// The room that `loosen` needs.
    pub(super) fn loose_room(&self) -> usize {
        let segments = (0..self.count).step_by(SEGMENT);
        let entries = |first: usize| self.entries(first..self.count.min(first + SEGMENT));
        segments.map(|first| Self::room_for(entries(first).len())).sum()
    }

    /// Cuts a tight segment into loose ones, and says which entries to move where. They go in turn
    /// from the last, so that none is overwritten.
    pub(super) fn loosen(&mut self, mut room: usize, mut shift: impl FnMut(Range<usize>, usize)) {
        let (segments, mut end) = (self.count.div_ceil(SEGMENT), self.starts[self.count]);
        self.starts.truncate(self.count);
        self.starts.resize(segments * (SEGMENT + 2), end);
        self.is_loose = true;
        for at in (0..segments).rev() {
            let mut segment: Segment = [end; _];
            segment[..SEGMENT].copy_from_slice(&self.starts[at << LOOSE..][..SEGMENT]);
            end = segment[0];
            room -= Self::room_for((segment[SEGMENT] - segment[0]) as usize);
            shift(segment[0] as usize..segment[SEGMENT] as usize, room);
            *self.segment_mut(at << LOOSE) = segment;
            let entries = self.segment_entries(at << LOOSE).len();
            self.move_segment(at << LOOSE, room..room + Self::room_for(entries));
        }
    }

    #[inline(always)]
    fn segment_mut(&mut self, cell: usize) -> &mut Segment {
        &mut self.starts.as_chunks_mut().0[cell >> LOOSE]
    }

    /// All entries of a cell's loose segment.
    #[inline(always)]
    pub(super) fn segment_entries(&self, cell: usize) -> Range<usize> {
        let first = cell >> LOOSE << LOOSE;
        self.entries(first..first + SEGMENT)
    }

    /// Gives a cell's loose segment another place.
    pub(super) fn move_segment(&mut self, cell: usize, room: Range<usize>) {
        let segment = self.segment_mut(cell);
        let first = segment[0];
        segment[..=SEGMENT]
            .iter_mut()
            .for_each(|start| *start = *start - first + room.start as u32);
        segment[SEGMENT + 1] = room.end as u32;
    }

    /// Whether a cell's loose segment can take this many more, and still not touch the next.
    #[inline(always)]
    pub(super) fn has_room(&mut self, cell: usize, more: usize) -> bool {
        let segment = self.segment_mut(cell);
        more < (segment[SEGMENT + 1] - segment[SEGMENT]) as usize
    }

    /// Changes the length of a cell in a loose segment.
    #[inline(always)]
    pub(super) fn grow(&mut self, cell: usize, by: i32) {
        let nth = (cell % SEGMENT) as u32;
        // Over all of them, so that it is a few vector instructions and no branch.
        for (before, start) in (0..).zip(&mut self.segment_mut(cell)[1..=SEGMENT]) {
            *start = start.wrapping_add_signed(if before >= nth { by } else { 0 });
        }
    }
}
