//! A set of numbers that remembers their order, and takes time to clear only for the numbers in it.

use fixedbitset::FixedBitSet;

use super::bits::{WORD, insert_growing};

#[derive(Default)]
pub struct OrderedSet {
    set: FixedBitSet,
    pub(crate) list: Vec<u32>,
}

impl OrderedSet {
    /// Returns whether the number is new.
    #[inline]
    pub(crate) fn insert(&mut self, number: u32) -> bool {
        let is_new = insert_growing(&mut self.set, number as usize);
        if is_new {
            self.list.push(number);
        }
        is_new
    }

    #[inline]
    pub(crate) fn contains(&self, number: u32) -> bool {
        self.set.contains(number as usize)
    }

    pub(crate) fn clear(&mut self) {
        if self.list.len() > self.set.len() / (4 * WORD) {
            self.set.clear();
            self.list.clear();
        }
        self.list.drain(..).for_each(|number| self.set.remove(number as usize));
    }
}
