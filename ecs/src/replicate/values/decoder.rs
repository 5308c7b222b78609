//! The deserializer. It puts ids back into a value. No input can make it take much time or stack.

use std::num::NonZeroU32;

use serde::de::value::{StrDeserializer, U64Deserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    Visitor,
};

use super::format::{Format, Type, too_deep};
use crate::AnyId;
use crate::codec::{ARCHETYPE_HASH, Fault, FaultKind, MAX_DEPTH, NO_ARCHETYPE, Names};
use crate::names::id::RawId;
use crate::replicate::wire::Reader;
use crate::table::NONE;

/// The ids to put into a value.
#[derive(Clone, Copy)]
pub struct Ids<'a> {
    /// For each `None` or missing entry, the value gets an id that names nothing.
    pub given: &'a [Option<AnyId>],
    /// The ids that name nothing are numbered from here. They must differ, since they may be the
    /// keys of a map or a unique index.
    pub first_unseen: u32,
    /// The most ids that the value can have.
    pub limit: usize,
}

impl<'a> Ids<'a> {
    pub fn of(given: &'a [Option<AnyId>]) -> Self {
        Self { given, first_unseen: 0, limit: given.len() }
    }

    pub fn unseen(limit: usize) -> Self {
        Self { given: &[], first_unseen: 0, limit }
    }
}

/// How many bytes and ids a value took.
pub struct Extent {
    pub bytes: usize,
    pub ids: usize,
}

#[inline]
pub(super) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    format: &Format,
    ids: Ids,
) -> Result<(T, Extent), Fault> {
    let mut decoder =
        Decoder { input: Reader(bytes), format, ids, ids_taken: 0, half: None, depth: 0 };
    let value = T::deserialize(&mut decoder)?;
    Ok((value, Extent { bytes: bytes.len() - decoder.input.0.len(), ids: decoder.ids_taken }))
}

struct Decoder<'a> {
    input: Reader<'a>,
    format: &'a Format,
    ids: Ids<'a>,
    ids_taken: usize,
    /// The second half of an `AnyId`, which is the next `u64`.
    half: Option<u64>,
    depth: u32,
}

#[cold]
fn mismatch(what: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::Mismatch, format_args!("it reads {what} where none was written"))
}

impl<'a> Decoder<'a> {
    #[inline]
    fn begin(&mut self, what: Type) -> Result<&mut Reader<'a>, Fault> {
        if self.format.is_described && self.input.array()? != [what as u8] {
            return Err(mismatch(format_args!("a `{what:?}`")));
        }
        Ok(&mut self.input)
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn flag(&mut self, what: Type) -> Result<bool, Fault> {
        match self.begin(what)?.array()? {
            [byte @ (0 | 1)] => Ok(byte == 1),
            _ => Err(Fault::damaged("a flag is neither 0 nor 1")),
        }
    }

    #[inline]
    fn signed<T: TryFrom<i128>>(&mut self, what: Type) -> Result<T, Fault> {
        let number: u128 = self.begin(what)?.number()?;
        let number = (number >> 1) as i128 ^ -((number & 1) as i128);
        T::try_from(number).map_err(|_| Fault::damaged("a number is out of range"))
    }

    fn sized(&mut self, what: Type) -> Result<&'a [u8], Fault> {
        let len = self.begin(what)?.number()?;
        Ok(self.input.take(len)?)
    }

    fn text(&mut self) -> Result<&'a str, Fault> {
        str::from_utf8(self.sized(Type::Text)?).map_err(Fault::damaged)
    }

    /// The next id, which must be of `archetype` if there is one.
    fn id(&mut self, archetype: Option<u64>) -> Result<AnyId, Fault> {
        self.begin(Type::Id)?;
        let nth = self.ids_taken;
        if nth == self.ids.limit {
            return Err(Fault::damaged("it has too many ids"));
        }
        self.ids_taken += 1;
        let given = self.ids.given.get(nth).copied().flatten();
        let generation =
            NonZeroU32::MIN.saturating_add(self.ids.first_unseen.wrapping_add(nth as u32));
        let unseen = AnyId { archetype: NO_ARCHETYPE, raw: RawId { index: NONE, generation } };
        Ok(given.filter(|id| archetype.is_none_or(|it| it == id.archetype)).unwrap_or(unseen))
    }

    /// Offers a visitor `left` items or entries, and fails unless it takes them all.
    #[inline]
    fn items<T>(
        &mut self,
        left: usize,
        visit: impl FnOnce(&mut Items<'_, 'a>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.nested(|decoder| {
            let mut items = Items { decoder, left };
            let value = visit(&mut items)?;
            if items.left == 0 { Ok(value) } else { Err(Fault::damaged("it leaves items unread")) }
        })
    }

    /// Reads a collection's length. Each item takes a byte or an id, which bounds the length.
    fn count(&mut self, what: Type) -> Result<usize, Fault> {
        let count = self.begin(what)?.number()?;
        let is_possible = count <= self.input.0.len() + self.ids.limit;
        if is_possible { Ok(count) } else { Err(Fault::damaged("it has too many items")) }
    }
}

macro_rules! scalars {
    ($($method:ident $visit:ident |$this:ident| $read:expr;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let $this = self;
            visitor.$visit($read)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Decoder<'_> {
    type Error = Fault;

    scalars! {
        deserialize_bool visit_bool |this| this.flag(Type::Bool)?;
        deserialize_i8 visit_i8 |this| i8::from_le_bytes(this.begin(Type::I8)?.array()?);
        deserialize_i16 visit_i16 |this| this.signed(Type::I16)?;
        deserialize_i32 visit_i32 |this| this.signed(Type::I32)?;
        deserialize_i64 visit_i64 |this| this.signed(Type::I64)?;
        deserialize_i128 visit_i128 |this| this.signed(Type::I128)?;
        deserialize_u8 visit_u8 |this| u8::from_le_bytes(this.begin(Type::U8)?.array()?);
        deserialize_u16 visit_u16 |this| this.begin(Type::U16)?.number()?;
        deserialize_u32 visit_u32 |this| this.begin(Type::U32)?.number()?;
        deserialize_u64 visit_u64 |this| match this.half.take() {
            Some(half) => half,
            None => this.begin(Type::U64)?.number()?,
        };
        deserialize_u128 visit_u128 |this| this.begin(Type::U128)?.number()?;
        deserialize_f32 visit_f32 |this| f32::from_le_bytes(this.begin(Type::F32)?.array()?);
        deserialize_f64 visit_f64 |this| f64::from_le_bytes(this.begin(Type::F64)?.array()?);
        deserialize_char visit_char |this| {
            char::try_from(this.begin(Type::Char)?.number::<u32>()?).map_err(Fault::damaged)?
        };
        deserialize_str visit_str |this| this.text()?;
        deserialize_string visit_str |this| this.text()?;
        deserialize_bytes visit_bytes |this| this.sized(Type::Bytes)?;
        deserialize_byte_buf visit_bytes |this| this.sized(Type::Bytes)?;
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
        Err(mismatch("an unknown field, or a value of any type as serde's `untagged` does,"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.flag(Type::Option)? {
            true => self.nested(|this| visitor.visit_some(this)),
            false => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.begin(Type::Unit)?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let number = if name == ARCHETYPE_HASH {
            let id = self.id(None)?;
            self.half = Some(id.raw.to_bits());
            id.archetype
        } else if let archetype @ Some(_) = self.format.archetype_of_id(name) {
            self.id(archetype)?.raw.to_bits()
        } else {
            return self.nested(|this| visitor.visit_newtype_struct(this));
        };
        visitor.visit_newtype_struct(U64Deserializer::new(number))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let count = self.count(Type::Sequence)?;
        self.items(count, |items| visitor.visit_seq(items))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let count = self.count(Type::Map)?;
        self.items(count, |items| visitor.visit_map(items))
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        if self.format.is_described && self.begin(Type::Tuple)?.number::<usize>()? != len {
            return Err(mismatch(format_args!("a tuple of {len}")));
        }
        self.items(len, |items| visitor.visit_seq(items))
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let is_described = self.format.is_described;
        let mask_len = if is_described { 0 } else { names.len().div_ceil(8) };
        let omitted = self.begin(Type::Struct)?.take(mask_len)?;
        if !is_described && omitted.iter().all(|&byte| byte == 0) {
            return self.items(names.len(), |items| visitor.visit_seq(items));
        }
        self.nested(|decoder| visitor.visit_map(Fields { decoder, names, omitted, next: 0 }))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.begin(Type::Enum)?;
        let name = if self.format.is_described {
            let name = self.text()?;
            names.iter().find(|&&it| it == name).ok_or_else(|| mismatch("one of its variants"))?
        } else {
            let nth: usize = self.input.number()?;
            names.get(nth).ok_or_else(|| Fault::damaged("it has no such variant"))?
        };
        self.nested(|decoder| visitor.visit_enum(Variant { decoder, name }))
    }
}

struct Items<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    left: usize,
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> MapAccess<'de> for Items<'_, '_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(&mut *self.decoder)
    }
}

/// A struct's fields by name, so that serde fills in those that were not written.
struct Fields<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    names: Names,
    omitted: &'a [u8],
    next: usize,
}

impl<'a> Fields<'_, 'a> {
    fn next_name(&mut self) -> Result<Option<&'a str>, Fault> {
        if self.decoder.format.is_described {
            if self.decoder.input.0.first() == Some(&(Type::Unit as u8)) {
                return self.decoder.begin(Type::Unit).map(|_| None);
            }
            return self.decoder.text().map(Some);
        }
        let is_written = |nth: &usize| self.omitted[nth / 8] >> (nth % 8) & 1 == 0;
        let Some(nth) = (self.next..self.names.len()).find(is_written) else { return Ok(None) };
        self.next = nth + 1;
        Ok(Some(self.names[nth]))
    }
}

impl<'de> MapAccess<'de> for Fields<'_, '_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.next_name()?.map(|name| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(&mut *self.decoder)
    }
}

struct Variant<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    name: &'static str,
}

impl<'de, 'd, 'a> EnumAccess<'de> for Variant<'d, 'a> {
    type Error = Fault;
    type Variant = &'d mut Decoder<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), Fault> {
        Ok((seed.deserialize(StrDeserializer::<Fault>::new(self.name))?, self.decoder))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Decoder<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        self.begin(Type::Unit).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_struct("", names, visitor)
    }
}
