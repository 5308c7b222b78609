//! One step of a workload, declared or inserted.

use std::any::TypeId;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::conflict::Reason;
use super::error::Cause;
use super::names::StepName;
use super::timings::Times;
use crate::names::access::{Access, Mode, Part};
use crate::names::label::{TypeLabel, without_paths};
use crate::system::{Borrower, Outcome, System, SystemError, TiledSystem};
use crate::world::{Dying, Layout, Position, SystemKey, TurnPlan};

pub(super) type ExclusiveFn<W> = dyn FnMut(&mut W) -> Result<bool, SystemError> + Send;

pub(super) enum Action<W: Layout> {
    System(Box<dyn System<W>>),
    /// A system for one entity.
    Tiled(Box<dyn TiledSystem<W>>),
    /// It has the whole world, and so a stage to itself.
    Exclusive(Box<ExclusiveFn<W>>),
    /// A gate that is open on one run in so many.
    Every(u64),
}

impl<W: Layout> Action<W> {
    #[inline]
    pub(super) fn borrower(&mut self) -> Option<&mut dyn Borrower<W>> {
        match self {
            Self::System(system) => Some(&mut **system),
            Self::Tiled(system) => Some(&mut **system),
            Self::Exclusive(_) | Self::Every(_) => None,
        }
    }
}

/// What the type of a step's function says about it.
#[derive(Clone, Copy)]
pub(super) struct Callee {
    id: TypeId,
    type_name: &'static str,
    pinned_name: fn() -> Option<String>,
    has_captures: bool,
    pub(super) is_fallible: bool,
}

impl Callee {
    /// For an `F` that returns an `Out`.
    pub(super) fn of<F: 'static, Out: Outcome>() -> Self {
        Self {
            id: const { TypeId::of::<F>() },
            type_name: std::any::type_name::<F>(),
            pinned_name: Out::system_name,
            has_captures: const { size_of::<F>() > 0 },
            is_fallible: Out::FALLIBLE,
        }
    }
}

pub struct Node<W: Layout> {
    pub(super) action: Action<W>,
    /// In a box, since planning moves nodes several times.
    pub(super) info: Box<Info>,
    pub(super) status: Status,
}

/// All that is known of a step before it runs. It does not name the world.
#[derive(Default)]
pub(super) struct Info {
    /// For messages.
    pub(super) name: Cow<'static, str>,
    /// The name that hooks and cursors go by.
    pub(super) known_as: StepName,
    pub(super) function: Option<TypeId>,
    /// Whether it is a closure that has captured something.
    pub(super) has_captures: bool,
    pub(super) has_config: bool,
    /// Whether it has a `Local` that is no mere buffer.
    pub(super) has_state: bool,
    pub(super) is_condition: bool,
    pub(super) is_exclusive: bool,
    /// Whether it is a system for one entity.
    pub(super) is_tiled: bool,
    /// For such a system: whether an entity can learn what earlier ones spawned or despawned.
    pub(super) answers: bool,
    /// Whether the step is the gate that `every` makes.
    pub(super) is_every: bool,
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
    /// The positions of its cursors among the workload's cursors.
    pub(super) cursors: Range<usize>,
    /// If it has a hook.
    pub(super) key: Option<SystemKey>,
    /// The marks of what the system despawns, if any of its parameters can show a death.
    pub(super) dying: Option<Arc<Dying>>,
    /// For a system of turns.
    pub(super) turn_plan: Option<Box<TurnPlan>>,
    /// Whether it borrows a roster, such as a lattice or timers.
    pub(super) has_rosters: bool,
    /// The rosters into which it can put a dead id.
    pub(super) written_rosters: Vec<TypeLabel>,
    /// The node that keeps this one out of an earlier stage, and why.
    pub(super) waits_for: Option<(usize, Reason<Box<Access>>)>,
}

#[derive(Default)]
pub(super) struct Status {
    /// Whether the current run has got as far as this node.
    pub(super) reached: bool,
    /// Whether the node is to run, or has run, in the current run.
    pub(super) active: bool,
    /// Whether the node has run and, if it is a gate, lets the steps that it covers run.
    pub(super) open: bool,
    /// For a gate that was reached: its cursors as they were before it ran.
    pub(super) cursors_before: Vec<Position>,
    /// For a node with state: the `serial` of the world that it last ran on.
    pub(super) last_world: Option<u64>,
    pub(super) failure: Option<Cause>,
    pub(super) time: Duration,
    pub(super) times: Option<Box<Times>>,
}

impl Info {
    pub(super) fn new(name: Cow<'static, str>, accesses: Vec<Access>) -> Self {
        let raises_flags = accesses.iter().any(|access| {
            matches!(
                (access.mode, access.part),
                (Mode::Write, Part::Members) | (Mode::Deferred, Part::Watch)
            )
        });
        let prepares = raises_flags
            || accesses
                .iter()
                .any(|it| matches!(it.part, Part::Index | Part::Pairs | Part::Hook | Part::Deaths));
        let commits = raises_flags
            || accesses
                .iter()
                .any(|it| it.cursor || it.mode == Mode::Deferred || it.part == Part::Check);
        let has_state = accesses.iter().any(|it| it.part == Part::Local && !is_buffer(it.owner));
        let fallible = accesses.iter().any(|it| (it.part, it.mode) == (Part::Hook, Mode::Read));
        let is_tiled = accesses.iter().any(|it| it.is_own_row);
        let has_config = accesses.iter().any(|it| it.part == Part::Config);
        Self {
            name,
            accesses,
            prepares,
            commits,
            has_state,
            has_config,
            is_tiled,
            fallible,
            ..Self::default()
        }
    }

    pub(super) fn exclusive(name: Cow<'static, str>) -> Self {
        Self { name, is_exclusive: true, ..Self::default() }
    }

    pub(super) fn calling(mut self, callee: Callee) -> Self {
        let pinned = (callee.pinned_name)();
        self.name = pinned.clone().map_or_else(|| without_paths(callee.type_name), Cow::Owned);
        self.known_as.pinned = pinned;
        self.function = Some(callee.id);
        self.known_as.type_name = callee.type_name;
        self.has_captures = callee.has_captures;
        self
    }

    /// Makes the step one of the library's own, which go by the name that messages give them.
    pub(super) fn built_in(mut self) -> Self {
        self.known_as.pinned = Some(self.name.to_string());
        self
    }

    /// Whether the step may change anything, whatever its accesses say.
    pub(super) fn is_opaque(&self) -> bool {
        self.is_exclusive && !self.is_passive
    }
}

/// The infos of some nodes, for code that is not generic over the world.
pub(super) fn infos<W: Layout>(nodes: &mut [Node<W>]) -> Vec<&mut Info> {
    let mut infos = Vec::with_capacity(nodes.len());
    for node in nodes {
        infos.push(&mut *node.info);
    }
    infos
}

/// Whether a type is one of this library's buffers, which hold no state wherever they are kept. If a
/// compiler spelled them otherwise, a `Local` of one would be refused, and no result would change.
fn is_buffer(label: TypeLabel) -> bool {
    let (name, library) = ((label.full_name)(), module_path!().split("::").next());
    let mut path = name.split('<').next().unwrap_or(name).split("::");
    path.next() == library
        && matches!(path.last(), Some("Workers" | "Hits" | "NeighbourScratch" | "ViewScratch"))
}

/// The gates around a node, innermost first.
pub(super) fn gates<W: Layout>(
    nodes: &[Node<W>],
    at: usize,
) -> impl Iterator<Item = usize> + Clone {
    std::iter::successors(nodes[at].info.gate, |&gate| nodes[gate].info.gate)
}
