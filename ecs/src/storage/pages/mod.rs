//! A value for some slots, in blocks that keep few values side by side and many at their slots.
//!
//! Soundness rests on this folder and the arithmetic of `bits`. Each block records for itself which
//! places are filled, and each view which slots it may touch; every access checks both.

mod block;
mod places;
#[cfg(test)]
mod tests;
mod view;

use std::marker::PhantomData;
use std::mem;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use self::block::Block;
use self::places::{Common, SparePages};
use self::view::Window;
pub use self::view::{PagesMut, PagesRef};
use crate::storage::bits::{BLOCK, WORD, bits_within, is_oversized, ones};

/// A column is small if a place for each of its slots takes at most this many bytes.
const SMALL: usize = 16 << 10;

pub struct Pages<T> {
    blocks: Vec<Block<T>>,
    /// Views can put values into the slots below this one.
    reach: usize,
    /// Whether any block may need a `tidy`, and not only the ragged ones.
    is_untidy: bool,
    common: Common<T>,
    /// A block is `Send` and `Sync` whatever it holds.
    owns: PhantomData<T>,
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        let common = Common { spare: SparePages::new(), ragged_blocks: Vec::new() };
        Self { blocks: Vec::new(), reach: 0, is_untidy: false, common, owns: PhantomData }
    }
}

impl<T: Clone> Clone for Pages<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.copy_with(source, T::clone);
    }
}

impl<T> Pages<T> {
    /// Lets views reach the first `slots` slots. It allocates no places.
    #[inline]
    pub(crate) fn grow(&mut self, slots: usize) {
        if slots > self.reach {
            self.extend_reach(slots.next_multiple_of(WORD));
        }
    }

    #[cold]
    fn extend_reach(&mut self, slots: usize) {
        // A column that was small may be so no longer.
        self.is_untidy |= self.is_small();
        self.add_blocks(slots.div_ceil(BLOCK));
        for at in self.reach / BLOCK..slots.div_ceil(BLOCK) {
            self.blocks[at].grow((slots / WORD - at * WORD).min(WORD));
        }
        self.reach = slots;
    }

    fn is_small(&self) -> bool {
        matches!(&self.blocks[..], [only] if only.reach() * size_of::<T>() <= SMALL)
    }

    /// Adds empty blocks until there are at least `len`.
    #[cold]
    fn add_blocks(&mut self, len: usize) {
        if len > self.blocks.len() {
            // A `Vec` would start with room for four, and most tables need one.
            self.blocks.reserve_exact(len.next_power_of_two() - self.blocks.len());
            self.blocks.resize_with(len, Block::empty);
            self.common.ragged_blocks.resize_with(len.div_ceil(WORD), AtomicU64::default);
        }
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, slot: usize, value: T) {
        let block = match self.blocks.get_mut(slot / BLOCK) {
            Some(block) => block,
            None => {
                self.add_blocks(slot / BLOCK + 1);
                &mut self.blocks[slot / BLOCK]
            }
        };
        block.put(slot, value, &mut self.common.spare);
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, slot: usize) -> Option<T> {
        let value = self.blocks.get_mut(slot / BLOCK)?.take(slot)?;
        self.is_untidy = true;
        Some(value)
    }

    /// Packs what views added and removed, and the blocks that have become sparse.
    #[inline]
    pub(crate) fn tidy(&mut self) {
        let (is_small, is_untidy) = (self.is_small(), mem::take(&mut self.is_untidy));
        let Common { spare, ragged_blocks } = &mut self.common;
        for (word, ragged) in ragged_blocks.iter_mut().enumerate() {
            let blocks = mem::take(ragged.get_mut()) | if is_untidy { u64::MAX } else { 0 };
            for at in ones(word, blocks & bits_within(&(0..self.blocks.len()), word * WORD)) {
                *ragged.get_mut() |=
                    u64::from(self.blocks[at].tidy(is_small, spare)) << (at % WORD);
            }
        }
    }

    /// Makes the blocks paged, so that a word's consecutive values stay adjacent whatever views add.
    /// It is for views after which no `tidy` can follow.
    pub(crate) fn spread(&mut self) {
        self.is_untidy = true;
        self.blocks.iter_mut().for_each(|block| block.make_paged(&mut self.common.spare));
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        for word in len / WORD..self.blocks.len() * WORD {
            let beyond =
                self.blocks[word / WORD].filled(word) & !bits_within(&(0..len), word * WORD);
            ones(word, beyond).for_each(|slot| drop(self.as_mut().take(slot)));
        }
        if is_oversized(self.blocks.len() * BLOCK, len) {
            self.blocks.truncate(len.div_ceil(BLOCK));
            self.reach = self.reach.min(len);
        }
        self.tidy();
    }

    pub(crate) fn for_each_mut(&mut self, mut visit: impl FnMut(&mut T)) {
        self.blocks.iter_mut().for_each(|block| block.for_each_mut(&mut visit));
    }

    /// Replaces all values with what `clone` makes of the values of `source`.
    pub(crate) fn copy_with(&mut self, source: &Self, clone: impl Fn(&T) -> T) {
        if mem::needs_drop::<T>() {
            self.truncate(0);
        }
        self.add_blocks(source.blocks.len());
        self.is_untidy = true;
        let spare = &mut self.common.spare;
        self.blocks.iter_mut().for_each(|block| block.forget_all(spare));
        for (block, from) in self.blocks.iter_mut().zip(&source.blocks) {
            // SAFETY: `source` is shared, so it has no view that writes.
            unsafe { block.copy_with(from, &clone, spare) };
        }
    }

    /// Gives back the memory of the blocks that have no values.
    pub(crate) fn release_empty_blocks(&mut self) {
        self.tidy();
        self.blocks.iter_mut().filter(|block| block.is_empty()).for_each(Block::release_places);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.tidy();
        let last = self.blocks.iter().rposition(|block| !block.is_empty());
        self.blocks.truncate(last.map_or(0, |last| last + 1));
        self.blocks.iter_mut().for_each(|block| block.shrink_to_fit(&mut self.common.spare));
        self.reach = 0;
        self.blocks.shrink_to_fit();
        self.common.spare = SparePages::new();
        self.common.ragged_blocks.truncate(self.blocks.len().div_ceil(WORD));
        self.common.ragged_blocks.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.blocks.capacity() * size_of::<Block<T>>()
            + self.blocks.iter().map(Block::bytes).sum::<usize>()
            + self.common.ragged_blocks.capacity() * size_of::<u64>()
            + self.common.spare.bytes()
    }

    #[inline(always)]
    pub(crate) fn as_ref(&self) -> PagesRef<'_, T> {
        PagesRef(Window::new(&self.blocks, &self.common), PhantomData)
    }

    #[inline(always)]
    pub(crate) fn as_mut(&mut self) -> PagesMut<'_, T> {
        PagesMut(Window::new(&self.blocks, &self.common), PhantomData)
    }

    /// # Safety
    /// `self` was borrowed mutably for as long as the view lives, and nothing else uses these slots. No
    /// other thread puts or takes in their words.
    #[inline(always)]
    pub(super) unsafe fn window(&self, slots: Range<usize>) -> PagesMut<'_, T> {
        PagesMut(Window::new(&self.blocks, &self.common).within(slots), PhantomData)
    }
}
