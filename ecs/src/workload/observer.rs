//! What a workload that only observes may not do.

use super::node::Node;
use crate::names::access::{Access, Mode, Part};
use crate::world::{Layout, Registry};

/// The first declared step that could change the simulation, and how.
pub(super) fn refusal<W: Layout>(
    nodes: &[Node<W>],
    registry: &Registry<W>,
) -> Option<(usize, String)> {
    let deed = |access: &Access| {
        let is_transient =
            || registry.resources.iter().any(|it| it.label == access.owner && it.info.transient);
        let verb = match (access.mode, access.part) {
            (Mode::Read, _) | (Mode::Deferred, Part::Rows) => return None,
            (_, Part::Resource) if is_transient() => return None,
            (_, Part::Births) => "spawns",
            (_, Part::Deaths) => "despawns",
            (_, Part::Events) => "sends",
            (_, Part::Hook) => {
                return Some(format!(
                    "it takes `{}` from `{}`",
                    access.hook_name(),
                    access.owner.name()
                ));
            }
            _ => "writes",
        };
        Some(format!("it {verb} `{}`", access.name()))
    };
    nodes.iter().enumerate().filter(|(_, node)| !node.info.inserted).find_map(|(at, node)| {
        let whole_world =
            node.info.is_opaque().then(|| "it takes the whole world mutably".to_owned());
        let deed = whole_world.or_else(|| node.info.accesses.iter().find_map(deed))?;
        let rule = "an observer may write only its `Local`s and `#[ecs(transient)]` resources";
        Some((at, format!("{deed}, and {rule}")))
    })
}
