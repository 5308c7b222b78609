//! The number types that a position can have.

use super::first_column::{Axis, FirstColumn};
use super::kernel::{Kernel, Probe};
use super::number::Distance;

/// `f32`, `f64`, or `i32` for fixed point in a unit of your choice.
pub trait Coord: Kernel<Self::DistSq> + FirstColumn<Form = Axis> {
    /// A squared distance. For `i32` it is a `u128`, which is exact and cannot overflow.
    type DistSq: Distance;
}

impl Coord for f32 {
    type DistSq = f32;
}

impl Coord for f64 {
    type DistSq = f64;
}

impl Coord for i32 {
    type DistSq = u128;
}

pub(crate) type ProbeFor<C> = Probe<C, <C as Coord>::DistSq>;
