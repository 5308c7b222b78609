//! Why a layout was refused.

use std::error::Error;
use std::fmt;

/// The most cells that a [`GridLayout`](crate::spatial::GridLayout) can have. A snapshot takes four bytes for each.
pub const MAX_CELLS: usize = 1 << 26;

/// Why a [`GridLayout`](crate::spatial::GridLayout) was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LayoutError {
    /// The cell size is zero, negative, NaN or infinite.
    CellSize(f64),
    /// The bounds are empty, NaN, or so far apart that their squared distance is infinite.
    Bounds {
        /// The lower corner given.
        min: [f64; 2],
        /// The upper corner given.
        max: [f64; 2],
    },
    /// This many cells along each axis are more than [`MAX_CELLS`].
    TooManyCells([f64; 2]),
    /// Like `Bounds`, for a cubic layout.
    CubicBounds {
        /// The lower corner given.
        min: [f64; 3],
        /// The upper corner given.
        max: [f64; 3],
    },
    /// Like `TooManyCells`, for a cubic layout.
    TooManyCubes([f64; 3]),
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CellSize(size) => {
                write!(f, "a cell size must be positive and finite, not {size}")
            }
            Self::Bounds { min, max } => bad_bounds(f, min, max),
            Self::CubicBounds { min, max } => bad_bounds(f, min, max),
            Self::TooManyCells([x, y]) => too_many(f, format_args!("{x:?} by {y:?}")),
            Self::TooManyCubes([x, y, z]) => too_many(f, format_args!("{x:?} by {y:?} by {z:?}")),
        }
    }
}

fn bad_bounds(f: &mut fmt::Formatter<'_>, min: &[f64], max: &[f64]) -> fmt::Result {
    write!(
        f,
        "a grid's bounds must have min < max and a finite squared extent, not {min:?} to {max:?}"
    )
}

fn too_many(f: &mut fmt::Formatter<'_>, counts: fmt::Arguments) -> fmt::Result {
    write!(
        f,
        "{counts} cells are more than the limit of {MAX_CELLS}: use larger cells or tighter bounds"
    )
}

impl Error for LayoutError {}
