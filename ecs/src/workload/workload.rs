//! The value behind `workload!`.

use std::fmt;
use std::time::Duration;

use super::node::Node;
use super::planner::Planner;
use super::stage::{Settings, Stage};
use super::{Audit, Parallelism, Plan, RunError, StepTiming, Timings};
use crate::World;
use crate::world::WorkloadId;

/// Steps that run in their declared order on a world of type `W`. Make one with
/// [`workload!`](crate::workload).
///
/// Each step sees all that earlier steps did. Steps that do not conflict share a stage and may run
/// on different threads, which changes no result.
///
/// Threads come from the rayon pool that `run` is called in, so to choose one, write
/// `pool.install(|| tick.run(&mut sim))`. Outside any pool they come from rayon's global one.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ship { fuel: u32 }
/// # subscription! { struct Docked; }
/// # world! { struct Sea { archetypes: [Ship(Docked)], events: [u32] } }
/// #[system]
/// fn burn(mut ships: query!(Ship { mut fuel })) {
///     ships.for_each(|fuel| *fuel -= 1);
/// }
///
/// let mut sea = Sea::new();
/// let ship = sea.spawn(Ship { fuel: 9 });
/// let mut tick = workload![burn, burn.every(2)];
/// tick.run(&mut sea);
/// tick.run(&mut sea);
/// assert_eq!(*sea.get(ship).unwrap().fuel, 6);
/// ```
#[must_use = "a workload does nothing until it is run"]
pub struct Workload<W: World> {
    pub(super) nodes: Vec<Node<W>>,
    /// The last is the inserted cleanup.
    stages: Vec<Stage>,
    id: WorkloadId,
    parallelism: Parallelism,
    timed: bool,
}

impl<W: World> Workload<W> {
    pub(super) fn new(declared: Vec<Node<W>>) -> Self {
        let (nodes, stages, id) = Planner::plan(declared);
        Self { nodes, stages, id, parallelism: Parallelism::Auto, timed: false }
    }

    /// Runs every step once.
    ///
    /// # Panics
    /// Where [`try_run`](Self::try_run) returns an error, with the same message.
    #[track_caller]
    pub fn run(&mut self, world: &mut W) {
        if let Err(error) = self.try_run(world) {
            panic!("{error}");
        }
    }

    /// Runs every step once, up to the first that fails.
    ///
    /// # Errors
    /// If a step returns an error or panics, on any thread. What that step had done stands, its
    /// spawns and despawns too, and both the world and the workload can be used again.
    ///
    /// After an error, exactly the steps declared before it have run. A panic can come from any
    /// step, so it stops the run at the end of its stage (see [`plan`](Self::plan)), at any thread
    /// count.
    pub fn try_run(&mut self, world: &mut W) -> Result<(), RunError> {
        W::state_mut(world).settle();
        let last = self.stages.len() - 1;
        let failed = (0..last).any(|stage| self.run_stage(stage, world));
        if !(self.run_stage(last, world) || failed) {
            return Ok(());
        }
        let failures = self.nodes.iter_mut().filter_map(|node| {
            Some(RunError { cause: node.status.failure.take()?, step: node.info.name.clone() })
        });
        failures.reduce(|first, _| first).map_or(Ok(()), Err)
    }

    fn run_stage(&mut self, stage: usize, world: &mut W) -> bool {
        // Asked for each stage, since an exclusive step may have replaced the world.
        let workload = W::state_mut(world).find_cursors(&self.id);
        let settings = Settings { parallelism: self.parallelism, timed: self.timed, workload };
        let stage = &mut self.stages[stage];
        let failed = stage.run(&mut self.nodes, world, settings);
        if self.timed {
            for &at in &stage.nodes {
                let status = &mut self.nodes[at].status;
                if status.active {
                    status.total_time += status.time;
                    status.timed_runs += 1;
                }
            }
        }
        failed
    }

    /// The steps in their stages, with the inserted ones marked and the reason why each waits.
    #[must_use = "print it with `println!(\"{}\", workload.plan())`"]
    pub fn plan(&self) -> Plan {
        Plan::new(&self.nodes, &self.stages)
    }

    /// Lists which systems touch which columns, and finds what to change: a cold column that is
    /// hot, a group that is missing or unused, and more. Some findings depend on what the world
    /// holds, so audit one that has run for a while.
    #[must_use = "print it, or assert that it has no `findings`"]
    pub fn audit(&self, world: &W) -> Audit {
        super::auditor::audit(&self.nodes, W::state(world))
    }

    /// Chooses when the systems of a stage go to different threads.
    pub fn set_parallelism(&mut self, parallelism: Parallelism) {
        self.parallelism = parallelism;
    }

    /// Starts timing every step from zero, or stops timing. It costs two clock reads a step.
    pub fn record_timings(&mut self, record: bool) {
        self.timed = record;
        if record {
            for node in &mut self.nodes {
                (node.status.total_time, node.status.timed_runs) = (Duration::ZERO, 0);
            }
        }
    }

    /// What [`record_timings`](Self::record_timings) has measured.
    #[must_use]
    pub fn timings(&self) -> Timings {
        let timed = self.nodes.iter().filter(|node| node.status.timed_runs > 0);
        let steps = timed.map(|Node { info, status, .. }| StepTiming {
            name: info.name.clone(),
            runs: status.timed_runs,
            total: status.total_time,
        });
        Timings { steps: steps.collect() }
    }
}

impl<W: World> fmt::Debug for Workload<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes.iter().map(|node| &node.info.name)).finish()
    }
}
