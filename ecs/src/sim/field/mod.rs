//! A value for each cell of an area.

mod real;

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::{fmt, mem};

pub use self::real::Real;
use super::{Area, AreaError};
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
///
/// # Several fields of one type
/// A world has one resource of each type, so give each field a `Name`, which is any type:
///
/// ```
/// # use ecs::prelude::*;
/// # use ecs::sim::{Area, Field};
/// struct Sugar;
/// struct Spice;
///
/// world! { struct Scape { resources: { sugar: Field<f32, Sugar>, spice: Field<f32, Spice> } } }
///
/// let bare = Field::new(Area::bounded(50, 50)?, 0.0);
/// Scape::new(ScapeResources { sugar: bare.clone().named(), spice: bare.named() });
/// # Ok::<(), ecs::sim::AreaError>(())
/// ```
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Unchecked<T, N>")
)]
pub struct Field<T, Name = (), const N: usize = 2> {
    area: Area<N>,
    values: Vec<T>,
    /// Where the next values are worked out.
    #[cfg_attr(feature = "persist", serde(skip))]
    spare: Vec<T>,
    #[cfg_attr(feature = "persist", serde(skip))]
    name: PhantomData<fn() -> Name>,
}

/// A field in a [box](Area::cubic). Index it with `[x, y, z]`.
pub type Field3<T, Name = ()> = Field<T, Name, 3>;

/// Calls `work` with each row and its first cell, on several threads if the field is large.
fn par_rows<T: Send, const N: usize>(
    values: &mut [T],
    area: Area<N>,
    work: impl Fn(&mut [T], [u32; N]) + Sync,
) {
    let width = area.size()[0] as usize;
    par_chunks(values, PIECE.next_multiple_of(width), |piece, first| {
        let (rows, work) = (piece.chunks_mut(width).zip((first..).step_by(width)), &work);
        vectorized(
            #[inline(always)]
            || {
                for (row, first) in rows {
                    work(row, area.cell(first));
                }
            },
        );
    });
}

/// Calls `work` with each value of a row, and its cell.
#[inline(always)]
fn along<T, const N: usize>(row: &mut [T], mut cell: [u32; N], work: impl Fn([u32; N], &mut T)) {
    for (x, value) in row.iter_mut().enumerate() {
        cell[0] = x as u32;
        work(cell, value);
    }
}

impl<T> Field<T> {
    /// Makes a field of bounded squares from rows of values, as a table or an image has them. The first row
    /// has `y` zero. For hexagons or joined edges, go on with [`with_area`](Self::with_area).
    ///
    /// # Errors
    /// If the rows differ in length, or there is no value, or there are over 2²⁸.
    pub fn from_rows(
        rows: impl IntoIterator<Item: IntoIterator<Item = T>>,
    ) -> Result<Self, AreaError> {
        let (mut values, mut width, mut height) = (Vec::new(), None, 0_usize);
        for row in rows {
            let before = values.len();
            values.extend(row);
            let (len, first) = (values.len() - before, *width.get_or_insert(values.len()));
            height += 1;
            if len != first {
                return Err(AreaError(format!(
                    "row {height} has {len} values, but row 1 has {first}"
                )));
            }
        }
        let side = |len: usize| u32::try_from(len).unwrap_or(u32::MAX);
        Self::from_values(Area::bounded(side(width.unwrap_or(0)), side(height))?, values)
    }
}

impl<T, const N: usize> Field<T, (), N> {
    /// Makes a field with one value everywhere.
    pub fn new(area: Area<N>, value: T) -> Self
    where
        T: Clone,
    {
        Self::of(area, vec![value; area.len()])
    }

    /// Makes a field with what `value` gives for each cell, row by row.
    pub fn from_fn(area: Area<N>, mut value: impl FnMut([u32; N]) -> T) -> Self {
        let mut values = Vec::with_capacity(area.len());
        for first in (0..area.len()).step_by(area.size()[0] as usize) {
            let mut cell = area.cell(first);
            values.extend((0..area.size()[0]).map(|x| {
                cell[0] = x;
                value(cell)
            }));
        }
        Self::of(area, values)
    }

    /// Makes a field with these values, row by row and layer by layer.
    ///
    /// # Errors
    /// If there are more or fewer values than cells.
    pub fn from_values(area: Area<N>, values: impl Into<Vec<T>>) -> Result<Self, AreaError> {
        let values = values.into();
        if values.len() != area.len() {
            let (len, cells) = (values.len(), area.len());
            return Err(AreaError(format!("a field of {area} has {cells} values, not {len}")));
        }
        Ok(Self::of(area, values))
    }
}

impl<T, Name, const N: usize> Field<T, Name, N> {
    fn of(area: Area<N>, values: Vec<T>) -> Self {
        Self { area, values, spare: Vec::new(), name: PhantomData }
    }

    /// The same field under another [name](Self#several-fields-of-one-type).
    pub fn named<Other>(self) -> Field<T, Other, N> {
        Field::of(self.area, self.values)
    }

    /// The same values in another area of the same size, such as one that wraps.
    ///
    /// # Errors
    /// If the size differs.
    pub fn with_area(self, area: Area<N>) -> Result<Self, AreaError> {
        if area.size() != self.area.size() {
            return Err(AreaError(format!(
                "a field of {} does not fit an area of {area}",
                self.area
            )));
        }
        Ok(Self { area, ..self })
    }

    /// A field of the same shape, with what `convert` makes of each value.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Field<U, (), N> {
        Field::of(self.area, self.values.iter().map(convert).collect())
    }

    /// The field's shape.
    pub fn area(&self) -> Area<N> {
        self.area
    }

    /// Every cell with its value, row by row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ([u32; N], &T)> + Clone {
        self.area.cells().zip(&self.values)
    }

    /// The values, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The values, row by row, for writing.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The number of values for which `is_it` holds.
    #[inline]
    pub fn count(&self, is_it: impl Fn(&T) -> bool) -> usize {
        // Sums that fit a byte are vectorised best.
        let count = |values: &[T]| values.iter().map(|value| u8::from(is_it(value))).sum::<u8>();
        self.values.chunks(128).map(|values| usize::from(count(values))).sum()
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
    pub fn par_update(&mut self, change: impl Fn([u32; N], &mut T) + Sync)
    where
        T: Send,
    {
        par_rows(
            &mut self.values,
            self.area,
            #[inline(always)]
            |row, first| along(row, first, &change),
        );
    }

    /// Replaces all values at once, each with what `next` makes of its cell and the field as it
    /// was, as a cellular automaton does. It uses threads as [`par_update`](Self::par_update) does.
    pub fn par_replace(&mut self, next: impl Fn([u32; N], &Self) -> T + Sync)
    where
        T: Clone + Send + Sync,
    {
        self.replace_rows(
            #[inline(always)]
            |row, first, before| {
                along(row, first, |cell, value| *value = next(cell, before));
            },
        );
    }

    fn replace_rows(&mut self, work: impl Fn(&mut [T], [u32; N], &Self) + Sync)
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
            |row, first| work(row, first, self),
        );
        self.spare = mem::replace(&mut self.values, next);
    }
}

impl<T, Name, const N: usize> Index<[u32; N]> for Field<T, Name, N> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, cell: [u32; N]) -> &T {
        &self.values[self.area.index(cell)]
    }
}

impl<T, Name, const N: usize> IndexMut<[u32; N]> for Field<T, Name, N> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, cell: [u32; N]) -> &mut T {
        &mut self.values[self.area.index(cell)]
    }
}

impl<T: Clone, Name, const N: usize> Clone for Field<T, Name, N> {
    fn clone(&self) -> Self {
        Self::of(self.area, self.values.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.values.clone_from(&source.values);
        self.area = source.area;
    }
}

impl<T, Name, const N: usize> fmt::Debug for Field<T, Name, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("area", &self.area).finish_non_exhaustive()
    }
}

#[cfg(feature = "persist")]
#[derive(serde::Deserialize)]
#[serde(rename = "Field")]
struct Unchecked<T, const N: usize> {
    area: Area<N>,
    values: Vec<T>,
}

#[cfg(feature = "persist")]
impl<T, Name, const N: usize> TryFrom<Unchecked<T, N>> for Field<T, Name, N> {
    type Error = AreaError;

    fn try_from(Unchecked { area, values }: Unchecked<T, N>) -> Result<Self, AreaError> {
        Field::from_values(area, values).map(Field::named)
    }
}
