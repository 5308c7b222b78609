//! The entities that share a value.

use std::collections::{BTreeSet, btree_set};

use crate::storage::bits::{Ones, WORD, bit, ones};

/// A crowd keeps a bit for each entity up to its highest, if at least one in this many is a member.
const DENSE: usize = 256;

/// Entities in rising order, so that their order does not depend on history.
pub(super) enum Crowd {
    Sparse(BTreeSet<u32>),
    Dense { words: Vec<u64>, len: usize },
}

impl Default for Crowd {
    fn default() -> Self {
        Self::Sparse(BTreeSet::new())
    }
}

impl Crowd {
    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Sparse(members) => members.len(),
            Self::Dense { len, .. } => *len,
        }
    }

    /// The entity is no member yet.
    #[inline]
    pub(super) fn insert(&mut self, entity: u32) {
        match self {
            Self::Dense { words, len } if (entity as usize) < words.len() * WORD => {
                words[entity as usize / WORD] |= bit(entity as usize);
                *len += 1;
            }
            _ => self.insert_slowly(entity),
        }
    }

    fn insert_slowly(&mut self, entity: u32) {
        match self {
            Self::Dense { words, len } if !is_thin(*len + 1, entity as usize) => {
                words.resize(entity as usize / WORD + 1, 0);
                self.insert(entity);
            }
            Self::Dense { .. } => *self = Self::Sparse(self.iter().chain([entity]).collect()),
            Self::Sparse(members) => {
                members.insert(entity);
                let highest = members.last().map_or(0, |&last| last as usize);
                if members.len() * DENSE > highest {
                    let mut words = vec![0; highest / WORD + 1];
                    members.iter().for_each(|&it| words[it as usize / WORD] |= bit(it as usize));
                    *self = Self::Dense { words, len: members.len() };
                }
            }
        }
    }

    /// The entity is a member.
    #[inline]
    pub(super) fn remove(&mut self, entity: u32) {
        match self {
            Self::Sparse(members) => _ = members.remove(&entity),
            Self::Dense { words, len } => {
                words[entity as usize / WORD] &= !bit(entity as usize);
                *len -= 1;
                if is_thin(*len, words.len() * WORD) {
                    *self = Self::Sparse(self.iter().collect());
                }
            }
        }
    }

    #[inline]
    pub(super) fn iter(&self) -> Members<'_> {
        match self {
            Self::Sparse(members) => Members { sparse: members.iter(), ..Members::default() },
            Self::Dense { words, .. } => {
                Members { words, ones: ones(0, words[0]), ..Members::default() }
            }
        }
    }

    /// A tree does not tell its size, so its nodes are taken to be half full.
    #[inline]
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Sparse(members) => members.len() * 2 * size_of::<u32>(),
            Self::Dense { words, .. } => words.capacity() * size_of::<u64>(),
        }
    }
}

/// Well below `DENSE`, so that a crowd near the limit does not keep switching.
fn is_thin(len: usize, reach: usize) -> bool {
    len * 4 * DENSE < reach
}

#[derive(Default)]
pub(super) struct Members<'a> {
    sparse: btree_set::Iter<'a, u32>,
    words: &'a [u64],
    ones: Ones,
}

impl Iterator for Members<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        while self.ones.mask == 0 {
            let word = self.ones.base / WORD + 1;
            let Some(&mask) = self.words.get(word) else { return self.sparse.next().copied() };
            self.ones = ones(word, mask);
        }
        self.ones.next().map(|entity| entity as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_holds_through_both_forms() {
        let (mut crowd, mut model, mut forms) = (Crowd::default(), BTreeSet::new(), Vec::new());
        let few = [70, 3, 1 << 20].into_iter();
        let many = (0..6000).map(|nth| nth * 7919 % 100_003 * 10 + 1);
        for entity in few.chain(many.clone()).chain(many) {
            if model.insert(entity) {
                crowd.insert(entity);
            } else {
                model.remove(&entity);
                crowd.remove(entity);
            }
            let is_dense = matches!(crowd, Crowd::Dense { .. });
            if forms.last() != Some(&is_dense) {
                forms.push(is_dense);
                assert!(crowd.iter().eq(model.iter().copied()) && crowd.len() == model.len());
            }
        }
        assert_eq!(forms, [true, false, true, false]);
        assert_eq!(Vec::from_iter(crowd.iter()), [3, 70, 1 << 20]);
    }
}
