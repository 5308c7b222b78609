//! What a search finds, and the buffer that it finds it in.

use std::fmt;
use std::ops::Range;

use crate::spatial::Coord;
use crate::spatial::geometry::kernel::{Output, PADDING};
use crate::spatial::index::carried::Picked;

/// One entity that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit<Id, Slot, DistSq> {
    /// The entity's id. An id that goes unused costs nothing.
    pub id: Id,
    /// In a world its slot, for a query's `get` with no look-up. Otherwise `()`.
    pub slot: Slot,
    /// The squared distance over all axes.
    pub dist_sq: DistSq,
}

/// The reusable memory of a search. Keep one for each worker, and searches stop allocating.
#[derive(Clone, Default)]
pub struct Hits<C: Coord> {
    pub(crate) len: usize,
    /// Each hit's key in the snapshot: its id, or in a world its slot or its place.
    pub(crate) ids: Vec<u32>,
    pub(crate) dists: Vec<C::DistSq>,
    pub(crate) runs: Vec<Range<usize>>,
    pub(crate) pairs: Vec<(C::DistSq, u32)>,
    pub(super) picked: Picked,
}

impl<C: Coord> Hits<C> {
    /// Makes an empty buffer.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    #[inline(always)]
    pub(crate) fn make_room(&mut self, hits: usize) {
        if self.ids.len() < hits + PADDING {
            self.ids.resize(hits + PADDING, 0);
            self.dists.resize(hits + PADDING, C::DistSq::default());
        }
    }

    #[inline(always)]
    pub(crate) fn output(&mut self) -> Output<'_, C::DistSq> {
        Output { ids: &mut self.ids, dists: &mut self.dists }
    }
}

impl<C: Coord> fmt::Debug for Hits<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hits").field("len", &self.len).finish()
    }
}
