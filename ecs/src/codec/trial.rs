//! Judging one value that does not give its own bytes again once it is read.
//!
//! It may still be sound: a collection's order may follow a random seed, and a field that is
//! `skip_deserializing` is meant to start afresh.

use serde::Serialize;
use serde::de::{DeserializeOwned, Error};

use super::block::{open, write_head};
use super::decoder::{Decoder, TypeNames};
use super::encoder::Streams;
use super::fault::ErrorKind;
use super::read_back::is_other_variant;
use super::scratch::Scratch;
use super::tree::Node;
use super::unread::Unread;
use super::{Archetypes, Bytes, Fault, Form};

/// The form in which a value loads as it is.
pub(super) fn form_for<T: Serialize + DeserializeOwned>(
    value: &T,
    archetypes: &Archetypes,
) -> Result<Form, Fault> {
    let Err(fault) = try_form(value, archetypes, Form::Compact) else { return Ok(Form::Compact) };
    try_form(value, archetypes, Form::Readable).map(|()| Form::Readable).map_err(|_| {
        Fault::new(ErrorKind::Unsupported, format_args!("a value would not load: {fault}"))
    })
}

fn try_form<T: Serialize + DeserializeOwned>(
    value: &T,
    archetypes: &Archetypes,
    form: Form,
) -> Result<(), Fault> {
    let (mut streams, mut head) = (Streams::new(archetypes), Vec::new());
    streams.push(value, form)?;
    let (loaded, decoder) = read::<T>(&streams, &mut head)?;
    if is_other_variant(value, &loaded, &decoder) {
        return Err(Fault::custom("it comes back as another variant"));
    }
    let trial = Trial {
        form,
        has_two_forms: streams.has_two_forms.get(),
        unread: &decoder.unread,
        trees: &|form| Ok([Node::of(value, form)?, Node::of(&*loaded, form)?]),
        reload: &|edited| {
            let mut streams = Streams::new(archetypes);
            streams.begin(form);
            edited.write(&mut streams);
            Node::of(&*read::<T>(&streams, &mut Vec::new()).ok()?.0, form).ok()
        },
    };
    trial.judge(|_| {}).or_else(|fault| trial.judge(Node::sort_sequences).map_err(|_| fault))
}

/// Reads the one value in `streams` as a load would.
fn read<'a, T: Serialize + DeserializeOwned>(
    streams: &'a Streams,
    head: &'a mut Vec<u8>,
) -> Result<(Scratch<T>, Decoder<'a>), Fault> {
    write_head(head, streams, false)?;
    let (mut decoder, _) = open(head, streams.archetypes, TypeNames::Checked)?;
    decoder.data = Bytes(&streams.data);
    let value = Scratch::new(decoder.value()?);
    if !decoder.tags.0.is_empty() {
        return Err(Fault::custom("it reads less than it writes"));
    }
    Ok((value, decoder))
}

/// It does not know the value's type, so that it is compiled once.
struct Trial<'a> {
    form: Form,
    has_two_forms: bool,
    unread: &'a [Unread<'a>],
    /// The value, and what came back for it.
    trees: &'a dyn Fn(Form) -> Result<[Node; 2], Fault>,
    /// What comes back for an edited value, if anything.
    reload: &'a dyn Fn(&Node) -> Option<Node>,
}

impl Trial<'_> {
    fn judge(&self, arrange: fn(&mut Node)) -> Result<(), Fault> {
        let arranged = |mut tree| {
            arrange(&mut tree);
            tree
        };
        let reload = |edited: &Node| (self.reload)(edited).map(arranged);
        let [mut saved, loaded] = (self.trees)(self.form)?.map(arranged);
        let mut masked = saved.clone();
        let changed = masked.mask_differences(&loaded).ok_or_else(|| altered(None))?;

        // Inside a tagged enum serde does not tell which fields it passes over, but a decoy does.
        if !changed.is_empty()
            && reload(&masked).and_then(|again| masked.mask_differences(&again)) != Some(Vec::new())
        {
            return Err(altered(changed.first()));
        }

        // A field that is written under one name and read under another is passed over by mistake.
        for unread in self.unread {
            for name in unread.unwritten_names(&mut saved) {
                let again = reload(&unread.renamed_in(saved.clone(), name));
                let left = again.and_then(|again| saved.clone().mask_differences(&again));
                if left.is_some_and(|left| left.len() < changed.len()) {
                    let fault = Fault::custom(format_args!("it is read as `{name}`"));
                    return Err(fault.in_field(unread.field));
                }
            }
        }

        // Either form can hide a difference: an address may look like a string, or lack its scope.
        let other = if self.form == Form::Compact { Form::Readable } else { Form::Compact };
        if self.has_two_forms
            && let Ok(trees) = (self.trees)(other)
        {
            let [mut saved, loaded] = trees.map(arranged);
            let also = saved.mask_differences(&loaded).ok_or_else(|| altered(None))?;
            if also.len() > changed.len() {
                return Err(altered(also.iter().find(|field| !changed.contains(field))));
            }
        }
        Ok(())
    }
}

fn altered(field: Option<&String>) -> Fault {
    let fault = Fault::custom("it comes back as another value");
    match field {
        Some(field) => fault.in_field(field),
        None => fault,
    }
}
