//! Changing a world by name.

use std::any::Any;
use std::fmt;

use super::error::{Error, ErrorKind};
use super::model::{ColumnModel, Model, TypeModel};
use super::read::{ColumnRef, EntityRef, Reflection, SubscriptionRef};
use crate::{AnyId, World};

/// Makes a value of the type that it is given, or says why it cannot.
type Make<'a> = dyn FnOnce(&TypeModel) -> Result<Box<dyn Any>, String> + 'a;

/// A value for an [`Editor`] to write.
pub struct Input<'a>(pub(super) Box<Make<'a>>);

impl Input<'_> {
    /// A value of the very type of the field or the resource. A link also takes an `AnyId`, or an `Option` of one.
    #[must_use]
    pub fn new<T: 'static>(value: T) -> Self {
        Self(Box::new(move |_| Ok(Box::new(value))))
    }

    /// Like [`new`](Self::new), for a value whose type is not known.
    #[must_use]
    pub fn boxed(value: Box<dyn Any>) -> Self {
        Self(Box::new(move |_| Ok(value)))
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

/// A world of any type, borrowed for changing. Each method has all the effects of its typed counterpart in
/// [`World`]: change ticks, indexes, grids, cascades and lifecycle events.
///
/// [The module](crate::reflect) has an example.
///
/// # Errors
/// A method that fails has changed nothing. It fails for a name that the world lacks, an entity that is
/// dead, and a value of another type. A link's target must be alive.
pub struct Editor<'w> {
    model: &'static Model,
    world: &'w mut dyn Any,
}

#[allow(clippy::missing_errors_doc, reason = "the struct has them")]
impl<'w> Editor<'w> {
    /// Borrows a world.
    pub fn of<W: World>(world: &'w mut W) -> Self {
        Self { model: Model::of::<W>(), world }
    }

    /// The world, for reading.
    #[must_use]
    pub fn reflection(&self) -> Reflection<'_> {
        Reflection::new(self.model, self.world)
    }

    /// Writes the field with a path: `hp`, or for a payload `Asleep.wake_at`.
    pub fn set(&mut self, id: AnyId, path: &str, value: Input) -> Result<(), Error> {
        let entity = self.entity(id)?;
        let (archetype, owner) = (entity.archetype(), entity.archetype().name());
        let column = archetype.column(path).ok_or_else(|| {
            Error::unknown(
                &format!("`{owner}`"),
                "field",
                path,
                archetype.all_columns().map(ColumnRef::path),
            )
        })?;
        if column.get(entity).is_none() {
            let message = format!("{id} has no `{path}`, since it is not in that subscription");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let (model, value) =
            (column.model, self.field(&format!("{owner}.{path}"), column.model, value)?);
        (model.assign)(self.world, id.raw, value);
        Ok(())
    }

    /// Replaces the resource with a name.
    pub fn set_resource(&mut self, name: &str, value: Input) -> Result<(), Error> {
        let all = self.model.resources.iter();
        let resource = all.clone().find(|it| it.name == name);
        let resource = resource
            .ok_or_else(|| Error::unknown("the world", "resource", name, all.map(|it| it.name)))?;
        let value = value.0(&resource.ty).map_err(|why| Error::bad_value(name, why))?;
        (resource.assign)(self.world, checked(name, &resource.ty, value)?);
        Ok(())
    }

    /// Adds an entity of the archetype with a name. A field that is left out has its `#[ecs(default)]`, or
    /// as a link no target. Any other must be given.
    pub fn spawn<'a>(
        &mut self,
        archetype: &str,
        fields: impl IntoIterator<Item = (&'a str, Input<'a>)>,
    ) -> Result<AnyId, Error> {
        let world = self.reflection();
        let found = world.archetype(archetype).ok_or_else(|| {
            Error::unknown(
                "the world",
                "archetype",
                archetype,
                world.archetypes().map(|it| it.name()),
            )
        })?;
        let model = found.model();
        let row = self.row(
            found.name(),
            &self.model.columns[model.columns.clone()],
            &mut fields.into_iter(),
        )?;
        Ok((model.spawn)(self.world, row))
    }

    /// Ends an entity, and returns whether it was alive.
    pub fn despawn(&mut self, id: AnyId) -> bool {
        (self.model.despawn)(self.world, id)
    }

    /// Adds an entity to a subscription or a state, or replaces its payload. The fields are as for
    /// [`spawn`](Self::spawn).
    pub fn subscribe<'a>(
        &mut self,
        id: AnyId,
        subscription: &str,
        fields: impl IntoIterator<Item = (&'a str, Input<'a>)>,
    ) -> Result<(), Error> {
        let model = self.subscription(id, subscription)?.model();
        let row = self.row(
            subscription,
            &self.model.columns[model.columns.clone()],
            &mut fields.into_iter(),
        )?;
        (model.subscribe)(self.world, id.raw, row);
        Ok(())
    }

    /// Takes an entity out of a subscription or a state, and returns whether it was a member.
    pub fn unsubscribe(&mut self, id: AnyId, subscription: &str) -> Result<bool, Error> {
        let model = self.subscription(id, subscription)?.model();
        Ok((model.discard)(self.world, id.raw))
    }

    fn entity(&self, id: AnyId) -> Result<EntityRef<'_>, Error> {
        let found = self.reflection().entity(id);
        found.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("{id} is not alive in this world"))
        })
    }

    fn subscription(&self, id: AnyId, name: &str) -> Result<SubscriptionRef<'_>, Error> {
        let archetype = self.entity(id)?.archetype();
        archetype.subscription(name).ok_or_else(|| {
            let known = archetype.subscriptions().map(SubscriptionRef::name);
            Error::unknown(&format!("`{}`", archetype.name()), "subscription", name, known)
        })
    }

    /// A value for each of the columns of the record `owner`.
    fn row<'a>(
        &self,
        owner: &str,
        columns: &[ColumnModel],
        fields: &mut dyn Iterator<Item = (&'a str, Input<'a>)>,
    ) -> Result<Vec<Box<dyn Any>>, Error> {
        let mut given = Vec::from_iter(columns.iter().map(|_| None));
        for (name, input) in fields {
            let at = columns.iter().position(|it| it.name == name).ok_or_else(|| {
                Error::unknown(
                    &format!("`{owner}`"),
                    "field",
                    name,
                    columns.iter().map(|it| it.name),
                )
            })?;
            let part = format!("{owner}.{name}");
            if given[at].replace(self.field(&part, &columns[at], input)?).is_some() {
                return Err(Error::bad_value(&part, "is given twice"));
            }
        }
        let or_default = |(column, value): (&ColumnModel, Option<_>)| {
            value.or_else(column.default).or_else(|| (column.box_link)(None)).ok_or_else(|| {
                Error::bad_value(
                    &format!("{owner}.{}", column.name),
                    "is not given, and has no `#[ecs(default)]`",
                )
            })
        };
        columns.iter().zip(given).map(or_default).collect()
    }

    /// A value of the column's type. `part` is what messages call the column.
    fn field(&self, part: &str, column: &ColumnModel, input: Input) -> Result<Box<dyn Any>, Error> {
        let value = input.0(&column.ty).map_err(|why| Error::bad_value(part, why))?;
        let Some(target) = self.as_link(column, &*value) else {
            return checked(part, &column.ty, value);
        };
        let locate = |id: AnyId| {
            let member =
                self.model.table_with(id.archetype).and_then(|table| column.at.member(table));
            let problem = match member {
                Some(member) if self.reflection().entity(id).is_some() => {
                    return Ok((member, id.raw));
                }
                Some(_) => format!("cannot point at {id}, which is dead"),
                None => format!("is an `{}`, and cannot point at {id}", column.ty.name),
            };
            Err(Error::bad_value(part, problem))
        };
        Ok((column.box_link)(target.map(locate).transpose()?).expect("the column is a link"))
    }

    /// For a link: the target in any of the types that it takes.
    fn as_link(&self, column: &ColumnModel, value: &dyn Any) -> Option<Option<AnyId>> {
        let typed = (column.read_link)(value).map(|target| {
            target.map(|(member, raw)| AnyId {
                archetype: self.model.archetypes[column.at.targets[member]].tag,
                raw,
            })
        });
        let any = value.downcast_ref().copied().or_else(|| value.downcast_ref().copied().map(Some));
        typed.or(any).filter(|_| column.at.is_link())
    }
}

fn checked(part: &str, ty: &TypeModel, value: Box<dyn Any>) -> Result<Box<dyn Any>, Error> {
    match (*value).type_id() == ty.id {
        true => Ok(value),
        false => Err(Error::bad_value(
            part,
            format_args!("has the type `{}`, and was given another", ty.name),
        )),
    }
}

impl fmt::Debug for Editor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Editor").field(&self.reflection()).finish()
    }
}
