//! serde for ids: an `Id` is the number of its `to_bits`, and an `AnyId` the two halves of its bits.

use std::any::type_name;
use std::fmt;

use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::archetypes::ARCHETYPE_HASH;
use super::encoder::is_encoder;
use super::fault::Fault;
use crate::names::id::RawId;
use crate::names::label::without_paths;
use crate::{AnyId, Id};

/// The archetype of an `AnyId` that names nothing, and that every family accepts.
pub(crate) const NO_ARCHETYPE: u64 = 0;

/// A binary format gets the number in a named newtype. Some text formats would refuse such a name.
#[inline]
fn write_named<S: Serializer>(
    serializer: S,
    name: &'static str,
    number: u64,
) -> Result<S::Ok, S::Error> {
    match !is_encoder::<S>() && serializer.is_human_readable() {
        true => serializer.serialize_u64(number),
        false => serializer.serialize_newtype_struct(name, &number),
    }
}

#[inline]
fn read_named<'de, D: Deserializer<'de>>(
    deserializer: D,
    name: &'static str,
) -> Result<u64, D::Error> {
    struct Content;

    impl<'de> Visitor<'de> for Content {
        type Value = u64;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an id")
        }

        #[inline]
        fn visit_newtype_struct<D: Deserializer<'de>>(self, content: D) -> Result<u64, D::Error> {
            u64::deserialize(content)
        }
    }

    match deserializer.is_human_readable() {
        true if type_name::<D::Error>() == type_name::<Fault>() => {
            deserializer.deserialize_newtype_struct(name, Buffered(name))
        }
        true => u64::deserialize(deserializer),
        false => deserializer.deserialize_newtype_struct(name, Content),
    }
}

/// Reads an id of this type from a save, where serde may have buffered it and lost its name.
struct Buffered(&'static str);

impl<'de> Visitor<'de> for Buffered {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an `{}`", without_paths(self.0))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, content: D) -> Result<u64, D::Error> {
        content.deserialize_any(self)
    }

    fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
        Ok(number)
    }

    /// The readable form has the type of the id too, so that an untagged enum finds the right variant.
    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<u64, M::Error> {
        let is_own = |name: &str| {
            name.starts_with("Id<") && (self.0.ends_with(name) || without_paths(self.0) == name)
        };
        match map.next_entry::<String, u64>()? {
            Some((name, number)) if is_own(&name) => Ok(number),
            _ => Err(M::Error::invalid_type(Unexpected::Map, &self)),
        }
    }
}

#[inline]
fn raw_id<E: Error>(bits: u64) -> Result<RawId, E> {
    RawId::from_bits(bits).ok_or_else(|| E::custom(format_args!("no id has the number {bits}")))
}

impl<A> Serialize for Id<A> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_named(serializer, type_name::<Self>(), self.to_bits())
    }
}

impl<'de, A> Deserialize<'de> for Id<A> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        raw_id(read_named(deserializer, type_name::<Self>())?).map(Self::new)
    }
}

struct ArchetypeHash(u64);

impl Serialize for ArchetypeHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_named(serializer, ARCHETYPE_HASH, self.0)
    }
}

impl<'de> Deserialize<'de> for ArchetypeHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_named(deserializer, ARCHETYPE_HASH).map(Self)
    }
}

impl Serialize for AnyId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (ArchetypeHash(self.archetype), self.raw.to_bits()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for AnyId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (ArchetypeHash(archetype), bits) = Deserialize::deserialize(deserializer)?;
        Ok(Self { archetype, raw: raw_id(bits)? })
    }
}
