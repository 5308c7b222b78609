//! The systems' cursors in a file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Error;
use super::bookkeeping::check_count;
use super::catalog::Catalog;
use crate::world::{
    self, ClaimStatus, CursorList, CursorName, CursorType, Layout, Loss, Position, WorkloadName,
};

#[derive(Serialize, Deserialize)]
pub(super) enum Counts {
    Events(String),
    Changes(String),
    Every,
    Local,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Cursor {
    pub(super) system: String,
    pub(super) counts: Counts,
    pub(super) at: u64,
    pub(super) missed: u64,
    #[serde(with = "SavedLoss")]
    pub(super) loss: Loss,
    #[serde(with = "SavedWorkloadName")]
    pub(super) workload: WorkloadName,
    pub(super) spelling: [u64; 3],
    pub(super) gated: String,
    pub(super) nth: u32,
    /// Whether the cursor came from an earlier file, and the program that wrote this file ran
    /// without its system.
    pub(super) is_absent: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Loss", rename = "Loss")]
enum SavedLoss {
    Accepted,
    Late,
    Unknown,
    Ambiguous,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "WorkloadName", rename = "WorkloadName")]
enum SavedWorkloadName {
    Given(u64),
    Steps(u64),
}

pub(super) fn to_file<W: Layout>(list: &CursorList, catalog: &Catalog<W>) -> Vec<Cursor> {
    let events: Vec<_> = catalog.values.iter().filter(|it| it.queue.is_some()).collect();
    let cursors = list.iter().map(|world::Cursor { name, workload, position, status }| Cursor {
        system: name.system.clone(),
        counts: match name.counts {
            CursorType::Events(queue) => Counts::Events(events[queue].address.name.to_string()),
            CursorType::Changes => Counts::Changes(name.subject.clone()),
            CursorType::Every => Counts::Every,
            CursorType::Local => Counts::Local,
        },
        at: position.at,
        missed: position.missed,
        loss: position.loss,
        workload: *workload,
        spelling: name.spelling,
        gated: name.gated.clone(),
        nth: name.nth,
        is_absent: matches!(status, ClaimStatus::Loaded { is_absent: true, .. }),
    });
    cursors.collect()
}

/// Leaves out the readers of events that the world no longer has.
pub(super) fn from_file<W: Layout>(
    saved: Vec<Cursor>,
    catalog: &Catalog<W>,
) -> Result<CursorList, Error> {
    let mut cursors = Vec::new();
    for Cursor { system, counts, at, missed, loss, workload, spelling, gated, nth, is_absent } in
        saved
    {
        check_count(at.max(missed), u64::MAX)?;
        let (counts, subject) = match counts {
            Counts::Events(name) => {
                match catalog.value(&name, true).and_then(|at| catalog.values[at].queue) {
                    Some(queue) => (CursorType::Events(queue), String::new()),
                    None => continue,
                }
            }
            Counts::Changes(subject) => (CursorType::Changes, subject),
            Counts::Every => (CursorType::Every, String::new()),
            Counts::Local => (CursorType::Local, String::new()),
        };
        cursors.push(world::Cursor {
            name: Arc::new(CursorName { counts, system, subject, spelling, gated, nth }),
            workload,
            position: Position { at, missed, loss },
            status: ClaimStatus::Loaded { was_absent: is_absent, is_absent },
        });
    }
    Ok(CursorList::of(cursors))
}
