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
pub(crate) struct Roster {
    pub(crate) steps: Vec<String>,
    pub(crate) cursors: Vec<Cursor>,
}

/// What a workload shows to a world. The allocation of `identity` is unique to it.
pub(crate) struct Ticket {
    roster: Arc<Roster>,
    identity: Arc<()>,
}

impl Ticket {
    pub(crate) fn new(roster: Roster) -> Self {
        Self { roster: Arc::new(roster), identity: Arc::new(()) }
    }
}

struct Visitor {
    roster: Arc<Roster>,
    workload: Weak<()>,
    /// Restored or loaded, and not visited since: a like workload may take it over.
    is_waiting: bool,
    values: Vec<u64>,
}

reusing_clone!(Visitor { roster, workload, is_waiting, values });

impl Visitor {
    fn counts(&self) -> bool {
        self.is_waiting || self.workload.strong_count() > 0
    }

    fn is_running(&self) -> bool {
        !self.is_waiting && self.workload.strong_count() > 0
    }

    /// How good an heir a workload is, if it is one: more shared steps, then fewer others.
    fn likeness(&self, heir: &Roster) -> Option<(usize, isize)> {
        let steps = &self.roster.steps;
        let shared = steps.iter().filter(|step| heir.steps.contains(step)).count();
        let is_heir = match self.workload.strong_count() {
            0 => 2 * shared > steps.len(),
            _ => *self.roster == *heir,
        };
        (self.is_waiting && is_heir).then_some((shared, -(steps.len() as isize)))
    }
}

#[derive(Default)]
pub(crate) struct Cursors {
    /// A place is only reused once its workload is gone.
    visitors: Vec<Visitor>,
}

impl Cursors {
    pub(crate) fn of(&self, visitor: usize) -> &[u64] {
        self.visitors.get(visitor).map_or(&[], |visitor| &visitor.values)
    }

    pub(crate) fn set(&mut self, visitor: usize, cursor: usize, value: u64) {
        self.visitors[visitor].values[cursor] = value;
    }

    pub(super) fn slowest_reader(&self, queue: usize) -> u64 {
        let cursors = self.all().flat_map(|(roster, values)| roster.cursors.iter().zip(values));
        let readers = cursors.filter(|(cursor, _)| cursor.queue == Some(queue));
        readers.map(|(_, &value)| value).min().unwrap_or(u64::MAX)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&Roster, &[u64])> {
        let visitors = self.visitors.iter().filter(|visitor| visitor.counts());
        visitors.map(|visitor| (&*visitor.roster, &visitor.values[..]))
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        let kept = self.visitors.len().min(source.visitors.len());
        self.visitors.truncate(kept);
        self.visitors.extend_from_slice(&source.visitors[kept..]);
        for (at, (ours, theirs)) in self.visitors.iter_mut().zip(&source.visitors).enumerate() {
            // A workload that already runs on this world comes back for its cursors itself.
            let is_here = at < kept && ours.is_running() && ours.workload.ptr_eq(&theirs.workload);
            ours.clone_from(theirs);
            ours.is_waiting = theirs.counts() && !is_here;
        }
    }

    #[cfg(feature = "persist")]
    pub(crate) fn await_workload(&mut self, roster: Roster, values: Vec<u64>) {
        let (roster, workload) = (Arc::new(roster), Weak::new());
        self.visitors.push(Visitor { roster, workload, is_waiting: true, values });
    }
}

impl<W: Layout> State<W> {
    /// Finds a workload's cursors, and makes them if it is new to this world.
    #[inline]
    pub(crate) fn visit(&mut self, ticket: &Ticket) -> usize {
        if ticket.roster.cursors.is_empty() {
            return usize::MAX;
        }
        let visitors = &mut self.cursors.visitors;
        let is_ours = |it: &Visitor| ptr::eq(it.workload.as_ptr(), Arc::as_ptr(&ticket.identity));
        let Some(known) = visitors.iter().position(is_ours) else { return self.welcome(ticket) };
        visitors[known].is_waiting = false;
        known
    }

    #[cold]
    fn welcome(&mut self, Ticket { roster, identity }: &Ticket) -> usize {
        let visitors = &mut self.cursors.visitors;
        let heirlooms =
            (0..visitors.len()).filter_map(|at| Some((visitors[at].likeness(roster)?, at)));
        let inherited = heirlooms.rev().max_by_key(|it| it.0).map(|it| it.1);
        let mut old: Vec<_> = (inherited.iter())
            .flat_map(|&at| visitors[at].roster.cursors.iter().zip(&visitors[at].values))
            .collect();
        let start = |queue: usize| (self.registry.queues[queue].queue)(&self.store).first_recent();
        let value = |cursor: &Cursor| match old.iter().position(|it| it.0 == cursor) {
            Some(at) => *old.remove(at).1,
            None => cursor.queue.map_or(0, start),
        };
        let visitor = Visitor {
            values: roster.cursors.iter().map(value).collect(),
            roster: Arc::clone(roster),
            workload: Arc::downgrade(identity),
            is_waiting: false,
        };
        let Some(place) = inherited.or_else(|| visitors.iter().position(|it| !it.counts())) else {
            visitors.push(visitor);
            return visitors.len() - 1;
        };
        visitors[place] = visitor;
        place
    }
}
