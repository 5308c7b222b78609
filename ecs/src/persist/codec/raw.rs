//! A block's values without their Rust types, for what must work on any of them.

use super::block::may_share;
use super::tag::Tag;
use super::{ARCHETYPE_HASH, Archetypes, Bytes, Fault, MAX_DEPTH};
use crate::label::hash;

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
        let named = match tag {
            Variant => 2,
            UnitStruct | Newtype | TupleStruct | Struct | Field => 1,
            _ => 0,
        };
        for name in &mut raw.names[..named] {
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

impl<'a> Raw<'a> {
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
