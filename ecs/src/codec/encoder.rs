//! The serializer, which takes a value apart into tags and data.

use std::any::type_name;

use serde::ser::{self, Serialize, Serializer};

use super::archetypes::Archetypes;
use super::fault::{Fault, FaultKind};
use super::sink::{Sink, Streams};
use super::tag::{Tag, for_numbers};
use super::{Form, MAX_DEPTH};

impl Streams<'_> {
    #[inline]
    pub(super) fn push(&mut self, value: &impl Serialize, form: Form) -> Result<(), Fault> {
        self.begin(form);
        encode(value, self)
    }

    /// Makes this value the only one in the streams. The names keep their indices.
    pub(super) fn replace(&mut self, value: &impl Serialize, form: Form) -> Result<(), Fault> {
        self.tags.clear();
        self.data.clear();
        self.push(value, form)
    }
}

/// Whether a serializer is this file's encoder. serde has no way to ask.
#[inline(always)]
pub(crate) fn is_encoder<S>() -> bool {
    type_name::<S>().starts_with(module_path!())
}

#[inline(always)]
pub(super) fn encode(value: &impl Serialize, sink: &mut impl Sink<'static>) -> Result<(), Fault> {
    value.serialize(Encoder { sink, depth: 0 })
}

struct Encoder<'s, S> {
    sink: &'s mut S,
    depth: u32,
}

impl<S: Sink<'static>> Encoder<'_, S> {
    #[inline(always)]
    fn begin(self, tag: Tag, names: &[&'static str]) -> Self {
        self.sink.tag(tag);
        names.iter().for_each(|name| self.sink.name(name));
        self
    }

    #[inline(always)]
    fn deeper(self) -> Result<Self, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::too_deep(FaultKind::Unsupported));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    #[inline(always)]
    fn inner<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        value.serialize(Encoder { sink: self.sink, depth: self.depth }.deeper()?)
    }

    #[inline(always)]
    fn scalar(self, tag: Tag, bytes: &[u8]) -> Result<(), Fault> {
        self.begin(tag, &[]).sink.data(bytes);
        Ok(())
    }

    #[inline]
    fn sized(self, tag: Tag, bytes: &[u8]) -> Result<(), Fault> {
        self.begin(tag, &[]).sink.sized_data(bytes);
        Ok(())
    }
}

/// Whether an iterator goes over a hash map or set, directly or through an adapter.
///
/// serde shows these as any other collection, and Rust cannot ask whether a type is an instance of a
/// generic type. So this compares type names, and gets the standard library's from the same compiler.
#[inline]
pub(crate) fn is_hash_iterator<I>() -> bool {
    use std::collections::{hash_map, hash_set};

    let generic = |name: &'static str| name.split_inclusive('<').next().unwrap_or(name);
    let known = || {
        [
            type_name::<hash_map::Iter<(), ()>>(),
            type_name::<hash_map::Keys<(), ()>>(),
            type_name::<hash_map::Values<(), ()>>(),
            type_name::<hash_set::Iter<()>>(),
            "hashbrown::map::Iter<",
            "hashbrown::set::Iter<",
        ]
    };
    // A `Vec`'s iterator is smaller, and so skips the search.
    size_of::<I>() > 2 * size_of::<usize>()
        && known().iter().any(|name| type_name::<I>().contains(generic(name)))
}

/// Visits the items. Those of a hash map or set come in an order that does not depend on its random seed.
#[inline(always)]
fn in_fixed_order<I: IntoIterator, K: Serialize>(
    items: I,
    key: impl Fn(&I::Item) -> &K,
    visit: impl FnMut(I::Item) -> Result<(), Fault>,
) -> Result<(), Fault> {
    if !is_hash_iterator::<I::IntoIter>() {
        return items.into_iter().try_for_each(visit);
    }
    let (mut sorted, archetypes) = (Vec::from_iter(items), Archetypes::default());
    sorted.sort_by_cached_key(|item| {
        let mut streams = Streams::new(&archetypes);
        // A key that fails here fails again when it is written.
        let _ = encode(key(item), &mut streams);
        (streams.data, streams.tags, streams.names)
    });
    sorted.into_iter().try_for_each(visit)
}

macro_rules! number {
    ($serialize:ident $deserialize:ident $visit:ident $ty:ident $tag:ident) => {
        #[inline(always)]
        fn $serialize(self, value: $ty) -> Result<(), Fault> {
            self.scalar(Tag::$tag, &value.to_le_bytes())
        }
    };
}

type Name = &'static str;

impl<S: Sink<'static>> Serializer for Encoder<'_, S> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    for_numbers!(number);

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        self.sink.form() == Form::Readable
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Result<(), Fault> {
        self.scalar(Tag::Bool, &[value.into()])
    }

    #[inline(always)]
    fn serialize_char(self, value: char) -> Result<(), Fault> {
        self.scalar(Tag::Char, &u32::from(value).to_le_bytes())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<(), Fault> {
        self.sized(Tag::Text, value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<(), Fault> {
        self.sized(Tag::Bytes, value)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Fault> {
        self.scalar(Tag::None, &[])
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        self.begin(Tag::Some, &[]).inner(value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Result<(), Fault> {
        self.scalar(Tag::Unit, &[])
    }

    #[inline(always)]
    fn serialize_unit_struct(self, name: Name) -> Result<(), Fault> {
        self.begin(Tag::UnitStruct, &[name]);
        Ok(())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<(), Fault> {
        self.begin(Tag::Newtype, &[name]).inner(value)
    }

    #[inline]
    fn serialize_unit_variant(self, name: Name, _: u32, variant: Name) -> Result<(), Fault> {
        self.begin(Tag::Variant, &[name, variant]).inner(&())
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result<(), Fault> {
        self.begin(Tag::Variant, &[name, variant]).inner(value)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        name: Name,
        _: u32,
        variant: Name,
        len: usize,
    ) -> Result<Self, Fault> {
        self.begin(Tag::Variant, &[name, variant]).deeper()?.serialize_tuple(len)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        name: Name,
        _: u32,
        variant: Name,
        len: usize,
    ) -> Result<Self, Fault> {
        self.begin(Tag::Variant, &[name, variant]).deeper()?.serialize_struct(name, len)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Fault> {
        Ok(self.begin(Tag::Sequence, &[]))
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Self, Fault> {
        Ok(self.begin(Tag::Tuple, &[]))
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, name: Name, _: usize) -> Result<Self, Fault> {
        Ok(self.begin(Tag::TupleStruct, &[name]))
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Self, Fault> {
        if len.is_none() {
            self.sink.open_map();
        }
        Ok(self.begin(Tag::Map, &[]))
    }

    #[inline(always)]
    fn serialize_struct(self, name: Name, _: usize) -> Result<Self, Fault> {
        Ok(self.begin(Tag::Struct, &[name]))
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Fault> {
        let mut this = self.begin(Tag::Sequence, &[]);
        in_fixed_order(items, |item| item, |item| this.inner(&item))?;
        this.scalar(Tag::End, &[])
    }

    fn collect_map<K: Serialize, V: Serialize, I>(self, entries: I) -> Result<(), Fault>
    where
        I: IntoIterator<Item = (K, V)>,
    {
        let mut this = self.begin(Tag::Map, &[]);
        in_fixed_order(
            entries,
            |entry| &entry.0,
            |(key, value)| this.inner(&key).and_then(|()| this.inner(&value)),
        )?;
        this.scalar(Tag::End, &[])
    }
}

macro_rules! compounds {
    ($($compound:ident { $($method:ident($($field:ident)?)),* })*) => {$(
        impl<S: Sink<'static>> ser::$compound for Encoder<'_, S> {
            type Ok = ();
            type Error = Fault;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($field: Name,)? value: &T) -> Result<(), Fault> {
                $(self.sink.tag(Tag::Field); self.sink.name($field);)?
                self.inner(value)
            }

            $(#[inline(always)]
            fn skip_field(&mut self, $field: Name) -> Result<(), Fault> {
                self.sink.omitted($field);
                Ok(())
            })?)*

            #[inline(always)]
            fn end(self) -> Result<(), Fault> {
                self.scalar(Tag::End, &[])
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(field) }
    SerializeStructVariant { serialize_field(field) }
}
