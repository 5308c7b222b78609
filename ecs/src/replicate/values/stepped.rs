//! Numbers as whole steps, in as few bits as the largest of them needs.

use super::short::little_endian;
use super::{Archetypes, Codec, Encoded, Extent, Format, Ids};
use crate::codec::Fault;
use crate::replicate::wire::{Reader, unzigzag, zigzag};
use crate::spatial::nearest_whole;
use crate::table::replication::Stepped;

const MAX_LEN: usize = 4;
const WIDTH_BITS: u32 = 5;
/// A width with this value says that the numbers follow as `f64`s.
const EXACT: u32 = (1 << WIDTH_BITS) - 1;
/// With this bit beside it, they follow as `f32`s.
const SINGLE: u8 = 1 << WIDTH_BITS;
/// The steps that the widest numbers hold, to either side of zero.
const RANGE: f64 = ((1 << (EXACT - 2)) - 1) as f64;

/// One to four numbers, which `#[ecs(replicate(step = ..))]` rounds to multiples of that step, and
/// `replicate(interpolate)` lets a client read between two ticks.
///
/// `f32`, `f64` and `i32` have it, as do their arrays and, with the `glam` feature, glam's vectors.
///
/// ```
/// struct Heading(f32);
///
/// impl ecs::replicate::Quantise for Heading {
///     const LEN: usize = 1;
///
///     fn number(&self, _: usize) -> f64 {
///         self.0.into()
///     }
///
///     fn from_numbers(numbers: &[f64]) -> Self {
///         Self(numbers[0] as f32)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be rounded to a step, or interpolated",
    label = "`step` and `interpolate` need an `f32`, `f64` or `i32`, or an array or a vector of up to four",
    note = "leave them out to send it exactly, or implement `ecs::replicate::Quantise` for it"
)]
pub trait Quantise: Sized {
    /// How many numbers it has.
    const LEN: usize;

    /// The `nth` number.
    fn number(&self, nth: usize) -> f64;

    /// The value with these `LEN` numbers. They come from the network, so it must take any.
    fn from_numbers(numbers: &[f64]) -> Self;

    /// The value that is a `share` of the way to `other`, for [interpolation](crate::replicate::Mirror::interpolated).
    /// Each number goes straight there, unless you say otherwise, as for an angle.
    #[must_use]
    fn towards(&self, other: &Self, share: f64) -> Self {
        let (from, to) = (numbers_of(self), numbers_of(other));
        let between: Numbers = std::array::from_fn(|nth| from[nth] + (to[nth] - from[nth]) * share);
        Self::from_numbers(&between[..Self::LEN])
    }
}

macro_rules! rows {
    ($number:ty: $($len:literal of $row:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Quantise for $row {
            const LEN: usize = $len;

            #[inline]
            fn number(&self, nth: usize) -> f64 {
                self[nth].into()
            }

            #[inline]
            fn from_numbers(numbers: &[f64]) -> Self {
                std::array::from_fn::<_, $len, _>(|nth| <$number>::from_numbers(&numbers[nth..])).into()
            }
        }
    )*};
}

macro_rules! numbers {
    ($($number:ty = $from:expr),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Quantise for $number {
            const LEN: usize = 1;

            #[inline]
            fn number(&self, _: usize) -> f64 {
                (*self).into()
            }

            #[inline]
            fn from_numbers(numbers: &[f64]) -> Self {
                $from(numbers[0]) as Self
            }
        }

        rows!($number: 1 of [$number; 1], 2 of [$number; 2], 3 of [$number; 3], 4 of [$number; 4]);
    )*};
}

numbers!(f32 = f64::from, f64 = f64::from, i32 = f64::round);

#[cfg(feature = "glam")]
const _: () = {
    use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Vec2, Vec3, Vec3A, Vec4};
    rows!(f32: 2 of Vec2, 3 of Vec3, 3 of Vec3A, 4 of Vec4);
    rows!(f64: 2 of DVec2, 3 of DVec3, 4 of DVec4);
    rows!(i32: 2 of IVec2, 3 of IVec3, 4 of IVec4);
};

#[inline]
fn packed_len(numbers: usize, width: u32) -> usize {
    (WIDTH_BITS as usize + numbers * width as usize).div_ceil(8)
}

fn exactly<T: Quantise>(value: &T, out: &mut Vec<u8>) {
    let numbers = &numbers_of(value)[..T::LEN];
    if numbers.iter().all(|&number| f64::from(number as f32) == number) {
        out.push(EXACT as u8 | SINGLE);
        out.extend(numbers.iter().flat_map(|&number| (number as f32).to_le_bytes()));
    } else {
        out.push(EXACT as u8);
        out.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }
}

/// A value's numbers, and then zeros.
pub type Numbers = [f64; MAX_LEN];

pub fn numbers_of<T: Quantise>(value: &T) -> Numbers {
    const { assert!(T::LEN >= 1 && T::LEN <= MAX_LEN, "`Quantise::LEN` is from 1 to 4") };
    std::array::from_fn(|nth| if nth < T::LEN { value.number(nth) } else { 0.0 })
}

/// What a number arrives as.
pub fn on_step(number: f64, step: f64) -> f64 {
    let steps = number / step;
    if steps.abs() <= RANGE { f64::from(nearest_whole(steps)) * step } else { number }
}

impl<T: Quantise, const STEP: u64> Codec<T> for Stepped<STEP> {
    const STEP: Option<f64> = Some(f64::from_bits(STEP));
    const ENCODE_EXACTLY: Option<fn(&T, &mut Encoded)> =
        Some(|value, out| exactly(value, &mut out.bytes));

    fn format(_: &Archetypes) -> Format {
        const { assert!(T::LEN >= 1 && T::LEN <= MAX_LEN, "`Quantise::LEN` is from 1 to 4") };
        Format::plain(format!("{} in steps of {STEP:016x}", T::LEN))
    }

    #[inline(always)]
    fn encode(value: &T, _: &Format, out: &mut Encoded) -> Result<(), Fault> {
        let (out, mut steps) = (&mut out.bytes, [0; MAX_LEN]);
        for (nth, whole) in steps[..T::LEN].iter_mut().enumerate() {
            let steps = value.number(nth) / f64::from_bits(STEP);
            if steps.is_nan() || steps.abs() > RANGE {
                exactly(value, out);
                return Ok(());
            }
            *whole = zigzag(nearest_whole(steps));
        }
        let width = u32::BITS - steps.iter().fold(0, |all, it| all | it).leading_zeros();
        let packed = steps[..T::LEN].iter().rfold(0, |all, &it| all << width | u128::from(it));
        out.extend((packed << WIDTH_BITS | u128::from(width)).to_le_bytes());
        out.truncate(packed_len(T::LEN, width));
        Ok(())
    }

    #[inline(always)]
    fn decode(bytes: &[u8], format: &Format, _: Ids) -> Result<(T, Extent), Fault> {
        let extent = <Self as Codec<T>>::measure(bytes, format)?;
        let (bytes, mut numbers) = (&bytes[..extent.bytes], [0.0; MAX_LEN]);
        let (width, numbers) = (u32::from(bytes[0]) & EXACT, &mut numbers[..T::LEN]);
        if width == EXACT && bytes[0] & SINGLE != 0 {
            let exact = bytes[1..].as_chunks().0;
            numbers
                .iter_mut()
                .zip(exact)
                .for_each(|(it, bytes)| *it = f32::from_le_bytes(*bytes).into());
        } else if width == EXACT {
            let exact = bytes[1..].as_chunks().0;
            numbers.iter_mut().zip(exact).for_each(|(it, bytes)| *it = f64::from_le_bytes(*bytes));
        } else {
            let mut packed = little_endian(bytes) >> WIDTH_BITS;
            for number in &mut *numbers {
                let steps = unzigzag(packed as u32 & ((1 << width) - 1));
                (*number, packed) = (f64::from(steps) * f64::from_bits(STEP), packed >> width);
            }
        }
        Ok((T::from_numbers(numbers), extent))
    }

    /// Any bytes of the right length are a value.
    #[inline]
    fn measure(bytes: &[u8], _: &Format) -> Result<Extent, Fault> {
        let [first] = Reader(bytes).array()?;
        let width = u32::from(first) & EXACT;
        let size = if first & SINGLE != 0 { 4 } else { 8 };
        let len = if width == EXACT { 1 + size * T::LEN } else { packed_len(T::LEN, width) };
        Ok(Extent { bytes: Reader(bytes).take(len)?.len(), ids: 0 })
    }
}
