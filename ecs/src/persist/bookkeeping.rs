//! The library's own records in a file. Their names are part of the format.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::Error;
use crate::world::QueueCounts;

/// How far a table's cleanup and regroup rules have counted.
#[derive(Serialize, Deserialize)]
pub(super) struct Regrouping {
    pub(super) groups: Vec<Group>,
    pub(super) counts: [usize; 4],
    pub(super) runs_with_dead: u32,
    /// Only for a table that is kept in a grid's order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) sweeps: Option<NonZeroU32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Group {
    pub(super) subscriptions: Vec<String>,
    /// The group's members at the last scan.
    pub(super) scanned: Vec<u64>,
}

/// The numbers of a queue's events. Files call this struct `Marks`.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Marks")]
pub(super) struct Numbering {
    pub(super) first: u64,
    pub(super) first_recent: u64,
    next_recent: u64,
    backlog: u64,
    outside_reader: Option<u64>,
    /// Where a reader that the file does not know begins. Version 1 lacks this field and the next
    /// two.
    #[serde(default)]
    origin: Option<u64>,
    #[serde(default)]
    batches_kept: u16,
    #[serde(default)]
    discarded: u64,
}

impl From<QueueCounts> for Numbering {
    fn from(counts: QueueCounts) -> Self {
        Self {
            first: counts.first,
            first_recent: counts.first_recent,
            next_recent: counts.next_recent,
            backlog: counts.backlog,
            outside_reader: counts.outside_reader,
            origin: Some(counts.origin),
            batches_kept: if counts.awaits_readers { counts.batches_kept } else { 0 },
            discarded: counts.discarded,
        }
    }
}

impl From<Numbering> for QueueCounts {
    fn from(saved: Numbering) -> Self {
        Self {
            first: saved.first,
            first_recent: saved.first_recent,
            next_recent: saved.next_recent,
            backlog: saved.backlog,
            outside_reader: saved.outside_reader,
            origin: saved.origin.unwrap_or(saved.first_recent),
            awaits_readers: true,
            batches_kept: saved.batches_kept,
            discarded: saved.discarded,
        }
    }
}

/// Refuses a count that no real run reaches, and that could overflow as the run goes on.
pub(super) fn check_count(count: u64, max: u64) -> Result<(), Error> {
    if count > max / 4 {
        return Err(Error::damaged(format_args!("the count {count} is impossibly high")));
    }
    Ok(())
}

/// Without trailing zeros, a set's words do not depend on how large the set once was.
pub(super) fn without_trailing_zeros(mut words: Vec<u64>) -> Vec<u64> {
    while words.pop_if(|word| *word == 0).is_some() {}
    words
}
