//! What follows from the names of a workload's steps: their cursors, and the keys that their hooks get.

use std::any::TypeId;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::node::Info;
use crate::names::access::{Access, Mode, Part};
use crate::names::label::hash;
use crate::world::{
    CursorName, CursorRequest, CursorType, ErasedRegistry, Outline, SystemKey, WorkloadName,
    new_serial,
};

fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a file calls the column or the resource whose changes an access follows.
fn subject(access: &Access, registry: &ErasedRegistry) -> String {
    if !access.column.is_empty() {
        return access.name_by(|label| label.saved_name());
    }
    let resource = registry.resources.iter().find(|it| it.label == access.owner);
    resource.expect("the world lists the resource").info.names[0].to_owned()
}

/// The declared nodes that a gate covers.
fn covered<'a>(nodes: &'a [&mut Info], gate: usize) -> impl Iterator<Item = &'a Info> + Clone {
    let declared = nodes[gate + 1..].iter().map(|node| &**node).filter(|node| !node.inserted);
    declared.take(nodes[gate].covers)
}

/// What is known of the values that a step was made with. `None` means that they are unknown.
fn values_of(info: &Info) -> Option<&'static str> {
    let listing = info.known_as.listing().1;
    match info {
        Info { has_captures: true, .. } => None,
        Info { has_config: true, .. } => listing.is_constant.then_some(listing.config),
        _ => Some(""),
    }
}

/// Gives each node its cursors and its key. `name` is from `Workload::named`.
pub(super) fn draw_up(
    nodes: &mut [&mut Info],
    name: Option<&str>,
    registry: &ErasedRegistry,
) -> Outline {
    let records = registry.tables.iter().flat_map(|table| {
        table.subscriptions.iter().map(|it| it.record.label).chain([table.record.label])
    });
    let full = |node: &Info| node.known_as.full(&node.accesses, records.clone()).into_owned();
    let steps = nodes.iter().filter(|node| !node.inserted);
    let steps = steps.map(|node| node.known_as.full(&node.accesses, records.clone()));
    let name = name.map_or_else(|| WorkloadName::of_steps(steps), WorkloadName::given);

    let (mut cursors, mut firsts) = (Vec::<CursorRequest>::new(), Vec::new());
    for at in 0..nodes.len() {
        let (info, first) = (&*nodes[at], cursors.len());
        let is_every = info.is_every;
        let followed = info.accesses.iter().filter(|access| access.cursor).map(|access| {
            match registry.queue(access.owner).filter(|_| access.part == Part::Events) {
                Some(queue) => (CursorType::Events(queue), String::new()),
                None => (CursorType::Changes, subject(access, registry)),
            }
        });
        let own =
            [is_every.then_some(CursorType::Every), info.has_state.then_some(CursorType::Local)];
        let subjects: Vec<_> =
            followed.chain(own.into_iter().flatten().map(|it| (it, String::new()))).collect();
        let has_hook = info.accesses.iter().any(|access| access.part == Part::Hook);
        if subjects.is_empty() && !has_hook {
            continue;
        }

        let (system, gated) = (full(info), Vec::from_iter(covered(nodes, at).map(full)).join("\n"));
        let members = || std::iter::once(info).chain(covered(nodes, at));
        let functions: Vec<(Option<TypeId>, _)> =
            members().map(|it| (it.function, &it.known_as.given)).collect();
        // Two workloads each count their own runs.
        let function = fingerprint((&functions, is_every.then_some((&system, name))));
        // A name says which system a step is, whatever values it has. A gate goes by the steps that it covers.
        let is_named = |node: &&Info| node.known_as.given.is_some();
        let is_settled = is_named(&info)
            || info.covers > 0 && covered(nodes, at).all(|it| it.covers > 0 || is_named(&it));
        let unnamed = || members().filter(|it| !is_settled && !is_named(it));
        let values: Option<Vec<_>> = unnamed().map(values_of).collect();
        let has_hidden_values = values.is_none();
        let values = values.map_or_else(new_serial, fingerprint);
        let is_instance =
            is_every || unnamed().any(|it| it.has_state | it.has_config | it.has_captures);
        for (counts, subject) in subjects {
            let original = fingerprint((function, counts, &subject));
            let repeats = firsts.iter().filter(|&&it| it == original).count();
            firsts.push(original);
            let (system, gated, spelling) =
                (system.clone(), gated.clone(), info.known_as.spelling());
            let mut name = CursorName { counts, system, subject, spelling, gated, nth: 0 };
            name.nth = cursors.iter().filter(|it| it.name.is_twin(&name)).count() as u32;

            cursors.push(CursorRequest {
                name: Arc::new(name),
                identity: fingerprint((original, repeats)),
                values,
                has_hidden_values,
                is_instance,
            });
        }
        let key = SystemKey {
            name: hash(&match covered(nodes, at).find(|it| it.covers == 0) {
                Some(step) => format!("{system} for {}", full(step)),
                None => system,
            }),
            function: fingerprint(info.function),
        };
        (nodes[at].cursors, nodes[at].key) = (first..cursors.len(), has_hook.then_some(key));
    }
    Outline { name, cursors, owner: Arc::new(()) }
}

/// The first step that a hook with an entry for each system would take for another function, and a message.
pub(super) fn namesake_clash(nodes: &[&mut Info]) -> Option<(usize, String)> {
    let mut earlier: Vec<(&Access, SystemKey)> = Vec::new();
    for (at, info) in nodes.iter().enumerate() {
        let Some(key) = info.key else { continue };
        for hook in
            info.accesses.iter().filter(|it| (it.part, it.mode) == (Part::Hook, Mode::Deferred))
        {
            if earlier.iter().any(|(other, theirs)| {
                other.overlaps(hook) && theirs.name == key.name && *theirs != key
            }) {
                let message = format!(
                    "another system of the same name takes `{}` too, and the two would share one stream: \
                     give one of them `#[system(name = \"..\")]`, or list it as `step.named(\"..\")`",
                    hook.hook_name(),
                );
                return Some((at, message));
            }
            earlier.push((hook, key));
        }
    }
    None
}
