//! A list of blocks that holds a single one in place, so that a small table allocates no list.

use std::ops::{Deref, DerefMut};
use std::{mem, slice};

use super::block::Block;
use crate::runtime::simd::unlikely;

#[repr(u8)]
pub(super) enum Blocks<T> {
    One(Block<T>),
    Many(Vec<Block<T>>),
}

impl<T> Blocks<T> {
    /// Adds empty blocks, or drops the last ones. One always stays.
    #[cold]
    pub(super) fn resize(&mut self, len: usize) {
        let mut all = match mem::replace(self, Self::Many(Vec::new())) {
            one @ Self::One(_) if len <= 1 => return *self = one,
            Self::One(first) => vec![first],
            Self::Many(all) => all,
        };
        all.resize_with(len.max(1), Block::empty);
        *self = Self::Many(all);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        match self {
            Self::Many(all) if all.len() == 1 => *self = Self::One(all.remove(0)),
            Self::Many(all) => all.shrink_to_fit(),
            Self::One(_) => {}
        }
    }

    /// What the list itself has allocated.
    pub(super) fn bytes(&self) -> usize {
        if let Self::Many(all) = self { all.capacity() * size_of::<Block<T>>() } else { 0 }
    }
}

impl<T> Deref for Blocks<T> {
    type Target = [Block<T>];

    #[inline(always)]
    fn deref(&self) -> &[Block<T>] {
        match self {
            Self::One(block) => {
                unlikely();
                slice::from_ref(block)
            }
            Self::Many(all) => all,
        }
    }
}

impl<T> DerefMut for Blocks<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block<T>] {
        match self {
            Self::One(block) => {
                unlikely();
                slice::from_mut(block)
            }
            Self::Many(all) => all,
        }
    }
}
