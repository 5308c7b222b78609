//! Whether a grid's first column is a whole position or one axis.

/// What the first column of a grid holds, which decides what the later columns mean.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a position",
    note = "a position is `[C; 2]`, `[C; 3]` or a column for each axis, with `C` one of `f32`, `f64` and `i32`",
    note = "glam's vectors need the feature `glam`"
)]
pub trait FirstColumn {
    #[doc(hidden)]
    type Form;
    #[doc(hidden)]
    const IS_AXIS: bool = true;
}

/// The one other column is the second axis.
pub struct Axis;
/// The other columns are carried.
pub struct Whole;

impl FirstColumn for f32 {
    type Form = Axis;
}

impl FirstColumn for f64 {
    type Form = Axis;
}

impl FirstColumn for i32 {
    type Form = Axis;
}
