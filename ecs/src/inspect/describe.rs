//! One entity as text.

use crate::names::id::RawId;
use crate::table::Scope;
use crate::world::{Layout, RecordEntry, State};

pub(super) fn entity<W: Layout>(state: &State<W>, table: usize, id: RawId) -> String {
    let (entry, name) = (&state.registry.tables[table], name(state, table, id));
    let Some(slot) = state.tables[table].rows.slot_of(id) else { return format!("{name} (dead)") };
    let mut lines = vec![name];
    lines.extend(fields(state, &entry.record, slot).map(|field| format!("  {field}")));
    for (subscription, members) in entry.subscriptions.iter().zip(&state.tables[table].members) {
        if members.set.contains(slot) {
            lines.push(format!("  with {}", subscription.record.label.name()));
            lines.extend(
                fields(state, &subscription.record, slot).map(|field| format!("    {field}")),
            );
        }
    }
    for entry in &state.registry.relations {
        let (relation, name) = ((entry.get)(&state.store), entry.label.name());
        for (end, own) in entry.ends_of(table, slot) {
            let arrow = if entry.is_symmetric { "<->" } else { ["->", "<-"][end] };
            for pair in relation.pairs_at(end, own) {
                let ends = relation.pairs()[pair].ends;
                let other = if ends[end] == own { 1 - end } else { end };
                let payload =
                    relation.payload(pair).map_or_else(|| name.clone(), |it| format!("{it:?}"));
                lines.push(format!(
                    "  {arrow} {}: {payload}",
                    target(state, entry.ends[other], ends[other])
                ));
            }
        }
    }
    lines.join("\n")
}

fn name<W: Layout>(state: &State<W>, table: usize, id: RawId) -> String {
    format!("{}#{id:?}", state.registry.tables[table].record.label.name())
}

fn target<W: Layout>(state: &State<W>, members: &'static [usize], link: u32) -> String {
    let scope = Scope::new(&state.tables, members);
    let found = scope.parts_at(scope.packing(), link);
    found.map_or_else(|| "None".to_owned(), |(member, id)| name(state, members[member], id))
}

fn fields<W: Layout>(
    state: &State<W>,
    record: &RecordEntry,
    slot: usize,
) -> impl Iterator<Item = String> {
    state.registry.columns[record.columns.clone()].iter().map(move |column| {
        let shown = match column.at.is_link() {
            true => state
                .links(column.at.number)
                .get(slot)
                .map(|link| target(state, column.at.targets, link)),
            false => {
                let value = (column.get)(&state.store).value(slot);
                column
                    .info
                    .debug
                    .zip(value)
                    .and_then(|(show, value)| show(value))
                    .map(|it| format!("{it:?}"))
            }
        };
        format!(
            "{}: {}",
            column.info.name,
            shown.unwrap_or_else(|| format!("<{}>", (column.type_name)()))
        )
    })
}
