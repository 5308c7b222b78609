//! Any value as one number or word, to colour, sort or filter by.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt::{self, Debug};

use serde::Serialize;
use serde_json::Value as Json;

use super::call::Refusal;
use super::shown::{self, ALONE};
use crate::reflect::{ArchetypeRef, ColumnRef, EntityRef, Value};

#[derive(Clone)]
pub(super) enum Scalar {
    Missing,
    Truth(bool),
    Whole(i128),
    /// Kept apart, since it equals `0.1` only in its own precision.
    Single(f32),
    Real(f64),
    Text(String),
}

/// Expands `$each!` with each type that has a quick way, and how it becomes a scalar.
macro_rules! for_primitives {
    ($each:ident) => {
        $each!(f32, |it| Scalar::Single(*it));
        $each!(f64, |it| Scalar::Real(*it));
        $each!(bool, |it| Scalar::Truth(*it));
        $each!(String, |it| Scalar::Text(it.clone()));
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
    pub(super) fn of_primitive(value: &dyn Any) -> Option<Self> {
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

    pub(super) fn by_serde(value: &impl Serialize, part: Option<&str>) -> Self {
        let Some(text) = shown::json(value, ALONE) else { return Self::Missing };
        if let Some(plain) = Self::plain(&text).filter(|_| part.is_none()) {
            return plain;
        }
        let whole = serde_json::from_str(&text).unwrap_or_default();
        let inside = |part: &str| {
            part.parse().map_or_else(|_| Json::get(&whole, part), |nth: usize| whole.get(nth))
        };
        let is_variant = |name: &&String| name.starts_with(char::is_uppercase);
        match part.map_or(Some(&whole), inside).unwrap_or(&Json::Null) {
            Json::String(text) => Self::Text(text.clone()),
            Json::Array(items) if items.iter().all(Json::is_number) => {
                Self::length(items.iter().filter_map(Json::as_f64))
            }
            Json::Object(fields)
                if fields.len() == 1 && fields.keys().all(|it| is_variant(&it)) =>
            {
                Self::Text(fields.keys().cloned().collect())
            }
            other => Self::typed(&other.to_string()),
        }
    }

    /// An enum's variant stands for its value.
    pub(super) fn by_debug(value: &dyn Debug) -> Self {
        let text = shown::debug(value, ALONE);
        let inner = text.strip_prefix("Some(").and_then(|it| it.strip_suffix(')')).unwrap_or(&text);
        let is_named = inner.starts_with(char::is_uppercase);
        Self::typed(inner.split(['(', '{']).next().filter(|_| is_named).unwrap_or(inner).trim_end())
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
            (Self::Text(ours), Self::Text(theirs)) => Some(ours.cmp(theirs)),
            (Self::Single(ours), _) => ours.partial_cmp(&(other.number()? as f32)),
            _ => self.number()?.partial_cmp(&other.number()?),
        }
    }

    /// Orders the values that do not [`compare`](Self::compare).
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Missing => 4,
            Self::Text(_) => 2,
            Self::Truth(_) => 1,
            _ => 3 * u8::from(self.number().is_some_and(f64::is_nan)),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("none"),
            Self::Truth(truth) => write!(f, "{truth}"),
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Single(real) => write!(f, "{real}"),
            Self::Real(real) => write!(f, "{real}"),
            Self::Text(text) => f.write_str(text),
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
                    column.with(entity, |$it| $scalar).unwrap_or(Scalar::Missing)
                });
            }
        };
    }
    macro_rules! vector {
        ($ty:ty, |$it:ident| $array:expr) => {
            let axis = part.map(|it| it.parse().unwrap_or(usize::MAX));
            typed!($ty, |$it| match axis {
                Some(axis) => $array.get(axis).map_or(Scalar::Missing, |&it| it.into()),
                None => Scalar::length($array.into_iter().map(f64::from)),
            });
        };
    }
    if part.is_none() {
        for_primitives!(typed);
    }
    for_vectors!(vector);
    let part = part.map(str::to_owned);
    let read = move |value: Value| match value.has_serde() {
        true => Scalar::by_serde(&value, part.as_deref()),
        false if part.is_none() => Scalar::by_debug(&value),
        false => Scalar::Missing,
    };
    Box::new(move |entity| column.get(entity).map_or(Scalar::Missing, &read))
}
