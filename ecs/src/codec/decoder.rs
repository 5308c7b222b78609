//! The deserializer, which checks every tag against the type that asks.

use std::{mem, ptr};

use serde::Serialize;
use serde::de::value::{MapDeserializer, StrDeserializer, U64Deserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::archetypes::{ARCHETYPE_HASH, Archetypes};
use super::bytes::Bytes;
use super::fault::{Fault, FaultKind};
use super::head::Head;
use super::tag::{Tag, for_numbers};
use super::tree::Node;
use super::unread::{MAX_UNREAD, Owner, Unread};
use super::{Form, MAX_DEPTH, Names, READABLE};

/// Whether a struct or enum must have the name that it was saved with.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TypeNames {
    Checked,
    /// For a conversion, where the old type usually has another name by now.
    Ignored,
}

struct SavedName<'a> {
    text: &'a str,
    /// The last name of a Rust type that matched this name, so that the match is checked once.
    passed: &'static str,
}

impl SavedName<'_> {
    #[cold]
    fn check(&mut self, name: &'static str, archetypes: &Archetypes) -> Result<(), Fault> {
        let spellings = archetypes.spellings(name);
        if !spellings.iter().any(|spelling| spelling == self.text) {
            return Err(Fault::changed(
                &format!("`{}`", self.text),
                &format!("`{}`", spellings[0]),
            ));
        }
        self.passed = name;
        Ok(())
    }
}

pub(super) struct Decoder<'a> {
    archetypes: &'a Archetypes,
    type_names: TypeNames,
    names: Vec<SavedName<'a>>,
    pub(super) tags: Bytes<'a>,
    pub(super) data: Bytes<'a>,
    depth: u32,
    form: Form,
    /// Whether the last value's outermost type called `deserialize_any`, as an untagged enum does.
    pub(super) was_guessed: bool,
    /// The fields that the last value passed over.
    pub(super) unread: Vec<Unread<'a>>,
    passing: Passing,
    /// The tag that a type last asked for and did not find.
    pub(super) missed: Option<Tag>,
}

/// Only the whole value of a struct's field may be passed over.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Forbidden,
    /// For the value that starts where this many tags are left.
    AllowedAt(usize),
    Underway,
    Done(Tag),
}

impl<'a> Decoder<'a> {
    pub(super) fn new(
        head: &Head<'a>,
        data: Bytes<'a>,
        archetypes: &'a Archetypes,
        type_names: TypeNames,
    ) -> Self {
        Self {
            archetypes,
            type_names,
            names: head.names.iter().map(|&text| SavedName { text, passed: "" }).collect(),
            tags: head.tags,
            data,
            depth: 0,
            form: Form::Compact,
            was_guessed: false,
            unread: Vec::new(),
            passing: Passing::Forbidden,
            missed: None,
        }
    }

    /// Reads the next value of a block.
    #[inline]
    pub(super) fn value<T: Serialize + Deserialize<'static>>(&mut self) -> Result<T, Fault> {
        (self.was_guessed, self.passing) = (false, Passing::Forbidden);
        self.unread.clear();
        self.form = self.accept_form()?;
        let value = T::deserialize(&mut *self)?;
        if !self.unread.is_empty() {
            self.check_unread(Node::of(&value, self.form))?;
        }
        Ok(value)
    }

    /// A field may be passed over only if the loaded value writes it again.
    #[cold]
    fn check_unread(&self, written: Result<Node<'static>, Fault>) -> Result<(), Fault> {
        let mut written = written.map_err(|_| self.unread[0].fault())?;
        let lost = self.unread.iter().find(|it| !it.is_written_in(&mut written));
        lost.map_or(Ok(()), |lost| Err(lost.fault()))
    }

    #[inline]
    fn accept_form(&mut self) -> Result<Form, Fault> {
        let start = self.tags;
        if self.accept(Tag::Newtype) && self.name()?.text == READABLE {
            return Ok(Form::Readable);
        }
        self.tags = start;
        Ok(Form::Compact)
    }

    #[inline]
    fn peek(&self) -> Result<Tag, Fault> {
        let tag = self.tags.0.first().copied().and_then(Tag::from_byte);
        tag.ok_or_else(|| Fault::damaged("a value's type is missing or unknown"))
    }

    #[inline]
    fn accept(&mut self, tag: Tag) -> bool {
        let rest = self.tags.0.split_first().filter(|it| *it.0 == tag as u8);
        rest.map(|(_, rest)| self.tags.0 = rest).is_some()
    }

    #[inline]
    fn expect(&mut self, tag: Tag) -> Result<(), Fault> {
        if self.accept(tag) { Ok(()) } else { self.miss(tag) }
    }

    #[cold]
    fn miss(&mut self, tag: Tag) -> Result<(), Fault> {
        self.missed = Some(tag);
        Err(Fault::changed(self.peek()?.in_words(), tag.in_words()))
    }

    #[inline]
    fn name(&mut self) -> Result<&mut SavedName<'a>, Fault> {
        let index = self.tags.length()?;
        self.names.get_mut(index).ok_or_else(|| Fault::damaged("a name is out of range"))
    }

    /// Returns the name that the file has.
    #[inline]
    fn expect_named(&mut self, tag: Tag, name: &'static str) -> Result<&'a str, Fault> {
        self.expect(tag)?;
        let (archetypes, type_names) = (self.archetypes, self.type_names);
        let saved = self.name()?;
        if type_names == TypeNames::Checked && !ptr::eq(saved.passed, name) {
            saved.check(name, archetypes)?;
        }
        Ok(saved.text)
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::too_deep(FaultKind::Damaged));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    #[inline]
    fn elements<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let value = visitor.visit_seq(&mut *self)?;
        self.expect(Tag::End).map(|()| value)
    }

    fn entries<'de, V: Visitor<'de>>(
        &mut self,
        owner: Owner<'a>,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let value = visitor.visit_map(Entries { decoder: self, owner, field: None })?;
        self.expect(Tag::End).map(|()| value)
    }

    fn archetype_tag(&mut self) -> Result<u64, Fault> {
        self.expect(Tag::U64)?;
        Ok(self.archetypes.loaded_tag(u64::from_le_bytes(self.data.array()?)))
    }

    /// `deserialize_any` for a tag with a name. serde expects a newtype as its content, and a variant
    /// as a map of one entry.
    ///
    /// Some values would then look alike, so in the readable form an id is a map from its type to
    /// its number, and `Ok(())` is a map and not a string.
    fn named_any<'de, V: Visitor<'de>>(&mut self, tag: Tag, visitor: V) -> Result<V::Value, Fault> {
        self.accept(tag);
        let (name, is_readable) = (self.name()?.text, self.form == Form::Readable);
        match tag {
            Tag::UnitStruct => visitor.visit_unit(),
            Tag::Newtype if name == ARCHETYPE_HASH => visitor.visit_u64(self.archetype_tag()?),
            Tag::Newtype => match is_readable.then(|| self.archetypes.loaded_id(name)).flatten() {
                Some(id) => self.single_entry(&id, visitor),
                None => self.nested(|this| this.deserialize_any(visitor)),
            },
            Tag::TupleStruct => self.elements(visitor),
            Tag::Struct => self.entries(Owner { names: [name; 2], fields: &[] }, visitor),
            _ => {
                let variant = self.name()?.text;
                if !is_readable && self.accept(Tag::Unit) {
                    return visitor.visit_str(variant);
                }
                self.single_entry(variant, visitor)
            }
        }
    }

    fn single_entry<'de, V: Visitor<'de>>(
        &mut self,
        key: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.nested(|this| MapDeserializer::new([(key, this)].into_iter()).deserialize_map(visitor))
    }

    /// Notes `field` as unread if it was passed over, and adds it to the paths of `unread[known..]`.
    #[cold]
    fn note_unread(&mut self, owner: Owner<'a>, field: &'a str, known: usize) -> Result<(), Fault> {
        if let Passing::Done(tag) = mem::replace(&mut self.passing, Passing::Forbidden)
            && !self.unread.iter().any(|it| (it.owner.names, it.field) == (owner.names, field))
        {
            if self.unread.len() == MAX_UNREAD {
                return Err(Fault::no_place(tag));
            }
            self.unread.push(Unread { owner, field, tag, path: Vec::new() });
        }
        self.unread[known..].iter_mut().for_each(|unread| unread.path.push(field));
        Ok(())
    }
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
        #[inline]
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
        deserialize_map() Map |this, visitor| this.entries(Owner::default(), visitor);
        deserialize_enum(name, Names) Variant |this, visitor| this.nested(|decoder| visitor.visit_enum(Variant { decoder, name: "" }));
    }

    fn is_human_readable(&self) -> bool {
        self.form == Form::Readable
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let saved = self.expect_named(Tag::Struct, name)?;
        self.entries(Owner { names: [saved, name], fields }, visitor)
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

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let tag = self.peek()?;
        if self.passing == Passing::Underway {
            return self.deserialize_any(visitor);
        }
        if self.passing != Passing::AllowedAt(self.tags.0.len()) {
            return Err(Fault::no_place(tag));
        }
        self.passing = Passing::Underway;
        let value = self.deserialize_any(visitor);
        self.passing = Passing::Done(tag);
        value
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let tag = self.peek()?;
        self.was_guessed |= self.depth == 0;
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

/// The entries of a map, or the fields of a struct.
struct Entries<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    owner: Owner<'a>,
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
        let decoder = &mut *self.decoder;
        let Some(field) = self.field.filter(|_| decoder.passing != Passing::Underway) else {
            return decoder.nested(|decoder| seed.deserialize(decoder));
        };
        decoder.passing = Passing::AllowedAt(decoder.tags.0.len());
        let known = decoder.unread.len();
        let value = decoder.nested(|decoder| seed.deserialize(decoder));
        let value = value.map_err(|fault| fault.in_field(field))?;
        if matches!(decoder.passing, Passing::Done(_)) || decoder.unread.len() > known {
            decoder.note_unread(self.owner, field, known)?;
        }
        Ok(value)
    }
}

struct Variant<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    name: &'a str,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_> {
    type Error = Fault;
    type Variant = Self;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'de>>(mut self, seed: V) -> Result<(V::Value, Self), Fault> {
        self.name = self.decoder.name()?.text;
        Ok((seed.deserialize(StrDeserializer::<Fault>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_> {
    type Error = Fault;

    #[inline]
    fn unit_variant(self) -> Result<(), Fault> {
        self.decoder.expect(Tag::Unit)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Fault> {
        seed.deserialize(self.decoder)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.decoder.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Fault> {
        self.decoder.expect(Tag::Struct)?;
        self.decoder.name()?;
        self.decoder.entries(Owner { names: [self.name; 2], fields }, visitor)
    }
}
