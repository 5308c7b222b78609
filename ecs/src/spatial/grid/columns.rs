//! The columns in a grid's query: a position, and those that it carries.

use crate::query::{Filtered, Read, ReadFrom, Term};
use crate::spatial::geometry::first_column::{Axis, FirstColumn, Whole};
use crate::spatial::index::carried::Carried;
use crate::spatial::{Coord, Point, Position};
use crate::table::Kind;
use crate::world::ColumnName;

/// Terms that yield a position. `Form` is the form of their first column, or `()` for either form.
#[diagnostic::on_unimplemented(
    message = "a grid cannot be built from this query",
    label = "expected a position and up to eight columns to carry, as in `{{ pos, mass }}` or `{{ [x, y], mass }}`"
)]
pub trait Positions<Form = ()>: Term {
    type Point: Point;
    type Carried: Carried;

    fn read(view: &Self::View<'_, '_>, slot: usize) -> (Self::Point, Self::Carried);
}

/// What a column stores, which for a plain or tracked column is the field's type.
type Stored<F> = <<F as ColumnName>::Kind as Kind>::Stored;
type FormOf<F> = <Stored<F> as FirstColumn>::Form;

/// A kind of column whose stored values mean the same in a copy.
#[diagnostic::on_unimplemented(
    message = "a grid cannot carry this column",
    label = "a carried column is `Copy`, `Send` and `Sync`, and is neither a link nor stable"
)]
pub trait CarriedKind: Kind<Stored: Copy + Send + Sync> {}

#[diagnostic::do_not_recommend]
impl<T: Copy + Send + Sync, K: Kind<Value = T, Stored = T>> CarriedKind for K {}

/// `grid!` writes the axes in brackets as a tuple of their own.
macro_rules! after_axes {
    ($read:ident $count:literal: $($axis:ident $a:tt)*; $($other:ident $i:tt)*) => {
        impl<X: ColumnName<Kind: Kind<Stored: Coord>>, $($axis,)* $($other),*> Positions
            for (($read<X>, $($read<$axis>),*), $($read<$other>),*)
        where
            $($axis: ColumnName<Kind: Kind<Stored = Stored<X>>>,)*
            $($other: ColumnName<Kind: CarriedKind>,)*
        {
            type Point = [Stored<X>; $count];
            type Carried = ($(Stored<$other>,)*);

            #[inline(always)]
            fn read(view: &Self::View<'_, '_>, slot: usize) -> (Self::Point, Self::Carried) {
                let axes = &view.0;
                ([*axes.0.stored(slot), $(*axes.$a.stored(slot)),*], ($(*view.$i.stored(slot),)*))
            }
        }
    };
}

macro_rules! after_the_first {
    ($($other:ident $i:tt)*) => {
        read_by!(Read; $($other $i)*);
        read_by!(ReadFrom; $($other $i)*);
    };
}

macro_rules! read_by {
    ($read:ident; $($other:ident $i:tt)*) => {
        impl<F: ColumnName<Kind: Kind<Stored: FirstColumn>>, $($other: ColumnName),*> Positions
            for ($read<F>, $($read<$other>),*)
        where
            Self: Positions<FormOf<F>>,
        {
            type Point = <Self as Positions<FormOf<F>>>::Point;
            type Carried = <Self as Positions<FormOf<F>>>::Carried;

            #[inline(always)]
            fn read(view: &Self::View<'_, '_>, slot: usize) -> (<Self as Positions>::Point, <Self as Positions>::Carried) {
                <Self as Positions<FormOf<F>>>::read(view, slot)
            }
        }

        impl<F: ColumnName<Kind: Kind<Stored: Position>>, $($other),*> Positions<Whole>
            for ($read<F>, $($read<$other>),*)
        where
            $($other: ColumnName<Kind: CarriedKind>,)*
        {
            type Point = <Stored<F> as Position>::Point;
            type Carried = ($(Stored<$other>,)*);

            #[inline(always)]
            fn read(view: &Self::View<'_, '_>, slot: usize) -> (<Stored<F> as Position>::Point, ($(Stored<$other>,)*)) {
                (view.0.stored(slot).point(), ($(*view.$i.stored(slot),)*))
            }
        }

        after_axes!($read 2: Y 1; $($other $i)*);
        after_axes!($read 3: Y 1 Z 2; $($other $i)*);
    };
}

after_the_first!();
crate::macros::for_tuples!(after_the_first [] T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7 T8 8);

macro_rules! two_numbers {
    ($($read:ident)*) => {$(
        /// Two numbers can only be axes, so they need no brackets.
        impl<X: ColumnName<Kind: Kind<Stored: Coord>>, Y> Positions<Axis> for ($read<X>, $read<Y>)
        where
            Y: ColumnName<Kind: Kind<Stored = Stored<X>>>,
        {
            type Point = [Stored<X>; 2];
            type Carried = ();

            #[inline(always)]
            fn read((x, y): &Self::View<'_, '_>, slot: usize) -> ([Stored<X>; 2], ()) {
                ([*x.stored(slot), *y.stored(slot)], ())
            }
        }
    )*};
}

two_numbers!(Read ReadFrom);

impl<T: Positions, F: Term> Positions for Filtered<T, F> {
    type Point = T::Point;
    type Carried = T::Carried;

    #[inline(always)]
    fn read((terms, _): &Self::View<'_, '_>, slot: usize) -> (T::Point, T::Carried) {
        T::read(terms, slot)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a position",
    label = "use `[f32; 2]` or `[f32; 3]`, or implement `ecs::spatial::Position` for it",
    note = "`f64` and `i32` do too, as do columns of one such type: `[x, y]`; glam's vectors need the feature `glam`"
)]
#[doc(hidden)]
pub trait GridColumn {
    const IS_AXIS: bool;
}

#[diagnostic::do_not_recommend]
impl<T: FirstColumn> GridColumn for T {
    const IS_AXIS: bool = T::IS_AXIS;
}
