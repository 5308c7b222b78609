//! Reading and writing a block as trees, without the Rust type of its values.

use std::collections::HashMap;

use super::MAX_DEPTH;
use super::archetypes::ARCHETYPE_HASH;
use super::bytes::{Bytes, push_length};
use super::fault::Fault;
use super::head::Head;
use super::sink::Sink;
use super::tag::Tag;
use super::tree::Node;

/// A block, and where each of its values starts.
pub(crate) struct RawBlock<'a> {
    names: Vec<&'a str>,
    starts: Vec<Reader<'a>>,
}

impl<'a> RawBlock<'a> {
    /// Whether a block's head names a type of id. The values are not read.
    pub(crate) fn may_hold_ids(block: &[u8]) -> Result<bool, Fault> {
        let (head, _) = Head::read(block)?;
        Ok(head.names.iter().any(|&name| name.starts_with("Id<") || name == ARCHETYPE_HASH))
    }

    /// Makes a block of values that come from other blocks.
    pub(crate) fn write(values: &[Node<'a>]) -> Vec<u8> {
        let (mut writer, mut block) = (Writer::default(), Vec::new());
        values.iter().for_each(|value| value.write(&mut writer));
        Head { shares_tags: false, names: writer.names, tags: Bytes(&writer.tags) }
            .write(&mut block);
        block.extend(writer.data);
        block
    }

    pub(crate) fn open(block: &'a [u8], count: usize) -> Result<Self, Fault> {
        let (head, data) = Head::read(block)?;
        head.check_count(count, data)?;
        let (mut reader, mut starts) = (Reader { tags: head.tags, data }, Vec::new());
        for _ in 0..count {
            if head.shares_tags {
                reader.tags = head.tags;
            }
            starts.push(reader);
            reader.value(&head.names, 0)?;
        }
        Ok(Self { names: head.names, starts })
    }

    pub(crate) fn value(&self, nth: usize) -> Node<'a> {
        { self.starts[nth] }.value(&self.names, 0).expect("it was read when the block was opened")
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    tags: Bytes<'a>,
    data: Bytes<'a>,
}

impl<'a> Reader<'a> {
    fn value(&mut self, known: &[&'a str], depth: u32) -> Result<Node<'a>, Fault> {
        use Tag::*;

        let [byte] = self.tags.array()?;
        // Fields and variants have tags of their own, and do not count towards the limit.
        let tag = Tag::from_byte(byte).filter(|_| depth <= 3 * MAX_DEPTH);
        let tag = tag
            .ok_or_else(|| Fault::damaged("a value is of an unknown type, or nests too deeply"))?;
        let mut node = Node::new(tag, Vec::new());
        for name in &mut node.names[..tag.name_count()] {
            let index = self.tags.length()?;
            *name = known.get(index).ok_or_else(|| Fault::damaged("a name is missing"))?;
        }
        let data = match tag {
            Bool | I8 | U8 => self.data.take(1)?,
            I16 | U16 => self.data.take(2)?,
            I32 | U32 | F32 | Char => self.data.take(4)?,
            I64 | U64 | F64 => self.data.take(8)?,
            I128 | U128 => self.data.take(16)?,
            Text | Bytes => self.data.slice()?,
            _ => &[],
        };
        node.data = data.into();
        if tag.has_one_child() {
            node.children.push(self.value(known, depth + 1)?);
        } else if tag.has_end() {
            loop {
                match self.value(known, depth + 1)? {
                    Node { tag: End, .. } => break,
                    child => node.children.push(child),
                }
            }
        }
        Ok(node)
    }
}

/// The names come from a file, which can have any number of them, so they are found by hash.
#[derive(Default)]
struct Writer<'a> {
    names: Vec<&'a str>,
    indices: HashMap<&'a str, usize>,
    tags: Vec<u8>,
    data: Vec<u8>,
}

impl<'a> Sink<'a> for Writer<'a> {
    fn tag(&mut self, tag: Tag) {
        self.tags.push(tag as u8);
    }

    fn name(&mut self, name: &'a str) {
        let index = self.indices.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        push_length(&mut self.tags, *index);
    }

    fn data(&mut self, bytes: &[u8]) {
        self.data.extend_from_slice(bytes);
    }

    /// Only a damaged block has a field without a value. The copy must be refused as well.
    fn omitted(&mut self, field: &'a str) {
        self.tag(Tag::Field);
        self.name(field);
        self.tag(Tag::End);
    }
}
