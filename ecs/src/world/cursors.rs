//! How far each system has read in this world's event queues and tracked columns.
//!
//! The cursors are the world's state, not the workload's: one workload can serve many worlds, and
//! a queue must know its slowest reader.

use std::ptr;
use std::sync::{Arc, Weak};

use super::{Layout, State};
use crate::macros::reusing_clone;

#[derive(Clone, PartialEq)]
pub(crate) struct Cursor {
    /// Its step, and the column if it follows one.
    pub(crate) name: String,
    /// `None` for a tracked column or the count of an `every`.
    pub(crate) queue: Option<usize>,
}

/// A workload's steps and cursors by name, by which it finds them again in a loaded world.
#[derive(PartialEq)]
pub(crate) struct Outline {
    pub(crate) steps: Vec<String>,
    pub(crate) cursors: Vec<Cursor>,
}

/// What a workload shows to a world. The allocation of `identity` is unique to it.
pub(crate) struct WorkloadId {
    outline: Arc<Outline>,
    identity: Arc<()>,
}

impl WorkloadId {
    pub(crate) fn new(outline: Outline) -> Self {
        Self { outline: Arc::new(outline), identity: Arc::new(()) }
    }
}

struct WorkloadCursors {
    outline: Arc<Outline>,
    workload: Weak<()>,
    /// Restored or loaded, and not run since: a like workload may take it over.
    is_waiting: bool,
    values: Vec<u64>,
}

reusing_clone!(WorkloadCursors { outline, workload, is_waiting, values });

impl WorkloadCursors {
    fn counts(&self) -> bool {
        self.is_waiting || self.workload.strong_count() > 0
    }

    fn is_running(&self) -> bool {
        !self.is_waiting && self.workload.strong_count() > 0
    }

    /// How good a claimant a workload is, if it is one: more shared steps, then fewer others.
    fn likeness(&self, claimant: &Outline) -> Option<(usize, isize)> {
        let steps = &self.outline.steps;
        let shared = steps.iter().filter(|step| claimant.steps.contains(step)).count();
        let may_claim = match self.workload.strong_count() {
            0 => 2 * shared > steps.len(),
            _ => *self.outline == *claimant,
        };
        (self.is_waiting && may_claim).then_some((shared, -(steps.len() as isize)))
    }
}

#[derive(Default)]
pub(crate) struct Cursors {
    /// A position is only reused once its workload is gone.
    workloads: Vec<WorkloadCursors>,
}

impl Cursors {
    pub(crate) fn of(&self, workload: usize) -> &[u64] {
        self.workloads.get(workload).map_or(&[], |cursors| &cursors.values)
    }

    pub(crate) fn set(&mut self, workload: usize, cursor: usize, value: u64) {
        self.workloads[workload].values[cursor] = value;
    }

    pub(super) fn slowest_reader(&self, queue: usize) -> u64 {
        let cursors = self.all().flat_map(|(outline, values)| outline.cursors.iter().zip(values));
        let readers = cursors.filter(|(cursor, _)| cursor.queue == Some(queue));
        readers.map(|(_, &value)| value).min().unwrap_or(u64::MAX)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&Outline, &[u64])> {
        let workloads = self.workloads.iter().filter(|cursors| cursors.counts());
        workloads.map(|cursors| (&*cursors.outline, &cursors.values[..]))
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        let kept = self.workloads.len().min(source.workloads.len());
        self.workloads.truncate(kept);
        self.workloads.extend_from_slice(&source.workloads[kept..]);
        for (at, (ours, theirs)) in self.workloads.iter_mut().zip(&source.workloads).enumerate() {
            // A workload that already runs on this world comes back for its cursors itself.
            let is_here = at < kept && ours.is_running() && ours.workload.ptr_eq(&theirs.workload);
            ours.clone_from(theirs);
            ours.is_waiting = theirs.counts() && !is_here;
        }
    }

    #[cfg(feature = "persist")]
    pub(crate) fn await_workload(&mut self, outline: Outline, values: Vec<u64>) {
        let (outline, workload) = (Arc::new(outline), Weak::new());
        self.workloads.push(WorkloadCursors { outline, workload, is_waiting: true, values });
    }
}

impl<W: Layout> State<W> {
    /// Finds a workload's cursors, and makes them if it is new to this world.
    #[inline]
    pub(crate) fn find_cursors(&mut self, id: &WorkloadId) -> usize {
        if id.outline.cursors.is_empty() {
            return usize::MAX;
        }
        let workloads = &mut self.cursors.workloads;
        let is_ours =
            |it: &WorkloadCursors| ptr::eq(it.workload.as_ptr(), Arc::as_ptr(&id.identity));
        let Some(known) = workloads.iter().position(is_ours) else { return self.make_cursors(id) };
        workloads[known].is_waiting = false;
        known
    }

    #[cold]
    fn make_cursors(&mut self, WorkloadId { outline, identity }: &WorkloadId) -> usize {
        let workloads = &mut self.cursors.workloads;
        let candidates =
            (0..workloads.len()).filter_map(|at| Some((workloads[at].likeness(outline)?, at)));
        let inherited = candidates.rev().max_by_key(|it| it.0).map(|it| it.1);
        let mut old: Vec<_> = (inherited.iter())
            .flat_map(|&at| workloads[at].outline.cursors.iter().zip(&workloads[at].values))
            .collect();
        let start =
            |queue: usize| (self.registry.queues[queue].get)(&self.store).marks().first_recent;
        let value = |cursor: &Cursor| match old.iter().position(|it| it.0 == cursor) {
            Some(at) => *old.remove(at).1,
            None => cursor.queue.map_or(0, start),
        };
        let cursors = WorkloadCursors {
            values: outline.cursors.iter().map(value).collect(),
            outline: Arc::clone(outline),
            workload: Arc::downgrade(identity),
            is_waiting: false,
        };
        let Some(position) = inherited.or_else(|| workloads.iter().position(|it| !it.counts()))
        else {
            workloads.push(cursors);
            return workloads.len() - 1;
        };
        workloads[position] = cursors;
        position
    }
}
