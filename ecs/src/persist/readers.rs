//! The workloads' cursors in a file.
//!
//! What else is known about a workload goes into *notes*: cursors whose names start with `@`, which
//! no step's can. A release that does not know a note passes over it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Error;
use super::bookkeeping::check_count;
use super::catalog::Catalog;
use crate::world::{self, Cursors, Layout, Name, Outline, Position};

/// One workload's cursors.
#[derive(Serialize, Deserialize)]
pub(super) struct Reader {
    steps: Vec<String>,
    cursors: Vec<Cursor>,
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    name: String,
    event: Option<String>,
    value: u64,
}

pub(super) fn to_file<W: Layout>(all: &Cursors, catalog: &Catalog<W>) -> Vec<Reader> {
    let events: Vec<_> = catalog.values.iter().filter(|it| it.queue.is_some()).collect();
    let steps = all.lasting().flat_map(|entry| &entry.outline.steps);
    let has_namesake = |name: &Name| steps.clone().any(|step| step.is_namesake(name));
    let readers = all.lasting().map(|entry| {
        let Outline { name, steps, cursors: named } = &*entry.outline;
        let cursors = named.iter().zip(&entry.positions).map(|(cursor, position)| Cursor {
            name: cursor.name.text.clone(),
            event: cursor.queue.map(|queue| events[queue].address.name.clone()),
            value: position.at,
        });
        let mut cursors: Vec<_> = cursors.collect();
        let mut note = |name: String, value| {
            cursors.extend((value != 0).then_some(Cursor { name, event: None, value }));
        };
        name.iter().for_each(|name| note(format!("@name {name}"), 1));
        note("@unclaimed".to_owned(), entry.unclaimed_runs());
        for (nth, position) in entry.positions.iter().enumerate() {
            note(format!("@missed {nth}"), position.missed);
        }
        if steps.iter().any(has_namesake) {
            (0..).zip(steps).for_each(|(nth, step)| note(format!("@step {nth}"), step.path));
            (0..).zip(named).for_each(|(nth, it)| note(format!("@cursor {nth}"), it.name.path));
        }
        Reader { steps: steps.iter().map(|step| step.text.clone()).collect(), cursors }
    });
    readers.collect()
}

pub(super) fn from_file<W: Layout>(
    Reader { steps, cursors: saved }: Reader,
    catalog: &Catalog<W>,
    all: &mut Cursors,
) -> Result<(), Error> {
    saved.iter().try_for_each(|cursor| check_count(cursor.value, u64::MAX))?;
    let (notes, saved): (Vec<_>, Vec<_>) = saved.iter().partition(|it| it.name.starts_with('@'));
    let name = notes.iter().find_map(|note| note.name.strip_prefix("@name ")).map(str::to_owned);
    let notes: HashMap<_, _> = notes.iter().map(|note| (note.name.as_str(), note.value)).collect();
    let note = |name: &str| notes.get(name).copied().unwrap_or(0);

    let (mut cursors, mut positions) = (Vec::new(), Vec::new());
    for (nth, Cursor { name, event, value }) in saved.into_iter().enumerate() {
        let queue = event.as_ref().map(|name| catalog.values[catalog.value(name, true)?].queue);
        if queue != Some(None) {
            let name = Name { text: name.clone(), path: note(&format!("@cursor {nth}")) };
            cursors.push(world::Cursor { name, queue: queue.flatten(), follows_changes: false });
            positions.push(Position { at: *value, missed: note(&format!("@missed {nth}")) });
        }
    }
    let steps =
        (0..).zip(steps).map(|(nth, text)| Name { text, path: note(&format!("@step {nth}")) });
    all.add_unclaimed(
        Outline { name, steps: steps.collect(), cursors },
        positions,
        note("@unclaimed"),
    );
    Ok(())
}
