//! Reading a block back before it is saved, so that no file holds what will not load.

use std::any::type_name;
use std::mem::discriminant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::block::open;
use super::decoder::{Decoder, TypeNames};
use super::encoder::Streams;
use super::flat::read_flat;
use super::scratch::{Scratch, reads_unit};
use super::tag::Tag;
use super::{Bytes, Fault, Form, trial};

/// The positions of the values that come back only in the readable form.
///
/// Most values give their own bytes again once they are read. The others get a [`trial`].
pub(super) fn needing_readable_form<'v, T: Serialize + DeserializeOwned + 'v>(
    [head, data]: [&[u8]; 2],
    written: &Streams,
    is_flat: bool,
    count: usize,
    get: impl Fn(usize) -> &'v T,
) -> Result<Vec<usize>, Fault> {
    if written.tags.iter().all(|&tag| tag == Tag::Unit as u8) && reads_unit::<T>() {
        return Ok(Vec::new());
    }
    let (mut decoder, shared) = open(head, written.archetypes, TypeNames::Checked)?;
    let (all_tags, mut readable) = (decoder.tags, Vec::new());
    let [mut echo, mut spare] = [(); 2].map(|()| Streams::new(written.archetypes));
    echo.names.clone_from(&written.names);
    decoder.data = Bytes(data);
    for nth in 0..count {
        if shared {
            decoder.tags = all_tags;
        }
        let (value, start) = (get(nth), [decoder.tags.0, decoder.data.0]);
        if comes_back_exactly(value, &mut decoder, &mut echo, &mut spare) {
            let is_plain = nth == 0 && is_flat && !echo.has_two_forms.get();
            if is_plain
                && read_flat::<T>(decoder.data.0, echo.data.len(), |copy| drop(Scratch::new(copy)))
            {
                break;
            }
            continue;
        }
        echo.replace(value, Form::Compact)?;
        decoder.tags.0 = start[0].get(echo.tags.len()..).unwrap_or_default();
        decoder.data.0 = start[1].get(echo.data.len()..).unwrap_or_default();
        // A type with contents that writes a bare name has chosen to keep none of them.
        let is_placeholder = echo.tags[0] == Tag::UnitStruct as u8 && size_of::<T>() > 0;
        if !is_placeholder && trial::form_for(value, written.archetypes)? == Form::Readable {
            readable.push(nth);
        }
    }
    Ok(readable)
}

fn comes_back_exactly<T: Serialize + DeserializeOwned>(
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

/// Two variants of an untagged enum can write the same. That shows only in the outermost value,
/// and says nothing of a `Cow`, which always comes back owned.
pub(super) fn is_other_variant<T>(value: &T, loaded: &T, decoder: &Decoder) -> bool {
    decoder.was_guessed
        && discriminant(value) != discriminant(loaded)
        && !type_name::<T>().starts_with("alloc::borrow::Cow<")
}
