//! How far each system has read in this world's event queues and tracked columns.
//!
//! The cursors are the world's state, not the workload's: one workload can serve many worlds, and
//! a queue must know its slowest reader.

mod claim;
mod outline;

use std::sync::{Arc, Weak};

pub(crate) use self::outline::{Cursor, Name, Outline};
use crate::macros::reusing_clone;

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub(crate) at: u64,
    /// For a reader that has not run yet: the events that were gone before it began to count.
    pub(crate) missed: u64,
}

/// What a workload shows to a world. The allocation of `identity` is unique to it.
pub(crate) struct WorkloadId {
    pub(crate) outline: Arc<Outline>,
    identity: Arc<()>,
}

impl WorkloadId {
    pub(crate) fn new(outline: Outline) -> Self {
        Self { outline: Arc::new(outline), identity: Arc::new(()) }
    }
}

/// Why a workload comes to a world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Attach,
    Run,
    Observe,
}

/// Which of a world's cursors are a workload's.
#[derive(Clone, Copy)]
pub struct CursorsAt {
    observes: bool,
    at: usize,
}

impl CursorsAt {
    pub(crate) const NONE: Self = Self { observes: false, at: usize::MAX };
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// They end with their workload.
    Held,
    /// Restored or loaded, and kept for a workload that ran here before, for as long as it lives.
    Reserved,
    /// Restored or loaded, and unclaimed for this many runs.
    Open(u64),
}

/// The cursors of one workload.
pub(crate) struct Entry {
    pub(crate) outline: Arc<Outline>,
    pub(crate) positions: Vec<Position>,
    owner: Weak<()>,
    claim: Claim,
    /// Not so if it was only attached.
    has_run: bool,
}

reusing_clone!(Entry { outline, positions, owner, claim, has_run });

impl Entry {
    fn has_owner(&self) -> bool {
        self.owner.strong_count() > 0
    }

    fn is_owned_by(&self, id: &WorkloadId) -> bool {
        self.owner.as_ptr() == Arc::as_ptr(&id.identity)
    }

    fn counts(&self) -> bool {
        self.claim != Claim::Held || self.has_owner()
    }

    /// Whether its workload lives, and has been to this world.
    fn is_spoken_for(&self) -> bool {
        !matches!(self.claim, Claim::Open(_)) && self.has_owner()
    }

    pub(crate) fn unclaimed_runs(&self) -> u64 {
        if let Claim::Open(runs) = self.claim { runs } else { 0 }
    }

    fn readers(&self) -> impl Iterator<Item = (usize, u64)> {
        let cursors = self.outline.cursors.iter().zip(&self.positions);
        cursors.filter_map(|(cursor, position)| Some((cursor.queue?, position.at)))
    }
}

/// An entry's position is only reused once it no longer counts.
#[derive(Default)]
pub(crate) struct Cursors {
    running: Vec<Entry>,
    /// These are no part of the world's state.
    observing: Vec<Entry>,
}

impl Cursors {
    pub(crate) fn of(&self, CursorsAt { observes, at }: CursorsAt) -> &[Position] {
        let entries = if observes { &self.observing } else { &self.running };
        entries.get(at).map_or(&[], |entry| &entry.positions)
    }

    pub(crate) fn of_mut(&mut self, CursorsAt { observes, at }: CursorsAt) -> &mut [Position] {
        let entries = if observes { &mut self.observing } else { &mut self.running };
        entries.get_mut(at).map_or(&mut [], |entry| &mut entry.positions)
    }

    /// The next event that a workload has yet to read, and the next that an observer has.
    pub(super) fn slowest_readers(&self, queue: usize) -> [u64; 2] {
        [&self.running, &self.observing].map(|entries| {
            let readers = entries.iter().filter(|entry| entry.counts()).flat_map(Entry::readers);
            readers.filter(|reader| reader.0 == queue).fold(u64::MAX, |min, it| min.min(it.1))
        })
    }

    /// Those that a file holds.
    #[cfg(feature = "persist")]
    pub(crate) fn lasting(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.running.iter().filter(|entry| entry.counts())
    }

    #[cfg(feature = "persist")]
    pub(crate) fn add_unclaimed(&mut self, outline: Outline, positions: Vec<Position>, runs: u64) {
        let (outline, owner, claim) = (Arc::new(outline), Weak::new(), Claim::Open(runs));
        self.running.push(Entry { outline, positions, owner, claim, has_run: true });
    }

    /// Takes the cursors of a file. The workloads that run here have the first claim to their own.
    #[cfg(feature = "persist")]
    pub(crate) fn load(&mut self, loaded: Self) {
        let before = std::mem::replace(&mut self.running, loaded.running);
        for old in before.into_iter().filter(Entry::is_spoken_for) {
            let is_its = |new: &&mut Entry| {
                !new.has_owner()
                    && new.outline.name == old.outline.name
                    && new.outline.is_same(&old.outline)
            };
            if let Some(new) = self.running.iter_mut().find(is_its) {
                *new = Entry { positions: std::mem::take(&mut new.positions), ..old };
                new.claim = Claim::Reserved;
            }
        }
    }

    /// Copies all but the observers', for a snapshot or from one.
    pub(crate) fn copy_from(&mut self, source: &Self) {
        let kept = self.running.len().min(source.running.len());
        self.running.truncate(kept);
        self.running.extend_from_slice(&source.running[kept..]);
        for (at, (ours, theirs)) in self.running.iter_mut().zip(&source.running).enumerate() {
            let is_here = at < kept && ours.is_spoken_for() && ours.owner.ptr_eq(&theirs.owner);
            ours.clone_from(theirs);
            if is_here {
                ours.claim = Claim::Reserved;
            } else if theirs.counts() {
                ours.claim = Claim::Open(theirs.unclaimed_runs());
            }
        }
    }

    /// The world's contents were replaced: any row may differ from what an observer saw, and the
    /// events from `end(queue)` on are yet to be sent.
    pub(crate) fn rewind_observers(&mut self, end: impl Fn(usize) -> u64) {
        for Entry { outline, positions, .. } in &mut self.observing {
            for (cursor, position) in outline.cursors.iter().zip(positions) {
                let limit = if cursor.follows_changes { 0 } else { u64::MAX };
                position.at = position.at.min(cursor.queue.map_or(limit, &end));
            }
        }
    }

    pub(crate) fn forget_running(&mut self) {
        self.running.clear();
    }
}
