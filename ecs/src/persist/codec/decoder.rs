//! The deserializer, which checks every tag against the type that asks.

use std::ptr;

use serde::de::value::{MapDeserializer, StrDeserializer, U64Deserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Error, Visitor};

use super::tag::{Tag, for_numbers};
use super::{ARCHETYPE_HASH, Archetypes, Bytes, Fault, MAX_DEPTH};
use crate::persist::ErrorKind;

/// Whether a struct or enum must have the name that it was saved with.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TypeNames {
    Checked,
    /// For a conversion, whose old type has usually had to give up its name.
    Ignored,
}

pub(super) struct SavedName<'a> {
    pub(super) text: &'a str,
    /// The name of the type that last passed for it.
    pub(super) passed: &'static str,
}

pub(super) struct Decoder<'a> {
    pub(super) archetypes: &'a Archetypes,
    pub(super) type_names: TypeNames,
    pub(super) names: Vec<SavedName<'a>>,
    pub(super) tags: Bytes<'a>,
    pub(super) data: Bytes<'a>,
    pub(super) depth: u32,
}

impl<'a> Decoder<'a> {
    #[inline]
    fn peek(&self) -> Result<Tag, Fault> {
        let tag = self.tags.0.first().copied().and_then(Tag::from_byte);
        tag.ok_or_else(|| Fault::damaged("a value's type is missing or unknown"))
    }

    #[inline]
    fn accept(&mut self, tag: Tag) -> bool {
        let is_next = self.tags.0.first() == Some(&(tag as u8));
        self.tags.0 = &self.tags.0[usize::from(is_next)..];
        is_next
    }

    #[inline]
    fn expect(&mut self, tag: Tag) -> Result<(), Fault> {
        if self.accept(tag) {
            return Ok(());
        }
        Err(changed(self.peek()?.in_words(), tag.in_words()))
    }

    fn name(&mut self) -> Result<&mut SavedName<'a>, Fault> {
        let index = self.tags.number()?;
        self.names.get_mut(index).ok_or_else(|| Fault::damaged("a name is out of range"))
    }

    fn expect_named(&mut self, tag: Tag, name: &'static str) -> Result<(), Fault> {
        self.expect(tag)?;
        let (archetypes, type_names) = (self.archetypes, self.type_names);
        let saved = self.name()?;
        if type_names == TypeNames::Checked && !ptr::eq(saved.passed, name) {
            let spellings = archetypes.spellings(name);
            if !spellings.iter().any(|spelling| spelling == saved.text) {
                return Err(changed(&format!("`{}`", saved.text), &format!("`{}`", spellings[0])));
            }
            saved.passed = name;
        }
        Ok(())
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::too_deep(ErrorKind::Damaged));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn elements<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let value = visitor.visit_seq(&mut *self)?;
        self.expect(Tag::End).map(|()| value)
    }

    fn entries<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let value = visitor.visit_map(Entries { decoder: self, field: None })?;
        self.expect(Tag::End).map(|()| value)
    }

    fn archetype_tag(&mut self) -> Result<u64, Fault> {
        self.expect(Tag::U64)?;
        Ok(self.archetypes.loaded_tag(u64::from_le_bytes(self.data.array()?)))
    }

    /// For a type that looks before it decides, such as an untagged enum. serde expects a newtype
    /// as its content and a variant as a map of one entry.
    fn named_any<'de, V: Visitor<'de>>(&mut self, tag: Tag, visitor: V) -> Result<V::Value, Fault> {
        self.accept(tag);
        let name = self.name()?.text;
        match tag {
            Tag::UnitStruct => visitor.visit_unit(),
            Tag::Newtype if name == ARCHETYPE_HASH => visitor.visit_u64(self.archetype_tag()?),
            Tag::Newtype => self.nested(|this| this.deserialize_any(visitor)),
            Tag::TupleStruct => self.elements(visitor),
            Tag::Struct => self.entries(visitor),
            _ => {
                let variant = self.name()?.text;
                if self.accept(Tag::Unit) {
                    return visitor.visit_str(variant);
                }
                self.nested(|this| {
                    MapDeserializer::new([(variant, this)].into_iter()).deserialize_map(visitor)
                })
            }
        }
    }
}

#[cold]
fn changed(saved: &str, wanted: &str) -> Fault {
    Fault::custom(format_args!("the file has {saved} where the program has {wanted}"))
}

macro_rules! number {
    ($serialize:ident $deserialize:ident $visit:ident $ty:ident $tag:ident) => {
        #[inline]
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.expect(Tag::$tag)?;
            visitor.$visit($ty::from_le_bytes(self.data.array()?))
        }
    };
}

/// Methods that check one tag, and then do what is given.
macro_rules! tagged {
    ($($method:ident($($name:ident)? $(, $extra:ty)?) $tag:ident |$this:ident, $visitor:ident| $read:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(
            self,
            $($name: &'static str,)?
            $(_: $extra,)?
            $visitor: V,
        ) -> Result<V::Value, Fault> {
            let $this = self;
            tagged!(@expect $this $tag $($name)?)?;
            $read
        }
    )*};
    (@expect $this:ident $tag:ident) => { $this.expect(Tag::$tag) };
    (@expect $this:ident $tag:ident $name:ident) => { $this.expect_named(Tag::$tag, $name) };
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for &mut Decoder<'_> {
    type Error = Fault;

    for_numbers!(number);

    tagged! {
        deserialize_bool() Bool |this, visitor| match this.data.array()? {
            [byte @ (0 | 1)] => visitor.visit_bool(byte == 1),
            _ => Err(Fault::damaged("a `bool` is neither 0 nor 1")),
        };
        deserialize_char() Char |this, visitor| match char::from_u32(u32::from_le_bytes(this.data.array()?)) {
            Some(value) => visitor.visit_char(value),
            None => Err(Fault::damaged("a `char` is not a Unicode scalar value")),
        };
        deserialize_str() Text |this, visitor| visitor.visit_str(this.data.text()?);
        deserialize_string() Text |this, visitor| visitor.visit_str(this.data.text()?);
        deserialize_bytes() Bytes |this, visitor| visitor.visit_bytes(this.data.slice()?);
        deserialize_byte_buf() Bytes |this, visitor| visitor.visit_bytes(this.data.slice()?);
        deserialize_unit() Unit |this, visitor| visitor.visit_unit();
        deserialize_unit_struct(name) UnitStruct |this, visitor| visitor.visit_unit();
        deserialize_newtype_struct(name) Newtype |this, visitor| match name {
            ARCHETYPE_HASH => visitor.visit_newtype_struct(U64Deserializer::new(this.archetype_tag()?)),
            _ => this.nested(|this| visitor.visit_newtype_struct(this)),
        };
        deserialize_seq() Sequence |this, visitor| this.elements(visitor);
        deserialize_tuple(, usize) Tuple |this, visitor| this.elements(visitor);
        deserialize_tuple_struct(name, usize) TupleStruct |this, visitor| this.elements(visitor);
        deserialize_map() Map |this, visitor| this.entries(visitor);
        deserialize_struct(name, Names) Struct |this, visitor| this.entries(visitor);
        deserialize_enum(name, Names) Variant |this, visitor| this.nested(|this| visitor.visit_enum(this));
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.accept(Tag::None) {
            return visitor.visit_none();
        }
        self.expect(Tag::Some)?;
        self.nested(|this| visitor.visit_some(this))
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_any(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
        Err(changed(self.peek()?.in_words(), "no place for it"))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let tag = self.peek()?;
        macro_rules! try_number {
            ($serialize:ident $deserialize:ident $visit:ident $ty:ident $tag:ident) => {
                if tag == Tag::$tag {
                    return self.$deserialize(visitor);
                }
            };
        }
        for_numbers!(try_number);
        match tag {
            Tag::Bool => self.deserialize_bool(visitor),
            Tag::Char => self.deserialize_char(visitor),
            Tag::Text => self.deserialize_str(visitor),
            Tag::Bytes => self.deserialize_bytes(visitor),
            Tag::Unit => self.deserialize_unit(visitor),
            Tag::None | Tag::Some => self.deserialize_option(visitor),
            Tag::Sequence => self.deserialize_seq(visitor),
            Tag::Tuple => self.deserialize_tuple(0, visitor),
            Tag::Map => self.deserialize_map(visitor),
            Tag::End | Tag::Field => Err(Fault::damaged("a value is missing")),
            named => self.named_any(named, visitor),
        }
    }
}

impl<'de> de::IntoDeserializer<'de, Fault> for &mut Decoder<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::SeqAccess<'de> for Decoder<'_> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        if self.peek()? == Tag::End {
            return Ok(None);
        }
        self.nested(|this| seed.deserialize(this)).map(Some)
    }
}

/// Of a map or a struct.
struct Entries<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    field: Option<&'a str>,
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        if !self.decoder.accept(Tag::Field) {
            return de::SeqAccess::next_element_seed(self.decoder, seed);
        }
        let field = *self.field.insert(self.decoder.name()?.text);
        seed.deserialize(StrDeserializer::new(field)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        self.decoder.nested(|decoder| seed.deserialize(decoder)).map_err(|fault| match self.field {
            Some(field) => fault.in_field(field),
            None => fault,
        })
    }
}

impl<'de> de::EnumAccess<'de> for &mut Decoder<'_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Fault> {
        let variant = seed.deserialize(StrDeserializer::<Fault>::new(self.name()?.text))?;
        Ok((variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Decoder<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        self.expect(Tag::Unit)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: Names, visitor: V) -> Result<V::Value, Fault> {
        self.expect(Tag::Struct)?;
        self.name()?;
        self.entries(visitor)
    }
}
