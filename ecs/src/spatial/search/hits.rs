//! What a search finds, and the buffer that it finds it in.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::ops::{Deref, DerefMut, Range};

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

/// The reusable memory of a search, for a caller that would keep it and not borrow the thread's.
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

impl<C: Coord> crate::Clear for Hits<C> {
    // Each search overwrites it.
    #[inline]
    fn clear(&mut self) {}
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

thread_local! {
    /// The `Hits` that no search on this thread is using.
    static IDLE: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// The caller's `Hits`, or the thread's.
pub(crate) enum Buffer<'a, C: Coord> {
    Given(&'a mut Hits<C>),
    /// Only this has a destructor, so that a caller's borrow can end at its last use.
    Pooled(Pooled<C>),
}

pub(crate) struct Pooled<C: Coord>(Option<Box<Hits<C>>>);

impl<C: Coord> Buffer<'_, C> {
    #[inline]
    pub(crate) fn pooled() -> Self {
        let take = |idle: &RefCell<Vec<Box<dyn Any>>>| {
            let mut idle = idle.borrow_mut();
            let at = idle.iter().rposition(|it| it.is::<Hits<C>>())?;
            idle.swap_remove(at).downcast().ok()
        };
        Self::Pooled(Pooled(Some(IDLE.try_with(take).ok().flatten().unwrap_or_default())))
    }
}

impl<C: Coord> Drop for Pooled<C> {
    #[inline]
    fn drop(&mut self) {
        if let Some(hits) = self.0.take() {
            _ = IDLE.try_with(|idle| idle.borrow_mut().push(hits));
        }
    }
}

impl<C: Coord> Deref for Buffer<'_, C> {
    type Target = Hits<C>;

    #[inline(always)]
    fn deref(&self) -> &Hits<C> {
        match self {
            Self::Given(hits) => hits,
            Self::Pooled(Pooled(hits)) => hits.as_ref().expect("it has not been dropped"),
        }
    }
}

impl<C: Coord> DerefMut for Buffer<'_, C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Hits<C> {
        match self {
            Self::Given(hits) => hits,
            Self::Pooled(Pooled(hits)) => hits.as_mut().expect("it has not been dropped"),
        }
    }
}
