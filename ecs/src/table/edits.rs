//! A counter that shows when a cached result is still valid.

use std::ops::Add;

/// A count that rises whenever its owner may have changed. A result that is computed from several
/// sources keeps the sum of their counts, and is valid while that sum stays the same.
///
/// The count is no part of a world's state: counts of different worlds cannot be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Edits(u64);

impl Edits {
    #[inline(always)]
    pub(crate) fn note(&mut self) {
        self.0 += 1;
    }
}

impl Add for Edits {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}
