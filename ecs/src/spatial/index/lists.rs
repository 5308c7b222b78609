//! Entries as a list for each of their parts.

use std::hint::black_box;
use std::ops::Range;

use crate::spatial::geometry::kernel::{Entries, EntriesMut, PADDING};
use crate::spatial::{Coord, Point};

/// One entry, while it is being sorted.
#[derive(Clone, Copy)]
pub(crate) struct Item<P> {
    /// The entry's cell in the node that is being sorted.
    pub(crate) cell: u32,
    pub(crate) id: u32,
    pub(crate) point: P,
}

/// Each method takes the type of the points, since heights are only stored if that type has a height.
#[derive(Clone, Default)]
pub(crate) struct Lists<C> {
    pub(crate) ids: Vec<u32>,
    pub(crate) axes: [Vec<C>; 3],
}

impl<C: Coord> Lists<C> {
    /// The entries that there is room for, beside the padding.
    #[inline(always)]
    pub(crate) fn room(&self) -> usize {
        self.ids.len().saturating_sub(PADDING)
    }

    pub(crate) fn resize<P: Point>(&mut self, room: usize) {
        self.ids.resize(room + PADDING, 0);
        self.axes_of::<P>().iter_mut().for_each(|axis| axis.resize(room + PADDING, C::default()));
    }

    #[inline(always)]
    pub(crate) fn make_room<P: Point>(&mut self, room: usize) {
        // Points with a height and without may take turns in one buffer.
        if self.ids.len() < room + PADDING || P::HAS_HEIGHT && self.axes[2].len() < self.ids.len() {
            self.resize::<P>(room.max(self.room()));
        }
    }

    #[inline]
    pub(crate) fn copy_within<P: Point>(&mut self, from: Range<usize>, to: usize) {
        self.ids.copy_within(from.clone(), to);
        self.axes_of::<P>().iter_mut().for_each(|axis| axis.copy_within(from.clone(), to));
    }

    #[inline(always)]
    fn axes_of<P: Point>(&mut self) -> &mut [Vec<C>] {
        &mut self.axes[..2 + usize::from(P::HAS_HEIGHT)]
    }

    #[inline(always)]
    pub(crate) fn item<P: Point<Coord = C>>(&self, at: usize) -> Item<P> {
        Item { cell: 0, id: self.ids[at], point: P::from_xyz(self.entries::<P>().xyz(at)) }
    }

    /// Brings an entry into the cache.
    #[inline(always)]
    pub(crate) fn fetch<P: Point>(&self, at: usize) {
        black_box((self.ids[at], self.entries::<P>().xyz(at)));
    }

    #[inline(always)]
    pub(crate) fn entries<P: Point>(&self) -> Entries<'_, C> {
        let [xs, ys, zs] = &self.axes;
        Entries { ids: &self.ids, axes: [xs, ys, zs], has_height: P::HAS_HEIGHT }
    }

    #[inline(always)]
    pub(crate) fn entries_mut(&mut self) -> EntriesMut<'_, C> {
        let [xs, ys, zs] = &mut self.axes;
        EntriesMut { ids: &mut self.ids, axes: [xs, ys, zs] }
    }
}

impl<C> EntriesMut<'_, C> {
    pub(crate) fn split_at(self, middle: usize) -> (Self, Self) {
        let (ids, [xs, ys, zs]) = (self.ids.split_at_mut(middle), self.axes);
        let [xs, ys, zs] = [xs, ys, zs].map(|axis| axis.split_at_mut(middle.min(axis.len())));
        (
            Self { ids: ids.0, axes: [xs.0, ys.0, zs.0] },
            Self { ids: ids.1, axes: [xs.1, ys.1, zs.1] },
        )
    }
}
