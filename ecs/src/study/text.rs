//! A parameter's value as the text that users type, and that tables show.

use std::fmt::{Debug, Display};

use serde::de::value::Error;
use serde::de::{
    Deserialize, DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor,
};
use serde::{Serialize, forward_to_deserialize_any};

/// A value as text.
#[derive(Clone, PartialEq)]
pub struct Shown {
    pub(super) text: String,
    /// Whether it is a word or a phrase, and no number, truth value or list.
    pub(super) is_text: bool,
}

/// A number as it is, a word without quotes, and anything else as JSON.
pub fn show<T: Serialize + Debug>(value: &T) -> Shown {
    // JSON has no word for an infinity.
    let json = serde_json::to_string(value).ok().filter(|it| it != "null");
    let text = json.unwrap_or_else(|| format!("{value:?}").to_lowercase());
    let bare = text.strip_prefix("some(").and_then(|it| it.strip_suffix(')')).unwrap_or(&text);
    let string = serde_json::from_str::<String>(bare).ok();
    Shown { is_text: string.is_some(), text: string.unwrap_or_else(|| bare.to_owned()) }
}

/// # Errors
/// If the text is no value of the type. The message says what would be.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    T::deserialize(Text(text)).map_err(|error| error.to_string())
}

/// Reads text as whatever type asks for it, so that a word needs no quotes, and `2e1` is a whole number.
struct Text<'a>(&'a str);

impl Text<'_> {
    fn digits(&self) -> String {
        self.0.trim().replace('_', "")
    }

    fn whole<T: TryFrom<i128> + Display>(&self, least: T, most: T) -> Result<T, Error> {
        let digits = self.digits();
        let float = digits.parse::<f64>().ok();
        let exact = float.filter(|it| it.fract() == 0.0 && it.abs() < 2_f64.powi(53));
        let number = digits.parse::<i128>().ok().or(exact.map(|it| it as i128));
        let advice =
            if number.is_none() && float.is_some_and(f64::is_finite) { "; round it" } else { "" };
        number.and_then(|it| T::try_from(it).ok()).ok_or_else(|| {
            Error::custom(format_args!("it takes a whole number from {least} to {most}{advice}"))
        })
    }

    fn float<T: std::str::FromStr + Into<f64> + Copy>(&self) -> Result<T, Error> {
        let digits = self.digits();
        let is_meant =
            |it: f64| it.is_finite() || it.is_infinite() && !digits.contains(char::is_numeric);
        let number = digits.parse::<T>().ok().filter(|&it| is_meant(it.into()));
        number.ok_or_else(|| Error::custom("it takes a number, such as 0.25 or 1e3"))
    }

    fn toml(&self) -> Result<toml::Value, Error> {
        let read =
            toml::de::ValueDeserializer::parse(self.0.trim()).and_then(toml::Value::deserialize);
        read.map_err(|_| {
            Error::custom("it takes a value as TOML writes it, such as [1, 2] or { a = 1 }")
        })
    }
}

macro_rules! whole_numbers {
    ($($method:ident $visit:ident $ty:ty)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.whole(<$ty>::MIN, <$ty>::MAX)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Text<'_> {
    type Error = Error;

    whole_numbers! {
        deserialize_u8 visit_u8 u8  deserialize_u16 visit_u16 u16  deserialize_u32 visit_u32 u32
        deserialize_u64 visit_u64 u64  deserialize_i8 visit_i8 i8  deserialize_i16 visit_i16 i16
        deserialize_i32 visit_i32 i32  deserialize_i64 visit_i64 i64
    }

    forward_to_deserialize_any! {
        i128 u128 bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.toml()?.deserialize_any(visitor).map_err(|error| Error::custom(error.message()))
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f32(self.float()?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.float()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (self.0.trim().to_lowercase().as_str(), self.whole(0_u8, 1)) {
            ("true" | "yes", _) | (_, Ok(1)) => visitor.visit_bool(true),
            ("false" | "no", _) | (_, Ok(0)) => visitor.visit_bool(false),
            _ => Err(Error::custom("it takes true or false")),
        }
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let is_none = self.0.is_empty() || self.0.eq_ignore_ascii_case("none");
        if is_none { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let word = self.0.trim();
        if word.starts_with('{') {
            let read = self.toml()?.deserialize_enum(name, variants, visitor);
            return read.map_err(|error| Error::custom(error.message()));
        }
        let variant = position(variants.iter().copied(), word).ok_or_else(|| {
            Error::custom(format_args!("it takes one of {}", variants.join(", ")))
        })?;
        visitor.visit_enum(variants[variant].into_deserializer())
    }
}

/// The position of a name, in any case if that leaves no doubt.
pub(super) fn position<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    name: &str,
) -> Option<usize> {
    let mut alike = names.clone().enumerate().filter(|it| it.1.eq_ignore_ascii_case(name));
    let only = alike.next().filter(|_| alike.next().is_none()).map(|it| it.0);
    names.into_iter().position(|it| it == name).or(only)
}

/// A spreadsheet takes text that starts with one of these for a formula.
pub(super) const FORMULA: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];
