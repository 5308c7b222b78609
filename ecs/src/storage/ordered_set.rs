//! A set of numbers that remembers their order, and takes time to clear only for the numbers in it.

use fixedbitset::FixedBitSet;

#[derive(Default)]
pub struct OrderedSet {
    set: FixedBitSet,
    pub(crate) list: Vec<u32>,
}

impl OrderedSet {
    /// Returns whether the number is new.
    #[inline]
    pub(crate) fn insert(&mut self, number: u32) -> bool {
        self.set.grow(number as usize + 1);
        let is_new = !self.set.put(number as usize);
        self.list.extend(is_new.then_some(number));
        is_new
    }

    #[inline]
    pub(crate) fn contains(&self, number: u32) -> bool {
        self.set.contains(number as usize)
    }

    pub(crate) fn clear(&mut self) {
        self.list.drain(..).for_each(|number| self.set.remove(number as usize));
    }
}
