//! Finding the matching slots of a view, in rising order.

use std::ops::Range;

use super::term::word_of;
use super::{Source, Term};
use crate::storage::FlagBuffers;
use crate::storage::bits::{LINE, Ones, WORD, bits_within, low_bits, ones, run_len};

/// A word is taken as runs if its runs average this many rows, and bit by bit if not.
const WORTHWHILE_RUN: u32 = 12;

pub(super) enum Piece {
    Run(Range<usize>),
    /// A full word, from this slot on. A loop of known length needs fewer checks than a run's.
    Word(usize),
    /// Never in the last word of a table, if that is short, so that a `focus` always has 64 rows.
    Scattered(Ones),
    /// Some words, and the number of their matches, whose values lie side by side.
    Packed(Range<usize>, usize),
}

impl Piece {
    /// A slot in the piece's first word.
    #[inline(always)]
    pub(super) fn first_slot(&self) -> usize {
        match self {
            Self::Run(slots) => slots.start,
            Self::Word(base) => *base,
            Self::Scattered(slots) => slots.base,
            Self::Packed(words, _) => words.start * WORD,
        }
    }

    /// Its rows and their number, unless it is scattered.
    #[inline(always)]
    pub(super) fn into_run<'w, 'q, T: Term>(
        self,
        view: &mut T::View<'w, 'q>,
        buffers: &mut FlagBuffers<'q>,
    ) -> (T::Run<'w, 'q>, usize) {
        let slots = match self {
            Self::Run(slots) => slots,
            Self::Word(base) => base..base + WORD,
            Self::Packed(words, len) if const { T::SHAPE.packs } => {
                return (T::packed_run(view, words, len), len);
            }
            Self::Packed(..) | Self::Scattered(_) => unreachable!(),
        };
        let len = run_len(&slots);
        // This rules out a payload's empty slice, which LLVM must take to overlap every other.
        assert!(len > 0);
        (T::run(view, slots, buffers), len)
    }
}

#[inline(always)]
fn any(words: [u64; LINE]) -> u64 {
    words.into_iter().fold(0, |any, word| any | word)
}

pub(crate) struct Walk {
    /// The matches left in the current word.
    pub(super) word: Ones,
    /// The words left in the current block that may have matches.
    candidates: Ones,
    /// The words of the later blocks.
    ahead: Range<usize>,
}

impl Walk {
    /// `slots` starts at the start of a word, and ends at the end of one or past the last match.
    #[inline(always)]
    pub(crate) fn new(slots: Range<usize>) -> Self {
        let ahead = slots.start / WORD..slots.end.div_ceil(WORD);
        Self { word: Ones::default(), candidates: Ones::default(), ahead }
    }

    /// Moves on to the next word with a match, and returns whether there is one.
    #[inline(always)]
    pub(super) fn advance<T: Term>(&mut self, view: &T::View<'_, '_>) -> bool {
        loop {
            if let Some(word) = self.candidates.next() {
                self.word = ones(word, word_of::<T>(view, word));
                if self.word.mask != 0 {
                    return true;
                }
                if !cfg!(debug_assertions) && word % LINE == 0 {
                    self.skip_empty_lines::<T>(view, word);
                }
            } else if self.ahead.start < self.ahead.end {
                let block = self.ahead.start / WORD;
                let wanted = bits_within(&self.ahead, block * WORD);
                self.candidates = ones(block, T::summary(view, block) & wanted);
                self.ahead.start = (block + 1) * WORD;
            } else {
                return false;
            }
        }
    }

    /// Two sets can each have members in every word and yet share no row, so their summaries rule out nothing.
    #[inline(always)]
    fn skip_empty_lines<T: Term>(&mut self, view: &T::View<'_, '_>, mut word: usize) {
        while word < self.candidates.base + WORD {
            if any(T::words::<LINE>(view, word)) != 0 {
                break;
            }
            word += LINE;
        }
        self.candidates.mask &= !low_bits(word - self.candidates.base);
    }

    /// The slots after the current word that have not been looked at.
    pub(super) fn rest(&self) -> Range<usize> {
        let next = self.candidates.clone().next().unwrap_or(self.ahead.start);
        next.min(self.ahead.end) * WORD..self.ahead.end * WORD
    }

    #[inline(always)]
    pub(crate) fn next_slot<T: Term>(&mut self, view: &T::View<'_, '_>) -> Option<usize> {
        if self.word.mask == 0 && !self.advance::<T>(view) {
            return None;
        }
        self.word.next()
    }

    /// The next consecutive matches. With `joins` the run goes on into the following words.
    #[inline(always)]
    pub(super) fn next_run<T: Term>(
        &mut self,
        view: &T::View<'_, '_>,
        joins: bool,
    ) -> Option<Range<usize>> {
        if self.word.mask == 0 && !self.advance::<T>(view) {
            return None;
        }
        let start = self.word.base + self.word.mask.trailing_zeros() as usize;
        let mut end = start;
        loop {
            let first = end - self.word.base;
            let len = (self.word.mask >> first).trailing_ones() as usize;
            self.word.mask &= !low_bits(first + len);
            end += len;
            if !joins || first + len < WORD {
                return Some(start..end);
            }
            end = self.skip_full_words::<T>(view, end / WORD..self.ahead.end) * WORD;
            if !self.advance::<T>(view) || self.word.base != end {
                return Some(start..end);
            }
        }
    }

    /// Moves past the full words at the start of `words`, and returns the next word. Most of a long run
    /// is found here, with no summary read and no bits counted.
    #[inline(always)]
    fn skip_full_words<T: Term>(&mut self, view: &T::View<'_, '_>, words: Range<usize>) -> usize {
        let mut word = words.start;
        while word + LINE <= words.end && T::is_full_line(view, word) {
            word += LINE;
        }
        while word < words.end && word_of::<T>(view, word) == u64::MAX {
            word += 1;
        }
        self.candidates.mask &= !low_bits(word - self.candidates.base);
        self.ahead.start = self.ahead.start.max(word);
        word
    }

    /// Between blocks: the next block that has matches, if that block is packed.
    #[inline(always)]
    pub(super) fn next_packed<T: Term>(&mut self, view: &T::View<'_, '_>) -> Option<Piece> {
        while self.word.mask | self.candidates.mask == 0 && self.ahead.start < self.ahead.end {
            let block = self.ahead.start / WORD;
            let words = self.ahead.start..self.ahead.end.min((block + 1) * WORD);
            let len =
                if T::summary(view, block) == 0 { 0 } else { T::packed_len(view, words.clone())? };
            self.ahead.start = words.end;
            if len > 0 {
                return Some(Piece::Packed(words, len));
            }
        }
        None
    }

    #[inline(always)]
    pub(super) fn next_piece<T: Source>(
        &mut self,
        view: &T::View<'_, '_>,
        joins: bool,
    ) -> Option<Piece> {
        if const { T::SHAPE.packs }
            && let Some(piece) = self.next_packed::<T>(view)
        {
            return Some(piece);
        }
        if self.word.mask == 0 && !self.advance::<T>(view) {
            return None;
        }
        let Ones { base, mask } = self.word;
        if !joins && mask == u64::MAX {
            self.word.mask = 0;
            let rest = base / WORD..self.ahead.end.min(self.candidates.base + WORD);
            if const { T::SHAPE.paged && !T::SHAPE.is_flagged() }
                && T::is_adjacent(view, rest.clone())
            {
                return Some(Piece::Run(base..self.skip_full_words::<T>(view, rest) * WORD));
            }
            Some(Piece::Word(base))
        } else if base + WORD <= T::end(view)
            // Each run would load and store the whole word's flags.
            && (!joins && const { T::SHAPE.is_flagged() && T::SHAPE.may_test_every_row() }
                || mask.count_ones() < WORTHWHILE_RUN * (mask & !(mask << 1)).count_ones())
        {
            self.word.mask = 0;
            Some(Piece::Scattered(Ones { base, mask }))
        } else {
            self.next_run::<T>(view, joins).map(Piece::Run)
        }
    }
}
