//! A value for each cell of an area.

use std::ops::{Add, Index, IndexMut, Mul, Sub};
use std::{fmt, mem};

use super::Area;
use crate::extend::{par_chunks, vectorized};

/// The cells that a thread takes at once, rounded up to whole rows.
const PIECE: usize = 1 << 14;

/// A resource with a value for each cell, such as grass, heat or scent. Index it with `[x, y]`.
///
/// ```
/// use ecs::sim::{Area, Field};
///
/// let mut scent = Field::new(Area::wrapping(64, 64)?, 0.0_f32);
/// scent[[0, 0]] = 8.0;
/// scent.diffuse(0.5);
/// scent.update(|scent| *scent *= 0.5);
/// assert_eq!((scent[[63, 0]], scent.sample([1.0, 0.5])), (0.5, 1.25));
/// # Ok::<(), ecs::sim::AreaError>(())
/// ```
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Unchecked<T>")
)]
pub struct Field<T> {
    area: Area,
    values: Vec<T>,
    /// Where the next values are worked out.
    #[cfg_attr(feature = "persist", serde(skip))]
    spare: Vec<T>,
}

/// Calls `work` with each row and its number, on several threads if the field is large.
fn par_rows<T: Send>(values: &mut [T], area: Area, work: impl Fn(&mut [T], u32) + Sync) {
    let width = area.size()[0] as usize;
    par_chunks(values, PIECE.next_multiple_of(width), |piece, first| {
        let (rows, work) = (piece.chunks_mut(width).zip((first / width) as u32..), &work);
        vectorized(
            #[inline(always)]
            || {
                for (row, y) in rows {
                    work(row, y);
                }
            },
        );
    });
}

impl<T> Field<T> {
    /// Makes a field with one value everywhere.
    pub fn new(area: Area, value: T) -> Self
    where
        T: Clone,
    {
        Self { area, values: vec![value; area.len()], spare: Vec::new() }
    }

    /// Makes a field with what `value` gives for each cell, row by row.
    pub fn from_fn(area: Area, value: impl FnMut([u32; 2]) -> T) -> Self {
        Self { area, values: area.cells().map(value).collect(), spare: Vec::new() }
    }

    /// The field's shape.
    pub fn area(&self) -> Area {
        self.area
    }

    /// The values, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The values, row by row, for writing.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// Changes every value, in a loop that is compiled for wide vectors.
    #[inline]
    pub fn update(&mut self, mut change: impl FnMut(&mut T)) {
        let values = self.values.iter_mut();
        vectorized(
            #[inline(always)]
            || {
                for value in values {
                    change(value);
                }
            },
        );
    }

    /// Like [`update`](Self::update), with each value's cell, and on several threads if the field
    /// is large.
    pub fn par_update(&mut self, change: impl Fn([u32; 2], &mut T) + Sync)
    where
        T: Send,
    {
        par_rows(
            &mut self.values,
            self.area,
            #[inline(always)]
            |row, y| {
                row.iter_mut().enumerate().for_each(|(x, value)| change([x as u32, y], value));
            },
        );
    }

    /// Replaces all values at once, each with what `next` makes of its cell and the field as it
    /// was, as a cellular automaton does. It uses threads as [`par_update`](Self::par_update) does.
    pub fn par_replace(&mut self, next: impl Fn([u32; 2], &Self) -> T + Sync)
    where
        T: Clone + Send + Sync,
    {
        self.replace_rows(
            #[inline(always)]
            |row, y, before| {
                row.iter_mut()
                    .enumerate()
                    .for_each(|(x, value)| *value = next([x as u32, y], before));
            },
        );
    }

    fn replace_rows(&mut self, work: impl Fn(&mut [T], u32, &Self) + Sync)
    where
        T: Clone + Send + Sync,
    {
        let mut next = mem::take(&mut self.spare);
        if next.len() != self.values.len() {
            next.clone_from(&self.values);
        }
        par_rows(
            &mut next,
            self.area,
            #[inline(always)]
            |row, y| work(row, y, self),
        );
        self.spare = mem::replace(&mut self.values, next);
    }
}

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

impl<T: Real> Field<T> {
    /// Lets each cell give a share of its value to the four cells beside it, in equal parts. A part
    /// that would cross an edge stays, so the sum is kept. A part of an infinity is infinite.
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
        let (area, part, four) = (self.area, share * T::near(0.25), T::near(4.0));
        let spread =
            move |own: T, [a, b, c, d]: [T; 4]| own + part * ((a + b) + (c + d) - four * own);
        self.replace_rows(
            #[inline(always)]
            |next, y, before| {
                let beside = |x, steps| area.step([x, y], steps).unwrap_or([x, y]);
                let [up, row, down] = [-1, 0, 1]
                    .map(|it| &before.values[area.index(beside(0, [0, it]))..][..next.len()]);
                let around = |x: usize| {
                    let [left, right] = [-1, 1].map(|it| before[beside(x as u32, [it, 0])]);
                    [left, right, up[x], down[x]]
                };
                let inner =
                    next.iter_mut().zip(up.iter().zip(down)).skip(1).zip(row.array_windows());
                let mut is_finite = true;
                inner.for_each(|((next, (&up, &down)), &[left, own, right])| {
                    *next = spread(own, [left, right, up, down]);
                    is_finite &= next.is_finite();
                });
                for x in [0, next.len() - 1] {
                    next[x] = spread(row[x], around(x));
                    is_finite &= next[x].is_finite();
                }
                if !is_finite {
                    for (x, next) in next.iter_mut().enumerate().filter(|it| !it.1.is_finite()) {
                        let [a, b, c, d] = around(x).map(|it| (it, part.into()));
                        *next = weighted_mean(&[(row[x], 1.0 - share.into()), a, b, c, d]);
                    }
                }
            },
        );
    }

    /// The value at a position, blended from the four nearest cells. The value of the cell `[x, y]`
    /// lies at `[x + 0.5, y + 0.5]`, and a position past an edge gets the value at the edge. A
    /// position with a NaN gives NaN.
    ///
    /// An infinite cell makes every sample infinite that it has a share in. A cell has no share in
    /// a sample at the centre of another cell.
    pub fn sample(&self, position: [T; 2]) -> T {
        let [([left, right], across), ([up, down], along)] = [0, 1].map(|axis| {
            let (at, len) = (position[axis].into() - 0.5, self.area.size()[axis]);
            let at = if self.area.wraps() {
                at.rem_euclid(len.into())
            } else {
                at.clamp(0.0, (len - 1).into())
            };
            let first = (at as u32).min(len - 1);
            let past_the_end = if self.area.wraps() { 0 } else { first };
            (
                [first, if first + 1 < len { first + 1 } else { past_the_end }],
                T::near(at - f64::from(first)),
            )
        });
        let blend = |a: T, b: T, share: T| match a + (b - a) * share {
            quick if quick.is_finite() => quick,
            _ => weighted_mean(&[(a, 1.0 - share.into()), (b, share.into())]),
        };
        let [upper, lower] = [up, down].map(|y| blend(self[[left, y]], self[[right, y]], across));
        blend(upper, lower, along)
    }
}

impl<T> Index<[u32; 2]> for Field<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, cell: [u32; 2]) -> &T {
        &self.values[self.area.index(cell)]
    }
}

impl<T> IndexMut<[u32; 2]> for Field<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, cell: [u32; 2]) -> &mut T {
        &mut self.values[self.area.index(cell)]
    }
}

impl<T: Clone> Clone for Field<T> {
    fn clone(&self) -> Self {
        Self { area: self.area, values: self.values.clone(), spare: Vec::new() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.values.clone_from(&source.values);
        self.area = source.area;
    }
}

impl<T> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("area", &self.area).finish_non_exhaustive()
    }
}

#[cfg(feature = "persist")]
#[derive(serde::Deserialize)]
#[serde(rename = "Field")]
struct Unchecked<T> {
    area: Area,
    values: Vec<T>,
}

#[cfg(feature = "persist")]
impl<T> TryFrom<Unchecked<T>> for Field<T> {
    type Error = &'static str;

    fn try_from(Unchecked { area, values }: Unchecked<T>) -> Result<Self, Self::Error> {
        let field = Self { area, values, spare: Vec::new() };
        (field.values.len() == area.len())
            .then_some(field)
            .ok_or("a field has more or fewer values than cells")
    }
}
