//! Two coordinates out of a position of any type, through serde.

use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

use super::view::Point;

/// A whole number names a cell, and is drawn in the middle of that.
pub(super) trait Axis: Copy {
    fn place(self) -> f64;
}

/// Listens to a value that is written as JSON, without the cost of making any text.
struct Listener<'a> {
    found: &'a mut [Option<f64>; 2],
    depth: i32,
    items: usize,
    /// The axis that is being written.
    axis: usize,
}

macro_rules! numbers {
    ($($write:ident: $ty:ty, $offset:literal;)*) => {
        $(impl Axis for $ty {
            #[inline(always)]
            fn place(self) -> f64 {
                self as f64 + $offset
            }
        })*

        impl Formatter for Listener<'_> {
            $(fn $write<W: ?Sized>(&mut self, _: &mut W, number: $ty) -> io::Result<()> {
                if let Some(found) = self.found.get_mut(self.axis).filter(|_| self.depth == 1) {
                    *found = Some(number.place());
                }
                Ok(())
            })*

            numbers!(@depth begin_array 1, end_array -1, begin_object 1, end_object -1);

            fn begin_array_value<W: ?Sized>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
                if self.depth == 1 {
                    (self.axis, self.items) = (self.items, self.items + 1);
                }
                Ok(())
            }

            fn write_string_fragment<W: ?Sized>(&mut self, _: &mut W, text: &str) -> io::Result<()> {
                self.axis = ["x", "y"].iter().position(|it| *it == text).unwrap_or(usize::MAX);
                Ok(())
            }
        }
    };
    (@depth $($method:ident $step:literal),*) => {$(
        fn $method<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
            self.depth += $step;
            Ok(())
        }
    )*};
}

numbers! {
    write_f32: f32, 0.0; write_f64: f64, 0.0;
    write_i8: i8, 0.5; write_i16: i16, 0.5; write_i32: i32, 0.5; write_i64: i64, 0.5;
    write_u8: u8, 0.5; write_u16: u16, 0.5; write_u32: u32, 0.5; write_u64: u64, 0.5;
}

/// The members `x` and `y` of a struct, or the first two of a list.
pub(super) fn by_serde(position: &impl Serialize) -> Option<Point> {
    let mut found = [None; 2];
    let listener = Listener { found: &mut found, depth: 0, items: 0, axis: usize::MAX };
    position.serialize(&mut serde_json::Serializer::with_formatter(io::sink(), listener)).ok()?;
    Some([found[0]?, found[1]?])
}
