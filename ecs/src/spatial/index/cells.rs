//! Where the entries of each of a layout's cells are.

use std::ops::Range;

/// The cells of a loose segment. More would make an edit move more entries, and fewer would cut searches
/// into more runs.
const SEGMENT: usize = 8;
/// A cell's segment is its number shifted right by one of these.
const LOOSE: u32 = SEGMENT.ilog2();
const TIGHT: u32 = crate::spatial::MAX_CELLS.ilog2() + 1;

type Segment = [u32; SEGMENT + 2];

/// The cells are in *segments*, in each of which the entries follow each other with no gap.
///
/// A rebuild leaves one *tight* segment. For edits that is cut into *loose* segments, which have room to
/// grow and may lie in any order. Two loose segments never touch.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    /// For each segment: the start of each cell, the end of the last cell, and the end of the
    /// segment's room.
    starts: Vec<u32>,
    is_loose: bool,
    count: usize,
}

impl Cells {
    /// Makes one tight segment, and returns the start of each cell for the caller to fill in.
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
    pub(crate) fn pieces(&self, cells: Range<usize>) -> Pieces {
        Pieces { cells, shift: self.shift() }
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

    /// Cuts a tight segment into loose ones, and says which entries to move where. The last segment
    /// moves first, so that no entry is overwritten.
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

    /// Whether a cell's loose segment can take `more` entries, and still not touch the next segment.
    #[inline(always)]
    pub(super) fn has_room(&mut self, cell: usize, more: usize) -> bool {
        let segment = self.segment_mut(cell);
        more < (segment[SEGMENT + 1] - segment[SEGMENT]) as usize
    }

    /// Changes the length of a cell in a loose segment.
    #[inline(always)]
    pub(super) fn grow(&mut self, cell: usize, by: i32) {
        let nth = (cell % SEGMENT) as u32;
        // Over all cells of the segment, so that the loop is a few vector instructions and no branch.
        for (before, start) in (0..).zip(&mut self.segment_mut(cell)[1..=SEGMENT]) {
            *start = start.wrapping_add_signed(if before >= nth { by } else { 0 });
        }
    }
}

/// A range of cells, cut at each multiple of `1 << shift`.
pub(crate) struct Pieces {
    cells: Range<usize>,
    shift: u32,
}

impl Pieces {
    /// For cells whose entries follow each other with no gap.
    #[inline(always)]
    pub(super) fn tight(cells: Range<usize>) -> Self {
        Self { cells, shift: TIGHT }
    }
}

impl Iterator for Pieces {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let Range { start, end } = self.cells;
        self.cells.start = end.min(((start >> self.shift) + 1) << self.shift);
        (start < self.cells.start).then_some(start..self.cells.start)
    }
}
