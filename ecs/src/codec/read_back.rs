//! Reading a block back before it is saved, so that no file holds what will not load.

use serde::{Deserialize, Serialize};

use super::Form;
use super::archetypes::Archetypes;
use super::block::Values;
use super::bytes::Bytes;
use super::decoder::{Decoder, TypeNames};
use super::fault::Fault;
use super::flat::read_flat;
use super::head::Head;
use super::scratch::{Scratch, discard};
use super::sink::Streams;
use super::tag::Tag;
use super::trial::{self, is_other_variant};

/// So many values are read and written again before their bytes are compared.
const BATCH: usize = 256;

/// Where the loaded copies are written.
pub(super) struct Echoes<'a> {
    echo: Streams<'a>,
    spare: Streams<'a>,
}

impl<'a> Echoes<'a> {
    pub(super) fn new(archetypes: &'a Archetypes) -> Self {
        Self { echo: Streams::new(archetypes), spare: Streams::new(archetypes) }
    }

    /// The positions of the values that load only from the readable form.
    ///
    /// For most values, the loaded copy writes the same bytes. The other values get a [`trial`].
    pub(super) fn needing_readable_form<'v, T: Serialize + Deserialize<'static> + 'v>(
        &mut self,
        [head, data]: [&[u8]; 2],
        written: &Streams,
        is_flat: bool,
        values: impl Values<Item = &'v T>,
    ) -> Result<Vec<usize>, Fault> {
        let (Self { echo, spare }, archetypes) = (self, written.archetypes);
        let is_unit = written.tags.iter().all(|&tag| tag == Tag::Unit as u8);
        if is_unit && reads_unit::<T>(archetypes) {
            return Ok(Vec::new());
        }
        let ((head, _), mut readable) = (Head::read(head)?, Vec::new());
        let mut decoder = Decoder::new(&head, Bytes(data), archetypes, TypeNames::Checked);
        echo.names.clone_from(&written.names);
        let (count, mut values, mut tries_batches) = (values.len(), values.enumerate(), true);
        while let Some((nth, value)) = values.next() {
            if head.shares_tags {
                decoder.tags = head.tags;
            }
            let start = [decoder.tags.0, decoder.data.0];
            if comes_back_exactly(value, &mut decoder, echo, spare) {
                let is_plain = nth == 0 && is_flat && !echo.has_two_forms.get();
                if is_plain && read_flat::<T>(decoder.data.0, echo.data.len(), discard) {
                    break;
                }
                let batch = BATCH.min(count - nth - 1);
                if tries_batches && batch > 0 {
                    tries_batches = all_come_back::<T>(batch, &head, &mut decoder, echo);
                    if tries_batches {
                        values.nth(batch - 1);
                    }
                }
                continue;
            }
            echo.replace(value, Form::Compact)?;
            decoder.tags.0 = start[0].get(echo.tags.len()..).unwrap_or_default();
            decoder.data.0 = start[1].get(echo.data.len()..).unwrap_or_default();
            // A type that has contents but writes only its name has chosen not to save the contents.
            let is_placeholder = echo.tags[0] == Tag::UnitStruct as u8 && size_of::<T>() > 0;
            if !is_placeholder && trial::form_for(value, archetypes)? == Form::Readable {
                readable.push(nth);
            }
        }
        Ok(readable)
    }
}

/// Whether the next `count` values come back exactly, and need no closer look. If they do not, the
/// decoder stays where it was.
fn all_come_back<'a, T: Serialize + Deserialize<'static>>(
    count: usize,
    head: &Head<'a>,
    decoder: &mut Decoder<'a>,
    echo: &mut Streams,
) -> bool {
    let (tags, data) = (decoder.tags, decoder.data);
    echo.truncate([echo.names.len(), 0, 0]);
    let is_plain = (0..count).all(|_| {
        if head.shares_tags {
            decoder.tags = head.tags;
        }
        let before =
            [echo.tags.len() + decoder.tags.0.len(), echo.data.len() + decoder.data.0.len()];
        let Ok(loaded) = decoder.value::<T>().map(Scratch::new) else { return false };
        echo.push(&*loaded, Form::Compact).is_ok()
            && !decoder.was_guessed
            && !echo.has_two_forms.get()
            && before
                == [echo.tags.len() + decoder.tags.0.len(), echo.data.len() + decoder.data.0.len()]
    });
    let has_tags = || match head.tags.0.len() {
        each if head.shares_tags => {
            echo.tags.len() == count * each
                && echo.tags.starts_with(head.tags.0)
                && echo.tags.starts_with(&echo.tags[each..])
        }
        _ => tags.0.starts_with(&echo.tags),
    };
    let is_echoed = is_plain && has_tags() && data.0.starts_with(&echo.data);
    if !is_echoed {
        (decoder.tags, decoder.data) = (tags, data);
    }
    is_echoed
}

/// Whether a type reads a `()`, as a token or a permit does. Such a type may count its instances, so
/// it is offered an empty block, from which no value can be made.
fn reads_unit<T: Deserialize<'static>>(archetypes: &Archetypes) -> bool {
    let head = Head { shares_tags: false, names: Vec::new(), tags: Bytes(&[]) };
    let mut decoder = Decoder::new(&head, Bytes(&[]), archetypes, TypeNames::Checked);
    discard(T::deserialize(&mut decoder).ok());
    decoder.missed == Some(Tag::Unit)
}

fn comes_back_exactly<T: Serialize + Deserialize<'static>>(
    value: &T,
    decoder: &mut Decoder,
    echo: &mut Streams,
    spare: &mut Streams,
) -> bool {
    let (tags, data) = (decoder.tags.0, decoder.data.0);
    let Ok(loaded) = decoder.value::<T>().map(Scratch::new) else { return false };
    let loaded = &*loaded;
    let is_echoed = echo.replace(loaded, Form::Compact).is_ok()
        && echo.tags == tags[..tags.len() - decoder.tags.0.len()]
        && echo.data == data[..data.len() - decoder.data.0.len()];
    if !is_echoed || is_other_variant(value, loaded, decoder) {
        return false;
    }
    // The compact form of a socket address lacks its scope.
    !echo.has_two_forms.get()
        || echo.replace(loaded, Form::Readable).is_ok()
            && spare.replace(value, Form::Readable).is_ok()
            && echo.data == spare.data
}
