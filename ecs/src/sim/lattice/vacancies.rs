//! The empty cells of a lattice. Which cell is drawn does not depend on how the cells came to be
//! empty.

use crate::sim::Dice;

/// Cells to a word, and to a block.
pub(super) const WORD: usize = u64::BITS as usize;
const BLOCK: usize = WORD * WORD;
/// After so many guesses the lattice is probably nearly full, and counting is quicker.
const GUESSES: usize = 16;

#[derive(Clone)]
pub(super) struct Vacancies {
    cells: usize,
    words: Vec<u64>,
    by_block: Vec<u32>,
}

#[inline]
pub(super) fn bit(cell: usize) -> u64 {
    1 << (cell % WORD)
}

impl Vacancies {
    pub(super) fn all(cells: usize) -> Self {
        let by_block =
            (0..cells).step_by(BLOCK).map(|first| BLOCK.min(cells - first) as u32).collect();
        let words = (0..cells)
            .step_by(WORD)
            .map(|first| u64::MAX >> (WORD - WORD.min(cells - first)))
            .collect();
        Self { cells, words, by_block }
    }

    /// Like `clone_from`, and reuses the memory.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.cells = source.cells;
        self.words.clone_from(&source.words);
        self.by_block.clone_from(&source.by_block);
    }

    pub(super) fn len(&self) -> usize {
        self.by_block.iter().sum::<u32>() as usize
    }

    #[inline]
    pub(super) fn contains(&self, cell: usize) -> bool {
        self.words[cell / WORD] & bit(cell) != 0
    }

    /// For each of 64 cells, whether it is empty, or whether it is not. Those past the last cell mean nothing.
    #[inline(always)]
    pub(super) fn bits_from<const EMPTY: bool>(&self, cell: usize) -> u64 {
        let (low, high) =
            (self.words[cell / WORD], self.words.get(cell / WORD + 1).copied().unwrap_or(0));
        let empty = ((u128::from(high) << WORD | u128::from(low)) >> (cell % WORD)) as u64;
        if EMPTY { empty } else { !empty }
    }

    /// This has no branch, since whether a cell empties is hard to predict.
    #[inline]
    pub(super) fn set(&mut self, cell: usize, is_empty: bool) {
        let gain = u32::from(is_empty).wrapping_sub(self.contains(cell).into());
        self.words[cell / WORD] ^= u64::from(gain & 1) << (cell % WORD);
        let count = &mut self.by_block[cell / BLOCK];
        *count = count.wrapping_add(gain);
    }

    #[inline(always)]
    pub(super) fn draw(&self, dice: &mut Dice) -> Option<usize> {
        for _ in 0..GUESSES {
            let cell = dice.range(0..self.cells);
            if self.contains(cell) {
                return Some(cell);
            }
        }
        let last = self.len().checked_sub(1)?;
        self.nth(dice.range(0..=last as u32))
    }

    #[cold]
    fn nth(&self, mut nth: u32) -> Option<usize> {
        let mut is_in = |count: u32| nth.checked_sub(count).map(|rest| nth = rest).is_none();
        let region = self.by_block.chunks(WORD).position(|counts| is_in(counts.iter().sum()))?;
        let block = (region * WORD..).find(|&block| is_in(self.by_block[block]))?;
        let word = (block * WORD..).find(|&word| is_in(self.words[word].count_ones()))?;
        let from_nth = (0..nth).fold(self.words[word], |bits, _| bits & (bits - 1));
        Some(word * WORD + from_nth.trailing_zeros() as usize)
    }
}
