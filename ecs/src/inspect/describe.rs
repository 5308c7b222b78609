//! One entity as text.

use crate::AnyId;
use crate::reflect::{ColumnRef, EntityRef, Pair, Reflection};

pub(super) fn entity(world: Reflection, id: AnyId) -> String {
    let Some(entity) = world.entity(id) else { return format!("{} (dead)", name(world, id)) };
    let mut lines = vec![name(world, id)];
    lines.extend(entity.archetype().columns().map(|it| format!("  {}", field(world, entity, it))));
    for subscription in entity.subscriptions() {
        lines.push(format!("  with {}", subscription.type_name()));
        lines.extend(subscription.columns().map(|it| format!("    {}", field(world, entity, it))));
    }
    for relation in world.relations() {
        let line = |arrow, other, Pair { payload, .. }| {
            let payload = payload
                .as_debug()
                .map_or_else(|| payload.type_name().to_owned(), |it| format!("{it:?}"));
            format!("  {arrow} {}: {payload}", name(world, other))
        };
        let arrow = if relation.is_symmetric() { "<->" } else { "->" };
        lines.extend(relation.pairs_from(entity).map(|pair| line(arrow, pair.to, pair)));
        lines.extend(relation.pairs_to(entity).map(|pair| line("<-", pair.from, pair)));
    }
    lines.join("\n")
}

/// As an `Id` prints: with its type, where an `AnyId` has the name that a file has.
fn name(world: Reflection, id: AnyId) -> String {
    let text = id.to_string();
    world.archetype_with(id).map(|it| text.replacen(it.name(), it.type_name(), 1)).unwrap_or(text)
}

fn field(world: Reflection, entity: EntityRef, column: ColumnRef) -> String {
    let value = column.get(entity).expect("the entity has the column");
    match value.as_link().flatten() {
        Some(target) => format!("{}: {}", column.name(), name(world, target)),
        None => format!("{}: {value:?}", column.name()),
    }
}
