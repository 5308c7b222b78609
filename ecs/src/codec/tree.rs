//! A value as serde sees it, in a form that can be compared and edited.

use std::{iter, vec};

use serde::Serialize;

use super::encoder::{Sink, encode};
use super::tag::Tag;
use super::{Fault, Form};

/// A map's children are `Field`s without a name, which hold a key and a value, sorted by key.
/// A field that `skip_serializing_if` left out holds an `End`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    tag: Tag,
    names: Vec<&'static str>,
    data: Vec<u8>,
    children: Vec<Node>,
}

/// Nodes in the order of their tags, as yet without children.
struct Recorder {
    form: Form,
    nodes: Vec<Node>,
}

impl Sink for Recorder {
    fn tag(&mut self, tag: Tag) {
        self.nodes.push(Node::new(tag, Vec::new()));
    }

    fn name(&mut self, name: &'static str) {
        self.nodes.last_mut().expect("a tag comes first").names.push(name);
    }

    fn data(&mut self, bytes: &[u8]) {
        self.nodes.last_mut().expect("a tag comes first").data.extend_from_slice(bytes);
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

impl Node {
    fn new(tag: Tag, children: Vec<Self>) -> Self {
        Self { tag, names: Vec::new(), data: Vec::new(), children }
    }

    pub(super) fn of(value: &impl Serialize, form: Form) -> Result<Self, Fault> {
        let mut recorder = Recorder { form, nodes: Vec::new() };
        encode(value, &mut recorder)?;
        Ok(Self::assemble(&mut recorder.nodes.into_iter()))
    }

    fn assemble(nodes: &mut vec::IntoIter<Self>) -> Self {
        let mut node = nodes.next().unwrap_or_else(|| Self::new(Tag::End, Vec::new()));
        let mut next = || Some(Self::assemble(nodes)).filter(|child| child.tag != Tag::End);
        match node.tag {
            Tag::Newtype | Tag::Field | Tag::Some | Tag::Variant => {
                node.children = vec![Self::assemble(nodes)];
            }
            Tag::Tuple | Tag::TupleStruct | Tag::Struct | Tag::Sequence => {
                node.children.extend(iter::from_fn(next));
            }
            Tag::Map => {
                let entry = || Some(Self::new(Tag::Field, vec![next()?, next()?]));
                node.children.extend(iter::from_fn(entry));
                node.children.sort();
            }
            _ => {}
        }
        node
    }

    pub(super) fn write(&self, sink: &mut impl Sink) {
        if self.children.first().is_some_and(|value| value.tag == Tag::End) {
            return;
        }
        if self.tag != Tag::Field || !self.names.is_empty() {
            sink.tag(self.tag);
        }
        self.names.iter().for_each(|name| sink.name(name));
        sink.data(&self.data);
        self.children.iter().for_each(|child| child.write(sink));
        if matches!(
            self.tag,
            Tag::Tuple | Tag::TupleStruct | Tag::Struct | Tag::Sequence | Tag::Map
        ) {
            sink.tag(Tag::End);
        }
    }

    /// For collections whose order follows a random seed.
    pub(super) fn sort_sequences(&mut self) {
        self.children.iter_mut().for_each(Self::sort_sequences);
        if self.tag == Tag::Sequence {
            self.children.sort();
        }
    }

    /// Calls `visit` with the name and the fields of each struct. A variant goes by its own name.
    pub(super) fn for_structs(&mut self, visit: &mut impl FnMut(&str, &mut [Self])) {
        let (name, holder) = match (self.tag, &self.names[..], &self.children[..]) {
            (Tag::Struct, &[name], _) => (Some(name), self),
            (Tag::Variant, &[name, variant], [content])
                if content.tag == Tag::Struct && content.names == [name] =>
            {
                (Some(variant), &mut self.children[0])
            }
            _ => (None, self),
        };
        if let Some(name) = name {
            visit(name, &mut holder.children);
        }
        holder.children.iter_mut().for_each(|child| child.for_structs(visit));
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.names == [name]
    }

    pub(super) fn rename(&mut self, name: &'static str) {
        self.names = vec![name];
    }

    /// A struct with `flatten` in it is a map, whose keys are the names of its fields.
    fn field_name(&self) -> Option<String> {
        if let Some(name) = self.names.first() {
            return Some((*name).to_owned());
        }
        let key = self.children.first().filter(|key| key.tag == Tag::Text)?;
        super::Bytes(&key.data).text().ok().map(str::to_owned)
    }

    /// A value that serde can pass over, but that no useful type accepts: a map from `()` to `()`.
    fn decoy() -> Self {
        let unit = Self::new(Tag::Unit, Vec::new());
        Self::new(Tag::Map, vec![Self::new(Tag::Field, vec![unit.clone(), unit])])
    }

    /// Puts a decoy into the innermost fields in which `other` differs, and names them. A decoy is
    /// like anything. `None` if there is a difference outside all fields.
    pub(super) fn mask_differences(&mut self, other: &Self) -> Option<Vec<String>> {
        if self == other || self.tag == Tag::Map && *self == Self::decoy() {
            return Some(Vec::new());
        }
        if (self.tag, &self.names, &self.data, self.children.len())
            != (other.tag, &other.names, &other.data, other.children.len())
        {
            return None;
        }
        if self.tag != Tag::Field {
            let mut pairs = self.children.iter_mut().zip(&other.children);
            return pairs.try_fold(Vec::new(), |mut fields, (own, other)| {
                fields.extend(own.mask_differences(other)?);
                Some(fields)
            });
        }
        let value = self.children.len() - 1;
        if self.children[..value] != other.children[..value] {
            return None;
        }
        self.children[value].mask_differences(&other.children[value]).or_else(|| {
            self.children[value] = Self::decoy();
            Some(vec![self.field_name()?])
        })
    }
}
