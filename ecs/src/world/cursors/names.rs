//! The names by which a system finds its cursors, in this process and in a later one.

use std::sync::Arc;

/// What a cursor counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum CursorType {
    /// The next event of the queue with this position.
    Events(usize),
    /// The last change of a tracked column or resource that was seen.
    Changes,
    /// The runs since an `every` last opened.
    Every,
    /// One if a system that has a `Local` has run, and else zero.
    Local,
}

pub(crate) struct CursorName {
    pub(crate) counts: CursorType,
    /// The system's name, which is empty for a closure.
    pub(crate) system: String,
    /// The column or resource whose changes the cursor follows.
    pub(crate) subject: String,
    // The other fields tell apart the cursors that agree in those above.
    /// Three hashes: of the text of the step's `with`, of the step's path, and of the module that
    /// lists the step.
    pub(crate) spelling: [u64; 3],
    /// For a gate: a line for each step and gate that it covers.
    pub(crate) gated: String,
    /// How many cursors with the same fields come before this one in its workload.
    pub(crate) nth: u32,
}

impl CursorName {
    pub(crate) fn has_same_name(&self, other: &Self) -> bool {
        let shares_a_step =
            || self.gated.split('\n').any(|step| other.gated.split('\n').any(|it| it == step));
        (self.counts, &self.system, &self.subject) == (other.counts, &other.system, &other.subject)
            && (self.counts != CursorType::Every || shares_a_step())
    }

    /// Whether only their order tells the two apart.
    pub(crate) fn is_twin(&self, other: &Self) -> bool {
        self.has_same_name(other)
            && (&self.spelling, &self.gated) == (&other.spelling, &other.gated)
    }
}

/// The hash of a workload's name, or else of the names of its steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum WorkloadName {
    Given(u64),
    Steps(u64),
}

impl WorkloadName {
    pub(crate) fn given(name: &str) -> Self {
        Self::Given(crate::names::label::hash(name))
    }

    pub(crate) fn of_steps(names: impl Iterator<Item = impl AsRef<str>>) -> Self {
        Self::Steps(crate::names::label::hash_lines(names))
    }
}

/// A cursor that a workload needs.
pub(crate) struct CursorRequest {
    pub(crate) name: Arc<CursorName>,
    /// Equal for the same cursor of the same function, whatever name the function is listed by. The
    /// number means nothing outside this process.
    pub(crate) identity: u64,
    /// Equal for steps that surely have the same `with` and captures, or that were given the same
    /// name.
    pub(crate) values: u64,
    /// Whether the step's text leaves open which values it has, so that no file can know them.
    pub(crate) has_hidden_values: bool,
    /// Whether the step has values of its own. If so, the same function in another workload is
    /// another system.
    pub(crate) is_instance: bool,
}

/// A workload's name, and the cursors that it needs from a world.
pub(crate) struct Outline {
    pub(crate) name: WorkloadName,
    pub(crate) cursors: Vec<CursorRequest>,
    /// Identifies the workload: the allocation is unique to it, and is freed with it.
    pub(crate) owner: Arc<()>,
}
