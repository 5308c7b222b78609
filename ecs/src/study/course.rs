//! What a run comes to.

/// What [`Study::measure`](super::Study::measure) takes: a number, a `bool`, or an `Option` of one. `None` and NaN
/// leave a table's cell empty, and count in no mean.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a measure",
    label = "expected a number, a `bool`, or an `Option` of one"
)]
pub trait Measure {
    /// The value.
    fn to_f64(self) -> f64;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Measure for $number {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

impl Measure for bool {
    fn to_f64(self) -> f64 {
        u8::from(self).into()
    }
}

impl<T: Measure> Measure for Option<T> {
    fn to_f64(self) -> f64 {
        self.map_or(f64::NAN, T::to_f64)
    }
}

/// A run that has ended well.
#[derive(Clone)]
pub(super) struct Course {
    pub(super) first_tick: u64,
    pub(super) last_tick: u64,
    pub(super) checksum: u64,
    /// The measures of each tick, one row after another. If nothing will read the others, only the first row
    /// and the last are kept.
    pub(super) values: Vec<f64>,
}

/// A course, or why the run failed.
pub(super) type Ending = Result<Course, String>;

impl Course {
    /// Each tick with its measures, of which there are `width`.
    pub(super) fn rows(&self, width: usize) -> impl Iterator<Item = (u64, &[f64])> {
        let row = move |(nth, tick): (usize, u64)| (tick, &self.values[nth * width..][..width]);
        (self.first_tick..=self.last_tick).enumerate().map(row)
    }

    pub(super) fn last_row(&self, width: usize) -> &[f64] {
        &self.values[self.values.len() - width..]
    }
}

/// The mean and the spread of some values, by Welford's method.
#[derive(Clone, Copy, Default)]
pub(super) struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    pub(super) fn add(&mut self, value: f64) {
        if !value.is_nan() {
            let gap = if value == self.mean { 0.0 } else { value - self.mean };
            self.count += 1.0;
            self.mean += gap / self.count;
            self.squares += gap * gap * (self.count - 1.0) / self.count;
        }
    }

    /// How many of the values were not NaN.
    pub(super) fn len(self) -> usize {
        self.count as usize
    }

    pub(super) fn mean(self) -> f64 {
        if self.count == 0.0 { f64::NAN } else { self.mean }
    }

    pub(super) fn deviation(self) -> f64 {
        (self.squares / (self.count - 1.0).max(1.0)).sqrt()
    }
}
