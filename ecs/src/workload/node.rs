//! One step of a workload, declared or inserted.

use std::ops::Range;
use std::time::Duration;

use super::error::Cause;
use crate::access::{Access, Mode, Part};
use crate::system::{System, SystemError};
use crate::world::{Layout, Name, Position};

pub(super) type ExclusiveFn<W> = dyn FnMut(&mut W) -> Result<bool, SystemError> + Send;

pub(super) enum Action<W: Layout> {
    System(Box<dyn System<W>>),
    /// It has the whole world, and so a stage to itself.
    Exclusive(Box<ExclusiveFn<W>>),
    /// A gate that is open on one run in so many.
    Every(u64),
}

pub struct Node<W: Layout> {
    pub(super) action: Action<W>,
    pub(super) info: Info,
    pub(super) status: Status,
}

#[derive(Default)]
pub(super) struct Info {
    pub(super) name: String,
    /// Tells it from a step of the same name in another module.
    pub(super) path: u64,
    pub(super) accesses: Vec<Access>,
    pub(super) fallible: bool,
    /// Whether it is exclusive, and yet leaves the simulation as it was.
    pub(super) is_passive: bool,
    /// For a step that a workload can have only once: the error if it has more.
    pub(super) if_repeated: Option<&'static str>,
    /// Whether a loop of the system can raise flags, or something must be made ready for it.
    pub(super) prepares: bool,
    /// Whether anything is left to do when the system returns.
    pub(super) commits: bool,
    /// For a gate: how many of the declared nodes after it run only if it is open.
    pub(super) covers: usize,
    // The planner sets the rest.
    pub(super) inserted: bool,
    /// The innermost gate around this node.
    pub(super) gate: Option<usize>,
    /// Among the workload's.
    pub(super) cursors: Range<usize>,
    /// The node that keeps this one out of an earlier stage, and why.
    pub(super) waits_for: Option<(usize, String)>,
}

#[derive(Default)]
pub(super) struct Status {
    /// Whether the current run has got as far as this node.
    pub(super) reached: bool,
    /// Whether the node is to run, or has run, in the current run.
    pub(super) active: bool,
    /// Whether it has, and did not say "no".
    pub(super) open: bool,
    /// For a gate that was reached: its cursors before that.
    pub(super) cursors_before: Vec<Position>,
    pub(super) failure: Option<Cause>,
    pub(super) time: Duration,
    pub(super) total_time: Duration,
    pub(super) timed_runs: u64,
}

impl<W: Layout> Node<W> {
    pub(super) fn new(
        Name { text: name, path }: Name,
        action: Action<W>,
        accesses: Vec<Access>,
    ) -> Self {
        let raises_flags = accesses.iter().any(|access| {
            matches!(
                (access.mode, access.part),
                (Mode::Write, Part::Members) | (Mode::Deferred, Part::Watch)
            )
        });
        let prepares = raises_flags
            || accesses.iter().any(|it| matches!(it.part, Part::Index | Part::Pairs | Part::Rolls));
        let commits =
            raises_flags || accesses.iter().any(|it| it.cursor || it.mode == Mode::Deferred);
        let info = Info { name, path, accesses, prepares, commits, ..Info::default() };
        Self { action, info, status: Status::default() }
    }

    pub(super) fn system(name: Name, system: Box<dyn System<W>>) -> Self {
        let accesses = system.accesses();
        Self::new(name, Action::System(system), accesses)
    }

    pub(super) fn is_exclusive(&self) -> bool {
        matches!(self.action, Action::Exclusive(_))
    }

    /// Whether it may change anything, whatever its accesses say.
    pub(super) fn is_opaque(&self) -> bool {
        self.is_exclusive() && !self.info.is_passive
    }
}

/// The gates around a node, innermost first.
pub(super) fn gates<W: Layout>(
    nodes: &[Node<W>],
    at: usize,
) -> impl Iterator<Item = usize> + Clone {
    std::iter::successors(nodes[at].info.gate, |&gate| nodes[gate].info.gate)
}
