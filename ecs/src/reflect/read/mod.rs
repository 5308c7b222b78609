//! Handles on the parts of a borrowed world. They refer to each other, as the parts do.

mod column;
mod relation;
mod rows;

use std::any::Any;
use std::fmt;

pub use self::column::{ColumnRef, TypedColumn};
pub use self::relation::{Pair, RelationRef};
pub use self::rows::{ArchetypeRef, EntityIter, EntityRef, SubscriptionRef};
use super::model::{Model, Names};
use super::value::{Content, Value};
use crate::table::{Scope, Table};
use crate::world::{ColumnName, EntityIn};
use crate::{AnyId, Archetype, World};

/// A world of any type, borrowed for reading. Its parts come in the order of `world!`.
///
/// [The module](crate::reflect) has an example.
#[derive(Clone, Copy)]
pub struct Reflection<'w> {
    model: &'static Model,
    world: &'w dyn Any,
    tables: &'w [Table],
}

impl<'w> Reflection<'w> {
    /// Borrows a world. It takes constant time, but for the first call for a type of world.
    #[must_use]
    pub fn of<W: World>(world: &'w W) -> Self {
        Self::new(Model::of::<W>(), world)
    }

    pub(super) fn new(model: &'static Model, world: &'w dyn Any) -> Self {
        Self { model, world, tables: (model.tables)(world).0 }
    }

    /// The `AnyId` for an id of any kind, dead or alive, if the world lists its archetype.
    #[must_use]
    pub fn any_id<W: World>(world: &W, id: impl EntityIn<W>) -> Option<AnyId> {
        let (table, raw) = id.split(W::state(world))?;
        AnyId::in_table(W::state(world).registry, table, raw)
    }

    /// A number that no other world in this process has, and that each restore or load changes. While it stays
    /// the same, no id names two entities.
    #[must_use]
    pub fn history(self) -> u64 {
        (self.model.tables)(self.world).1
    }

    /// Every archetype.
    pub fn archetypes(self) -> impl ExactSizeIterator<Item = ArchetypeRef<'w>> + Clone {
        (0..self.tables.len()).map(move |table| ArchetypeRef { world: self, table })
    }

    /// The archetype with a name.
    #[must_use]
    pub fn archetype(self, name: &str) -> Option<ArchetypeRef<'w>> {
        self.archetypes().nth(Names::find(self.model.archetypes.iter().map(|it| &it.names), name)?)
    }

    /// The archetype `A`, if the world lists it.
    #[must_use]
    pub fn archetype_of<A: Archetype>(self) -> Option<ArchetypeRef<'w>> {
        self.archetypes().find(|it| it.model().names.id == A::LABEL.id)
    }

    /// The archetype of an id, dead or alive, if the world lists it.
    #[must_use]
    pub fn archetype_with(self, id: AnyId) -> Option<ArchetypeRef<'w>> {
        Some(ArchetypeRef { world: self, table: self.model.table_with(id.archetype)? })
    }

    /// The column that a [`field!`](crate::field) names, if the world has it.
    #[must_use]
    pub fn column_of<F: ColumnName>(self) -> Option<ColumnRef<'w>> {
        let archetype = self.archetype_of::<F::Table>()?;
        let columns = match F::SUBSCRIPTION {
            Some(label) => archetype.subscription_with(label.id)?.model().columns.clone(),
            None => archetype.model().columns.clone(),
        };
        self.columns(columns).find(|it| it.name() == F::INFO.name)
    }

    /// An entity, if it is alive.
    #[must_use]
    pub fn entity(self, id: impl Into<AnyId>) -> Option<EntityRef<'w>> {
        let id = id.into();
        let archetype = self.archetype_with(id)?;
        Some(EntityRef { archetype, slot: archetype.rows().slot_of(id.raw)? })
    }

    /// Every relation.
    pub fn relations(self) -> impl ExactSizeIterator<Item = RelationRef<'w>> + Clone {
        (0..self.model.relations.len()).map(move |number| RelationRef { world: self, number })
    }

    /// The relation with a name.
    #[must_use]
    pub fn relation(self, name: &str) -> Option<RelationRef<'w>> {
        self.relations().nth(Names::find(self.model.relations.iter().map(|it| &it.names), name)?)
    }

    /// Every resource, with the name that `world!` gives it.
    pub fn resources(self) -> impl ExactSizeIterator<Item = (&'static str, Value<'w>)> + Clone {
        self.model.resources.iter().map(move |it| {
            (it.name, Value { content: Content::Stored((it.value)(self.world)), ty: &it.ty })
        })
    }

    /// The resource with a name.
    #[must_use]
    pub fn resource(self, name: &str) -> Option<Value<'w>> {
        self.resources().find(|it| it.0 == name).map(|it| it.1)
    }

    fn columns(
        self,
        numbers: std::ops::Range<usize>,
    ) -> impl ExactSizeIterator<Item = ColumnRef<'w>> + Clone {
        self.model.columns[numbers].iter().map(move |model| ColumnRef { world: self, model })
    }

    /// The entity at a packed slot of some tables.
    #[inline]
    fn id_at(self, members: &'static [usize], packed: u32) -> Option<AnyId> {
        let scope = Scope::new(self.tables, members);
        let (member, raw) = scope.parts_at(scope.packing(), packed)?;
        Some(AnyId { archetype: self.model.archetypes[members[member]].tag, raw })
    }

    #[inline]
    fn is(self, other: Self) -> bool {
        std::ptr::eq(self.tables, other.tables)
    }
}

/// Each prints as its name.
macro_rules! debug_as {
    ($($handle:ident |$it:ident| $shown:expr;)*) => {$(
        impl fmt::Debug for $handle<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $it = self;
                f.debug_tuple(stringify!($handle)).field(&$shown).finish()
            }
        }
    )*};
}

debug_as! {
    Reflection |it| Vec::from_iter(it.archetypes().map(ArchetypeRef::name));
    ArchetypeRef |it| it.name();
    SubscriptionRef |it| it.name();
    EntityRef |it| it.id();
    EntityIter |it| it.archetype.name();
    ColumnRef |it| it.path();
    RelationRef |it| it.name();
}
