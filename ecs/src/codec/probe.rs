//! The deserializer that makes up a value of any type.
//!
//! It has two uses. A *trace* makes samples until it has seen every field and variant, and notes the
//! type's shape on the way. A *blank* is the least value that the type accepts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::value::{Error, StrDeserializer, U64Deserializer};
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::Names;
use super::archetypes::ARCHETYPE_HASH;
use super::ids::NO_ARCHETYPE;

const MAX_DEPTH: usize = 64;

/// A struct, an enum or a struct variant, by serde's names for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holder {
    Struct(&'static str),
    Enum(&'static str),
    Variant(&'static str, &'static str),
}

#[derive(Default)]
pub(crate) struct Shape {
    /// One line for each number or text, with its path in the value.
    pub(crate) lines: BTreeSet<String>,
    /// The path and the name of each newtype.
    pub(crate) newtypes: BTreeSet<(String, &'static str)>,
    /// The fields or variants that each holder reads, with their aliases.
    pub(crate) holders: BTreeSet<(Holder, Names)>,
    /// Whether a value rejected its sample, and so hid the values after it.
    pub(crate) is_partial: bool,
}

/// A value for a dead row, which a column must hold and nothing reads. Returns `None` if the type
/// refuses the number one, an empty collection or its first variant.
pub(crate) fn blank<T: Deserialize<'static>>() -> Option<T> {
    T::deserialize(&mut Probe::<false>::default()).ok()
}

/// `TRACES` is a constant, so that a type which is only saved compiles none of the tracing.
#[derive(Default)]
pub(super) struct Probe<const TRACES: bool> {
    pub(super) shape: Shape,
    path: Vec<String>,
    /// For the enum at each path: how many of its variants are finished.
    variants: BTreeMap<Vec<String>, usize>,
    /// For the struct at each path: how many of its fields to pass over.
    rejected: BTreeMap<Vec<String>, usize>,
    /// Whether another pass would see more.
    pub(super) has_more: bool,
    /// How many items the type has asked for that take a byte or more.
    bytes: usize,
    /// Why the type has no shape.
    pub(super) refusal: Option<&'static str>,
}

impl<const TRACES: bool> Probe<TRACES> {
    fn note(&mut self, what: &str) {
        if TRACES {
            self.shape.lines.insert(format!("{}: {what}", self.path.join("/")));
            self.bytes += 1;
        }
    }

    fn refuse<T>(&mut self, why: &'static str) -> Result<T, Error> {
        self.refusal = Some(why);
        Err(de::Error::custom(why))
    }

    fn within<T>(
        &mut self,
        step: fmt::Arguments,
        then: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.path.len() == MAX_DEPTH {
            return self.refuse("its type contains itself, or nests more than 64 deep");
        }
        self.path.push(if TRACES { step.to_string() } else { String::new() });
        let result = then(self);
        self.path.pop();
        result
    }

    /// A sequence or a map. A trace gives it one item.
    fn collection<T>(
        &mut self,
        what: &str,
        len: usize,
        visit: impl FnOnce(Items<TRACES>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if !TRACES {
            return visit(Items { probe: self, names: &[], next: 0, len: 0 });
        }
        self.note(what);
        let before = self.bytes;
        let value = visit(Items { probe: self, names: &[], next: 0, len })?;
        if self.bytes == before {
            return self.refuse("it has a collection of items that hold nothing");
        }
        Ok(value)
    }

    /// Once a field has rejected its sample, later passes give the struct a map that starts at the next field.
    fn fields<'de, V: Visitor<'de>>(
        &mut self,
        holder: Holder,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if !TRACES {
            return self.deserialize_tuple(names.len(), visitor);
        }
        self.shape.holders.insert((holder, names));
        if !names.is_empty() {
            self.note(&format!("all of {names:?}"));
        }
        let first = self.rejected.get(&self.path).copied().unwrap_or(0);
        let before = std::mem::take(&mut self.has_more);
        let mut items = Items { probe: self, names, next: first, len: names.len() };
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

impl<'de, const TRACES: bool> Deserializer<'de> for &mut Probe<TRACES> {
    type Error = Error;

    // Values that most types accept: numbers are not zero, and a `u64` is a valid id.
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
        deserialize_str visit_str "text" if TRACES { "a" } else { "" };
        deserialize_string visit_str "text" if TRACES { "a" } else { "" };
        deserialize_bytes visit_bytes "bytes" if TRACES { &[1; 16] } else { &[] };
        deserialize_byte_buf visit_bytes "bytes" if TRACES { &[1; 16] } else { &[] };
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if !TRACES {
            return visitor.visit_unit();
        }
        self.refuse(
            "its type needs a format that describes itself, as serde's `untagged`, `tag` and `flatten` do",
        )
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if !TRACES {
            return visitor.visit_none();
        }
        self.note("option");
        self.within(format_args!("some"), |probe| visitor.visit_some(probe))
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
        if TRACES {
            self.shape.newtypes.insert((self.path.join("/"), name));
        }
        if name == ARCHETYPE_HASH {
            return visitor.visit_newtype_struct(U64Deserializer::new(NO_ARCHETYPE));
        }
        self.within(format_args!("0"), |probe| visitor.visit_newtype_struct(probe))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.collection("sequence", 1, |items| visitor.visit_seq(items))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.collection("map", 2, |items| visitor.visit_map(items))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Items { probe: self, names: &[], next: 0, len })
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

    /// Each pass takes one variant. The next variant follows once all the enums inside this one are finished.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if TRACES {
            self.shape.holders.insert((Holder::Enum(name), names));
            self.note(&format!("one of {names:?}"));
        }
        let finished = self.variants.get(&self.path).copied().unwrap_or(0);
        // Once all variants are finished, later passes take the first.
        let nth = if finished < names.len() { finished } else { 0 };
        let before = std::mem::take(&mut self.has_more);
        let variant = names.get(nth).copied().unwrap_or_default();
        let value = self.within(format_args!("variant {nth}"), |probe| {
            visitor.visit_enum(Variant { probe, name, variant })
        });
        if TRACES && !self.has_more && finished < names.len() {
            self.variants.insert(self.path.clone(), finished + 1);
            self.has_more = finished + 1 < names.len() || value.is_err();
        }
        self.has_more |= before;
        value
    }
}

struct Items<'a, const TRACES: bool> {
    probe: &'a mut Probe<TRACES>,
    names: Names,
    next: usize,
    len: usize,
}

impl<'de, const TRACES: bool> SeqAccess<'de> for Items<'_, TRACES> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        (self.next < self.len).then(|| self.next_value_seed(seed)).transpose()
    }
}

impl<'de, const TRACES: bool> MapAccess<'de> for Items<'_, TRACES> {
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
        let (nth, name) = (self.next, self.names.get(self.next).unwrap_or(&""));
        self.next += 1;
        let value = self.probe.within(format_args!("{nth}{name}"), |probe| seed.deserialize(probe));
        self.probe.shape.is_partial |=
            value.is_err() && self.names.is_empty() && self.next < self.len;
        value
    }
}

struct Variant<'a, const TRACES: bool> {
    probe: &'a mut Probe<TRACES>,
    name: &'static str,
    variant: &'static str,
}

impl<'de, const TRACES: bool> EnumAccess<'de> for Variant<'_, TRACES> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(StrDeserializer::new(self.variant))?, self))
    }
}

impl<'de, const TRACES: bool> VariantAccess<'de> for Variant<'_, TRACES> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.probe)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.probe.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.probe.fields(Holder::Variant(self.name, self.variant), names, visitor)
    }
}
