//! Reading a block back before it is saved, so that no file holds what will not load.

use serde::{Deserialize, Serialize};

use super::Form;
use super::archetypes::Archetypes;
use super::bytes::Bytes;
use super::decoder::{Decoder, TypeNames};
use super::fault::Fault;
use super::flat::read_flat;
use super::head::Head;
use super::scratch::{Scratch, discard};
use super::sink::Streams;
use super::tag::Tag;
use super::trial::{self, is_other_variant};

/// The positions of the values that load only from the readable form.
///
/// For most values, the loaded copy writes the same bytes. The other values get a [`trial`].
pub(super) fn needing_readable_form<'v, T: Serialize + Deserialize<'static> + 'v>(
    [head, data]: [&[u8]; 2],
    written: &Streams,
    is_flat: bool,
    count: usize,
    get: impl Fn(usize) -> &'v T,
) -> Result<Vec<usize>, Fault> {
    if written.tags.iter().all(|&tag| tag == Tag::Unit as u8) && reads_unit::<T>(written.archetypes)
    {
        return Ok(Vec::new());
    }
    let ((head, _), mut readable) = (Head::read(head)?, Vec::new());
    let mut decoder = Decoder::new(&head, Bytes(data), written.archetypes, TypeNames::Checked);
    let [mut echo, mut spare] = [(); 2].map(|()| Streams::new(written.archetypes));
    echo.names.clone_from(&written.names);
    for nth in 0..count {
        if head.shares_tags {
            decoder.tags = head.tags;
        }
        let (value, start) = (get(nth), [decoder.tags.0, decoder.data.0]);
        if comes_back_exactly(value, &mut decoder, &mut echo, &mut spare) {
            let is_plain = nth == 0 && is_flat && !echo.has_two_forms.get();
            if is_plain && read_flat::<T>(decoder.data.0, echo.data.len(), discard) {
                break;
            }
            continue;
        }
        echo.replace(value, Form::Compact)?;
        decoder.tags.0 = start[0].get(echo.tags.len()..).unwrap_or_default();
        decoder.data.0 = start[1].get(echo.data.len()..).unwrap_or_default();
        // A type that has contents but writes only its name has chosen not to save the contents.
        let is_placeholder = echo.tags[0] == Tag::UnitStruct as u8 && size_of::<T>() > 0;
        if !is_placeholder && trial::form_for(value, written.archetypes)? == Form::Readable {
            readable.push(nth);
        }
    }
    Ok(readable)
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
