//! Finding the fullest page that has room, in constant time.

use crate::storage::bits::{WORD, bit};

/// A list of pages for each number of values that a page with room can have.
pub(super) struct Shelves {
    shelves: Vec<Vec<u32>>,
    /// A bit for each shelf that has a page.
    in_use: Vec<u64>,
    /// By page: its place on its shelf.
    positions: Vec<u32>,
}

impl Shelves {
    pub(super) fn new(page_size: usize) -> Self {
        let in_use = vec![0; page_size.div_ceil(WORD)];
        Self { shelves: vec![Vec::new(); page_size], in_use, positions: Vec::new() }
    }

    /// The fullest page with room.
    #[inline]
    pub(super) fn fullest(&self) -> Option<usize> {
        let word = self.in_use.iter().rposition(|&word| word != 0)?;
        let shelf = &self.shelves[word * WORD + self.in_use[word].ilog2() as usize];
        shelf.last().map(|&page| page as usize)
    }

    pub(super) fn an_empty_page(&self) -> Option<usize> {
        self.shelves[0].last().map(|&page| page as usize)
    }

    /// Files a page that holds `len` values. A full page is on no shelf.
    #[inline]
    pub(super) fn add(&mut self, page: usize, len: usize) {
        let Some(shelf) = self.shelves.get_mut(len) else { return };
        if page >= self.positions.len() {
            self.positions.resize(page + 1, 0);
        }
        self.positions[page] = shelf.len() as u32;
        shelf.push(page as u32);
        self.in_use[len / WORD] |= bit(len);
    }

    #[inline]
    pub(super) fn remove(&mut self, page: usize, len: usize) {
        let Some(shelf) = self.shelves.get_mut(len) else { return };
        let position = self.positions[page];
        self.positions[shelf[shelf.len() - 1] as usize] = position;
        shelf.swap_remove(position as usize);
        if shelf.is_empty() {
            self.in_use[len / WORD] &= !bit(len);
        }
    }
}
