//! Reading and writing values through serde.

use std::any::Any;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::ColumnRef;
use super::edit::Input;
use super::model::TypeModel;
use super::value::{Content, Value};
use crate::AnyId;
use crate::persist::for_each_sample;
use crate::table::AbilityProbe;

type Visit<'a> = &'a mut dyn FnMut(&dyn Any);

type AnyDeserializer<'a> = dyn erased_serde::Deserializer<'static> + 'a;
type Read = fn(&mut AnyDeserializer) -> Result<Box<dyn Any>, erased_serde::Error>;

struct Functions {
    view: fn(&dyn Any) -> Option<&dyn erased_serde::Serialize>,
    read: Read,
    samples: fn(Visit),
}

// With `DeserializeOwned`, rustc would choose this for a `&'static str`, and then refuse the struct.
impl<T: Serialize + Deserialize<'static> + 'static> AbilityProbe<T> {
    pub const SERDE: Option<&'static (dyn Any + Send + Sync)> = Some(&Functions {
        view: |value| Some(value.downcast_ref::<T>()?),
        read: |input| Ok(Box::new(erased_serde::deserialize::<T>(input)?)),
        samples: |visit| for_each_sample(|sample: T| visit(&sample)),
    });
}

impl TypeModel {
    fn serde(&self) -> Result<&'static Functions, String> {
        let functions = self.abilities.serde.and_then(|it| it.downcast_ref());
        functions.ok_or_else(|| {
            format!("has the type `{}`, which lacks `Serialize` or `Deserialize`", self.name)
        })
    }

    pub(super) fn read(&self, input: impl Deserializer<'static>) -> Result<Box<dyn Any>, String> {
        let read = if self.is_link { read_link } else { self.serde()?.read };
        read(&mut <dyn erased_serde::Deserializer>::erase(input)).map_err(cannot_take)
    }
}

fn cannot_take(why: impl std::fmt::Display) -> String {
    format!("cannot take this value: {why}")
}

impl ColumnRef<'_> {
    /// Whether its values can be serialised.
    #[must_use]
    pub fn has_serde(self) -> bool {
        self.model.ty.is_link || self.model.ty.serde().is_ok()
    }

    /// Visits made-up values that together show the shape of the field's type, as [`for_each_sample`] does. A
    /// link has none.
    pub fn for_each_sample(self, mut visit: impl FnMut(Value)) {
        let ty = &self.model.ty;
        if let Some(functions) = ty.serde().ok().filter(|_| !ty.is_link) {
            (functions.samples)(&mut |sample| {
                visit(Value { content: Content::Stored(sample), ty })
            });
        }
    }
}

impl Value<'_> {
    /// Whether it can be serialised, and written by [`Input::serde`].
    #[must_use]
    pub fn has_serde(self) -> bool {
        self.ty.is_link || self.ty.serde().is_ok()
    }
}

/// A link is its target's id as text, `"Wolf#3v1"`, or none. Any other value is as its type writes it, and is
/// an error unless it [`has_serde`](Value::has_serde).
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.content {
            Content::Link(target) => target.map(|id| id.to_string()).serialize(serializer),
            Content::Stored(value) => {
                let functions = self
                    .ty
                    .serde()
                    .map_err(|why| ser::Error::custom(format_args!("a value {why}")))?;
                (functions.view)(value)
                    .expect("the functions are this type's")
                    .serialize(serializer)
            }
        }
    }
}

fn read_link(input: &mut AnyDeserializer) -> Result<Box<dyn Any>, erased_serde::Error> {
    let target = Option::<String>::deserialize(input)?.map(|text| text.parse::<AnyId>());
    Ok(Box::new(target.transpose().map_err(de::Error::custom)?))
}

impl<'a> Input<'a> {
    /// A value that is read as the type of the field or the resource, from an input that owns its data, such as a `serde_json::Value`. It takes what
    /// a [`Value`] is serialised as.
    #[must_use]
    pub fn serde(input: impl Deserializer<'static> + 'a) -> Self {
        Self(Box::new(|ty| ty.read(input)))
    }

    /// Like [`serde`](Self::serde), from the text of one JSON value.
    #[must_use]
    pub fn json(text: &'a str) -> Self {
        Self(Box::new(|ty| {
            let mut input = serde_json::Deserializer::from_reader(text.as_bytes());
            let value = ty.read(&mut input)?;
            input.end().map(|()| value).map_err(cannot_take)
        }))
    }
}
