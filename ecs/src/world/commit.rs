//! The work on the whole world before and after a system or a query borrows parts of it.

use super::{CursorsAt, Layout, Position, State};

/// The phases in which the whole world is updated for a borrower, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Before the loan: this phase makes room for the flags that a loop can raise, and updates
    /// indexes.
    Prepare,
    /// Before a loan outside a system, where no commit follows. It replaces all the later phases.
    LetGo,
    Settle,
    /// After `Settle` and before `Spawn`: a system sees its own spawns as changed, not its writes.
    Cursors,
    Spawn,
    /// After all of `Spawn`, since a payload may link to another spawner's newborn.
    Subscribe,
    Despawn,
    /// Once the despawned are dead.
    Check,
}

/// A phase of one system.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Commit {
    pub(crate) phase: Phase,
    /// The workload whose cursors are saved.
    pub(crate) workload: CursorsAt,
    pub(crate) next_cursor: usize,
    /// Whether the system is the condition of a `run_if`.
    pub(crate) is_condition: bool,
    /// In `Prepare`, for a system that has a hook.
    pub(crate) system: Option<SystemKey>,
    /// In `Prepare`: how often a system of turns has stopped for a commit in this run.
    pub(crate) resumed: u32,
}

impl Commit {
    pub(crate) const PREPARE: Self = Self {
        phase: Phase::Prepare,
        workload: CursorsAt::NONE,
        next_cursor: 0,
        is_condition: false,
        system: None,
        resumed: 0,
    };

    /// The system's next cursor.
    pub(crate) fn cursor<'s, W: Layout>(&mut self, state: &'s mut State<W>) -> &'s mut Position {
        self.next_cursor += 1;
        state.cursors.position_mut(self.workload, self.next_cursor - 1)
    }

    pub(crate) fn save_cursor<W: Layout>(&mut self, state: &mut State<W>, value: u64) {
        // The turns that are still to come must see what the first one saw.
        let has_paused = state.scratch.has_paused;
        let cursor = self.cursor(state);
        if !has_paused {
            cursor.at = value;
        }
    }
}

/// Tells a [`Hook`](crate::extend::Hook) which system it runs for. Two keys are equal if both their
/// names and their functions are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SystemKey {
    pub(crate) name: u64,
    /// Identifies the function, but only within this process.
    pub(crate) function: u64,
}

impl SystemKey {
    /// A hash of the name that `workload!` lists the system by, which is the same in every build.
    #[must_use]
    pub fn name(self) -> u64 {
        self.name
    }
}
