//! Adding a value to a column, through serde.

use serde::de::value::Error;
use serde::ser::{self, Error as _, Serialize, Serializer};

use super::column::{Column, Data, Nested, Nesting};
use crate::persist::ARCHETYPE_HASH;

#[cold]
fn changed_type() -> Error {
    Error::custom("its values are not all of one type")
}

impl Column {
    /// Gives a column that has only nulls its type.
    #[cold]
    fn learn(&mut self, data: Data) -> Result<(), Error> {
        let Data::Unknown(nulls) = self.data else { return Err(changed_type()) };
        self.data = data;
        self.pad(nulls);
        Ok(())
    }

    /// Begins a row.
    #[inline]
    fn open(&mut self, nesting: Nesting) -> Result<OpenRow<'_>, Error> {
        if !matches!(self.data, Data::Nested(_)) {
            self.learn(Data::Nested(Box::new(Nested::new(nesting))))?;
        }
        let Data::Nested(nested) = &mut self.data else { unreachable!() };
        let row = nested.nulls.len();
        match nested.nesting {
            Nesting::List if matches!(nesting, Nesting::List | Nesting::Tuple) => {
                if nested.parts.is_empty() {
                    nested.part("item", 0);
                }
                nested.numbers.resize(row + 1, nested.parts[0].1.len() as i32);
            }
            Nesting::Array(size) if nesting == Nesting::Tuple => nested.parts[0].1.pad(row * size),
            known if known == nesting => {}
            _ => return Err(changed_type()),
        }
        nested.nulls.append_non_null();
        Ok(OpenRow { nested, row, next: 0 })
    }

    /// Begins a row of an enum, and returns the column of the variant's content.
    fn variant(&mut self, index: u32, name: &str) -> Result<&mut Self, Error> {
        let OpenRow { nested, row, .. } = self.open(Nesting::Enum)?;
        let part = nested.part(name, index as usize);
        nested.numbers.resize(row + 1, part as i32);
        nested.parts[part].1.pad(row);
        Ok(&mut nested.parts[part].1)
    }
}

/// A row that is being filled.
pub(super) struct OpenRow<'a> {
    nested: &'a mut Nested,
    row: usize,
    /// How many parts the row has been given.
    next: usize,
}

impl OpenRow<'_> {
    #[inline]
    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        if self.nested.nesting != Nesting::Tuple {
            return value.serialize(&mut self.nested.parts[0].1);
        }
        if self.next == self.nested.parts.len() {
            self.nested.part(&self.next.to_string(), self.next);
        }
        self.put(self.next, value)
    }

    #[inline]
    fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        let part = self.nested.part(name, self.next);
        self.put(part, value)
    }

    #[inline]
    fn put(&mut self, part: usize, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.next += 1;
        self.nested.parts[part].1.pad(self.row);
        value.serialize(&mut self.nested.parts[part].1)
    }
}

macro_rules! leaves {
    ($($method:ident($type:ty) $leaf:ident)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Error> {
            loop {
                match &mut self.data {
                    Data::$leaf(values) => return Ok(values.append_value(value)),
                    _ => self.learn(Data::$leaf(Default::default()))?,
                }
            }
        }
    )*};
}

impl<'a> Serializer for &'a mut Column {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = OpenRow<'a>;
    type SerializeTuple = OpenRow<'a>;
    type SerializeTupleStruct = OpenRow<'a>;
    type SerializeTupleVariant = OpenRow<'a>;
    type SerializeMap = OpenRow<'a>;
    type SerializeStruct = OpenRow<'a>;
    type SerializeStructVariant = OpenRow<'a>;

    leaves! {
        serialize_bool(bool) Bool serialize_str(&str) Text serialize_bytes(&[u8]) Bytes
        serialize_f32(f32) F32 serialize_f64(f64) F64
        serialize_i8(i8) I8 serialize_i16(i16) I16 serialize_i32(i32) I32 serialize_i64(i64) I64
        serialize_u8(u8) U8 serialize_u16(u16) U16 serialize_u32(u32) U32 serialize_u64(u64) U64
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_i128(self, value: i128) -> Result<(), Error> {
        self.collect_str(&value)
    }

    fn serialize_u128(self, value: u128) -> Result<(), Error> {
        self.collect_str(&value)
    }

    fn serialize_char(self, value: char) -> Result<(), Error> {
        self.collect_str(&value)
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.pad(self.len() + 1);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        self.is_optional = true;
        value.serialize(self)
    }

    /// A unit is `true` and not null, so that `Some(())` differs from `None`.
    fn serialize_unit(self) -> Result<(), Error> {
        self.serialize_bool(true)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, index: u32, name: &str) -> Result<(), Error> {
        self.variant(index, name).map(drop)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(&mut *self)?;
        self.is_archetype |= name == ARCHETYPE_HASH && matches!(self.data, Data::U64(_));
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        name: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.variant(index, name)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<OpenRow<'a>, Error> {
        self.open(Nesting::List)
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<OpenRow<'a>, Error> {
        let open = self.open(Nesting::Tuple)?;
        if matches!(open.nested.nesting, Nesting::Array(size) if size != len) {
            Err(changed_type())
        } else {
            Ok(open)
        }
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, len: usize) -> Result<OpenRow<'a>, Error> {
        self.serialize_tuple(len)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        index: u32,
        name: &str,
        len: usize,
    ) -> Result<OpenRow<'a>, Error> {
        self.variant(index, name)?.serialize_tuple(len)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<OpenRow<'a>, Error> {
        self.open(Nesting::List)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<OpenRow<'a>, Error> {
        self.open(Nesting::Struct)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        index: u32,
        name: &str,
        _: usize,
    ) -> Result<OpenRow<'a>, Error> {
        self.variant(index, name)?.open(Nesting::Struct)
    }
}

macro_rules! compounds {
    ($($compound:ident::$method:ident($($name:ident)?) => $ours:ident)*) => {$(
        impl ser::$compound for OpenRow<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Error> {
                self.$ours($($name,)? value)
            }

            #[inline]
            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element() => element
    SerializeTuple::serialize_element() => element
    SerializeTupleStruct::serialize_field() => element
    SerializeTupleVariant::serialize_field() => element
    SerializeStruct::serialize_field(name) => field
    SerializeStructVariant::serialize_field(name) => field
}

impl ser::SerializeMap for OpenRow<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.nested.parts[0].1.open(Nesting::Struct)?.field("key", key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let Data::Nested(nested) = &mut self.nested.parts[0].1.data else {
            return Err(changed_type());
        };
        OpenRow { row: nested.nulls.len().saturating_sub(1), nested, next: 1 }.field("value", value)
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}
