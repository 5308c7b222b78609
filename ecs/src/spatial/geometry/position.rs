//! What can be read as a position.

use super::first_column::{FirstColumn, Whole};
use crate::sealed::Sealed;
use crate::spatial::Coord;

/// `[C; 2]` or `[C; 3]`, for a [`Coord`] type `C`. The third axis is the height.
pub trait Point: Position<Point = Self> + Copy + Send + Sync + 'static + Sealed {
    /// The type of each axis.
    type Coord: Coord;
    #[doc(hidden)]
    const HAS_HEIGHT: bool;
    /// With a height of zero if it has none.
    #[doc(hidden)]
    fn xyz(self) -> [Self::Coord; 3];
    #[doc(hidden)]
    fn from_xyz(xyz: [Self::Coord; 3]) -> Self;
}

impl<C, const N: usize> Sealed for [C; N] {}

impl<C: Coord> Point for [C; 2] {
    type Coord = C;
    const HAS_HEIGHT: bool = false;

    #[inline(always)]
    fn xyz(self) -> [C; 3] {
        [self[0], self[1], C::default()]
    }

    #[inline(always)]
    fn from_xyz([x, y, _]: [C; 3]) -> Self {
        [x, y]
    }
}

impl<C: Coord> Point for [C; 3] {
    type Coord = C;
    const HAS_HEIGHT: bool = true;

    #[inline(always)]
    fn xyz(self) -> Self {
        self
    }

    #[inline(always)]
    fn from_xyz(xyz: Self) -> Self {
        xyz
    }
}

/// A value that has a position: an array, a tuple of references to each axis, or with the `glam`
/// feature one of glam's vectors.
///
/// Implement it for a type of your own, for instance to put a y-up vector's height last.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a position",
    note = "a position is `[C; 2]`, `[C; 3]` or a column for each axis, with `C` one of `f32`, `f64` and `i32`",
    note = "glam's vectors need the feature `glam`"
)]
pub trait Position {
    /// The array of its coordinates.
    type Point: Point;

    /// Its coordinates: the two horizontal ones, then any height. They may change only through
    /// `&mut`, since a grid does not notice a write to a `Cell` or an atomic.
    fn point(&self) -> Self::Point;
}

impl<P: Position> Position for &P {
    type Point = P::Point;

    #[inline(always)]
    fn point(&self) -> P::Point {
        P::point(self)
    }
}

impl<P: Position> Position for &mut P {
    type Point = P::Point;

    #[inline(always)]
    fn point(&self) -> P::Point {
        P::point(self)
    }
}

#[diagnostic::do_not_recommend]
impl<P: Position> FirstColumn for P {
    type Form = Whole;
    const IS_AXIS: bool = false;
}

macro_rules! positions {
    ($($(<$param:ident>)? for $type:ty => $point:ty = |$it:pat_param| $convert:expr;)*) => {$(
        impl$(<$param: Coord>)? Position for $type {
            type Point = $point;

            #[inline(always)]
            fn point(&self) -> $point {
                let $it = *self;
                $convert
            }
        }
    )*};
}

positions! {
    <C> for [C; 2] => [C; 2] = |point| point;
    <C> for [C; 3] => [C; 3] = |point| point;
    <C> for (&C, &C) => [C; 2] = |(&x, &y)| [x, y];
    <C> for (&C, &C, &C) => [C; 3] = |(&x, &y, &z)| [x, y, z];
}

#[cfg(feature = "glam")]
positions! {
    for glam::Vec2 => [f32; 2] = |vector| vector.to_array();
    for glam::Vec3 => [f32; 3] = |vector| vector.to_array();
    for glam::Vec3A => [f32; 3] = |vector| vector.to_array();
    for glam::DVec2 => [f64; 2] = |vector| vector.to_array();
    for glam::DVec3 => [f64; 3] = |vector| vector.to_array();
    for glam::IVec2 => [i32; 2] = |vector| vector.to_array();
    for glam::IVec3 => [i32; 3] = |vector| vector.to_array();
}
