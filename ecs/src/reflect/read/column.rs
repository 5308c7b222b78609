//! The values of one field.

use std::any::TypeId;
use std::{fmt, iter};

use super::{EntityRef, Reflection};
use crate::AnyId;
use crate::reflect::model::ColumnModel;
use crate::reflect::value::{Content, Value};
use crate::table::{AnyColumn, LinkCells};

/// A column of an archetype, or of a payload under one, in a [`Reflection`].
#[derive(Clone, Copy)]
pub struct ColumnRef<'w> {
    pub(super) world: Reflection<'w>,
    pub(in crate::reflect) model: &'static ColumnModel,
}

impl<'w> ColumnRef<'w> {
    /// The field's name.
    #[must_use]
    pub fn name(self) -> &'static str {
        self.model.name
    }

    /// The field's name, and for a payload the type of its subscription before that: `Asleep.wake_at`.
    #[must_use]
    pub fn path(self) -> &'static str {
        &self.model.path
    }

    /// The name of the field's type, without paths.
    #[must_use]
    pub fn type_name(self) -> &'static str {
        &self.model.ty.name
    }

    /// For a link: the archetypes that it can point at. For any other column, none.
    pub fn link_targets(self) -> impl ExactSizeIterator<Item = super::ArchetypeRef<'w>> + Clone {
        self.model
            .at
            .targets
            .iter()
            .map(move |&table| super::ArchetypeRef { world: self.world, table })
    }

    /// For a link: the entities whose link points at `target`, found by a scan. For any other column, none.
    pub fn linking_to(self, target: EntityRef) -> impl Iterator<Item = EntityRef<'w>> + use<'w> {
        let (Self { world, model }, there) = (self, target.archetype);
        let member = model.at.member(there.table).filter(|_| there.world.is(world));
        let link = member.map(|it| model.at.target(world.tables).packing().pack(it, target.slot));
        link.into_iter().flat_map(move |link| {
            let links = LinkCells::of(self.erased());
            let all = super::ArchetypeRef { world, table: model.at.table }.entities();
            all.filter(move |&it| links.get(it.slot) == Some(link) && self.slot_of(it).is_some())
        })
    }

    /// An entity's value, if it has this column.
    #[must_use]
    pub fn get(self, entity: EntityRef) -> Option<Value<'w>> {
        let (slot, ColumnModel { at, ty, value, .. }) = (self.slot_of(entity)?, self.model);
        let content = match at.is_link() {
            true => Content::Link(self.link_reader()(entity)),
            false => Content::Stored(value(self.world.world, slot)?),
        };
        Some(Value { content, ty })
    }

    /// The column with its type, for reading many values quickly, if the field is a `T`.
    #[must_use]
    pub fn typed<T: 'static>(self) -> Option<TypedColumn<'w, T>> {
        let links = self.model.at.is_link().then(|| LinkCells::of(self.erased()));
        let dense = self.erased().cells().downcast_ref::<Vec<T>>().map(Vec::as_slice);
        (self.model.ty.id == TypeId::of::<T>()).then_some(TypedColumn {
            column: self,
            dense,
            links,
        })
    }

    /// Its position among the registry's columns.
    pub(crate) fn number(self) -> usize {
        self.model.at.number
    }

    /// For a link: finds the target of an entity that has the column.
    pub(crate) fn link_reader(self) -> impl Fn(EntityRef) -> Option<AnyId> + use<'w> {
        let links = LinkCells::of(self.erased());
        move |entity| self.world.id_at(self.model.at.targets, links.get(entity.slot)?)
    }

    fn erased(self) -> &'w dyn AnyColumn {
        (self.world.model.column)(self.world.world, self.number())
    }

    #[inline]
    fn slot_of(self, entity: EntityRef) -> Option<usize> {
        entity.slot_in(self.world, self.model.at.table, self.model.at.subscription)
    }
}

/// A column whose values are known to be of type `T`. See [`ColumnRef::typed`].
pub struct TypedColumn<'w, T> {
    column: ColumnRef<'w>,
    /// By slot, with the dead.
    dense: Option<&'w [T]>,
    links: Option<LinkCells<'w>>,
}

impl<'w, T: 'static> TypedColumn<'w, T> {
    /// Calls `read` with an entity's value, if it has this column. That works for a link too.
    #[inline]
    pub fn with<R>(&self, entity: EntityRef, read: impl FnOnce(&T) -> R) -> Option<R> {
        let (slot, ColumnRef { world, model }) = (self.column.slot_of(entity)?, self.column);
        match (self.dense, self.links) {
            (Some(values), _) => Some(read(&values[slot])),
            (_, Some(links)) => {
                let (scope, mut link) = (model.at.target(world.tables), None::<T>);
                (model.write_link)(scope.parts_at(scope.packing(), links.get(slot)?), &mut link);
                link.as_ref().map(read)
            }
            _ => (model.value)(world.world, slot)?.downcast_ref().map(read),
        }
    }

    /// Like [`ArchetypeRef::sample`](super::ArchetypeRef::sample), for the entities whose value is wanted. It is
    /// much quicker than a test of each entity. `is_wanted` may also be asked about the dead.
    #[inline]
    pub fn sample(
        &self,
        one_in: usize,
        is_wanted: impl Fn(&T) -> bool,
        mut visit: impl FnMut(EntityRef<'w>, &T),
    ) {
        let archetype =
            super::ArchetypeRef { world: self.column.world, table: self.column.model.at.table };
        match self.dense {
            Some(values) => {
                let values = &values[..archetype.rows().len()];
                archetype.sample_slots(
                    one_in,
                    |slot| is_wanted(&values[slot]),
                    |it| visit(it, &values[it.slot]),
                );
            }
            None => archetype.sample(one_in, |it| {
                _ = self.with(it, |value| is_wanted(value).then(|| visit(it, value)))
            }),
        }
    }

    /// The values of the live entities, in the order of [`entities`](super::ArchetypeRef::entities). That is one
    /// slice, unless dead rows wait for a cleanup.
    ///
    /// It is `None` for a payload, a link and a stable field, whose values do not lie side by side.
    #[must_use]
    pub fn slices(&self) -> Option<impl Iterator<Item = &'w [T]> + use<'w, T>> {
        let (values, mut start) = (self.dense?, 0);
        let dead = self.column.world.tables[self.column.model.at.table].rows.dead().iter();
        let slices = dead
            .chain(iter::once(values.len()))
            .map(move |end| &values[std::mem::replace(&mut start, end + 1)..end]);
        Some(slices.filter(|slice| !slice.is_empty()))
    }
}

impl<T> fmt::Debug for TypedColumn<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedColumn").field(&self.column.path()).finish()
    }
}
