//! A search that knows entities by the caller's keys.

use std::fmt;

use crate::sealed::Sealed;
use crate::spatial::index::carried::Carried;
use crate::spatial::{CellSnapshot, Keyed, Search};

impl<S, F> Sealed for Keyed<'_, S, F> {}

impl<S: Search, K: Copy + Ord, F: Fn(S::Id, S::Slot) -> K> Search for Keyed<'_, S, F> {
    type Point = S::Point;
    type Id = K;
    type Slot = S::Slot;
    type Carried = S::Carried;

    #[inline(always)]
    fn snapshot(&self) -> &CellSnapshot<S::Point> {
        self.search.snapshot()
    }

    #[inline(always)]
    fn columns(&self) -> &<S::Carried as Carried>::Columns {
        self.search.columns()
    }

    #[inline(always)]
    fn id(&self, key: u32) -> K {
        (self.key_of)(self.search.id(key), self.search.slot(key))
    }

    #[inline(always)]
    fn slot(&self, key: u32) -> S::Slot {
        self.search.slot(key)
    }
}

impl<S: fmt::Debug, F> fmt::Debug for Keyed<'_, S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Keyed").field(self.search).finish()
    }
}
