//! The serializer. It takes the ids out of a value, since each client has its own net ids.

use std::cell::Cell;
use std::mem;

use serde::ser::{self, Serialize, Serializer};

use super::format::{Format, Type, too_deep, too_large, unread};
use crate::AnyId;
use crate::codec::shape::Holder;
use crate::codec::{ARCHETYPE_HASH, Fault, MAX_DEPTH, Names, is_hash_iterator, varint};
use crate::names::id::RawId;
use crate::replicate::wire::{MAX_ENTITY, MAX_TARGET};

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Encoded {
    pub bytes: Vec<u8>,
    /// The value's ids in order. Only a link has a `None`.
    pub ids: Vec<Option<AnyId>>,
    /// Whether the value has a second form for text formats, which may hold more.
    #[serde(skip)]
    pub has_two_forms: bool,
}

impl Encoded {
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ids.clear();
        self.has_two_forms = false;
    }

    /// The most bytes that the value takes in a packet.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len() + MAX_TARGET * self.ids.len()
    }
}

/// Only `Wire` is sent. The other styles are for comparing a value with its copy.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Wire,
    /// Every collection is sorted, as a hash map always is.
    Sorted,
    /// Sorted, described, and in the form for text formats.
    Readable,
}

/// What the next `u64` is.
enum Awaited {
    Number,
    Archetype,
    IdOf(u64),
}

#[inline]
pub(super) fn encode(
    value: &impl Serialize,
    format: &Format,
    style: Style,
    out: &mut Encoded,
) -> Result<(), Fault> {
    let is_described = format.is_described || style == Style::Readable;
    let (depth, questions, awaited) = (0, Cell::new(0), Awaited::Number);
    let mut encoder = Encoder { out, format, style, is_described, depth, questions, awaited };
    value.serialize(&mut encoder)?;
    // Each id asks once, which does not count.
    encoder.out.has_two_forms = encoder.questions.get() > encoder.out.ids.len();
    Ok(())
}

struct Encoder<'a> {
    out: &'a mut Encoded,
    format: &'a Format,
    style: Style,
    is_described: bool,
    depth: u32,
    /// How often the value has called `is_human_readable`.
    questions: Cell<usize>,
    awaited: Awaited,
}

impl<'a> Encoder<'a> {
    #[inline]
    fn begin(&mut self, what: Type) -> &mut Vec<u8> {
        if self.is_described {
            self.out.bytes.push(what as u8);
        }
        &mut self.out.bytes
    }

    #[inline]
    fn inner<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let result = value.serialize(&mut *self);
        self.depth -= 1;
        result
    }

    #[inline]
    fn sized(&mut self, what: Type, bytes: &[u8]) -> Result<(), Fault> {
        if self.out.size() + bytes.len() > MAX_ENTITY {
            return Err(too_large());
        }
        varint::push(self.begin(what), bytes.len() as u64);
        self.out.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// serde numbers variants in one way for writing and in another for reading, so this goes by name.
    fn variant(&mut self, name: Name, variant: Name) -> Result<(), Fault> {
        self.begin(Type::Enum);
        if self.is_described {
            return self.sized(Type::Text, variant.as_bytes());
        }
        let nth = self.format.names(Holder::Enum(name))?.iter().position(|&it| it == variant);
        varint::push(&mut self.out.bytes, nth.ok_or_else(|| unread(variant))? as u64);
        Ok(())
    }

    #[inline]
    fn collection(&mut self, what: Type, is_hashed: bool) -> Collection<'_, 'a> {
        self.begin(what).push(0);
        let starts = (is_hashed || self.style != Style::Wire).then(Vec::new);
        Collection { count_at: self.out.bytes.len() - 1, count: 0, starts, encoder: self }
    }

    fn fields(&mut self, holder: Holder) -> Result<Fields<'_, 'a>, Fault> {
        let names = if self.is_described { &[] } else { self.format.names(holder)? };
        let bytes = self.begin(Type::Struct);
        let mask_at = bytes.len();
        bytes.resize(mask_at + names.len().div_ceil(8), 0);
        Ok(Fields { encoder: self, names, mask_at, next: 0 })
    }
}

type Name = &'static str;

macro_rules! scalars {
    ($($method:ident($ty:ty) $what:ident |$out:ident, $value:ident| $write:expr;)*) => {$(
        #[inline]
        fn $method(self, $value: $ty) -> Result<(), Fault> {
            let $out = self.begin(Type::$what);
            $write;
            Ok(())
        }
    )*};
}

#[inline]
fn push_signed(out: &mut Vec<u8>, number: impl Into<i128>) {
    let number = number.into();
    varint::push(out, (number << 1 ^ number >> 127) as u128);
}

impl<'e, 'a> Serializer for &'e mut Encoder<'a> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Collection<'e, 'a>;
    type SerializeMap = Collection<'e, 'a>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Fields<'e, 'a>;
    type SerializeStructVariant = Fields<'e, 'a>;

    scalars! {
        serialize_bool(bool) Bool |out, value| out.push(value.into());
        serialize_i8(i8) I8 |out, value| out.extend(value.to_le_bytes());
        serialize_i16(i16) I16 |out, value| push_signed(out, value);
        serialize_i32(i32) I32 |out, value| push_signed(out, value);
        serialize_i64(i64) I64 |out, value| push_signed(out, value);
        serialize_i128(i128) I128 |out, value| push_signed(out, value);
        serialize_u8(u8) U8 |out, value| out.push(value);
        serialize_u16(u16) U16 |out, value| varint::push(out, value);
        serialize_u32(u32) U32 |out, value| varint::push(out, value);
        serialize_u128(u128) U128 |out, value| varint::push(out, value);
        serialize_f32(f32) F32 |out, value| out.extend(value.to_le_bytes());
        serialize_f64(f64) F64 |out, value| out.extend(value.to_le_bytes());
        serialize_char(char) Char |out, value| varint::push(out, u32::from(value));
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Result<(), Fault> {
        match mem::replace(&mut self.awaited, Awaited::Number) {
            Awaited::Number => varint::push(self.begin(Type::U64), value),
            Awaited::Archetype => self.awaited = Awaited::IdOf(value),
            Awaited::IdOf(archetype) => {
                self.begin(Type::Id);
                self.out.ids.push(RawId::from_bits(value).map(|raw| AnyId { archetype, raw }));
            }
        }
        Ok(())
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.questions.update(|count| count + 1);
        self.style == Style::Readable
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<(), Fault> {
        self.sized(Type::Text, value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<(), Fault> {
        self.sized(Type::Bytes, value)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Fault> {
        self.begin(Type::Option).push(0);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        self.begin(Type::Option).push(1);
        self.inner(value)
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Fault> {
        self.begin(Type::Unit);
        Ok(())
    }

    fn serialize_unit_struct(self, _: Name) -> Result<(), Fault> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<(), Fault> {
        if name == ARCHETYPE_HASH {
            self.awaited = Awaited::Archetype;
        } else if let Some(archetype) = self.format.archetype_of_id(name) {
            self.awaited = Awaited::IdOf(archetype);
        }
        self.inner(value)
    }

    fn serialize_unit_variant(self, name: Name, _: u32, variant: Name) -> Result<(), Fault> {
        self.variant(name, variant)?;
        self.serialize_unit()
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result<(), Fault> {
        self.variant(name, variant)?;
        self.inner(value)
    }

    fn serialize_tuple_variant(
        self,
        name: Name,
        _: u32,
        variant: Name,
        len: usize,
    ) -> Result<Self, Fault> {
        self.variant(name, variant)?;
        self.serialize_tuple(len)
    }

    fn serialize_struct_variant(
        self,
        name: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Fields<'e, 'a>, Fault> {
        self.variant(name, variant)?;
        self.fields(Holder::Variant(name, variant))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Self, Fault> {
        if self.is_described {
            varint::push(self.begin(Type::Tuple), len as u64);
        }
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: Name, len: usize) -> Result<Self, Fault> {
        self.serialize_tuple(len)
    }

    fn serialize_struct(self, name: Name, _: usize) -> Result<Fields<'e, 'a>, Fault> {
        self.fields(Holder::Struct(name))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Collection<'e, 'a>, Fault> {
        Ok(self.collection(Type::Sequence, false))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Collection<'e, 'a>, Fault> {
        Ok(self.collection(Type::Map, false))
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Fault> {
        let mut all = self.collection(Type::Sequence, is_hash_iterator::<I::IntoIter>());
        items.into_iter().try_for_each(|item| all.item(&item))?;
        all.finish()
    }

    fn collect_map<K: Serialize, V: Serialize, I>(self, entries: I) -> Result<(), Fault>
    where
        I: IntoIterator<Item = (K, V)>,
    {
        let mut all = self.collection(Type::Map, is_hash_iterator::<I::IntoIter>());
        for (key, value) in entries {
            all.item(&key)?;
            all.encoder.inner(&value)?;
        }
        all.finish()
    }
}

/// A sequence or a map.
struct Collection<'e, 'a> {
    encoder: &'e mut Encoder<'a>,
    /// The position of the byte that is reserved for the count.
    count_at: usize,
    count: usize,
    /// For a collection that will be sorted: where each item starts in the bytes and in the ids.
    starts: Option<Vec<(usize, usize)>>,
}

impl Collection<'_, '_> {
    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        let out = &self.encoder.out;
        if out.size() > MAX_ENTITY {
            return Err(too_large());
        }
        self.starts.iter_mut().for_each(|starts| starts.push((out.bytes.len(), out.ids.len())));
        self.count += 1;
        self.encoder.inner(value)
    }

    fn finish(self) -> Result<(), Fault> {
        let Encoded { bytes, ids, .. } = &mut *self.encoder.out;
        if let Some(mut starts) = self.starts.filter(|starts| starts.len() > 1) {
            starts.push((bytes.len(), ids.len()));
            let item =
                |[from, to]: &[(usize, usize); 2]| (&bytes[from.0..to.0], &ids[from.1..to.1]);
            let mut items: Vec<_> = starts.array_windows().map(item).collect();
            items.sort_unstable();
            let (all_bytes, all_ids): (Vec<_>, Vec<_>) = items.into_iter().unzip();
            let sorted = (all_bytes.concat(), all_ids.concat());
            bytes[starts[0].0..].copy_from_slice(&sorted.0);
            ids[starts[0].1..].copy_from_slice(&sorted.1);
        }
        if self.count < 0x80 {
            bytes[self.count_at] = self.count as u8;
            return Ok(());
        }
        // The count needs more than its one byte, so it is appended and rotated to the front.
        let end = bytes.len();
        varint::push(bytes, self.count as u64);
        let more = bytes.len() - end - 1;
        bytes[self.count_at] = bytes.remove(end);
        bytes[self.count_at + 1..].rotate_right(more);
        Ok(())
    }
}

/// A struct is a mask and then its fields. The mask marks the fields that the reader knows and the
/// writer left out.
struct Fields<'e, 'a> {
    encoder: &'e mut Encoder<'a>,
    names: Names,
    mask_at: usize,
    next: usize,
}

impl Fields<'_, '_> {
    fn omit_up_to(&mut self, end: usize) {
        let mask = &mut self.encoder.out.bytes[self.mask_at..];
        (self.next..end).for_each(|nth| mask[nth / 8] |= 1 << (nth % 8));
        self.next = end + 1;
    }

    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<(), Fault> {
        if self.encoder.is_described {
            self.encoder.sized(Type::Text, name.as_bytes())?;
        } else {
            let passed = self.names[self.next..].iter().position(|&it| it == name);
            self.omit_up_to(self.next + passed.ok_or_else(|| unread(name))?);
        }
        self.encoder.inner(value)
    }

    fn finish(mut self) -> Result<(), Fault> {
        self.omit_up_to(self.names.len());
        self.encoder.serialize_unit()
    }
}

macro_rules! compounds {
    ($($compound:ident for $ty:ty { $($method:ident($($name:ident)?) => $($call:ident).+;)* } $end:expr;)*) => {$(
        impl ser::$compound for $ty {
            type Ok = ();
            type Error = Fault;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Result<(), Fault> {
                self.$($call).+($($name,)? value)
            })*

            #[inline]
            fn end(self) -> Result<(), Fault> {
                $end(self)
            }
        }
    )*};
}

compounds! {
    SerializeSeq for Collection<'_, '_> { serialize_element() => item; } Self::finish;
    SerializeMap for Collection<'_, '_> { serialize_key() => item; serialize_value() => encoder.inner; } Self::finish;
    SerializeTuple for &mut Encoder<'_> { serialize_element() => inner; } |_| Ok(());
    SerializeTupleStruct for &mut Encoder<'_> { serialize_field() => inner; } |_| Ok(());
    SerializeTupleVariant for &mut Encoder<'_> { serialize_field() => inner; } |_| Ok(());
    SerializeStruct for Fields<'_, '_> { serialize_field(name) => field; } Self::finish;
    SerializeStructVariant for Fields<'_, '_> { serialize_field(name) => field; } Self::finish;
}
