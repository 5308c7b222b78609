//! One entity, with all that leads to others.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;

use super::call::{Answer, Named, Refusal, answer};
use super::shown::{self, ALONE, IN_A_TABLE, shown};
use crate::AnyId;
use crate::reflect::{ColumnRef, EntityRef, Reflection, SubscriptionRef, Value};

/// How many children or partners are listed of each kind.
const MAX_LISTED: usize = 50;

#[derive(Serialize)]
struct Entity {
    id: Named,
    subscriptions: Vec<&'static str>,
    fields: Vec<Field>,
    /// By lattice.
    cells: BTreeMap<String, String>,
    children: Vec<Others>,
    pairs: Vec<Others>,
}

#[derive(Serialize)]
pub(super) struct Field {
    name: &'static str,
    r#type: &'static str,
    value: Box<RawValue>,
    editable: bool,
    /// The entity that a link or an id names.
    target: Option<Named>,
}

impl Field {
    pub(super) fn new(name: &'static str, value: Value) -> Self {
        let target = shown::target(value).flatten().map(Named);
        Self {
            target,
            editable: value.has_serde(),
            value: shown(value, ALONE),
            ..Self::opaque(name, value)
        }
    }

    pub(super) fn opaque(name: &'static str, value: Value) -> Self {
        Self {
            name,
            r#type: value.type_name(),
            value: shown::as_text(value, ALONE),
            editable: false,
            target: None,
        }
    }
}

#[derive(Serialize)]
struct Others {
    /// A link or a relation.
    name: String,
    /// For a relation: `to` or `from` the others, or `with` them.
    #[serde(skip_serializing_if = "Option::is_none")]
    direction: Option<&'static str>,
    total: usize,
    listed: Vec<Other>,
}

#[derive(Serialize)]
struct Other {
    id: Named,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload: Option<Box<RawValue>>,
}

impl Others {
    fn new<'w>(
        name: String,
        direction: Option<&'static str>,
        mut all: impl Iterator<Item = (AnyId, Option<Value<'w>>)>,
    ) -> Option<Self> {
        let other = |(id, payload): (_, Option<_>)| Other {
            id: Named(id),
            payload: payload.map(|it| shown(it, IN_A_TABLE)),
        };
        let listed = Vec::from_iter(all.by_ref().take(MAX_LISTED).map(other));
        (!listed.is_empty()).then(|| Self {
            name,
            direction,
            total: listed.len() + all.count(),
            listed,
        })
    }
}

fn children(world: Reflection, entity: EntityRef) -> Vec<Others> {
    let links =
        world.archetypes().flat_map(|owner| owner.all_columns().map(move |column| (owner, column)));
    let others = links.filter_map(|(owner, column)| {
        let all = column.linking_to(entity).map(|it| (it.id(), None));
        Others::new(format!("{}.{}", owner.name(), column.path()), None, all)
    });
    others.collect()
}

fn pairs<'w>(world: Reflection<'w>, entity: EntityRef<'w>) -> Vec<Others> {
    let both_ways = world.relations().flat_map(|relation| {
        let outward = relation.pairs_from(entity).map(|it| (it.to, Some(it.payload)));
        let inward = relation.pairs_to(entity).map(|it| (it.from, Some(it.payload)));
        let (name, direction) =
            (relation.name(), if relation.is_symmetric() { "with" } else { "to" });
        [
            Others::new(name.to_owned(), Some(direction), outward),
            Others::new(name.to_owned(), Some("from"), inward),
        ]
    });
    both_ways.flatten().collect()
}

pub(super) fn describe(world: Reflection, id: AnyId, cells: BTreeMap<String, String>) -> Answer {
    let entity =
        world.entity(id).ok_or_else(|| Refusal::missing(format_args!("{id} is not alive")))?;
    answer(Entity {
        id: Named(id),
        subscriptions: entity.subscriptions().map(SubscriptionRef::name).collect(),
        fields: entity
            .fields()
            .map(|(column, value)| Field::new(ColumnRef::path(column), value))
            .collect(),
        cells,
        children: children(world, entity),
        pairs: pairs(world, entity),
    })
}
