//! Drawing a number in a range.

use std::ops::{Range, RangeInclusive};

use rand_core::Rng;

use super::Dice;

/// A `start..end` or `start..=end` of integers of up to 64 bits, or of floats.
#[diagnostic::on_unimplemented(
    message = "dice cannot draw from `{Self}`",
    label = "expected `start..end` or `start..=end`, of integers or floats"
)]
pub trait DiceRange<T> {
    #[doc(hidden)]
    #[track_caller]
    fn draw(self, dice: &mut Dice) -> T;
}

/// A number that dice can draw. With this trait each type of range has a single `DiceRange` impl,
/// so rustc can infer the type of a literal.
pub trait Drawn: Copy {
    #[track_caller]
    fn between(start: Self, end: Self, is_inclusive: bool, dice: &mut Dice) -> Self;
}

impl<T: Drawn> DiceRange<T> for Range<T> {
    #[inline]
    fn draw(self, dice: &mut Dice) -> T {
        T::between(self.start, self.end, false, dice)
    }
}

impl<T: Drawn> DiceRange<T> for RangeInclusive<T> {
    #[inline]
    fn draw(self, dice: &mut Dice) -> T {
        T::between(*self.start(), *self.end(), true, dice)
    }
}

#[cold]
#[track_caller]
fn refuse(start: impl std::fmt::Debug, end: impl std::fmt::Debug, is_inclusive: bool) -> ! {
    let dots = if is_inclusive { "..=" } else { ".." };
    panic!("dice cannot draw from {start:?}{dots}{end:?}, which is empty or not finite");
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Drawn for $integer {
            #[inline]
            fn between(start: Self, end: Self, is_inclusive: bool, dice: &mut Dice) -> Self {
                if start > end || start == end && !is_inclusive {
                    refuse(start, end, is_inclusive);
                }
                start.wrapping_add(dice.up_to(end.abs_diff(start) as u64 - u64::from(!is_inclusive)) as Self)
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Drawn for $float {
            #[inline]
            fn between(start: Self, end: Self, is_inclusive: bool, dice: &mut Dice) -> Self {
                let width = end - start;
                if !width.is_finite() || width < 0.0 || width == 0.0 && !is_inclusive {
                    refuse(start, end, is_inclusive);
                }
                loop {
                    let steps = (dice.next_u64() >> (64 - Self::MANTISSA_DIGITS)) as i64 as Self;
                    let drawn = start + width * (steps / (1_u64 << Self::MANTISSA_DIGITS) as Self);
                    // Rounding can reach the end.
                    if drawn < end || is_inclusive && drawn == end {
                        return drawn;
                    }
                }
            }
        }
    )*};
}

floats!(f32 f64);
