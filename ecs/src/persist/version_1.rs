//! Reading the cursors of format version 1, which kept them by workload, under the compiler's names.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::cursors::{self, Counts};
use crate::world::{Layout, Loss, Registry, WorkloadName};

/// One workload's cursors.
#[derive(Serialize, Deserialize)]
pub(super) struct Reader {
    steps: Vec<String>,
    cursors: Vec<Cursor>,
}

/// A cursor's name is `step: subject`. A name that starts with `@` is a note about the workload.
#[derive(Serialize, Deserialize)]
struct Cursor {
    name: String,
    event: Option<String>,
    value: u64,
}

fn system_name(step: &str) -> &str {
    if step.contains("{{closure}}") { "" } else { step }
}

/// The present name of a column or a resource, which version 1 named by its types.
fn subject<W: Layout>(old: &str, registry: &Registry<W>) -> String {
    let resources =
        registry.resources.iter().map(|it| (it.label.name(), it.info.names[0].to_owned()));
    let columns = registry.columns.iter().map(|column| {
        let access = registry.access_to(column.at.number);
        (access.name(), access.name_by(|label| label.saved_name()))
    });
    resources.chain(columns).find(|it| it.0 == old).map_or(old.to_owned(), |it| it.1)
}

pub(super) fn upgrade<W: Layout>(
    readers: Vec<Reader>,
    registry: &Registry<W>,
) -> Vec<cursors::Cursor> {
    let mut all = Vec::new();
    for Reader { steps, cursors } in readers {
        let (notes, cursors): (Vec<_>, Vec<_>) =
            cursors.iter().partition(|it| it.name.starts_with('@'));
        let name = notes.iter().find_map(|note| note.name.strip_prefix("@name "));
        let by_steps = || WorkloadName::of_steps(steps.iter().map(|step| system_name(step)));
        let workload = name.map_or_else(by_steps, WorkloadName::given);
        let notes: HashMap<_, _> =
            notes.iter().map(|note| (note.name.as_str(), note.value)).collect();
        let mut namesakes = HashMap::new();
        for (position, Cursor { name, event, value }) in cursors.into_iter().enumerate() {
            let (step, rest) = name.split_once(": ").unwrap_or((name, ""));
            let (counts, gated) = match event {
                Some(event) => (Counts::Events(event.clone()), ""),
                None if step.starts_with("every ") => (Counts::Every, system_name(rest)),
                None => (Counts::Changes(subject(rest, registry)), ""),
            };
            let nth = namesakes
                .entry((system_name(step), rest, event))
                .and_modify(|nth| *nth += 1)
                .or_insert(0);
            all.push(cursors::Cursor {
                system: system_name(step).to_owned(),
                counts,
                at: *value,
                missed: notes.get(format!("@missed {position}").as_str()).copied().unwrap_or(0),
                loss: Loss::Accepted,
                workload,
                spelling: [0; 3],
                gated: gated.to_owned(),
                nth: *nth,
                is_absent: false,
            });
        }
    }
    all
}
