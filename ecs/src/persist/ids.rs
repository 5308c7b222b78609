//! serde for ids: an `Id` is the number of its `to_bits`, and an `AnyId` the two halves of that.

use std::any::type_name;
use std::fmt;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::codec::ARCHETYPE_HASH;
use crate::id::RawId;
use crate::{AnyId, Id};

/// A binary format is told what the number is. Some text formats would refuse such a name.
#[inline]
fn write_named<S: Serializer>(
    serializer: S,
    name: &'static str,
    number: u64,
) -> Result<S::Ok, S::Error> {
    match serializer.is_human_readable() {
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
        true => u64::deserialize(deserializer),
        false => deserializer.deserialize_newtype_struct(name, Content),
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
