//! The fast path for values of one fixed shape, such as numbers and structs of numbers. It reads and
//! writes only their data, and for such a type it compiles to plain copying.

use std::error::Error;
use std::{fmt, mem};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};
use serde::{Serialize, forward_to_deserialize_any};

use super::archetypes::ARCHETYPE_HASH;
use super::encoder::encode;
use super::sink::Sink;
use super::tag::{Tag, for_numbers};

struct FlatSink<'a> {
    room: &'a mut [u8],
    /// A hash of the tags. It only has to tell apart the few fixed shapes that a type can take.
    shape: u64,
    is_flat: bool,
}

impl FlatSink<'_> {
    #[inline(always)]
    fn mix(&mut self, word: usize) {
        self.shape = (self.shape ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    }
}

impl Sink<'static> for FlatSink<'_> {
    #[inline(always)]
    fn tag(&mut self, tag: Tag) {
        self.is_flat &= !tag.varies();
        self.mix(tag as usize);
    }

    #[inline(always)]
    fn name(&mut self, name: &'static str) {
        self.mix(name.as_ptr().addr());
        self.mix(name.len());
    }

    #[inline(always)]
    fn data(&mut self, bytes: &[u8]) {
        match mem::take(&mut self.room).split_at_mut_checked(bytes.len()) {
            Some((front, rest)) => {
                front.copy_from_slice(bytes);
                self.room = rest;
            }
            None => self.is_flat = false,
        }
    }
}

/// Counts a value's bytes. It holds `None` once the value is seen not to be flat.
struct Ruler(Option<usize>);

impl Sink<'static> for Ruler {
    #[inline(always)]
    fn tag(&mut self, tag: Tag) {
        self.0 = self.0.filter(|_| !tag.varies());
    }

    #[inline(always)]
    fn name(&mut self, _: &'static str) {}

    #[inline(always)]
    fn data(&mut self, bytes: &[u8]) {
        self.0 = self.0.map(|len| len + bytes.len());
    }
}

/// The length of a value's data, if it is flat and has any.
#[inline(always)]
pub(super) fn flat_len(value: &impl Serialize) -> Option<usize> {
    let mut ruler = Ruler(Some(0));
    encode(value, &mut ruler).ok().and(ruler.0).filter(|&len| len > 0)
}

/// Fills `data` with a value for every `stride` bytes. Returns whether all values had one shape.
#[inline(always)]
pub(super) fn write_flat(
    data: &mut [u8],
    stride: usize,
    values: impl Iterator<Item: Serialize>,
) -> bool {
    let (mut all_fit, mut in_any, mut in_all) = (true, 0, u64::MAX);
    for (room, value) in data.chunks_exact_mut(stride).zip(values) {
        let mut sink = FlatSink { room, shape: 1, is_flat: true };
        all_fit &= encode(&value, &mut sink).is_ok() && sink.is_flat && sink.room.is_empty();
        (in_any, in_all) = (in_any | sink.shape, in_all & sink.shape);
    }
    all_fit && (in_any == in_all || data.is_empty())
}

/// Compares what is written with expected data. It holds the rest of the data, or `None` after a mismatch.
struct Echo<'a>(Option<&'a [u8]>);

impl Sink<'static> for Echo<'_> {
    #[inline(always)]
    fn tag(&mut self, _: Tag) {}

    #[inline(always)]
    fn name(&mut self, _: &'static str) {}

    #[inline(always)]
    fn data(&mut self, bytes: &[u8]) {
        self.0 = self.0.and_then(|rest| rest.strip_prefix(bytes));
    }
}

/// Reading by position goes wrong for a type that writes its fields in another order than it
/// reads them. Such a value writes other bytes than it was read from.
#[inline(always)]
fn is_written_as(value: &impl Serialize, data: &[u8]) -> bool {
    let mut echo = Echo(Some(data));
    encode(value, &mut echo).is_ok() && echo.0.is_some_and(<[u8]>::is_empty)
}

/// Gives `take` a value for every `stride` bytes. Returns whether all values were flat.
#[inline]
pub(super) fn read_flat<T: Serialize + Deserialize<'static>>(
    data: &[u8],
    stride: usize,
    mut take: impl FnMut(T),
) -> bool {
    data.chunks_exact(stride).all(|bytes| {
        let mut rest = bytes;
        let value = T::deserialize(Flat(&mut rest)).ok();
        let value = value.filter(|value| rest.is_empty() && is_written_as(value, bytes));
        value.map(&mut take).is_some()
    })
}

#[derive(Debug)]
struct NotFlat;

impl fmt::Display for NotFlat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value is not flat")
    }
}

impl Error for NotFlat {}

impl de::Error for NotFlat {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

/// Reads fields by their position.
struct Flat<'s, 'a>(&'s mut &'a [u8]);

impl Flat<'_, '_> {
    #[inline(always)]
    fn array<const N: usize>(self) -> Result<[u8; N], NotFlat> {
        let (first, rest) = self.0.split_first_chunk().ok_or(NotFlat)?;
        *self.0 = rest;
        Ok(*first)
    }
}

macro_rules! number {
    ($serialize:ident $deserialize:ident $visit:ident $ty:ident $tag:ident) => {
        #[inline(always)]
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, NotFlat> {
            visitor.$visit($ty::from_le_bytes(self.array()?))
        }
    };
}

type Name = &'static str;

impl<'de> Deserializer<'de> for Flat<'_, '_> {
    type Error = NotFlat;

    for_numbers!(number);

    forward_to_deserialize_any! {
        char str string bytes byte_buf option unit unit_struct seq map enum identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, NotFlat> {
        Err(NotFlat)
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, NotFlat> {
        let [byte @ (0 | 1)] = self.array()? else { return Err(NotFlat) };
        visitor.visit_bool(byte == 1)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value, NotFlat> {
        if name == ARCHETYPE_HASH { Err(NotFlat) } else { visitor.visit_newtype_struct(self) }
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        left: usize,
        visitor: V,
    ) -> Result<V::Value, NotFlat> {
        visitor.visit_seq(Elements { source: self.0, left })
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: Name,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, NotFlat> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: Name,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, NotFlat> {
        self.deserialize_tuple(fields.len(), visitor)
    }
}

struct Elements<'s, 'a> {
    source: &'s mut &'a [u8],
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Elements<'_, '_> {
    type Error = NotFlat;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, NotFlat> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(Flat(self.source)).map(Some)
    }
}
