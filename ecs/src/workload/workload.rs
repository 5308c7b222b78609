//! The value behind `workload!`.

use std::fmt;
use std::sync::OnceLock;

use super::error::Cause;
use super::node::{Node, gates, infos};
use super::stage::{Settings, Stage};
use super::timings::Times;
use super::{Audit, Parallelism, Plan, RunError, Timings, observer, outline, planner};
use crate::World;
use crate::runtime::threads;
use crate::world::{CursorsAt, Doubt, ErasedRegistry, Outline, Registry, Role, State};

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
#[doc(alias = "Schedule")]
pub struct Workload<W: World> {
    pub(super) nodes: Vec<Node<W>>,
    /// The last is the inserted cleanup.
    stages: Vec<Stage>,
    registry: &'static ErasedRegistry,
    name: Option<String>,
    /// Drawn up at the first run, with the first step that a hook cannot tell from a namesake.
    outline: Option<(Outline, Option<(usize, String)>)>,
    /// Whether a step has a `Local` with state.
    has_state: bool,
    /// Why the workload cannot observe. The first `observe` works it out.
    refusal: OnceLock<Option<(usize, String)>>,
    parallelism: Parallelism,
    timed: bool,
    whole: Times,
}

impl<W: World> Workload<W> {
    pub(super) fn new(declared: Vec<Node<W>>) -> Self {
        let registry = Registry::<W>::erased();
        let (nodes, stages) = planner::plan(declared, registry);
        Self {
            has_state: nodes.iter().any(|node| node.info.has_state),
            nodes,
            stages,
            registry,
            name: None,
            outline: None,
            refusal: OnceLock::new(),
            parallelism: Parallelism::Auto,
            timed: false,
            whole: Times::default(),
        }
    }

    /// Gives it a name, by which a loaded world knows it however its steps have changed. A system that has
    /// been renamed then surely finds its events, and none are kept for one that has been removed.
    ///
    /// A workload that is listed in another goes by the outer workload's name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), outline: None, ..self }
    }

    /// Makes its event readers count from now, so that events are kept for them until it first runs or
    /// observes. The readers skip the events that are gone already. It runs no step.
    ///
    /// Call it for a workload that first runs long after another which reads the same events.
    pub fn attach(&mut self, world: &mut W) {
        self.find_cursors(W::state_mut(world), Role::Attach);
    }

    /// Tells the world that it will not run there again, so that no more events are kept for its systems,
    /// unless another workload has the same systems.
    pub fn detach(&mut self, world: &mut W) {
        let state = W::state_mut(world);
        self.find_cursors(state, Role::Attach);
        let outline = &self.outline().0;
        state.cursors.running.dismiss(outline);
    }

    #[inline]
    fn outline(&mut self) -> &(Outline, Option<(usize, String)>) {
        self.outline.get_or_insert_with(|| {
            let mut infos = infos(&mut self.nodes);
            let outline = outline::draw_up(&mut infos, self.name.as_deref(), self.registry);
            (outline, outline::namesake_clash(&infos))
        })
    }

    #[inline]
    fn find_cursors(&mut self, state: &mut State<W>, role: Role) -> CursorsAt {
        state.find_cursors(&self.outline().0, role)
    }

    /// Fails the first step that must not run on this world, and returns whether there is one.
    #[inline]
    fn refuses(&mut self, state: &mut State<W>) -> bool {
        if let Some((at, why)) = self.outline().1.clone() {
            self.nodes[at].status.failure = Some(Cause::Complaint(why.into()));
            return true;
        }
        let refusal = self.doubtful_step(state, Role::Run);
        let refusal = refusal.or_else(|| self.has_state.then(|| self.lost_state(state))?);
        let Some((at, why)) = refusal else { return false };
        self.nodes[at].status.failure = Some(Cause::Complaint(why.into()));
        true
    }

    /// The first step of which the world cannot tell whether an earlier workload had it too.
    #[inline]
    fn doubtful_step(&mut self, state: &mut State<W>, role: Role) -> Option<(usize, &'static str)> {
        let workload = self.find_cursors(state, role);
        let (cursor, doubt) = state.cursors.first_ambiguous(workload)?;
        let why = match doubt {
            Doubt::Remade => {
                "an earlier workload had this step with values that may differ, from `with` or a closure's \
                 captures, so it is unclear whether to carry on where that stopped: list both as \
                 `step.named(\"..\")`, with one name if they are one system, and else with two"
            }
            Doubt::SavedTwins => {
                "the save cannot tell it from a namesake that stopped elsewhere, since it does not see values \
                 from `with` or a closure's captures: if the two are in their old order, `attach` the workload \
                 after the load; list each as `step.named(\"..\")` so that later saves know them"
            }
        };
        Some((self.nodes.iter().position(|it| it.info.cursors.contains(&cursor))?, why))
    }

    /// The first step whose `Local` holds state from another time than the restored or loaded world.
    fn lost_state(&mut self, state: &mut State<W>) -> Option<(usize, &'static str)> {
        let workload = self.find_cursors(state, Role::Run);
        let has_run = |node: &Node<W>| {
            let mut cursors = state.cursors.of(workload).starting_at(node.info.cursors.end - 1);
            cursors.next().is_some_and(|it| it.at != 0)
        };
        let is_lost = |node: &Node<W>| {
            node.info.has_state
                && node
                    .status
                    .last_world
                    .map_or_else(|| has_run(node), |serial| serial != state.serial)
        };
        if let Some(at) = self.nodes.iter().position(is_lost).filter(|_| state.was_replaced()) {
            let why = "it keeps state in a `Local`, which the snapshot or file that this world comes from \
                       does not hold: keep that in a resource, or take a `Scratch` if it is only a buffer";
            return Some((at, why));
        }
        self.nodes.iter_mut().for_each(|node| node.status.last_world = Some(state.serial));
        None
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
    /// Every step that is declared before it has run. After an error no later one has. After a panic,
    /// so have the later ones in its own and in earlier stages (see [`plan`](Self::plan)), at any
    /// thread count. A step that the run did not reach keeps its `every` turn, and the events that
    /// its condition looked at.
    ///
    /// A system for one entity runs for all its other entities after an error, and returns the first in slot
    /// order. A panic ends one chunk of rows, for that system and the later ones in its run of tiles.
    ///
    /// A system that has [missed events](crate::EventReader#each-event-once), or left a newborn without its
    /// cell, fails as if it had panicked at its end. No step runs if two systems would share their dice, if
    /// a step with other values than an earlier workload's needs a [name](crate::IntoStep::named), or
    /// if the world was restored or loaded without the state in a [`Local`](crate::Local).
    pub fn try_run(&mut self, world: &mut W) -> Result<(), RunError> {
        if self.run_until(world, |_| true) { self.first_failure() } else { Ok(()) }
    }

    /// Runs every step once, also the steps after one that returns an error.
    ///
    /// # Errors
    /// Every failure, in declared order. A panic still ends the run, as in [`try_run`](Self::try_run).
    pub fn try_run_all(&mut self, world: &mut W) -> Result<(), Vec<RunError>> {
        let failed = self.run_until(world, |cause| !matches!(cause, Cause::Error(_)));
        if failed { Err(self.failures().collect()) } else { Ok(()) }
    }

    /// Returns whether a step failed.
    fn run_until(&mut self, world: &mut W, stops: fn(&Cause) -> bool) -> bool {
        if self.refuses(W::state_mut(world)) {
            return true;
        }
        let start = threads::now_if(self.timed);
        W::state_mut(world).settle();
        W::state_mut(world).tidy_payloads();
        W::begin_run(world);
        let mut failed = self.run_steps(world, Role::Run, stops);
        failed |= self.run_stage(self.stages.len() - 1, world, Role::Run, usize::MAX);
        start.inspect(|start| self.whole.add(start.elapsed()));
        failed
    }

    /// Runs every step once, and leaves the simulation as it was: for drawing, logging and the like.
    ///
    /// Its systems may write only their own values and transient resources. It does no cleanup and
    /// ages no events, and how far it has read is in no checksum, snapshot or file. It sees each
    /// event once. After a restore or a load, its `changed` terms yield every row.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Archetype)]
    /// struct Lamp { #[ecs(tracked)] lit: bool }
    /// world! { struct Hall { archetypes: [Lamp], resources: { #[ecs(transient)] log: Vec<bool> } } }
    ///
    /// #[system]
    /// fn report(lamps: query!(Lamp { lit }, changed lit), mut log: ResMut<Vec<bool>>) {
    ///     log.extend(&lamps);
    /// }
    ///
    /// let (mut hall, mut watch) = (Hall::new(HallResources { log: Vec::new() }), workload![report]);
    /// hall.spawn(Lamp { lit: true });
    /// watch.observe(&mut hall);
    /// watch.observe(&mut hall);
    /// assert_eq!(*hall.resource::<Vec<bool>>(), [true]);
    /// ```
    ///
    /// # Panics
    /// Where [`try_observe`](Self::try_observe) returns an error, with the same message.
    #[track_caller]
    pub fn observe(&mut self, world: &mut W) {
        if let Err(error) = self.try_observe(world) {
            panic!("{error}");
        }
    }

    /// Like [`observe`](Self::observe), up to the first step that fails.
    ///
    /// # Errors
    /// Before any step runs, if one could write anything else. Otherwise as for
    /// [`try_run`](Self::try_run).
    pub fn try_observe(&mut self, world: &mut W) -> Result<(), RunError> {
        let registry = &W::state(world).registry;
        if let Some((at, why)) =
            self.refusal.get_or_init(|| observer::refusal(&self.nodes, registry))
        {
            let cause = Cause::Refusal(why.as_str().into());
            return Err(RunError { step: self.nodes[*at].info.name.to_string(), cause });
        }
        if let Some((at, why)) = self.doubtful_step(W::state_mut(world), Role::Observe) {
            let cause = Cause::Complaint(why.into());
            return Err(RunError { step: self.nodes[at].info.name.to_string(), cause });
        }
        let unreported = W::state_mut(world).begin_observing();
        let start = threads::now_if(self.timed);
        self.run_steps(world, Role::Observe, |_| true);
        start.inspect(|start| self.whole.add(start.elapsed()));
        W::state_mut(world).end_observing(unreported);
        self.first_failure()
    }

    /// Runs all stages but the cleanup, and returns whether a step failed.
    fn run_steps(&mut self, world: &mut W, role: Role, stops: fn(&Cause) -> bool) -> bool {
        let (mut stop, mut failed) = (usize::MAX, false);
        for stage in 0..self.stages.len() - 1 {
            let is_upkeep = self.nodes[self.stages[stage].nodes[0]].info.is_opaque();
            if !(role == Role::Observe && is_upkeep) && self.run_stage(stage, world, role, stop) {
                let is_fatal = |node: &Node<W>| node.status.failure.as_ref().is_some_and(stops);
                (stop, failed) = (self.nodes.iter().position(is_fatal).unwrap_or(stop), true);
            }
        }
        if stop != usize::MAX {
            self.take_back_gates(stop, W::state_mut(world), role);
        }
        failed
    }

    /// A gate can be planned before a step that is declared before it. If that step fails, the gate
    /// has used up a turn, or events, for steps that were never reached.
    #[cold]
    fn take_back_gates(&mut self, failed: usize, state: &mut State<W>, role: Role) {
        let workload = self.find_cursors(state, role);
        let unreached = (0..self.nodes.len()).filter(|&at| !self.nodes[at].status.reached);
        for gate in unreached.flat_map(|at| gates(&self.nodes, at)).filter(|&gate| gate > failed) {
            let Node { info, status, .. } = &self.nodes[gate];
            if status.reached {
                for (nth, &before) in info.cursors.clone().zip(&status.cursors_before) {
                    *state.cursors.position_mut(workload, nth) = before;
                }
            }
        }
    }

    fn failures(&mut self) -> impl Iterator<Item = RunError> {
        self.nodes.iter_mut().filter_map(|node| {
            Some(RunError { cause: node.status.failure.take()?, step: node.info.name.to_string() })
        })
    }

    fn first_failure(&mut self) -> Result<(), RunError> {
        self.failures().reduce(|first, _| first).map_or(Ok(()), Err)
    }

    /// Returns whether a step failed.
    fn run_stage(&mut self, stage: usize, world: &mut W, role: Role, stop: usize) -> bool {
        // Asked for each stage, since an exclusive step may have replaced the world.
        let workload = self.find_cursors(W::state_mut(world), role);
        let settings =
            Settings { parallelism: self.parallelism, timed: self.timed, workload, stop };
        let stage = &mut self.stages[stage];
        let failed = stage.run(&mut self.nodes, world, settings);
        if self.timed {
            for &at in &stage.nodes {
                let status = &mut self.nodes[at].status;
                if status.active {
                    status.times.get_or_insert_default().add(status.time);
                }
            }
        }
        failed
    }

    /// The steps in their stages, with the inserted ones marked and the reason why each waits.
    #[must_use = "print it with `println!(\"{}\", workload.plan())`"]
    pub fn plan(&self) -> Plan {
        Plan::new(&self.nodes, &self.stages, self.registry)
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
            self.whole = Times::default();
            self.nodes.iter_mut().for_each(|node| node.status.times = None);
        }
    }

    /// Whether it [records timings](Self::record_timings).
    #[must_use]
    pub fn is_timed(&self) -> bool {
        self.timed
    }

    /// The name of the first step that keeps state in a [`Local`](crate::Local), and so cannot go on after a
    /// restore or a load.
    #[must_use]
    pub fn step_with_state(&self) -> Option<String> {
        self.nodes.iter().find(|node| node.info.has_state).map(|node| node.info.name.to_string())
    }

    /// What [`record_timings`](Self::record_timings) has measured.
    #[must_use]
    pub fn timings(&self) -> Timings {
        let steps = self
            .nodes
            .iter()
            .filter_map(|node| Some(node.status.times.as_ref()?.summary(&node.info.name)));
        Timings { steps: steps.collect(), whole: self.whole.summary("whole run") }
    }
}

impl<W: World> fmt::Debug for Workload<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes.iter().map(|node| &node.info.name)).finish()
    }
}
