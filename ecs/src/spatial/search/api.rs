//! The searches that a snapshot and a world's grid share.

use std::ops::Range;

use super::hits::Buffer;
use crate::sealed::Sealed;
use crate::spatial::index::carried::Carried;
use crate::spatial::index::tree::Tree;
use crate::spatial::{Cell, CellSnapshot, Coord, GridLayout, Hit, Hits, Point, Position};

pub(crate) type CoordOf<S> = <<S as Search>::Point as Point>::Coord;
pub(crate) type DistSq<S> = <CoordOf<S> as Coord>::DistSq;
pub(crate) type ValuesOf<S> = <<S as Search>::Carried as Carried>::Values;
pub(crate) type SlicesOf<'a, S> = <<S as Search>::Carried as Carried>::Slices<'a>;
pub(crate) type HitOf<S> = Hit<<S as Search>::Id, <S as Search>::Slot, DistSq<S>>;

/// Searching a [`CellSnapshot`] or a [`Near`](crate::spatial::Near). The [module](crate::spatial#rules) has the rules
/// for edge cases.
///
/// Vector instructions are chosen at run time, and the results are the same with any of them.
pub trait Search: Sealed + Sized {
    /// The array of an entity's coordinates.
    type Point: Point;
    /// `u32` for a snapshot. In a world an `Id`, or over several archetypes an `AnyId`. After
    /// [`keyed_by`](Self::keyed_by), the key.
    type Id: Copy + Ord;
    /// `()` for a snapshot. In a world a `Slot`, or an [`AnySlot`](crate::spatial::AnySlot).
    type Slot: Copy;
    /// The types of the columns that a grid carries, as a tuple. `()` for a snapshot.
    type Carried: Carried;

    #[doc(hidden)]
    fn snapshot(&self) -> &CellSnapshot<Self::Point>;
    #[doc(hidden)]
    fn columns(&self) -> &<Self::Carried as Carried>::Columns;
    #[doc(hidden)]
    fn id(&self, key: u32) -> Self::Id;
    #[doc(hidden)]
    fn slot(&self, key: u32) -> Self::Slot;

    /// Everything within `radius` of `center`: horizontally, or in a cubic layout over all axes.
    ///
    /// The hits lie in memory that the thread reuses, so steady searches allocate nothing.
    fn within(
        &self,
        center: impl Position<Point = Self::Point>,
        radius: CoordOf<Self>,
    ) -> Found<'_, Self> {
        Found::around(self, center.point(), radius, Buffer::pooled())
    }

    /// The `k` nearest of what [`within`](Self::within) would find, exactly.
    ///
    /// Crowded cells are subdivided, so the cost follows `k` and not the crowd. Entities that stand
    /// on one spot are all tested, and in a flat layout so are those above one another.
    fn nearest_within(
        &self,
        center: impl Position<Point = Self::Point>,
        radius: CoordOf<Self>,
        k: usize,
    ) -> Found<'_, Self> {
        Found::nearest(self, center.point(), radius, k, Buffer::pooled())
    }

    /// Everything in the box from `min` to `max`, faces included, each with a `dist_sq` of zero.
    ///
    /// A corner may be infinite. Along an axis that wraps, the box may reach past the bounds, and
    /// comes in again at the other side.
    fn within_box(
        &self,
        min: impl Position<Point = Self::Point>,
        max: impl Position<Point = Self::Point>,
    ) -> Found<'_, Self> {
        Found::in_box(self, [min.point(), max.point()], Buffer::pooled())
    }

    /// [`within`](Self::within), into memory of your own.
    fn gather<'a>(
        &'a self,
        center: impl Position<Point = Self::Point>,
        radius: CoordOf<Self>,
        hits: &'a mut Hits<CoordOf<Self>>,
    ) -> Found<'a, Self> {
        Found::around(self, center.point(), radius, Buffer::Given(hits))
    }

    /// [`nearest_within`](Self::nearest_within), into memory of your own.
    fn nearest_k<'a>(
        &'a self,
        center: impl Position<Point = Self::Point>,
        radius: CoordOf<Self>,
        k: usize,
        hits: &'a mut Hits<CoordOf<Self>>,
    ) -> Found<'a, Self> {
        Found::nearest(self, center.point(), radius, k, Buffer::Given(hits))
    }

    /// The nearest of what [`within`](Self::within) would find.
    #[inline]
    fn nearest(
        &self,
        center: impl Position<Point = Self::Point>,
        radius: CoordOf<Self>,
    ) -> Option<HitOf<Self>> {
        self.nearest_where(center, radius, |_| true)
    }

    /// The nearest hit that `accept` agrees to: one that is not the searcher, say, or not yet
    /// eaten. It is not asked about every hit, and may be asked about one twice.
    #[inline]
    fn nearest_where(
        &self,
        center: impl Position<Point = Self::Point>,
        radius: CoordOf<Self>,
        mut accept: impl FnMut(HitOf<Self>) -> bool,
    ) -> Option<HitOf<Self>> {
        let probe = self.snapshot().probe(center.point(), radius)?;
        let accept = |key, dist_sq| accept(hit(self, key, dist_sq));
        let (dist_sq, key) = self.snapshot().find_nearest(probe, &|key| self.id(key), accept)?;
        Some(hit(self, key, dist_sq))
    }

    /// [`within_box`](Self::within_box), into memory of your own.
    fn gather_box<'a>(
        &'a self,
        min: impl Position<Point = Self::Point>,
        max: impl Position<Point = Self::Point>,
        hits: &'a mut Hits<CoordOf<Self>>,
    ) -> Found<'a, Self> {
        Found::in_box(self, [min.point(), max.point()], Buffer::Given(hits))
    }

    /// The first entity that a ball of `radius` touches on its way from `from` to `to`, among those
    /// that `accept` agrees to, and the fraction of the way that the ball has then come.
    ///
    /// The radius is over all axes in any layout, and the way is the shorter one where that wraps.
    /// The hit's `dist_sq` is from `from`. Of entities touched at once the nearest wins, then the
    /// lower id. `accept` is not asked about every hit, and may be asked about one twice.
    ///
    /// ```
    /// # use ecs::spatial::{CellSnapshot, GridLayout, Search};
    /// let mut snapshot = CellSnapshot::new(GridLayout::bounded([0.0; 2], [100.0; 2], 4.0)?);
    /// let (archer, tree, deer) = ([10.0, 10.0], [31.0, 10.0], [50.0, 10.0]);
    /// snapshot.rebuild((0..).zip([archer, tree, deer]));
    ///
    /// let (hit, fraction) = snapshot.first_along(archer, deer, 1.0, |hit| hit.id != 0).unwrap();
    /// assert_eq!((hit.id, fraction), (1, 0.5));
    /// # Ok::<(), ecs::spatial::LayoutError>(())
    /// ```
    #[inline]
    fn first_along(
        &self,
        from: impl Position<Point = Self::Point>,
        to: impl Position<Point = Self::Point>,
        radius: CoordOf<Self>,
        mut accept: impl FnMut(HitOf<Self>) -> bool,
    ) -> Option<(HitOf<Self>, f64)> {
        let (ends, accept) = ([from.point(), to.point()], |key, dist| accept(hit(self, key, dist)));
        let (fraction, (dist_sq, key)) =
            self.snapshot().find_first(ends, radius, &|key| self.id(key), accept)?;
        Some((hit(self, key, dist_sq), fraction))
    }

    /// What is in a cell. A cell outside the layout is empty.
    #[inline]
    fn occupants(&self, cell: Cell) -> Occupants<'_, Self> {
        let (entries, Tree { root, cells, .. }) =
            (self.snapshot().entries(), &self.snapshot().tree);
        let ([columns, rows, layers], Cell { x, y, z }) = (root.cells, cell);
        let is_inside = x < columns && y < rows && z < layers;
        let run =
            if is_inside { cells.of(root.number([x, y, z].map(|it| it as usize))) } else { 0..0 };
        let [xs, ys, zs] = entries.axes.map(|axis| axis.get(run.clone()).unwrap_or_default());
        Occupants { xs, ys, zs, keys: &entries.ids[run.clone()], run, search: self }
    }

    /// The same search, with `key_of(id, slot)` in place of each id: in hits, in breaking ties, and
    /// in what a [`Viewer`](crate::spatial::Viewer) knows.
    ///
    /// Use it where ids change and a key of your own does not, as when entities move between
    /// worlds. Each entity needs a key of its own, the same at every call.
    ///
    /// ```
    /// # use ecs::spatial::{CellSnapshot, GridLayout, Search};
    /// let (names, positions) = (["west", "east"], [[4, 5], [6, 5]]);
    /// let mut snapshot = CellSnapshot::new(GridLayout::bounded([0; 2], [10; 2], 5)?);
    /// snapshot.rebuild((0..).zip(&positions));
    ///
    /// let by_name = snapshot.keyed_by(|id, ()| names[id as usize]);
    /// assert_eq!(by_name.nearest([5, 5], 1).unwrap().id, "east");
    /// # Ok::<(), ecs::spatial::LayoutError>(())
    /// ```
    #[must_use]
    fn keyed_by<K: Copy + Ord, F: Fn(Self::Id, Self::Slot) -> K>(
        &self,
        key_of: F,
    ) -> Keyed<'_, Self, F> {
        Keyed { search: self, key_of }
    }

    /// How space is cut into cells.
    fn layout(&self) -> &GridLayout<CoordOf<Self>> {
        &self.snapshot().layout
    }

    /// The number of entities in all cells.
    fn placed(&self) -> usize {
        self.snapshot().placed
    }

    /// The number of entities that are in no cell, because their position is NaN or infinite.
    fn unplaced(&self) -> usize {
        self.snapshot().unplaced
    }
}

#[inline(always)]
pub(crate) fn hit<S: Search>(search: &S, key: u32, dist_sq: DistSq<S>) -> HitOf<S> {
    Hit { id: search.id(key), slot: search.slot(key), dist_sq }
}

impl<P: Point> Sealed for CellSnapshot<P> {}

impl<P: Point> Search for CellSnapshot<P> {
    type Point = P;
    type Id = u32;
    type Slot = ();
    type Carried = ();

    #[inline(always)]
    fn snapshot(&self) -> &Self {
        self
    }

    #[inline(always)]
    fn columns(&self) -> &() {
        &()
    }

    #[inline(always)]
    fn id(&self, key: u32) -> u32 {
        key
    }

    #[inline(always)]
    fn slot(&self, _: u32) {}
}

/// The [`Hit`]s of a search. Their order is the same on every machine, but is not by distance
/// unless you ask for [`sorted`](Self::sorted).
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Found<'a, S: Search> {
    pub(super) search: &'a S,
    pub(super) hits: Buffer<'a, CoordOf<S>>,
    pub(super) next: usize,
}

/// A search whose hits have a key in place of their id, from [`Search::keyed_by`].
pub struct Keyed<'a, S, F> {
    pub(super) search: &'a S,
    pub(super) key_of: F,
}

/// The entities of one cell, as slices in which an index is one entity.
#[derive(Debug)]
pub struct Occupants<'a, S: Search> {
    /// The first axis.
    pub xs: &'a [CoordOf<S>],
    /// The second axis.
    pub ys: &'a [CoordOf<S>],
    /// The heights. Empty in two dimensions.
    pub zs: &'a [CoordOf<S>],
    keys: &'a [u32],
    run: Range<usize>,
    search: &'a S,
}

impl<'a, S: Search> Occupants<'a, S> {
    /// Each occupant's id and slot.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = (S::Id, S::Slot)> + use<'a, S> {
        let search = self.search;
        self.keys.iter().map(|&key| (search.id(key), search.slot(key)))
    }

    /// The values that the grid carries for them: a slice, or for several columns a tuple of slices.
    #[must_use]
    pub fn carried(&self) -> SlicesOf<'a, S> {
        S::Carried::slices(self.search.columns(), self.run.clone())
    }
}

impl<'a, P: Point> Occupants<'a, CellSnapshot<P>> {
    /// Their ids.
    #[must_use]
    pub fn ids(&self) -> &'a [u32] {
        self.keys
    }
}
