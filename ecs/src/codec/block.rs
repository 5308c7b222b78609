//! Writing and reading one block of values of a known type.

use serde::{Deserialize, Serialize};

use super::Form;
use super::archetypes::Archetypes;
use super::decoder::{Decoder, TypeNames};
use super::fault::Fault;
use super::flat::{flat_len, read_flat, write_flat};
use super::head::{Head, may_share, write_head};
use super::read_back::Echoes;
use super::sink::Streams;
use super::tree::Node;

/// The values of a block.
pub(crate) trait Values: ExactSizeIterator<Item: Serialize> + Clone {}

impl<I: ExactSizeIterator<Item: Serialize> + Clone> Values for I {}

pub(crate) struct BlockWriter<'a> {
    streams: Streams<'a>,
    echoes: Echoes<'a>,
    head: Vec<u8>,
    /// The data of a flat block. The buffer only grows, so that it is not zeroed for each block.
    flat: Vec<u8>,
    /// The length of the block's data, if the data is in `flat` and not in `streams`.
    flat_len: Option<usize>,
    sorts_open_maps: bool,
}

impl<'a> BlockWriter<'a> {
    pub(crate) fn new(archetypes: &'a Archetypes) -> Self {
        Self {
            streams: Streams::new(archetypes),
            echoes: Echoes::new(archetypes),
            head: Vec::new(),
            flat: Vec::new(),
            flat_len: None,
            sorts_open_maps: false,
        }
    }

    /// Sorts the maps of each value that has a map of unknown length. A flattened hash map gives its
    /// entries in a random order, which must not reach a checksum.
    pub(crate) fn sort_open_maps(&mut self) {
        self.sorts_open_maps = true;
    }

    fn restart(&mut self) {
        self.streams.truncate([0; 3]);
        self.flat_len = None;
    }

    #[inline]
    fn push(&mut self, value: &impl Serialize) -> Result<(), Fault> {
        let lens = self.streams.lens();
        self.streams.push(value, Form::Compact)?;
        if self.streams.has_open_map && self.sorts_open_maps {
            self.write_again(&Node::of(value, Form::Compact)?, lens);
        }
        Ok(())
    }

    #[cold]
    fn write_again(&mut self, sorted: &Node<'static>, lens: [usize; 3]) {
        self.streams.truncate(lens);
        sorted.write(&mut self.streams);
    }

    /// Fills `flat` and returns the length of the data, if all values have the shape of the first.
    #[inline]
    fn try_flat(&mut self, values: impl Values) -> Option<usize> {
        // For a type of one shape this is a constant, so the loop is a plain copy.
        let stride = flat_len(&values.clone().next()?)?;
        let len = stride * values.len();
        self.flat.resize(self.flat.len().max(len), 0);
        write_flat(&mut self.flat[..len], stride, values).then_some(len)
    }

    /// Makes a block of at least one value.
    pub(crate) fn write(&mut self, values: impl Values) -> Result<(), Fault> {
        let (count, mut rest) = (values.len(), values.clone());
        self.restart();
        self.push(&rest.next().expect("a block has a value"))?;
        let first = self.streams.tags.len();
        let flat = may_share(first, count, self.streams.data.len().saturating_mul(count));
        self.flat_len = flat.then(|| self.try_flat(values)).flatten();
        if self.flat_len.is_some() {
            return write_head(&mut self.head, &self.streams, true);
        }
        rest.try_for_each(|value| self.push(&value))?;
        let tags = &mut self.streams.tags;
        let shared = may_share(first, count, self.streams.data.len())
            && tags.len() == first * count
            && tags[first..] == tags[..tags.len() - first];
        if shared {
            tags.truncate(first);
        }
        write_head(&mut self.head, &self.streams, shared)
    }

    /// Makes sure that the block just written from these values will load. If some values load
    /// only from the readable form, the block is written again.
    pub(crate) fn ensure_loads<'v, T: Serialize + Deserialize<'static> + 'v>(
        &mut self,
        values: impl Values<Item = &'v T>,
    ) -> Result<(), Fault> {
        let data = self.flat_len.map_or(&self.streams.data[..], |len| &self.flat[..len]);
        let (block, is_flat) = ([&self.head, data], self.flat_len.is_some());
        let readable =
            self.echoes.needing_readable_form(block, &self.streams, is_flat, values.clone())?;
        if readable.is_empty() {
            return Ok(());
        }
        self.restart();
        for (nth, value) in values.enumerate() {
            let form = readable.binary_search(&nth).map_or(Form::Compact, |_| Form::Readable);
            self.streams.push(value, form)?;
        }
        write_head(&mut self.head, &self.streams, false)
    }

    /// The block's head and its data.
    pub(crate) fn bytes(&self) -> [&[u8]; 2] {
        [&self.head, self.flat_len.map_or(&self.streams.data, |len| &self.flat[..len])]
    }
}

/// Appends the `count` values of a block.
pub(crate) fn read_block<T: Serialize + Deserialize<'static>>(
    block: &[u8],
    count: usize,
    archetypes: &Archetypes,
    type_names: TypeNames,
    out: &mut Vec<T>,
) -> Result<(), Fault> {
    let (head, data) = Head::read(block)?;
    head.check_count(count, data)?;
    let mut decoder = Decoder::new(&head, data, archetypes, type_names);
    let (shared, tags, data) = (head.shares_tags, head.tags, data.0);
    for nth in 0..count {
        if shared {
            decoder.tags = tags;
        }
        let value = decoder.value()?;
        if shared && !decoder.tags.0.is_empty() {
            break;
        }
        let is_unchanged =
            nth == 0 && shared && has_head(&value, &block[..block.len() - data.len()], archetypes);
        out.push(value);
        let (stride, len) = (data.len() - decoder.data.0.len(), out.len());
        if is_unchanged && stride.checked_mul(count) == Some(data.len()) {
            if read_flat(decoder.data.0, stride, |value| out.push(value)) {
                return Ok(());
            }
            out.truncate(len);
        }
    }
    if decoder.tags.0.is_empty() && decoder.data.0.is_empty() {
        return Ok(());
    }
    Err(Fault::damaged("a block holds more than its values"))
}

/// Whether the program would write the same head for values like this one.
fn has_head(value: &impl Serialize, head: &[u8], archetypes: &Archetypes) -> bool {
    let (mut streams, mut own) = (Streams::new(archetypes), Vec::new());
    let written = streams.push(value, Form::Compact);
    written.and_then(|()| write_head(&mut own, &streams, true)).is_ok() && own == head
}
