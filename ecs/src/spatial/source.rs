//! The queries that a grid can be built from.
//!
//! A grid knows an entity by the query's slot, which over several archetypes runs through them all.

use super::edits::Edits;
use super::{AnySlot, Coord, Point, Position};
use crate::access::Accesses;
use crate::query::{
    Either, EitherView, Fetch, Filtered, Lend, Lending, Read, Select, Source, Term,
};
use crate::table::{Kind, Plain, Rows, Tracked};
use crate::world::{ColumnName, Layout};
use crate::{AnyId, Archetype, HasArchetype, Id, Slot};

pub trait GridSource: Source {
    type Point: Point;
    type Id: Copy + Ord + Into<AnyId>;
    type Slot<'w>: Copy + Into<AnySlot<'w>>;
    /// The rows of each archetype.
    type Tables<'w>: Copy + Send + Sync;
    /// A read of those.
    const ROWS: &'static Accesses;

    fn point(view: &mut Self::View<'_, '_>, slot: usize) -> Self::Point;
    fn tables_end(tables: &Self::Tables<'_>) -> usize;
    fn id(tables: &Self::Tables<'_>, slot: usize) -> Self::Id;
    fn slot<'w>(tables: &Self::Tables<'w>, slot: usize) -> Self::Slot<'w>;
}

pub trait GridSourceIn<W: Layout>: GridSource + Lend<W> + Edits<W> {
    fn tables<'w>(lending: &Lending<'w>) -> Self::Tables<'w>;
}

impl<A: Archetype, T: Term + Positions> GridSource for Select<A, T> {
    type Point = T::Point;
    type Id = Id<A>;
    type Slot<'w> = Slot<'w, A>;
    type Tables<'w> = &'w Rows;
    const ROWS: &'static Accesses = Select::<A, ()>::ACCESSES;

    #[inline(always)]
    fn point((_, terms): &mut Self::View<'_, '_>, slot: usize) -> T::Point {
        T::point(T::item(terms, slot))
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
    T: Term + Positions + Lend<W> + Edits<W>,
{
    fn tables<'w>(lending: &Lending<'w>) -> &'w Rows {
        &lending.tables[W::TABLE]
    }
}

impl<L: GridSource, R> GridSource for Either<L, R>
where
    R: GridSource<Point = L::Point> + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
{
    type Point = L::Point;
    type Id = AnyId;
    type Slot<'w> = AnySlot<'w>;
    type Tables<'w> = EitherView<L::Tables<'w>, R::Tables<'w>>;
    const ROWS: &'static Accesses = &Accesses::All(&[L::ROWS, R::ROWS]);

    #[inline(always)]
    fn point(view: &mut Self::View<'_, '_>, slot: usize) -> L::Point {
        match slot.checked_sub(view.offset) {
            None => L::point(&mut view.left, slot),
            Some(slot) => R::point(&mut view.right, slot),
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
    R: GridSourceIn<W, Point = L::Point> + for<'w, 'q> Fetch<Item<'w, 'q> = L::Item<'w, 'q>>,
{
    fn tables<'w>(lending: &Lending<'w>) -> Self::Tables<'w> {
        let left = L::tables(lending);
        EitherView::new(L::tables_end(&left), left, R::tables(lending))
    }
}

/// Terms that yield a position.
#[diagnostic::on_unimplemented(
    message = "a grid cannot be built from this query",
    label = "expected one position column, or one for each axis, none of them `mut`"
)]
pub trait Positions: Fetch {
    type Point: Point;

    fn point(item: Self::Item<'_, '_>) -> Self::Point;
}

/// The type of a plain or tracked column.
type Value<F> = <<F as ColumnName>::Kind as Kind>::Value;

pub trait Borrowed: Kind {
    fn value<'q>(item: Self::Item<'_, 'q>) -> &'q Self::Value;
}

macro_rules! borrowed {
    ($($kind:ident),*) => {$(
        impl<T: 'static> Borrowed for $kind<T> {
            #[inline(always)]
            fn value<'q>(item: Self::Item<'_, 'q>) -> &'q T {
                item
            }
        }
    )*};
}

borrowed!(Plain, Tracked);

impl<F: ColumnName<Kind: Borrowed<Value: Position>>> Positions for (Read<F>,) {
    type Point = <Value<F> as Position>::Point;

    #[inline(always)]
    fn point(item: Self::Item<'_, '_>) -> Self::Point {
        F::Kind::value(item).point()
    }
}

macro_rules! axes {
    ($count:literal: $($other:ident $i:tt)*) => {
        impl<X: ColumnName<Kind: Borrowed<Value: Coord>>, $($other),*> Positions for (Read<X>, $(Read<$other>),*)
        where
            $($other: ColumnName<Kind: Borrowed<Value = Value<X>>>,)*
        {
            type Point = [Value<X>; $count];

            #[inline(always)]
            fn point(item: Self::Item<'_, '_>) -> Self::Point {
                [*X::Kind::value(item.0), $(*$other::Kind::value(item.$i)),*]
            }
        }
    };
}

axes!(2: Y 1);
axes!(3: Y 1 Z 2);

impl<T: Positions, F: Fetch> Positions for Filtered<T, F> {
    type Point = T::Point;

    #[inline(always)]
    fn point(item: Self::Item<'_, '_>) -> T::Point {
        T::point(item)
    }
}
