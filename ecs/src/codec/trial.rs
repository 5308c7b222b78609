//! Judging a value whose loaded copy writes other bytes than the value did.
//!
//! The value may still be sound: a collection's order may follow a random seed, and a field that is
//! `skip_deserializing` is meant to start afresh.

use std::any::type_name;
use std::mem::discriminant;

use serde::Serialize;
use serde::de::{Deserialize, Error};

use super::Form;
use super::archetypes::Archetypes;
use super::bytes::Bytes;
use super::decoder::{Decoder, TypeNames};
use super::fault::Fault;
use super::head::{Head, write_head};
use super::scratch::Scratch;
use super::sink::Streams;
use super::tree::Node;
use super::unread::Unread;

/// The form in which a value loads as it is.
pub(super) fn form_for<T: Serialize + Deserialize<'static>>(
    value: &T,
    archetypes: &Archetypes,
) -> Result<Form, Fault> {
    let Err(fault) = try_form(value, archetypes, Form::Compact) else { return Ok(Form::Compact) };
    try_form(value, archetypes, Form::Readable)
        .map(|()| Form::Readable)
        .map_err(|_| Fault::unsupported(format_args!("a value would not load: {fault}")))
}

fn try_form<T: Serialize + Deserialize<'static>>(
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
fn read<'a, T: Serialize + Deserialize<'static>>(
    streams: &'a Streams,
    head: &'a mut Vec<u8>,
) -> Result<(Scratch<T>, Decoder<'a>), Fault> {
    write_head(head, streams, false)?;
    let (head, _) = Head::read(head)?;
    let mut decoder =
        Decoder::new(&head, Bytes(&streams.data), streams.archetypes, TypeNames::Checked);
    let value = Scratch::new(decoder.value()?);
    if !decoder.tags.0.is_empty() {
        return Err(Fault::custom("it reads less than it writes"));
    }
    Ok((value, decoder))
}

/// Two variants of an untagged enum can write the same bytes. Only the outermost value's variant can
/// be checked. A `Cow` is exempt, since it always loads as owned.
pub(super) fn is_other_variant<T>(value: &T, loaded: &T, decoder: &Decoder) -> bool {
    decoder.was_guessed
        && discriminant(value) != discriminant(loaded)
        && !type_name::<T>().starts_with("alloc::borrow::Cow<")
}

/// The checks on one value. They do not know its type, so that they are compiled once.
struct Trial<'a> {
    form: Form,
    has_two_forms: bool,
    unread: &'a [Unread<'a>],
    /// The trees of the value and of its loaded copy.
    trees: &'a dyn Fn(Form) -> Result<[Node<'static>; 2], Fault>,
    /// Loads an edited tree, and returns the tree of the result.
    reload: &'a dyn Fn(&Node<'static>) -> Option<Node<'static>>,
}

impl Trial<'_> {
    fn judge(&self, arrange: fn(&mut Node<'static>)) -> Result<(), Fault> {
        let arranged = |mut tree| {
            arrange(&mut tree);
            tree
        };
        let reload = |edited: &Node<'static>| (self.reload)(edited).map(arranged);
        let [mut saved, loaded] = (self.trees)(self.form)?.map(arranged);
        let mut masked = saved.clone();
        let changed = masked.mask_differences(&loaded).ok_or_else(|| altered(None))?;

        // A field may differ only if the type skips it. Inside a tagged enum serde does not report
        // skipped fields, so the test is whether the value still loads with a decoy in them.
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
