//! The values that a grid keeps beside each position.

use std::any::Any;
use std::ops::Range;
use std::panic::AssertUnwindSafe;

use super::chunk::CHUNK;
use super::sort::is_worth_threads;
use crate::runtime::threads;
use crate::sealed::Sealed;

/// The types of the columns that a [`grid!`](crate::spatial::grid) carries, as a tuple.
pub trait Carried: Copy + Send + Sync + Sealed + 'static {
    /// One entity's values: `()` for no column, the value of one, or a tuple of several.
    type Values: Copy;
    /// Likewise, a slice for each column.
    type Slices<'a>: Copy;
    /// A `Vec` for each column.
    #[doc(hidden)]
    type Columns: Default + Send + Sync + 'static;
    #[doc(hidden)]
    const IS_EMPTY: bool;

    #[doc(hidden)]
    fn slices(columns: &Self::Columns, places: Range<usize>) -> Self::Slices<'_>;
    #[doc(hidden)]
    fn values(slices: Self::Slices<'_>, at: usize) -> Self::Values;
    #[doc(hidden)]
    fn into_values(self) -> Self::Values;
    /// Copies some values to another place, and lengthens the columns if needed.
    #[doc(hidden)]
    fn shift(columns: &mut Self::Columns, from: Range<usize>, to: usize);
    /// Writes the rows with these numbers from `first` on, and lengthens the columns if needed.
    #[doc(hidden)]
    fn gather(columns: &mut Self::Columns, first: usize, rows: &[Self], numbers: &[u32]);
    /// Replaces the contents of `to` with the values at some places of `from`.
    #[doc(hidden)]
    fn pick(to: &mut Self::Columns, from: &Self::Columns, places: &[u32]);
}

#[inline]
fn shift<T: Copy>(column: &mut Vec<T>, from: Range<usize>, to: usize) {
    if !from.is_empty() {
        column.resize(column.len().max(to + from.len()), column[from.start]);
        column.copy_within(from, to);
    }
}

#[inline]
fn gather<T: Copy + Send>(
    column: &mut Vec<T>,
    first: usize,
    numbers: &[u32],
    value: impl Fn(usize) -> T + Sync,
) {
    let Some(&any) = numbers.first() else { return };
    column.resize(column.len().max(first + numbers.len()), value(any as usize));
    let (to, is_parallel) =
        (&mut column[first..][..numbers.len()], is_worth_threads(numbers.len()));
    threads::for_pieces(is_parallel, (to, 0), CHUNK, &|to, at| {
        to.iter_mut().zip(&numbers[at..]).for_each(|(to, &number)| *to = value(number as usize));
    });
}

macro_rules! carried {
    ($($part:ident $i:tt)*) => {
        impl<$($part),*> Sealed for ($($part,)*) {}

        #[allow(unused_variables, unused_parens, clippy::unused_unit)]
        #[doc(hidden)]
        impl<$($part: Copy + Send + Sync + 'static),*> Carried for ($($part,)*) {
            type Values = ($($part),*);
            type Slices<'a> = ($(&'a [$part]),*);
            type Columns = ($(Vec<$part>,)*);
            const IS_EMPTY: bool = <[usize]>::is_empty(&[$($i),*]);

            #[inline(always)]
            fn slices(columns: &Self::Columns, places: Range<usize>) -> Self::Slices<'_> {
                // An empty cell may lie past the last value.
                let places = if places.is_empty() { 0..0 } else { places };
                ($(&columns.$i[places.start..places.end]),*)
            }

            #[inline(always)]
            #[allow(non_snake_case)]
            fn values(($($part),*): Self::Slices<'_>, at: usize) -> Self::Values {
                ($($part[at]),*)
            }

            #[inline(always)]
            fn into_values(self) -> Self::Values {
                ($(self.$i),*)
            }

            #[inline]
            fn shift(columns: &mut Self::Columns, from: Range<usize>, to: usize) {
                $(shift(&mut columns.$i, from.clone(), to);)*
            }

            #[inline]
            fn gather(columns: &mut Self::Columns, first: usize, rows: &[Self], numbers: &[u32]) {
                $(gather(&mut columns.$i, first, numbers, |number| rows[number].$i);)*
            }

            #[inline(always)]
            fn pick(to: &mut Self::Columns, from: &Self::Columns, places: &[u32]) {
                $(
                    let column = from.$i.as_slice();
                    to.$i.clear();
                    to.$i.extend(places.iter().map(|&at| column[at as usize]));
                )*
            }
        }
    };
}

carried!();
crate::macros::for_tuples!(carried [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7);

/// A grid's copies of the carried values, which an edit moves along with the entries.
pub(crate) struct Copies<'a, X: Carried> {
    /// By entry.
    pub(crate) columns: &'a mut X::Columns,
    /// By slot.
    pub(crate) rows: &'a [X],
}

impl<X: Carried> Copies<'_, X> {
    #[inline]
    pub(super) fn shift(&mut self, from: Range<usize>, to: usize) {
        X::shift(self.columns, from, to);
    }

    /// These slots are now the entries from `first` on.
    #[inline]
    pub(super) fn rewrite(&mut self, first: usize, slots: &[u32]) {
        X::gather(self.columns, first, self.rows, slots);
    }
}

/// The carried values of some hits. One buffer serves grids of all types, and keeps the last grid's
/// columns.
#[derive(Default)]
pub(crate) struct Picked(Option<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>);

impl Clone for Picked {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Picked {
    #[inline(always)]
    pub(crate) fn columns_mut<X: Carried>(&mut self) -> &mut X::Columns {
        self.0.take_if(|columns| !columns.is::<X::Columns>());
        let columns = self.0.get_or_insert_with(|| AssertUnwindSafe(Box::<X::Columns>::default()));
        columns.downcast_mut().expect("it has this type")
    }

    #[inline(always)]
    pub(crate) fn columns<X: Carried>(&self) -> Option<&X::Columns> {
        self.0.as_ref()?.downcast_ref()
    }
}
