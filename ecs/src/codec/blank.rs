//! A value of any type out of nothing, for a dead row, whose place a column must fill and nobody reads.

use serde::de::value::{Error, MapDeserializer, SeqDeserializer, U32Deserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, IntoDeserializer,
    VariantAccess, Visitor,
};

/// Nothing if the type refuses ones, empty collections and first variants.
pub(crate) fn blank<T: DeserializeOwned>() -> Option<T> {
    T::deserialize(Blank(super::MAX_DEPTH)).ok()
}

/// With the depth that is left, since a first variant can hold its own enum.
#[derive(Clone, Copy)]
struct Blank(u32);

impl Blank {
    fn deeper(self) -> Result<Self, Error> {
        self.0.checked_sub(1).map(Self).ok_or_else(|| Error::custom("it has no end"))
    }
}

impl IntoDeserializer<'_> for Blank {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! answers {
    ($($($ask:ident)* => $visit:ident($($value:expr)?);)*) => {$(answers!(@each [$($ask)*] $visit ($($value)?));)*};
    (@each [$($ask:ident)*] $visit:ident $arguments:tt) => {$(
        fn $ask<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit $arguments
        }
    )*};
}

type Name = &'static str;

impl<'de> Deserializer<'de> for Blank {
    type Error = Error;

    answers! {
        deserialize_any deserialize_unit deserialize_ignored_any => visit_unit();
        deserialize_bool => visit_bool(false);
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u128 => visit_u8(1);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 => visit_i8(1);
        // As an id's number must be.
        deserialize_u64 => visit_u64(1 << 32);
        deserialize_f32 deserialize_f64 => visit_f32(1.0);
        deserialize_char => visit_char(' ');
        deserialize_str deserialize_string deserialize_identifier => visit_str("");
        deserialize_bytes deserialize_byte_buf => visit_bytes(&[]);
        deserialize_option => visit_none();
        deserialize_seq => visit_seq(SeqDeserializer::new(std::iter::empty::<Self>()));
        deserialize_map => visit_map(MapDeserializer::new(std::iter::empty::<(Self, Self)>()));
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: Name,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name == super::archetypes::ARCHETYPE_HASH {
            let tag = serde::de::value::U64Deserializer::new(super::NO_ARCHETYPE);
            return visitor.visit_newtype_struct(tag);
        }
        visitor.visit_newtype_struct(self.deeper()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self.deeper()?, len)))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: Name,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: Name,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        _: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(self.deeper()?)
    }
}

impl<'de> EnumAccess<'de> for Blank {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(U32Deserializer::new(0))?, self))
    }
}

impl<'de> VariantAccess<'de> for Blank {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(fields.len(), visitor)
    }
}
