//! Where the encoder puts a value's tags, names and data.

use std::cell::Cell;
use std::ptr;

use super::archetypes::Archetypes;
use super::bytes::push_length;
use super::tag::Tag;
use super::{Form, READABLE, varint};

/// Takes a value piece by piece. The names of its types and fields live for `'n`.
pub(super) trait Sink<'n> {
    fn tag(&mut self, tag: Tag);
    fn name(&mut self, name: &'n str);
    fn data(&mut self, bytes: &[u8]);

    /// Takes the contents of a string or a byte array.
    #[inline(always)]
    fn sized_data(&mut self, bytes: &[u8]) {
        let (len, used) = varint::to_array(bytes.len());
        self.data(&len[..used]);
        self.data(bytes);
    }

    /// A struct has left out a field because of `skip_serializing_if`.
    #[inline(always)]
    fn omitted(&mut self, _: &'n str) {}

    /// A map of unknown length begins, as for a struct with a flattened field.
    #[inline(always)]
    fn open_map(&mut self) {}

    #[inline(always)]
    fn form(&self) -> Form {
        Form::Compact
    }
}

/// The names, tags and data of a block that is being written.
pub(super) struct Streams<'a> {
    pub(super) archetypes: &'a Archetypes,
    pub(super) names: Vec<&'static str>,
    pub(super) tags: Vec<u8>,
    pub(super) data: Vec<u8>,
    form: Form,
    /// Whether the last value asked which form to take.
    pub(super) has_two_forms: Cell<bool>,
    /// Whether the last value had a map of unknown length.
    pub(super) has_open_map: bool,
}

impl<'a> Streams<'a> {
    pub(super) fn new(archetypes: &'a Archetypes) -> Self {
        let (names, tags, data, has_two_forms, has_open_map) = Default::default();
        Self { archetypes, names, tags, data, form: Form::Compact, has_two_forms, has_open_map }
    }

    /// Starts the block's next value.
    #[inline]
    pub(super) fn begin(&mut self, form: Form) {
        (self.form, self.has_open_map) = (form, false);
        self.has_two_forms.set(false);
        if form == Form::Readable {
            self.tag(Tag::Newtype);
            self.name(READABLE);
        }
    }

    /// The numbers of names, tags and bytes of data.
    #[inline]
    pub(super) fn lens(&self) -> [usize; 3] {
        [self.names.len(), self.tags.len(), self.data.len()]
    }

    fn index_by_text(&mut self, name: &'static str) -> usize {
        self.names.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }

    /// Goes back to earlier [`lens`](Self::lens).
    pub(super) fn truncate(&mut self, [names, tags, data]: [usize; 3]) {
        self.names.truncate(names);
        self.tags.truncate(tags);
        self.data.truncate(data);
    }
}

impl Sink<'static> for Streams<'_> {
    #[inline]
    fn tag(&mut self, tag: Tag) {
        self.tags.push(tag as u8);
    }

    #[inline]
    fn name(&mut self, name: &'static str) {
        let index = self.names.iter().position(|&known| ptr::eq(known, name));
        let index = index.unwrap_or_else(|| self.index_by_text(name));
        push_length(&mut self.tags, index);
    }

    #[inline]
    fn sized_data(&mut self, bytes: &[u8]) {
        push_length(&mut self.data, bytes.len());
        self.data(bytes);
    }

    #[inline]
    fn data(&mut self, bytes: &[u8]) {
        self.data.extend_from_slice(bytes);
    }

    fn open_map(&mut self) {
        self.has_open_map = true;
    }

    #[inline]
    fn form(&self) -> Form {
        self.has_two_forms.set(true);
        self.form
    }
}
