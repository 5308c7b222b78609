//! Running one stage: borrow the world once, lend it out, then commit in declared order.

use std::time::Duration;
use std::{mem, slice};

use super::error::Cause;
use super::node::{Action, Info, Node, Status};
use super::tiles::TileRun;
use crate::runtime::threads::{self, WORTH_A_THREAD};
use crate::runtime::unwind::catch;
use crate::system::{Borrower, System, SystemError};
use crate::world::Prune;
use crate::world::{Commit, CursorsAt, Dying, Layout, Phase, Shared, State};

/// The systems that go to threads together. Each takes a few frames of the stack.
const MAX_AT_ONCE: usize = 64;

/// When the systems of a stage, and the tiles of systems for one entity, go to different threads. No result depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parallelism {
    /// When the clock says that this saves time. Small worlds stay on the caller's thread.
    #[default]
    Auto,
    /// Whenever a stage has several systems, or a run has several tiles.
    Always,
    /// Never. A `par_` loop inside a system can still use threads, and so can a large grid, field or server.
    Never,
}

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub(super) parallelism: Parallelism,
    pub(super) timed: bool,
    pub(super) workload: CursorsAt,
    /// The position of the first node that the run does not reach.
    pub(super) stop: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Weight {
    /// Too quick to gain from threads, or even to time each system. It is timed again after so many runs.
    Light(u8),
    #[default]
    Heavy,
    /// Heavy, and not only because of one system.
    Divisible,
}

#[derive(Default)]
pub(super) struct Stage {
    /// In declared order.
    pub(super) nodes: Vec<usize>,
    /// Those of the nodes that are systems for one entity.
    pub(super) runs: Vec<TileRun>,
    weight: Weight,
}

impl Stage {
    /// Returns whether a node failed, in which case its status has the cause.
    pub(super) fn run<W: Layout>(
        &mut self,
        nodes: &mut [Node<W>],
        world: &mut W,
        settings: Settings,
    ) -> bool {
        let active = self.open_gates(nodes, W::state_mut(world), settings);
        if active == 0 {
            return self.nodes.iter().any(|&at| nodes[at].status.failure.is_some());
        }
        if let Node { action: Action::Exclusive(step), info, status } = &mut nodes[self.nodes[0]] {
            execute(info, status, settings.timed, &mut || {
                W::state_mut(world).prune_rosters(Prune::OutOfStep).resume();
                step(world)
            });
            W::state_mut(world).settle();
            return status.failure.is_some();
        }
        let state = W::state_mut(world);
        let tiled = self.runs.iter().flat_map(|run| &run.nodes);
        match active - tiled.filter(|&&at| nodes[at].status.active).count() {
            0 => {}
            1 => self.run_systems(nodes, state, settings, false),
            _ => self.run_several(nodes, state, settings),
        }
        self.runs.iter_mut().for_each(|run| run.run(nodes, state, settings));
        self.commit(nodes, state, settings)
    }

    /// Decides which nodes are active, prepares them and counts them.
    fn open_gates<W: Layout>(
        &self,
        nodes: &mut [Node<W>],
        state: &mut State<W>,
        settings: Settings,
    ) -> usize {
        let mut count = 0;
        for &at in &self.nodes {
            let reached = at < settings.stop;
            let active = reached && is_let_through(nodes[at].info.gate, nodes);
            let Node { action, info, status } = &mut nodes[at];
            (status.reached, status.active, status.open) = (reached, active, false);
            if info.covers > 0 {
                let cursors = state.cursors.of(settings.workload).starting_at(info.cursors.start);
                status.cursors_before.clear();
                status.cursors_before.extend(cursors.take(info.cursors.len()));
            }
            match action {
                Action::Every(period) if active => {
                    let turn =
                        &mut state.cursors.position_mut(settings.workload, info.cursors.start).at;
                    (status.active, status.open) = (false, *turn == 0);
                    *turn = (*turn + 1) % *period;
                }
                _ if active && (info.prepares | info.has_rosters | info.has_state) => {
                    let system = action.borrower().expect("only a system has parameters");
                    status.failure = prepare(system, info, state, settings.workload, 0);
                    status.active = status.failure.is_none();
                }
                _ => {}
            }
            count += usize::from(status.active);
        }
        count
    }

    fn run_several<W: Layout>(
        &mut self,
        nodes: &mut [Node<W>],
        state: &mut State<W>,
        settings: Settings,
    ) {
        if settings.parallelism != Parallelism::Auto || !cfg!(feature = "parallel") {
            return self.run_systems(
                nodes,
                state,
                settings,
                settings.parallelism == Parallelism::Always,
            );
        }
        if let Weight::Light(untimed @ 1..) = self.weight {
            self.weight = Weight::Light(untimed - 1);
            return self.run_systems(nodes, state, settings, false);
        }
        if self.weight == Weight::Light(0) {
            let ((), time) = threads::timed(|| self.run_systems(nodes, state, settings, false));
            // Reading the clock takes as long as a tiny system.
            let untimed = if time < WORTH_A_THREAD / 10 { 7 } else { 0 };
            self.weight =
                if time > WORTH_A_THREAD { Weight::Heavy } else { Weight::Light(untimed) };
            return;
        }
        let parallel = self.weight == Weight::Divisible && threads::available();
        self.run_systems(nodes, state, Settings { timed: true, ..settings }, parallel);
        let whole = self.nodes.iter().map(|&at| &nodes[at]).filter(|node| !node.info.is_tiled);
        let statuses = whole.map(|node| &node.status);
        let times = statuses.filter(|status| status.active).map(|status| status.time);
        let (total, longest) = (times.clone().sum::<Duration>(), times.max().unwrap_or_default());
        self.weight = match total {
            _ if total - longest > WORTH_A_THREAD => Weight::Divisible,
            _ if total > WORTH_A_THREAD => Weight::Heavy,
            _ => Weight::Light(0),
        };
    }

    fn run_systems<W: Layout>(
        &self,
        nodes: &mut [Node<W>],
        state: &mut State<W>,
        settings: Settings,
        parallel: bool,
    ) {
        let (mut loans, shared) = state.lend(settings.workload);
        let mut ready =
            Ready { wanted: self.nodes.iter(), nodes: nodes.iter_mut(), passed: 0, shared };
        if parallel {
            while ready.wanted.len() > 0 {
                gather_and_run(
                    &mut ready.by_ref().take(MAX_AT_ONCE),
                    &mut loans,
                    settings.timed,
                    None,
                );
            }
            return;
        }
        // The loop goes on after a panic, since on threads a panic could not stop the other systems either.
        for (system, shared, info, status) in ready {
            system.with_job(&mut loans, shared, &mut |_, job| {
                execute(info, status, settings.timed, job)
            });
        }
    }

    fn commit<W: Layout>(
        &self,
        nodes: &mut [Node<W>],
        state: &mut State<W>,
        settings: Settings,
    ) -> bool {
        let mut failed = false;
        for &at in &self.nodes {
            let node = &mut nodes[at];
            if node.status.active && node.info.commits {
                commit(node, state, settings);
                if mem::take(&mut state.scratch.has_paused) {
                    finish_turns(node, state, settings);
                }
            }
            failed |= node.status.failure.is_some();
        }
        failed
    }
}

#[inline(always)]
fn commit<W: Layout>(node: &mut Node<W>, state: &mut State<W>, settings: Settings) {
    let Node { action, info, status } = node;
    let Some(system) = action.borrower() else { return };
    let start = threads::now_if(settings.timed);
    info.dying.iter().for_each(|dying| dying.close(state));
    let first = Commit {
        phase: Phase::Settle,
        workload: settings.workload,
        next_cursor: info.cursors.start,
        is_condition: info.is_condition,
        ..Commit::PREPARE
    };
    let failure = attempt(state, |state| {
        let mut panic = system.commit(state, first);
        for &roster in &info.written_rosters {
            panic.merge(state.prune_rosters(Prune::With(roster)));
        }
        panic.resume();
    });
    status.failure = status.failure.take().or(failure);
    status.time += start.map_or(Duration::ZERO, |start| start.elapsed());
}

/// Runs and commits a system of turns that has stopped for a commit, until it has no turn left. No step of
/// its stage reads what it writes, so only the order of their commits matters.
#[inline(never)]
fn finish_turns<W: Layout>(node: &mut Node<W>, state: &mut State<W>, settings: Settings) {
    for resumed in 1.. {
        let Node { action: Action::System(system), info, status } = node else { return };
        let workload = settings.workload;
        status.failure = status
            .failure
            .take()
            .or_else(|| prepare(&mut **system, info, state, workload, resumed));
        if status.failure.is_some() {
            return;
        }
        let ((mut loans, shared), so_far) = (state.lend(workload), status.time);
        system.with_job(&mut loans, lent_to(info, shared), &mut |_, job| {
            execute(info, status, settings.timed, job)
        });
        drop(loans);
        status.time += if settings.timed { so_far } else { Duration::ZERO };
        commit(node, state, settings);
        if !mem::take(&mut state.scratch.has_paused) {
            return;
        }
    }
}

#[inline(always)]
fn lent_to<'w>(info: &'w Info, shared: Shared<'w>) -> Shared<'w> {
    let cursors = shared.cursors.starting_at(info.cursors.start);
    Shared { cursors, dying: info.dying.as_deref(), turn_plan: info.turn_plan.as_deref(), ..shared }
}

/// Does work on a system's behalf, and returns why that failed.
#[inline]
fn attempt<W: Layout>(state: &mut State<W>, work: impl FnOnce(&mut State<W>)) -> Option<Cause> {
    let panic = catch(|| work(state)).err().map(|panic| Cause::from_panic(&panic));
    panic.or(state.scratch.param_error.take().map(|why| Cause::Complaint(why.0)))
}

fn prepare<W: Layout>(
    system: &mut dyn Borrower<W>,
    info: &mut Info,
    state: &mut State<W>,
    workload: CursorsAt,
    resumed: u32,
) -> Option<Cause> {
    // Updating an index runs a user's `Hash` and `Clone`, and pruning a roster a destructor.
    let failure = attempt(state, |state| {
        if info.has_rosters {
            state.prune_rosters(Prune::OutOfStep).resume();
        }
        system.prepare(state, Commit { system: info.key, resumed, ..Commit::PREPARE });
        info.turn_plan.iter().for_each(|plan| plan.note_writes(state));
    });
    if failure.is_none() {
        info.dying.iter_mut().for_each(|dying| Dying::open(dying, state));
        if info.has_state {
            state.cursors.position_mut(workload, info.cursors.end - 1).at = 1;
        }
    }
    match failure {
        // The plan has allowed for an error here.
        Some(Cause::Complaint(error)) if info.fallible => Some(Cause::Error(error)),
        other => other,
    }
}

fn is_let_through<W: Layout>(gate: Option<usize>, nodes: &[Node<W>]) -> bool {
    gate.is_none_or(|gate| nodes[gate].status.open)
}

/// A system, with what it needs to borrow its parameters.
type ReadySystem<'w, W> = (&'w mut dyn System<W>, Shared<'w>, &'w Info, &'w mut Status);

/// The active systems of a stage.
struct Ready<'w, W: Layout> {
    wanted: slice::Iter<'w, usize>,
    nodes: slice::IterMut<'w, Node<W>>,
    passed: usize,
    shared: Shared<'w>,
}

impl<'w, W: Layout> Iterator for Ready<'w, W> {
    type Item = ReadySystem<'w, W>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let at = *self.wanted.next()?;
            let Node { action, info, status } = self.nodes.nth(at - self.passed)?;
            self.passed = at + 1;
            if let (Action::System(system), true) = (action, status.active) {
                return Some((&mut **system, lent_to(info, self.shared), info, status));
            }
        }
    }
}

/// Borrows each system's parameters in a frame of its own, and runs them all from the last frame.
fn gather_and_run<'w, W: Layout>(
    ready: &mut impl Iterator<Item = ReadySystem<'w, W>>,
    loans: &mut W::Loans<'w>,
    timed: bool,
    mut earlier: Option<&mut (dyn FnMut() + Send)>,
) {
    let Some((system, shared, info, status)) = ready.next() else {
        return earlier.map_or((), |run| run());
    };
    system.with_job(loans, shared, &mut |loans, job| {
        let mut ours = || execute(info, status, timed, job);
        let mut all = || match &mut earlier {
            Some(earlier) => join(*earlier, &mut ours),
            None => ours(),
        };
        gather_and_run(ready, loans, timed, Some(&mut all));
    });
}

/// Not generic, so that rayon's code is compiled once.
fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    threads::join(first, second);
}

#[inline]
fn execute(
    #[cfg_attr(not(feature = "tracing"), expect(unused_variables))] info: &Info,
    status: &mut Status,
    timed: bool,
    job: &mut dyn FnMut() -> Result<bool, SystemError>,
) {
    #[cfg(feature = "tracing")]
    let _span = tracing::info_span!("system", name = &*info.name).entered();
    let start = threads::now_if(timed);
    match catch(job) {
        Ok(Ok(open)) => status.open = open,
        Ok(Err(error)) => status.failure = Some(Cause::Error(error)),
        Err(panic) => status.failure = Some(Cause::from_panic(&panic)),
    }
    if let Some(start) = start {
        status.time = start.elapsed();
    }
}
