//! The queries that a grid can be built from.
//!
//! A grid knows an entity by the query's slot, which over several archetypes runs through them all.

use super::version::Versioned;
use crate::access::Accesses;
use crate::query::{
    Alike, Either, EitherView, Filtered, InSystem, Lend, Read, Select, Source, Term,
};
use crate::spatial::{AnySlot, Coord, Point, Position};
use crate::table::{Kind, Rows, Table};
use crate::world::{ColumnName, Layout};
use crate::{AnyId, Archetype, HasArchetype, Id, Slot};

/// The archetypes and terms of a [`grid!`](crate::spatial::grid).
pub trait GridSource: Source {
    /// The type of its positions.
    type Point: Point;
    /// An `Id`, or over several archetypes an `AnyId`.
    type Id: Copy + Ord + Into<AnyId>;
    /// A `Slot`, or over several archetypes an `AnySlot`.
    type Slot<'w>: Copy + Into<AnySlot<'w>>;
    /// The rows of each archetype.
    #[doc(hidden)]
    type Tables<'w>: Copy + Send + Sync;
    /// A read of those.
    #[doc(hidden)]
    const ROWS: &'static Accesses;

    #[doc(hidden)]
    fn point(view: &Self::View<'_, '_>, slot: usize) -> Self::Point;
    #[doc(hidden)]
    fn tables_end(tables: &Self::Tables<'_>) -> usize;
    #[doc(hidden)]
    fn id(tables: &Self::Tables<'_>, slot: usize) -> Self::Id;
    #[doc(hidden)]
    fn slot<'w>(tables: &Self::Tables<'w>, slot: usize) -> Self::Slot<'w>;
}

/// A [`GridSource`] that the world `W` can serve.
pub trait GridSourceIn<W: Layout>: GridSource + Lend<W, InSystem> + Versioned<W> {
    #[doc(hidden)]
    fn tables<'w>(all: &'w [Table]) -> Self::Tables<'w>;
}

impl<A: Archetype, T: Positions> GridSource for Select<A, T> {
    type Point = T::Point;
    type Id = Id<A>;
    type Slot<'w> = Slot<'w, A>;
    type Tables<'w> = &'w Rows;
    const ROWS: &'static Accesses = Select::<A, ()>::ACCESSES;

    #[inline(always)]
    fn point((_, terms): &Self::View<'_, '_>, slot: usize) -> T::Point {
        T::point(terms, slot)
    }

    fn tables_end(rows: &&Rows) -> usize {
        rows.len()
    }

    #[inline(always)]
    fn id(rows: &&Rows, slot: usize) -> Id<A> {
        Id::new(rows.id_at(slot))
    }

    #[inline(always)]
    fn slot<'w>(_: &Self::Tables<'w>, slot: usize) -> Self::Slot<'w> {
        Slot::new(slot)
    }
}

impl<W: HasArchetype<A>, A: Archetype, T> GridSourceIn<W> for Select<A, T>
where
    T: Positions + Lend<W, InSystem> + Versioned<W>,
{
    fn tables(all: &[Table]) -> &Rows {
        &all[W::TABLE].rows
    }
}

impl<L: GridSource, R> GridSource for Either<L, R>
where
    R: GridSource<Point = L::Point> + Alike<L, Shared: Alike<L::Shared>>,
{
    type Point = L::Point;
    type Id = AnyId;
    type Slot<'w> = AnySlot<'w>;
    type Tables<'w> = EitherView<L::Tables<'w>, R::Tables<'w>>;
    const ROWS: &'static Accesses = &Accesses::All(&[L::ROWS, R::ROWS]);

    #[inline(always)]
    fn point(view: &Self::View<'_, '_>, slot: usize) -> L::Point {
        match slot.checked_sub(view.offset) {
            None => L::point(&view.left, slot),
            Some(slot) => R::point(&view.right, slot),
        }
    }

    fn tables_end(tables: &Self::Tables<'_>) -> usize {
        tables.offset + R::tables_end(&tables.right)
    }

    #[inline(always)]
    fn id(tables: &Self::Tables<'_>, slot: usize) -> AnyId {
        match slot.checked_sub(tables.offset) {
            None => L::id(&tables.left, slot).into(),
            Some(slot) => R::id(&tables.right, slot).into(),
        }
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
    R: GridSourceIn<W, Point = L::Point> + Alike<L, Shared: Alike<L::Shared>>,
{
    fn tables<'w>(all: &'w [Table]) -> Self::Tables<'w> {
        let left = L::tables(all);
        EitherView::new(L::tables_end(&left), left, R::tables(all))
    }
}

/// Terms that yield a position.
#[diagnostic::on_unimplemented(
    message = "a grid cannot be built from this query",
    label = "expected one position column, or one for each axis, none of them `mut`"
)]
pub trait Positions: Term {
    type Point: Point;

    fn point(view: &Self::View<'_, '_>, slot: usize) -> Self::Point;
}

/// What a column stores, which for a plain or tracked one is the field's type.
type Stored<F> = <<F as ColumnName>::Kind as Kind>::Stored;

impl<F: ColumnName<Kind: Kind<Stored: Position>>> Positions for (Read<F>,) {
    type Point = <Stored<F> as Position>::Point;

    #[inline(always)]
    fn point((column,): &Self::View<'_, '_>, slot: usize) -> Self::Point {
        column.stored(slot).point()
    }
}

macro_rules! axes {
    ($count:literal: $($other:ident $i:tt)*) => {
        impl<X: ColumnName<Kind: Kind<Stored: Coord>>, $($other),*> Positions for (Read<X>, $(Read<$other>),*)
        where
            $($other: ColumnName<Kind: Kind<Stored = Stored<X>>>,)*
        {
            type Point = [Stored<X>; $count];

            #[inline(always)]
            fn point(columns: &Self::View<'_, '_>, slot: usize) -> Self::Point {
                [*columns.0.stored(slot), $(*columns.$i.stored(slot)),*]
            }
        }
    };
}

axes!(2: Y 1);
axes!(3: Y 1 Z 2);

impl<T: Positions, F: Term> Positions for Filtered<T, F> {
    type Point = T::Point;

    #[inline(always)]
    fn point((terms, _): &Self::View<'_, '_>, slot: usize) -> T::Point {
        T::point(terms, slot)
    }
}
