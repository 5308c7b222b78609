//! The arithmetic of coordinates and of their squared distances.

use std::fmt::Debug;

use crate::sealed::Sealed;

/// The nearest whole number, for one that fits. `round` would call into libm.
#[inline(always)]
pub(crate) fn nearest_whole(number: f64) -> i32 {
    // A sum this large has no fraction, and its low bits are the integer.
    const NO_FRACTION: f64 = (3_u64 << 51) as f64;
    (number + NO_FRACTION).to_bits() as i32
}

/// A squared distance: `f32`, `f64` or `u128`.
pub trait Distance: Sealed + Copy + Default + PartialOrd + Debug + Send + Sync + 'static {
    #[doc(hidden)]
    const UNLIMITED: Self;
    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;
    #[doc(hidden)]
    fn approximate(self) -> f64;
    #[doc(hidden)]
    fn near(value: f64) -> Self;
}

impl Sealed for u128 {}

/// A coordinate whose squared distances are `D`s.
pub trait Arithmetic<D>:
    Copy + Default + PartialOrd + Debug + Into<f64> + Send + Sync + 'static
{
    /// The distance along one axis.
    type Gap: Copy + Default + Debug + Send + Sync;
    /// A bound on the relative error of one operation.
    const ROUNDING: f64;

    /// A value that is close to this one, and not below it if it is whole.
    fn about(value: f64) -> Self;
    fn is_finite(self) -> bool;
    fn gap(self, other: Self) -> Self::Gap;
    /// The shorter of `gap` and the way round a circle of length `period`.
    fn shorter(gap: Self::Gap, period: Self::Gap) -> Self::Gap;
    fn square(gap: Self::Gap) -> D;
    /// Brings a finite value into `min..max`.
    fn wrap(self, min: Self, max: Self) -> Self;
    /// `to - self`, or the shorter way between two values within bounds that wrap.
    fn step(self, to: Self, bounds: Option<[Self; 2]>) -> Self;
}

macro_rules! float {
    ($($float:ty),*) => {$(
        impl Distance for $float {
            const UNLIMITED: Self = Self::INFINITY;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn approximate(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn near(value: f64) -> Self {
                value as Self
            }
        }

        impl Arithmetic<$float> for $float {
            type Gap = Self;
            const ROUNDING: f64 = Self::EPSILON as f64;

            #[inline(always)]
            fn about(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn is_finite(self) -> bool {
                <$float>::is_finite(self)
            }

            #[inline(always)]
            fn gap(self, other: Self) -> Self {
                (self - other).abs()
            }

            #[inline(always)]
            fn shorter(gap: Self, period: Self) -> Self {
                if period - gap < gap { period - gap } else { gap }
            }

            #[inline(always)]
            fn square(gap: Self) -> Self {
                gap * gap
            }

            #[inline]
            fn wrap(self, min: Self, max: Self) -> Self {
                if min <= self && self < max {
                    return self;
                }
                let wrapped = min + (self - min).rem_euclid(max - min);
                if wrapped < max { wrapped } else { min }
            }

            #[inline]
            fn step(self, to: Self, bounds: Option<[Self; 2]>) -> Self {
                let direct = to - self;
                match bounds.map(|[min, max]| max - min) {
                    Some(period) if period - direct.abs() < direct.abs() => direct - period.copysign(direct),
                    _ => direct,
                }
            }
        }
    )*};
}

float!(f32, f64);

impl Distance for u128 {
    const UNLIMITED: Self = Self::MAX;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn approximate(self) -> f64 {
        self as f64
    }

    #[inline(always)]
    fn near(value: f64) -> Self {
        value as Self
    }
}

impl Arithmetic<u128> for i32 {
    type Gap = u32;
    const ROUNDING: f64 = f64::EPSILON;

    #[inline(always)]
    fn about(value: f64) -> Self {
        value.ceil() as Self
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        true
    }

    #[inline(always)]
    fn gap(self, other: Self) -> u32 {
        self.abs_diff(other)
    }

    #[inline(always)]
    fn shorter(gap: u32, period: u32) -> u32 {
        gap.min(period.wrapping_sub(gap))
    }

    #[inline(always)]
    fn square(gap: u32) -> u128 {
        u128::from(u64::from(gap) * u64::from(gap))
    }

    #[inline]
    fn wrap(self, min: Self, max: Self) -> Self {
        let [value, min, max] = [self, min, max].map(i64::from);
        if (min..max).contains(&value) {
            self
        } else {
            (min + (value - min).rem_euclid(max - min)) as i32
        }
    }

    #[inline]
    fn step(self, to: Self, bounds: Option<[Self; 2]>) -> Self {
        let direct = i64::from(to) - i64::from(self);
        match bounds.map(|[min, max]| i64::from(max) - i64::from(min)) {
            Some(period) if period < 2 * direct.abs() => (direct - period * direct.signum()) as i32,
            _ => to.saturating_sub(self),
        }
    }
}
