//! A value of any type as a tree, which can be compared and edited.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::{iter, vec};

use serde::Serialize;

use super::archetypes::{ARCHETYPE_HASH, Archetypes};
use super::encoder::encode;
use super::fault::Fault;
use super::sink::Sink;
use super::tag::Tag;
use super::{Form, READABLE, varint};
use crate::names::label::hash;

/// A value as serde sees it. It comes from a Rust value, or from a block without the Rust type.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Node<'a> {
    pub(crate) tag: Tag,
    /// The name of the type or the field, and of an enum's variant. A name that does not apply is empty.
    pub(crate) names: [&'a str; 2],
    /// The bytes of a number or a string. A node from a block borrows them from the block.
    pub(crate) data: Cow<'a, [u8]>,
    /// A map has its keys and values in turn. A field that `skip_serializing_if` left out has an `End`.
    pub(crate) children: Vec<Self>,
}

/// Strings compare as they are written, with the length first. Checksums depend on this order.
impl Ord for Node<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let [ours, theirs] = [self, other].map(|it| {
            (it.tag, it.names, varint::to_array(it.data.len()).0, &it.data, &it.children)
        });
        ours.cmp(&theirs)
    }
}

impl PartialOrd for Node<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Collects a node for each tag, without its children.
struct Collector {
    form: Form,
    nodes: Vec<Node<'static>>,
    /// How many names the last node has.
    names: usize,
}

impl Collector {
    fn last(&mut self) -> &mut Node<'static> {
        self.nodes.last_mut().expect("a tag comes first")
    }
}

impl Sink<'static> for Collector {
    fn tag(&mut self, tag: Tag) {
        self.nodes.push(Node::new(tag, Vec::new()));
        self.names = 0;
    }

    fn name(&mut self, name: &'static str) {
        let nth = self.names;
        (self.last().names[nth], self.names) = (name, nth + 1);
    }

    fn data(&mut self, bytes: &[u8]) {
        self.last().data = bytes.to_vec().into();
    }

    fn sized_data(&mut self, bytes: &[u8]) {
        self.data(bytes);
    }

    fn omitted(&mut self, field: &'static str) {
        self.tag(Tag::Field);
        self.name(field);
        self.tag(Tag::End);
    }

    fn form(&self) -> Form {
        self.form
    }
}

impl Node<'static> {
    /// The tree of a value, with the entries of each map sorted.
    pub(super) fn of(value: &impl Serialize, form: Form) -> Result<Self, Fault> {
        let mut collector = Collector { form, nodes: Vec::new(), names: 0 };
        encode(value, &mut collector)?;
        Ok(Self::assemble(&mut collector.nodes.into_iter()))
    }

    fn assemble(nodes: &mut vec::IntoIter<Self>) -> Self {
        let mut node = nodes.next().unwrap_or_else(|| Self::new(Tag::End, Vec::new()));
        if node.tag.has_one_child() {
            node.children = vec![Self::assemble(nodes)];
        } else if node.tag.has_end() {
            let next = || Some(Self::assemble(nodes)).filter(|child| child.tag != Tag::End);
            node.children.extend(iter::from_fn(next));
        }
        if node.tag == Tag::Map {
            node.children.as_chunks_mut::<2>().0.sort();
        }
        node
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(tag: Tag, children: Vec<Self>) -> Self {
        Self { tag, names: [""; 2], data: Cow::Borrowed(&[]), children }
    }

    pub(super) fn write(&self, sink: &mut impl Sink<'a>) {
        if let (Tag::Field, [Self { tag: Tag::End, .. }]) = (self.tag, &self.children[..]) {
            return sink.omitted(self.names[0]);
        }
        sink.tag(self.tag);
        self.names[..self.tag.name_count()].iter().for_each(|name| sink.name(name));
        match self.tag {
            Tag::Text | Tag::Bytes => sink.sized_data(&self.data),
            _ => sink.data(&self.data),
        }
        self.children.iter().for_each(|child| child.write(sink));
        if self.tag.has_end() {
            sink.tag(Tag::End);
        }
    }

    /// Whether this is the newtype that marks a value as being in the readable form.
    fn marks_readable(&self) -> bool {
        (self.tag, self.names[0]) == (Tag::Newtype, READABLE)
    }

    /// The value without the mark of the readable form.
    pub(crate) fn bare(&self) -> &Self {
        if self.marks_readable() { &self.children[0] } else { self }
    }

    pub(crate) fn bare_mut(&mut self) -> &mut Self {
        if self.marks_readable() { &mut self.children[0] } else { self }
    }

    /// The names and values of a struct's fields. A tuple struct has `_0`, `_1` and so on. If the
    /// struct is marked as readable, each field gets that mark.
    pub(crate) fn into_fields(mut self) -> Option<Vec<(String, Self)>> {
        if self.marks_readable() {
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

    fn as_u64(&self) -> Option<&[u8; 8]> {
        self.data[..].try_into().ok().filter(|_| self.tag == Tag::U64)
    }

    fn as_newtype_u64(&self) -> Option<&[u8; 8]> {
        self.children.first().filter(|_| self.tag == Tag::Newtype)?.as_u64()
    }

    /// For an `Id` or an `AnyId` from a block: its table, if the world has one, and its number's bytes.
    pub(crate) fn as_id(&self, archetypes: &Archetypes) -> Option<(Option<usize>, &[u8; 8])> {
        let table = |is_it: &dyn Fn(&str) -> bool| {
            archetypes.0.iter().position(|it| it.names.iter().any(|name| is_it(name)))
        };
        if let (Tag::Tuple, [archetype, number]) = (self.tag, &self.children[..]) {
            let saved = archetype.as_newtype_u64().filter(|_| archetype.names[0] == ARCHETYPE_HASH);
            let (saved, number) = (u64::from_le_bytes(*saved?), number.as_u64()?);
            return Some((table(&|name| hash(name) == saved), number));
        }
        let saved = self.names[0].strip_prefix("Id<")?.strip_suffix('>')?;
        Some((table(&|name| name == saved), self.as_newtype_u64()?))
    }
}
