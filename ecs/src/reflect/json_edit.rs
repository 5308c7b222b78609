//! A write as data.

use std::any::Any;
use std::io::Cursor;

use serde::de::IntoDeserializer;
use serde::de::value::MapDeserializer;
use serde_value::Value as Tree;

use super::value::Content;
use super::{Editor, Error, Input, Reflection, Value};
use crate::{AnyId, World};

/// A new value for a field or a resource, as data that a tool can send and a journal can keep.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The entity that has the field, or `None` for a resource.
    pub entity: Option<AnyId>,
    /// The path of the field, the name of the resource, or one member of that: `rules.damage`.
    pub name: String,
    /// The value.
    pub json: String,
}

impl Edit {
    /// Writes the value.
    ///
    /// # Errors
    /// As for an [`Editor`], and if the old value has data that serde skips, which would be lost. That shows in
    /// its `Debug` text, so a value without `Debug` is refused too.
    pub fn apply<W: World>(&self, world: &mut W) -> Result<(), Error> {
        let split = self.name.split_once('.').filter(|_| self.entity.is_none());
        let (name, member) =
            split.map_or((&*self.name, None), |(name, member)| (name, Some(member)));
        let old = match self.entity.map(|id| Reflection::of(world).entity(id)) {
            Some(entity) => entity.and_then(|it| it.archetype().column(name)?.get(it)),
            None => Reflection::of(world).resource(name),
        };
        let refused = |why| Error::bad_value(&self.name, why);
        let old = old.filter(|it| it.has_serde() && it.as_link().is_none());
        if let Some(ty) = old.filter(|it| it.as_debug().is_none()).map(Value::type_name) {
            return Err(refused(format!(
                "cannot be edited: derive `Debug` for `{ty}`, which shows that no data would be lost"
            )));
        }
        if old.is_some_and(has_skipped_data) {
            return Err(refused(format!(
                "cannot be edited: `{name}` has data that serde skips, which would be lost"
            )));
        }
        let value = match old.zip(member) {
            Some((old, member)) => {
                Input::boxed(with_member(old, member, &self.json).map_err(refused)?)
            }
            None => Input::json(&self.json),
        };
        match self.entity {
            Some(id) => Editor::of(world).set(id, name, value),
            None => Editor::of(world).set_resource(name, value),
        }
    }
}

fn has_skipped_data(value: Value) -> bool {
    // A copy of a hash map prints in another order.
    let letters = |value: Value| {
        let mut letters = format!("{value:?}").into_bytes();
        letters.sort_unstable();
        letters
    };
    let copy = serde_value::to_value(value).ok().and_then(|tree| value.ty.read(tree).ok());
    copy.is_some_and(|copy| {
        letters(Value { content: Content::Stored(&*copy), ..value }) != letters(value)
    })
}

struct Member<'a>(Box<dyn erased_serde::Deserializer<'static> + 'a>);

impl<'a> IntoDeserializer<'static, erased_serde::Error> for Member<'a> {
    type Deserializer = Box<dyn erased_serde::Deserializer<'static> + 'a>;

    fn into_deserializer(self) -> Self::Deserializer {
        self.0
    }
}

/// The other members do not pass through JSON, which has no infinity.
fn with_member(old: Value, member: &str, json: &str) -> Result<Box<dyn Any>, String> {
    let ty = old.type_name();
    let Ok(Tree::Map(members)) = serde_value::to_value(old) else {
        return Err(format!("cannot be set: a `{ty}` has no members by name"));
    };
    let named =
        |(key, value): (Tree, _)| key.deserialize_into::<String>().map(|name| (name, value));
    let mut others = members
        .into_iter()
        .map(named)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|why| format!("cannot be set: {why}"))?;
    let Some(at) = others.iter().position(|it| it.0 == member) else {
        let names = Vec::from_iter(others.iter().map(|it| format!("`{}`", it.0))).join(", ");
        return Err(format!("does not exist; a `{ty}` has {names}"));
    };
    let (name, mut input) =
        (others.remove(at).0, serde_json::Deserializer::from_reader(Cursor::new(json)));
    let new = (name, Member(Box::new(<dyn erased_serde::Deserializer>::erase(&mut input))));
    let kept = others.into_iter().map(|(name, value)| {
        (name, Member(Box::new(<dyn erased_serde::Deserializer>::erase(value))))
    });
    let value = old.ty.read(MapDeserializer::new(kept.chain([new])))?;
    input.end().map(|()| value).map_err(|why| format!("cannot take this value: {why}"))
}
