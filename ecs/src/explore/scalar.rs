//! Any value as one number or word, to colour, sort or filter by.

use std::cmp::Ordering;
use std::fmt;

use super::call::Refusal;
use super::shown;
use super::tree::{self, Tree};
use crate::reflect::{ArchetypeRef, ColumnRef, EntityRef, Value};

#[derive(Clone)]
pub(super) enum Scalar {
    /// The entity has no such field, or its value no such part.
    Absent,
    /// `None`.
    Missing,
    Truth(bool),
    Whole(i128),
    /// Kept apart, since it equals `0.1` only in its own precision.
    Single(f32),
    Real(f64),
    Text(String),
    /// A struct or a collection as JSON, which has no order.
    Compound(String),
}

/// Expands `$each!` with each type that has a quick way, and how it becomes a scalar.
macro_rules! for_primitives {
    ($each:ident) => {
        $each!(f32, |it| Scalar::Single(*it));
        $each!(f64, |it| Scalar::Real(*it));
        $each!(bool, |it| Scalar::Truth(*it));
        $each!(String, |it| Scalar::Text(it.clone()));
        $each!(std::time::Duration, |it| Scalar::Real(it.as_secs_f64()));
        $each!((), |_it| Scalar::Missing);
        for_primitives!($each: u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
    };
    ($each:ident: $($whole:ty)*) => { $($each!($whole, |it| Scalar::Whole(*it as i128));)* };
}

/// Expands `$each!` with each type of vector that has a quick way, and how it becomes an array.
macro_rules! for_vectors {
    ($each:ident) => {
        for_vectors!($each, clone: [f32; 2], [f32; 3], [f64; 2], [f64; 3], [i32; 2], [i32; 3], [u32; 2]);
        #[cfg(feature = "glam")]
        for_vectors!($each, to_array: glam::Vec2, glam::Vec3, glam::Vec3A, glam::DVec2, glam::DVec3, glam::IVec2, glam::IVec3);
    };
    ($each:ident, $array:ident: $($vector:ty),*) => { $($each!($vector, |it| it.$array());)* };
}

pub(super) use for_vectors;

impl Scalar {
    #[inline(always)]
    #[cfg(feature = "sim")]
    pub(super) fn of_primitive(value: &dyn std::any::Any) -> Option<Self> {
        macro_rules! attempt {
            ($ty:ty, |$it:ident| $scalar:expr) => {
                if let Some($it) = value.downcast_ref::<$ty>() {
                    return Some($scalar);
                }
            };
        }
        for_primitives!(attempt);
        None
    }

    pub(super) fn of_tree(whole: &Tree) -> Self {
        let length = || {
            tree::axes(whole)?
                .into_iter()
                .map(|it| Self::of_tree(it).number())
                .collect::<Option<Vec<_>>>()
        };
        match *tree::bare(whole) {
            Tree::Unit | Tree::Option(_) => Self::Missing,
            Tree::Bool(truth) => Self::Truth(truth),
            Tree::F32(real) => Self::Single(real),
            Tree::F64(real) => Self::Real(real),
            Tree::Char(letter) => Self::Text(letter.into()),
            Tree::String(ref text) => Self::Text(text.clone()),
            // An enum's variant stands for its value.
            Tree::Map(ref members)
                if members.len() == 1
                    && members.keys().all(
                        |it| matches!(it, Tree::String(it) if it.starts_with(char::is_uppercase)),
                    ) =>
            {
                members.keys().next().map_or(Self::Missing, Self::of_tree)
            }
            ref other => length().map(|it| Self::length(it.into_iter())).unwrap_or_else(|| {
                let text = shown::json(other, usize::MAX).unwrap_or_default();
                text.parse().map_or(Self::Compound(text), Self::Whole)
            }),
        }
    }

    /// A number, a truth value or nothing.
    fn plain(text: &str) -> Option<Self> {
        match text {
            "null" | "None" | "none" => Some(Self::Missing),
            "true" | "false" => Some(Self::Truth(text == "true")),
            _ => text.parse().map(Self::Whole).or_else(|_| text.parse().map(Self::Real)).ok(),
        }
    }

    /// What a user means by some text, with or without quotes.
    pub(super) fn typed(text: &str) -> Self {
        Self::plain(text).unwrap_or_else(|| {
            Self::Text(serde_json::from_str(text).unwrap_or_else(|_| text.to_owned()))
        })
    }

    fn length(axes: impl Iterator<Item = f64>) -> Self {
        Self::Real(axes.map(|it| it * it).sum::<f64>().sqrt())
    }

    #[inline]
    pub(super) fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(whole) => {
                Some(i64::try_from(whole).map_or_else(|_| whole as f64, |it| it as f64))
            }
            Self::Single(real) => Some(real.into()),
            Self::Real(real) => Some(real),
            _ => None,
        }
    }

    /// `None` for values of different kinds, and for NaN.
    #[inline]
    pub(super) fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Missing, Self::Missing) => Some(Ordering::Equal),
            (Self::Truth(ours), Self::Truth(theirs)) => Some(ours.cmp(theirs)),
            (Self::Whole(ours), Self::Whole(theirs)) => Some(ours.cmp(theirs)),
            (
                Self::Text(ours) | Self::Compound(ours),
                Self::Text(theirs) | Self::Compound(theirs),
            ) => Some(ours.cmp(theirs)),
            (Self::Single(ours), _) => ours.partial_cmp(&(other.number()? as f32)),
            _ => self.number()?.partial_cmp(&other.number()?),
        }
    }

    /// Orders the values that do not [`compare`](Self::compare).
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Absent | Self::Missing => 4,
            Self::Text(_) | Self::Compound(_) => 2,
            Self::Truth(_) => 1,
            _ => 3 * u8::from(self.number().is_some_and(f64::is_nan)),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent | Self::Missing => f.write_str("none"),
            Self::Truth(truth) => write!(f, "{truth}"),
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Single(real) => write!(f, "{real}"),
            Self::Real(real) => write!(f, "{real}"),
            Self::Text(text) | Self::Compound(text) => f.write_str(text),
        }
    }
}

macro_rules! from_axis {
    ($($axis:ty => $variant:ident),*) => {$(
        impl From<$axis> for Scalar {
            fn from(axis: $axis) -> Self {
                Self::$variant(axis.into())
            }
        }
    )*};
}

from_axis!(f32 => Single, f64 => Real, i32 => Whole, u32 => Whole);

pub(super) type Reader<'w> = Box<dyn Fn(EntityRef) -> Scalar + 'w>;

/// Splits `pos[0]` into a column and a part of its values.
pub(super) fn split(path: &str) -> (&str, Option<&str>) {
    path.strip_suffix(']')
        .and_then(|it| it.split_once('['))
        .map_or((path, None), |(column, part)| (column, Some(part)))
}

pub(super) fn reader_of<'w>(
    archetype: ArchetypeRef<'w>,
    path: &str,
) -> Result<Reader<'w>, Refusal> {
    let (name, part) = split(path);
    let unknown = || Refusal::unknown("field", name, archetype.all_columns().map(ColumnRef::path));
    Ok(reader(archetype.column(name).ok_or_else(unknown)?, part))
}

/// A vector is read as its length, unless a `part` is named.
pub(super) fn reader<'w>(column: ColumnRef<'w>, part: Option<&str>) -> Reader<'w> {
    macro_rules! typed {
        ($ty:ty, |$it:ident| $scalar:expr) => {
            if let Some(column) = column.typed::<$ty>() {
                return Box::new(move |entity| {
                    column.with(entity, |$it| $scalar).unwrap_or(Scalar::Absent)
                });
            }
        };
    }
    macro_rules! vector {
        ($ty:ty, |$it:ident| $array:expr) => {
            let axis = part.map(|it| tree::number_of(it).unwrap_or(usize::MAX));
            typed!($ty, |$it| match axis {
                Some(axis) => $array.get(axis).map_or(Scalar::Absent, |&it| it.into()),
                None => Scalar::length($array.into_iter().map(f64::from)),
            });
        };
    }
    if part.is_none() {
        for_primitives!(typed);
    }
    for_vectors!(vector);
    let part = part.map(str::to_owned);
    let read = move |value: Value| {
        let whole = tree::of(value);
        let is_whole = |it: &Scalar| part.is_none() || matches!(it, Scalar::Missing);
        let found = part.as_ref().and_then(|name| tree::part(&whole, name)).map(Scalar::of_tree);
        found.or_else(|| Some(Scalar::of_tree(&whole)).filter(is_whole))
    };
    Box::new(move |entity| column.get(entity).and_then(&read).unwrap_or(Scalar::Absent))
}
