//! The shape of a type, found by noting what its `Deserialize` asks for.
//!
//! It tells two replicated schemas apart, and finds the types whose decoding a packet could make take
//! any time or stack. Its samples give a recorded column its whole type before the first row.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::value::{Error, StrDeserializer, U64Deserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::archetypes::ARCHETYPE_HASH;
use super::ids::NO_ARCHETYPE;

const MAX_DEPTH: usize = 64;

pub(crate) type Names = &'static [&'static str];

/// What has fields or variants, by the names that serde has for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holder {
    Struct(&'static str),
    Enum(&'static str),
    Variant(&'static str, &'static str),
}

#[derive(Default)]
pub(crate) struct Shape {
    /// One for each number or text, with the way to it.
    pub(crate) lines: BTreeSet<String>,
    /// The way to each newtype, and its name.
    pub(crate) newtypes: BTreeSet<(String, &'static str)>,
    /// The names that each reads, with their aliases.
    pub(crate) holders: BTreeSet<(Holder, Names)>,
    /// Whether a value rejected its sample, and so hid what follows it.
    pub(crate) is_partial: bool,
}

/// The samples that it makes on the way have every variant between them, and something in each
/// option and collection.
pub(crate) fn trace<T: DeserializeOwned>(sample: impl FnMut(T)) -> Result<Shape, &'static str> {
    run(NO_ARCHETYPE, sample)
}

/// Makes the samples of [`trace`], with this archetype's tag in each `AnyId` and each family's id.
#[cfg(feature = "record")]
pub(crate) fn sample_with_ids_of<T: DeserializeOwned>(tag: u64, sample: impl FnMut(T)) {
    _ = run(tag, sample);
}

fn run<T: DeserializeOwned>(tag: u64, mut sample: impl FnMut(T)) -> Result<Shape, &'static str> {
    let mut trace = Trace { tag, ..Trace::default() };
    loop {
        trace.has_more = false;
        T::deserialize(&mut trace).into_iter().for_each(&mut sample);
        if let Some(refusal) = trace.refusal {
            return Err(refusal);
        }
        if !trace.has_more {
            return Ok(trace.shape);
        }
    }
}

#[derive(Default)]
struct Trace {
    shape: Shape,
    path: Vec<String>,
    /// For the enum at each path: how many of its variants are finished.
    variants: BTreeMap<Vec<String>, usize>,
    /// For the struct at each path: how many of its fields to pass over.
    rejected: BTreeMap<Vec<String>, usize>,
    /// Whether another pass would see more.
    has_more: bool,
    /// How much has been asked for that takes a byte or more.
    bytes: usize,
    refusal: Option<&'static str>,
    /// What to give as the tag of an id's archetype.
    tag: u64,
}

impl Trace {
    fn note(&mut self, what: &str) {
        self.shape.lines.insert(format!("{}: {what}", self.path.join("/")));
        self.bytes += 1;
    }

    fn refuse<T>(&mut self, why: &'static str) -> Result<T, Error> {
        self.refusal = Some(why);
        Err(de::Error::custom(why))
    }

    fn within<T>(
        &mut self,
        step: String,
        then: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.path.len() == MAX_DEPTH {
            return self.refuse("its type contains itself, or nests more than 64 deep");
        }
        self.path.push(step);
        let result = then(self);
        self.path.pop();
        result
    }

    /// A sequence or a map, of one item.
    fn collection<T>(
        &mut self,
        what: &str,
        len: usize,
        visit: impl FnOnce(Items) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.note(what);
        let before = self.bytes;
        let value = visit(Items { trace: self, names: &[], next: 0, len })?;
        if self.bytes == before {
            return self.refuse("it has a collection of items that hold nothing");
        }
        Ok(value)
    }

    /// Once a field has rejected its sample, later passes go on from the next, as a map can.
    fn fields<'de, V: Visitor<'de>>(
        &mut self,
        holder: Holder,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.shape.holders.insert((holder, names));
        if !names.is_empty() {
            self.note(&format!("all of {names:?}"));
        }
        let first = self.rejected.get(&self.path).copied().unwrap_or(0);
        let before = std::mem::take(&mut self.has_more);
        let mut items = Items { trace: self, names, next: first, len: names.len() };
        let value =
            if first == 0 { visitor.visit_seq(&mut items) } else { visitor.visit_map(&mut items) };
        let (is_stuck, next) = (items.next == first, items.next.max(first + 1));
        self.shape.is_partial |= is_stuck && value.is_err();
        if value.is_err() && !self.has_more && next < names.len() {
            self.rejected.insert(self.path.clone(), next);
            self.has_more = true;
        }
        self.has_more |= before;
        value
    }
}

macro_rules! primitives {
    ($($ask:ident $visit:ident $name:literal $value:expr;)*) => {$(
        fn $ask<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note($name);
            visitor.$visit($value)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Trace {
    type Error = Error;

    // Values that most types accept: not zero, and for a `u64` an id.
    primitives! {
        deserialize_bool visit_bool "bool" false;
        deserialize_i8 visit_i8 "i8" 1;
        deserialize_i16 visit_i16 "i16" 1;
        deserialize_i32 visit_i32 "i32" 1;
        deserialize_i64 visit_i64 "i64" 1;
        deserialize_i128 visit_i128 "i128" 1;
        deserialize_u8 visit_u8 "u8" 1;
        deserialize_u16 visit_u16 "u16" 1;
        deserialize_u32 visit_u32 "u32" 1;
        deserialize_u64 visit_u64 "u64" 1 << 32;
        deserialize_u128 visit_u128 "u128" 1;
        deserialize_f32 visit_f32 "f32" 1.0;
        deserialize_f64 visit_f64 "f64" 1.0;
        deserialize_char visit_char "char" 'a';
        deserialize_str visit_str "text" "a";
        deserialize_string visit_str "text" "a";
        deserialize_bytes visit_bytes "bytes" &[1; 16];
        deserialize_byte_buf visit_bytes "bytes" &[1; 16];
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        self.refuse(
            "its type needs a format that describes itself, as serde's `untagged`, `tag` and `flatten` do",
        )
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note("option");
        self.within("some".to_owned(), |trace| visitor.visit_some(trace))
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.shape.newtypes.insert((self.path.join("/"), name));
        if name == ARCHETYPE_HASH {
            return visitor.visit_newtype_struct(U64Deserializer::new(self.tag));
        }
        self.within("0".to_owned(), |trace| visitor.visit_newtype_struct(trace))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.collection("sequence", 1, |items| visitor.visit_seq(items))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.collection("map", 2, |items| visitor.visit_map(items))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Items { trace: self, names: &[], next: 0, len })
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.fields(Holder::Struct(name), names, visitor)
    }

    /// Each pass takes one variant, and goes on to the next once that has none left inside it.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.shape.holders.insert((Holder::Enum(name), names));
        self.note(&format!("one of {names:?}"));
        let finished = self.variants.get(&self.path).copied().unwrap_or(0);
        // Once all are finished, later passes take the first.
        let nth = if finished < names.len() { finished } else { 0 };
        let before = std::mem::take(&mut self.has_more);
        let variant = names.get(nth).copied().unwrap_or_default();
        let value = self.within(format!("variant {nth}"), |trace| {
            visitor.visit_enum(Variant { trace, name, variant })
        });
        if !self.has_more && finished < names.len() {
            self.variants.insert(self.path.clone(), finished + 1);
            self.has_more = finished + 1 < names.len() || value.is_err();
        }
        self.has_more |= before;
        value
    }
}

struct Items<'a> {
    trace: &'a mut Trace,
    names: Names,
    next: usize,
    len: usize,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        (self.next < self.len).then(|| self.next_value_seed(seed)).transpose()
    }
}

impl<'de> MapAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        match self.names.get(self.next) {
            Some(&name) => seed.deserialize(StrDeserializer::new(name)).map(Some),
            None => self.next_element_seed(seed),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let step = format!("{}{}", self.next, self.names.get(self.next).unwrap_or(&""));
        self.next += 1;
        let value = self.trace.within(step, |trace| seed.deserialize(trace));
        self.trace.shape.is_partial |=
            value.is_err() && self.names.is_empty() && self.next < self.len;
        value
    }
}

struct Variant<'a> {
    trace: &'a mut Trace,
    name: &'static str,
    variant: &'static str,
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(StrDeserializer::new(self.variant))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.trace)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.trace.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.trace.fields(Holder::Variant(self.name, self.variant), names, visitor)
    }
}
