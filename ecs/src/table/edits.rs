//! Knowing that something has not changed.

use std::ops::Add;

/// A count that rises whenever what holds it may have changed. What is worked out from several
/// things keeps the sum of their counts, and is fresh for as long as that stands.
///
/// It is no part of a world's state: counts of different worlds cannot be compared.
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
