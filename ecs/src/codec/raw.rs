//! A block's values without their Rust types, for what must work on any of them.

use super::block::may_share;
use super::tag::Tag;
use super::{
    ARCHETYPE_HASH, Archetypes, Bytes, Fault, MAX_DEPTH, READABLE, push_number, push_text,
};
use crate::names::label::hash;

/// A value as its tags describe it. A map's children are keys and values in turn.
#[derive(Clone, PartialEq)]
pub(crate) struct Raw<'a> {
    pub(crate) tag: Tag,
    /// Its name, and an enum's variant. What does not apply is empty.
    pub(crate) names: [&'a str; 2],
    pub(crate) data: &'a [u8],
    pub(crate) children: Vec<Self>,
}

/// A block, with where each of its values starts.
pub(crate) struct RawBlock<'a> {
    names: Vec<&'a str>,
    starts: Vec<Reader<'a>>,
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    tags: Bytes<'a>,
    data: Bytes<'a>,
}

impl<'a> RawBlock<'a> {
    /// Whether a block names a type of id. That takes no look at its values.
    pub(crate) fn may_hold_ids(block: &[u8]) -> Result<bool, Fault> {
        let mut head = Bytes(block);
        head.take(1)?;
        for _ in 0..head.number()? {
            let name = head.text()?;
            if name.starts_with("Id<") || name == ARCHETYPE_HASH {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes a block of values that come from other blocks.
    pub(crate) fn write(values: &[Raw<'a>]) -> Vec<u8> {
        let mut writer = Writer::default();
        values.iter().for_each(|value| writer.value(value));
        let mut block = vec![0];
        push_number(&mut block, writer.names.len());
        writer.names.iter().for_each(|name| push_text(&mut block, name));
        push_number(&mut block, writer.tags.len());
        [block, writer.tags, writer.data].concat()
    }

    pub(crate) fn open(block: &'a [u8], count: usize) -> Result<Self, Fault> {
        let mut data = Bytes(block);
        let [shared] = data.array()?;
        let names = (0..data.number()?).map(|_| data.text()).collect::<Result<Vec<_>, _>>()?;
        let tags = Bytes(data.slice()?);
        if shared != 0 && !may_share(tags.0.len(), count, data.0.len()) {
            return Err(Fault::damaged("a block has too little data for its values"));
        }
        let (mut reader, mut starts) = (Reader { tags, data }, Vec::new());
        for _ in 0..count {
            if shared != 0 {
                reader.tags = tags;
            }
            starts.push(reader);
            reader.value(&names, 0)?;
        }
        Ok(Self { names, starts })
    }

    pub(crate) fn value(&self, nth: usize) -> Raw<'a> {
        { self.starts[nth] }.value(&self.names, 0).expect("it was read when the block was opened")
    }
}

impl<'a> Reader<'a> {
    fn value(&mut self, known: &[&'a str], depth: u32) -> Result<Raw<'a>, Fault> {
        use Tag::*;

        let [byte] = self.tags.array()?;
        // Fields and variants have tags of their own, and do not count towards the limit.
        let tag = Tag::from_byte(byte).filter(|_| depth <= 3 * MAX_DEPTH);
        let tag = tag
            .ok_or_else(|| Fault::damaged("a value is of an unknown type, or nests too deeply"))?;
        let mut raw = Raw { tag, names: [""; 2], data: &[], children: Vec::new() };
        for name in &mut raw.names[..name_count(tag)] {
            *name = known
                .get(self.tags.number()?)
                .ok_or_else(|| Fault::damaged("a name is missing"))?;
        }
        match tag {
            Bool | I8 | U8 => raw.data = self.data.take(1)?,
            I16 | U16 => raw.data = self.data.take(2)?,
            I32 | U32 | F32 | Char => raw.data = self.data.take(4)?,
            I64 | U64 | F64 => raw.data = self.data.take(8)?,
            I128 | U128 => raw.data = self.data.take(16)?,
            Text | Bytes => raw.data = self.data.slice()?,
            End | Unit | UnitStruct | None => {}
            Newtype | Field | Some | Variant => raw.children.push(self.value(known, depth + 1)?),
            Tuple | TupleStruct | Struct | Sequence | Map => loop {
                match self.value(known, depth + 1)? {
                    Raw { tag: End, .. } => break,
                    child => raw.children.push(child),
                }
            },
        }
        Ok(raw)
    }
}

fn name_count(tag: Tag) -> usize {
    match tag {
        Tag::Variant => 2,
        Tag::UnitStruct | Tag::Newtype | Tag::TupleStruct | Tag::Struct | Tag::Field => 1,
        _ => 0,
    }
}

#[derive(Default)]
struct Writer<'a> {
    names: Vec<&'a str>,
    numbers: std::collections::HashMap<&'a str, usize>,
    tags: Vec<u8>,
    data: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn value(&mut self, Raw { tag, names, data, children }: &Raw<'a>) {
        use Tag::*;

        self.tags.push(*tag as u8);
        for &name in &names[..name_count(*tag)] {
            let number = self.numbers.entry(name).or_insert_with(|| {
                self.names.push(name);
                self.names.len() - 1
            });
            push_number(&mut self.tags, *number);
        }
        if matches!(tag, Text | Bytes) {
            push_number(&mut self.data, data.len());
        }
        self.data.extend_from_slice(data);
        children.iter().for_each(|child| self.value(child));
        self.tags.extend(
            matches!(tag, Tuple | TupleStruct | Struct | Sequence | Map).then_some(End as u8),
        );
    }
}

impl<'a> Raw<'a> {
    /// The fields of a struct of any form, each with its name. Those of a tuple struct are `_0` and so on.
    /// If the struct is in the readable form, each of them is.
    pub(crate) fn into_fields(mut self) -> Option<Vec<(String, Self)>> {
        if (self.tag, self.names[0]) == (Tag::Newtype, READABLE) {
            let mut fields = self.children.pop()?.into_fields()?;
            for (_, field) in &mut fields {
                *field = Self { children: vec![field.clone()], ..self.clone() };
            }
            return Some(fields);
        }
        let fields =
            self.children.into_iter().enumerate().map(|(nth, mut child)| match child.tag {
                Tag::Field => Some((child.names[0].to_owned(), child.children.pop()?)),
                _ => Some((format!("_{nth}"), child)),
            });
        matches!(self.tag, Tag::Struct | Tag::TupleStruct | Tag::Newtype | Tag::UnitStruct)
            .then(|| fields.collect())?
    }

    /// The same value, if it is not wrapped for the readable form.
    pub(crate) fn bare(&self) -> &Self {
        self.children
            .first()
            .filter(|_| (self.tag, self.names[0]) == (Tag::Newtype, READABLE))
            .unwrap_or(self)
    }

    pub(crate) fn bare_mut(&mut self) -> &mut Self {
        let is_wrapped = (self.tag, self.names[0]) == (Tag::Newtype, READABLE);
        if is_wrapped { &mut self.children[0] } else { self }
    }

    /// The `u64` in a newtype.
    fn wrapped(&self) -> Option<&'a [u8; 8]> {
        let [number @ Raw { tag: Tag::U64, .. }] = &self.children[..] else { return None };
        number.data.try_into().ok().filter(|_| self.tag == Tag::Newtype)
    }

    /// If it is an `Id` or an `AnyId`: its table, where the world has that, and the bytes of its number.
    pub(crate) fn as_id(&self, archetypes: &Archetypes) -> Option<(Option<usize>, &'a [u8; 8])> {
        let table = |is_it: &dyn Fn(&str) -> bool| {
            archetypes.0.iter().position(|it| it.names.iter().any(|name| is_it(name)))
        };
        if let (Tag::Tuple, [archetype, number @ Raw { tag: Tag::U64, .. }]) =
            (self.tag, &self.children[..])
        {
            let saved = u64::from_le_bytes(
                *archetype.wrapped().filter(|_| archetype.names[0] == ARCHETYPE_HASH)?,
            );
            return Some((table(&|name| hash(name) == saved), number.data.try_into().ok()?));
        }
        let saved = self.names[0].strip_prefix("Id<")?.strip_suffix('>')?;
        Some((table(&|name| name == saved), self.wrapped()?))
    }
}
