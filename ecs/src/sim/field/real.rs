//! Fields of floats: diffusion, and values between the cells.

use std::array;
use std::ops::{Add, Mul, Sub};

use super::Field;
use crate::sim::Area;
use crate::sim::area::{ROW_HEIGHT, from_xyz};

/// `f32` or `f64`.
pub trait Real:
    Copy + Send + Sync + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    #[doc(hidden)]
    fn near(value: f64) -> Self;
    #[doc(hidden)]
    fn is_finite(self) -> bool;
}

impl Real for f32 {
    #[inline]
    fn near(value: f64) -> Self {
        value as Self
    }

    #[inline]
    fn is_finite(self) -> bool {
        self.is_finite()
    }
}

impl Real for f64 {
    #[inline]
    fn near(value: f64) -> Self {
        value
    }

    #[inline]
    fn is_finite(self) -> bool {
        self.is_finite()
    }
}

/// The mean of some values whose weights add up to one. It is the fallback for the quick formulas.
/// Those subtract values, which can overflow or turn an infinity into NaN.
#[cold]
fn weighted_mean<T: Real>(parts: &[(T, f64)]) -> T {
    let (mut sum, mut least, mut greatest) = (0.0, f64::INFINITY, f64::NEG_INFINITY);
    for &(value, weight) in parts.iter().filter(|part| part.1 != 0.0) {
        let value: f64 = value.into();
        (sum, least, greatest) = (sum + weight * value, least.min(value), greatest.max(value));
    }
    // Rounding can carry the sum past the largest finite number.
    T::near(if sum.is_nan() { sum } else { sum.clamp(least, greatest) })
}

impl<T: Real, Name, const N: usize> Field<T, Name, N> {
    /// Lets each cell give a share of its value to the cells that it has a side in common with, in equal
    /// parts: four squares, or six hexagons or cubes. A part that would cross an edge stays, so the sum is
    /// kept. A part of an infinity is infinite.
    ///
    /// # Panics
    /// If the share is not from zero to one.
    #[track_caller]
    pub fn diffuse(&mut self, share: T) {
        assert!(
            (0.0..=1.0).contains(&share.into()),
            "a share is from 0 to 1, not {}",
            share.into()
        );
        let [left, right, up, down] = [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0]];
        if N == 3 {
            self.spread(share, |_| [left, right, up, down, [0, 0, -1], [0, 0, 1]]);
        } else if self.area.is_hexagonal() {
            let aslant = |y: u32| if y.is_multiple_of(2) { -1 } else { 1 };
            self.spread(share, |y| [left, right, up, down, [aslant(y), -1, 0], [aslant(y), 1, 0]]);
        } else {
            self.spread(share, |_| [left, right, up, down]);
        }
    }

    /// `sides` gives the steps to the neighbours of the cells in a row.
    fn spread<const SIDES: usize>(
        &mut self,
        share: T,
        sides: impl Fn(u32) -> [[i32; 3]; SIDES] + Sync,
    ) {
        let (area, count) = (self.area, T::near(SIDES as f64));
        let part = share * T::near(1.0 / SIDES as f64);
        let spread = move |own: T, around: [T; SIDES]| {
            let pair = |nth: usize| around[2 * nth] + around[2 * nth + 1];
            own + part * ((1..SIDES / 2).fold(pair(0), |sum, nth| sum + pair(nth)) - count * own)
        };
        self.replace_rows(
            #[inline(always)]
            |next, first, before| {
                let (sides, row) =
                    (sides(first[1]), &before.values[area.index(first)..][..next.len()]);
                // The row that each side leads to. `array::map` would not be inlined here.
                let mut rows = [None; SIDES];
                for (row, [_, down, deep]) in rows.iter_mut().zip(sides) {
                    let start = area.step(first, from_xyz([0, down, deep]));
                    *row = start.map(|start| &before.values[area.index(start)..][..next.len()]);
                }
                let (last, wraps) = (next.len() - 1, area.wraps_along(0));
                let around = {
                    #[inline(always)]
                    |x: usize| {
                        let mut values = [row[x]; SIDES];
                        for side in 0..SIDES {
                            let to = x.wrapping_add_signed(sides[side][0] as isize);
                            let to = if to > last && wraps { last - x } else { to };
                            values[side] = *rows[side].and_then(|it| it.get(to)).unwrap_or(&row[x]);
                        }
                        values
                    }
                };
                let mut is_finite = true;
                if let [_, inner @ .., _] = next {
                    let (own, len) = (&row[1..][..inner.len()], inner.len());
                    let mut beside = [own; SIDES];
                    for side in 0..SIDES {
                        let start = (1 + sides[side][0]) as usize;
                        beside[side] = &rows[side].map_or(own, |it| &it[start..])[..len];
                    }
                    for x in 0..len {
                        inner[x] = spread(own[x], array::from_fn(|side| beside[side][x]));
                        is_finite &= inner[x].is_finite();
                    }
                }
                for x in [0, last] {
                    next[x] = spread(row[x], around(x));
                    is_finite &= next[x].is_finite();
                }
                if !is_finite {
                    for (x, next) in next.iter_mut().enumerate().filter(|it| !it.1.is_finite()) {
                        let parts = around(x).map(|it| (it, part.into()));
                        *next =
                            weighted_mean(&[&[(row[x], 1.0 - share.into())][..], &parts].concat());
                    }
                }
            },
        );
    }

    /// The value at a position, blended from the four nearest cells, or in a box from eight. A cell's value
    /// lies at its [centre](Area::centre), and a position past an edge gets the value at the edge. A
    /// position with a NaN gives NaN.
    ///
    /// An infinite cell makes every sample infinite that it has a share in. A cell has no share in
    /// a sample at the centre of another cell.
    pub fn sample(&self, position: [T; N]) -> T {
        let (area, position) = (self.area, position.map(Into::into));
        let in_row = |y: u32, z: u32| {
            let shift = if area.is_hexagonal() { 0.5 * f64::from(y % 2) } else { 0.0 };
            blend(area, 0, position[0] - shift, |x| self[from_xyz([x, y, z])])
        };
        let rows = if area.is_hexagonal() { position[1] / ROW_HEIGHT } else { position[1] };
        let in_layer = |z: u32| blend(area, 1, rows, |y| in_row(y, z));
        position.get(2).map_or_else(|| in_layer(0), |&layers| blend(area, 2, layers, in_layer))
    }
}

/// Blends the values of the two cells along an axis between whose centres a coordinate lies.
#[inline(always)]
fn blend<T: Real, const N: usize>(
    area: Area<N>,
    axis: usize,
    at: f64,
    value: impl Fn(u32) -> T,
) -> T {
    let (at, len, wraps) = (at - 0.5, area.size()[axis], area.wraps_along(axis));
    let at = if wraps { at.rem_euclid(len.into()) } else { at.clamp(0.0, (len - 1).into()) };
    let first = (at as u32).min(len - 1);
    let past_the_end = if wraps { 0 } else { first };
    let second = if first + 1 < len { first + 1 } else { past_the_end };
    let (a, b, share) = (value(first), value(second), T::near(at - f64::from(first)));
    match a + (b - a) * share {
        quick if quick.is_finite() => quick,
        _ => weighted_mean(&[(a, 1.0 - share.into()), (b, share.into())]),
    }
}
