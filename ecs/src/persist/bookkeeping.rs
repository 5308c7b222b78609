//! The library's own records in a file. Their names are part of the format.

use serde::{Deserialize, Serialize};

use super::Error;

/// How far a table's cleanup and regroup rules have counted.
#[derive(Serialize, Deserialize)]
pub(super) struct Regrouping {
    pub(super) groups: Vec<Group>,
    pub(super) counts: [usize; 4],
    pub(super) runs_with_dead: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Group {
    pub(super) subscriptions: Vec<String>,
    /// Its members at the last scan.
    pub(super) scanned: Vec<u64>,
}

/// Refuses a count that no run reaches, and that could overflow as it goes on.
pub(super) fn check_count(count: u64, max: u64) -> Result<(), Error> {
    if count > max / 4 {
        return Err(Error::damaged(format_args!("the count {count} is impossibly high")));
    }
    Ok(())
}

/// Without them a set's words do not depend on the history of its memory.
pub(super) fn without_trailing_zeros(mut words: Vec<u64>) -> Vec<u64> {
    while words.pop_if(|word| *word == 0).is_some() {}
    words
}
