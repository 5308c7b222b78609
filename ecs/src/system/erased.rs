//! A system as a workload sees it.

use std::error::Error;

use crate::names::access::Access;
use crate::names::label::TypeLabel;
use crate::runtime::unwind::HeldPanic;
use crate::world::{Commit, Layout, Phase, Shared, State};

/// Any error that a system can return.
pub type SystemError = Box<dyn Error + Send + Sync>;

/// A system with its parameters in hand, to be called once. `Ok(false)` is a condition's "no".
pub type Job<'a> = &'a mut (dyn FnMut() -> Result<bool, SystemError> + Send);

/// A resource that is derived from tables, which the planner rebuilds before it is read.
#[doc(hidden)]
pub struct Prerequisite<W: Layout> {
    pub(crate) resource: TypeLabel,
    pub(crate) rebuild: fn() -> Box<dyn System<W>>,
}

/// What any system does before and after it runs, with its type erased.
pub trait Borrower<W: Layout>: Send {
    fn accesses(&self) -> Vec<Access>;

    /// Lists the derived resources that it reads.
    fn prerequisites(&self, _list: &mut Vec<Prerequisite<W>>) {}

    /// Does the parameters' work for each phase, and takes a phase off the list once it is done.
    fn run_phases(&mut self, _state: &mut State<W>, _start: Commit, _phases: &mut &[Phase]) {}
}

/// A system that runs in one call.
pub trait System<W: Layout>: Borrower<W> {
    /// Borrows the parameters and passes the job on. It lives in this call's frame, so a stage
    /// gathers its jobs by nesting such calls and allocates nothing.
    fn with_job<'w>(
        &'w mut self,
        loans: &mut W::Loans<'w>,
        shared: Shared<'w>,
        then: &mut dyn FnMut(&mut W::Loans<'w>, Job<'_>),
    );
}

// Compiled once for a world, and not for each system.
impl<W: Layout> dyn Borrower<W> + '_ {
    pub(crate) fn prepare(&mut self, state: &mut State<W>, start: Commit) {
        self.run_phases(state, start, &mut &[Phase::Prepare][..]);
    }

    /// Makes the effects of the last job real, whether it returned or panicked.
    pub(crate) fn commit(&mut self, state: &mut State<W>, start: Commit) -> HeldPanic {
        let mut panic = HeldPanic::default();
        let mut phases: &[_] =
            &[Phase::Settle, Phase::Cursors, Phase::Spawn, Phase::Subscribe, Phase::Despawn];
        panic.insist(|| self.run_phases(state, start, &mut phases));
        panic.merge(state.finish_despawns());
        self.run_phases(state, start, &mut &[Phase::Check][..]);
        panic
    }
}
