//! The queries that a grid can be built from.
//!
//! A grid knows an entity by the query's slot, which counts on from one archetype to the next.

use super::columns::Positions;
use super::pending::Followed;
use crate::family::{self, Across, Family};
use crate::names::access::Accesses;
use crate::query::{Alike, Either, EitherView, InSystem, Lend, QueryKey, Select, Source, Term};
use crate::spatial::index::carried::Carried;
use crate::spatial::{AnySlot, Point};
use crate::table::{Identifier, Rows, Table};
use crate::world::Layout;
use crate::{AnyId, Archetype, HasArchetype, Id, Slot};

/// The archetypes and terms of a [`grid!`](crate::spatial::grid).
pub trait GridSource: Source {
    /// The type of its positions.
    type Point: Point;
    /// The types of the columns that it carries.
    type Carried: Carried;
    /// An `Id` or a family, or over several archetypes or families an `AnyId`.
    type Id: Copy + Ord + Into<AnyId>;
    /// A `Slot` or a family's slot, or over several archetypes or families an `AnySlot`.
    type Slot<'w>: Copy + Into<AnySlot<'w>>;
    /// The rows of each archetype.
    #[doc(hidden)]
    type Tables<'w>: Copy + Send + Sync;
    /// A read of those rows.
    #[doc(hidden)]
    const ROWS: &'static Accesses;
    /// The number of archetypes.
    #[doc(hidden)]
    const TABLES: usize;

    #[doc(hidden)]
    fn read(view: &Self::View<'_, '_>, slot: usize) -> (Self::Point, Self::Carried);
    #[doc(hidden)]
    fn tables_end(tables: &Self::Tables<'_>) -> usize;
    #[doc(hidden)]
    fn shorten<'w: 's, 's>(tables: Self::Tables<'w>) -> Self::Tables<'s>;
    /// The slot at which those rows begin, if they are of one of its archetypes.
    #[doc(hidden)]
    fn first_slot(tables: &Self::Tables<'_>, rows: &Rows) -> Option<usize>;
    /// The slot of a live entity, whether or not it matches.
    #[doc(hidden)]
    fn find<Of>(tables: &Self::Tables<'_>, key: impl QueryKey<Of>) -> Option<usize>;
    /// For a slot of the grid: its archetype's position, that archetype's rows, and its slot there.
    #[doc(hidden)]
    fn place<'w>(tables: &Self::Tables<'w>, slot: usize) -> (usize, &'w Rows, usize);
    #[doc(hidden)]
    fn id(tables: &Self::Tables<'_>, slot: usize) -> Self::Id;
    /// The id of one of the source's entities, alive or not.
    #[doc(hidden)]
    fn narrow(id: AnyId) -> Option<Self::Id>;
    #[doc(hidden)]
    fn slot<'w>(tables: &Self::Tables<'w>, slot: usize) -> Self::Slot<'w>;
}

/// A [`GridSource`] that the world `W` can serve.
pub trait GridSourceIn<W: Layout>: GridSource + Lend<W, InSystem> + Followed<W> {
    #[doc(hidden)]
    fn tables<'w>(all: &'w [Table]) -> Self::Tables<'w>;
}

impl<A: Archetype, T: Positions> GridSource for Select<A, T> {
    type Point = T::Point;
    type Carried = T::Carried;
    type Id = Id<A>;
    type Slot<'w> = Slot<'w, A>;
    type Tables<'w> = &'w Rows;
    const ROWS: &'static Accesses = Select::<A, ()>::ACCESSES;
    const TABLES: usize = 1;

    #[inline(always)]
    fn read((_, terms): &Self::View<'_, '_>, slot: usize) -> (T::Point, T::Carried) {
        T::read(terms, slot)
    }

    fn tables_end(rows: &&Rows) -> usize {
        rows.len()
    }

    #[inline(always)]
    fn find<Of>(rows: &&Rows, key: impl QueryKey<Of>) -> Option<usize> {
        key.slot_in::<A>(rows)
    }

    #[inline(always)]
    fn shorten<'w: 's, 's>(tables: Self::Tables<'w>) -> Self::Tables<'s> {
        tables
    }

    fn first_slot(tables: &Self::Tables<'_>, rows: &Rows) -> Option<usize> {
        std::ptr::eq(*tables, rows).then_some(0)
    }

    #[inline(always)]
    fn place<'w>(rows: &Self::Tables<'w>, slot: usize) -> (usize, &'w Rows, usize) {
        (0, rows, slot)
    }

    #[inline(always)]
    fn id(rows: &&Rows, slot: usize) -> Id<A> {
        Id::new(rows.id_at(slot))
    }

    fn narrow(id: AnyId) -> Option<Id<A>> {
        id.downcast()
    }

    #[inline(always)]
    fn slot<'w>(_: &Self::Tables<'w>, slot: usize) -> Self::Slot<'w> {
        Slot::new(slot)
    }
}

impl<W: HasArchetype<A>, A: Archetype, T> GridSourceIn<W> for Select<A, T>
where
    T: Positions + Lend<W, InSystem> + Followed<W>,
{
    fn tables(all: &[Table]) -> &Rows {
        &all[W::TABLE].rows
    }
}

impl<L: GridSource, R> GridSource for Either<L, R>
where
    R: GridSource<Point = L::Point, Carried = L::Carried> + Alike<L, Shared: Alike<L::Shared>>,
{
    type Point = L::Point;
    type Carried = L::Carried;
    type Id = AnyId;
    type Slot<'w> = AnySlot<'w>;
    type Tables<'w> = EitherView<L::Tables<'w>, R::Tables<'w>>;
    const ROWS: &'static Accesses = &Accesses::All(&[L::ROWS, R::ROWS]);
    const TABLES: usize = L::TABLES + R::TABLES;

    #[inline(always)]
    fn read(view: &Self::View<'_, '_>, slot: usize) -> (L::Point, L::Carried) {
        match slot.checked_sub(view.offset) {
            None => L::read(&view.left, slot),
            Some(slot) => R::read(&view.right, slot),
        }
    }

    #[inline(always)]
    fn shorten<'w: 's, 's>(tables: Self::Tables<'w>) -> Self::Tables<'s> {
        let EitherView { left, right, offset } = tables;
        EitherView { left: L::shorten(left), right: R::shorten(right), offset }
    }

    fn first_slot(tables: &Self::Tables<'_>, rows: &Rows) -> Option<usize> {
        L::first_slot(&tables.left, rows)
            .or_else(|| Some(tables.offset + R::first_slot(&tables.right, rows)?))
    }

    fn tables_end(tables: &Self::Tables<'_>) -> usize {
        tables.offset + R::tables_end(&tables.right)
    }

    #[inline(always)]
    fn find<Of>(tables: &Self::Tables<'_>, key: impl QueryKey<Of>) -> Option<usize> {
        L::find(&tables.left, key).or_else(|| Some(tables.offset + R::find(&tables.right, key)?))
    }

    #[inline(always)]
    fn place<'w>(tables: &Self::Tables<'w>, slot: usize) -> (usize, &'w Rows, usize) {
        let Some(slot) = slot.checked_sub(tables.offset) else {
            return L::place(&tables.left, slot);
        };
        let (position, rows, slot) = R::place(&tables.right, slot);
        (L::TABLES + position, rows, slot)
    }

    #[inline(always)]
    fn id(tables: &Self::Tables<'_>, slot: usize) -> AnyId {
        match slot.checked_sub(tables.offset) {
            None => L::id(&tables.left, slot).into(),
            Some(slot) => R::id(&tables.right, slot).into(),
        }
    }

    fn narrow(id: AnyId) -> Option<AnyId> {
        Some(id)
    }

    #[inline(always)]
    fn slot<'w>(tables: &Self::Tables<'w>, slot: usize) -> Self::Slot<'w> {
        match slot.checked_sub(tables.offset) {
            None => L::slot(&tables.left, slot).into(),
            Some(slot) => R::slot(&tables.right, slot).into(),
        }
    }
}

impl<W: Layout, L: GridSourceIn<W>, R> GridSourceIn<W> for Either<L, R>
where
    R: GridSourceIn<W, Point = L::Point, Carried = L::Carried> + Alike<L, Shared: Alike<L::Shared>>,
{
    fn tables<'w>(all: &'w [Table]) -> Self::Tables<'w> {
        let left = L::tables(all);
        EitherView::new(L::tables_end(&left), left, R::tables(all))
    }
}

impl<F: Family, T: 'static, S: GridSource> GridSource for Select<F, T, Across<S>> {
    type Point = S::Point;
    type Carried = S::Carried;
    type Id = F;
    type Slot<'w> = family::Slot<'w, F>;
    type Tables<'w> = S::Tables<'w>;
    const ROWS: &'static Accesses = S::ROWS;
    const TABLES: usize = S::TABLES;

    #[inline(always)]
    fn read(view: &Self::View<'_, '_>, slot: usize) -> (S::Point, S::Carried) {
        S::read(view, slot)
    }

    #[inline(always)]
    fn shorten<'w: 's, 's>(tables: Self::Tables<'w>) -> Self::Tables<'s> {
        S::shorten(tables)
    }

    fn first_slot(tables: &Self::Tables<'_>, rows: &Rows) -> Option<usize> {
        S::first_slot(tables, rows)
    }

    fn tables_end(tables: &Self::Tables<'_>) -> usize {
        S::tables_end(tables)
    }

    #[inline(always)]
    fn find<Of>(tables: &Self::Tables<'_>, key: impl QueryKey<Of>) -> Option<usize> {
        S::find(tables, key)
    }

    #[inline(always)]
    fn place<'w>(tables: &Self::Tables<'w>, slot: usize) -> (usize, &'w Rows, usize) {
        S::place(tables, slot)
    }

    #[inline(always)]
    fn id(tables: &Self::Tables<'_>, slot: usize) -> F {
        let (member, rows, slot) = S::place(tables, slot);
        F::from_parts(member, rows.id_at(slot))
    }

    fn narrow(id: AnyId) -> Option<F> {
        id.in_family()
    }

    #[inline(always)]
    fn slot<'w>(tables: &Self::Tables<'w>, slot: usize) -> Self::Slot<'w> {
        let (member, _, slot) = S::place(tables, slot);
        <F as Identifier>::slot(member, slot)
    }
}

impl<W: Layout, F: Family, T: 'static, S: GridSourceIn<W>> GridSourceIn<W>
    for Select<F, T, Across<S>>
{
    fn tables<'w>(all: &'w [Table]) -> Self::Tables<'w> {
        S::tables(all)
    }
}
