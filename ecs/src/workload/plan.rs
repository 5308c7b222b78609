//! A workload's plan, for people and tests.

use std::{fmt, iter};

use super::node::{Node, gates};
use super::stage::Stage;
use crate::world::{ErasedRegistry, Layout};

/// The steps of a workload in the order in which they run. Print it with `{}`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ball { pos: f32, vel: f32 }
/// # world! { struct Table { archetypes: [Ball] } }
/// #[system]
/// fn roll(mut balls: query!(Ball { mut pos, vel })) {
///     balls.for_each(|(pos, vel)| *pos += vel);
/// }
///
/// #[system]
/// fn drag(mut balls: query!(Ball { mut vel })) {
///     balls.for_each(|vel| *vel *= 0.9);
/// }
///
/// let tick: Workload<Table> = workload![roll, drag];
/// assert!(tick.plan().to_string().contains("waits for roll: it reads Ball.vel"));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The stages, each with the steps that may run at the same time.
    pub stages: Vec<Vec<PlannedStep>>,
    /// The runs of tiles, in the order of their stages.
    pub tiles: Vec<PlannedTiles>,
}

/// Systems for one entity that all visit one tile of rows before they go on to the next.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlannedTiles {
    /// The archetypes whose rows they visit.
    pub archetypes: Vec<String>,
    /// The names of the systems.
    pub systems: Vec<String>,
    /// Whether the entities take their turns in order, on one thread.
    pub in_order: bool,
    /// The name of the step that ended the run, and the reason. The workload's end is not listed.
    pub ended_by: Option<(String, String)>,
}

/// One step in a [`Plan`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlannedStep {
    /// The function's name, with its generic arguments.
    pub name: String,
    /// Whether the planner added it.
    pub inserted: bool,
    /// Whether it has the whole world, and so a stage to itself.
    pub exclusive: bool,
    /// Its `every` and `run_if`, innermost first: `every 5`, `if is_night`.
    pub conditions: Vec<String>,
    /// The name of the step that keeps it out of an earlier stage, and the reason. Waiting for
    /// or as an exclusive step is not listed.
    pub waits_for: Option<(String, String)>,
    /// For a system for one entity: the position of its run among the plan's [`tiles`](Plan::tiles).
    pub tiles: Option<usize>,
}

impl Plan {
    pub(super) fn new<W: Layout>(
        nodes: &[Node<W>],
        stages: &[Stage],
        registry: &ErasedRegistry,
    ) -> Self {
        let runs = || stages.iter().flat_map(|stage| &stage.runs);
        let name = |at: usize| nodes[at].info.name.to_string();
        let tiles = runs().map(|run| PlannedTiles {
            archetypes: run
                .tables
                .iter()
                .map(|&at| registry.tables[at].record.label.name())
                .collect(),
            systems: run.nodes.iter().map(|&at| name(at)).collect(),
            in_order: run.is_in_order(),
            ended_by: run
                .ended_by
                .clone()
                .filter(|it| it.0 + 1 < nodes.len())
                .map(|(at, why)| (name(at), why)),
        });
        let is_counter = |at: usize| nodes[at].info.is_every;
        let step = |at: usize| {
            let info = &nodes[at].info;
            let condition = |gate| {
                format!("{}{}", if is_counter(gate) { "" } else { "if " }, nodes[gate].info.name)
            };
            // A counter is not shown as a step, so what it waits for stands in for it.
            let mut waits = iter::successors(info.waits_for.as_ref(), |(other, _)| {
                nodes[*other].info.waits_for.as_ref()
            });
            let waits_for = waits.find(|(other, _)| !is_counter(*other));
            PlannedStep {
                name: info.name.to_string(),
                inserted: info.inserted,
                exclusive: info.is_exclusive,
                conditions: gates(nodes, at).map(condition).collect(),
                waits_for: waits_for.and_then(|(other, why)| {
                    Some((nodes[*other].info.name.to_string(), why.describe(None)?))
                }),
                tiles: runs().position(|run| run.nodes.contains(&at)),
            }
        };
        let steps_of = |stage: &Stage| -> Vec<_> {
            stage.nodes.iter().copied().filter(|&at| !is_counter(at)).map(step).collect()
        };
        let stages = stages.iter().map(steps_of).filter(|steps| !steps.is_empty());
        Self { stages: stages.collect(), tiles: tiles.collect() }
    }
}

impl PlannedStep {
    fn line(&self) -> String {
        let mut notes = self.conditions.clone();
        notes.extend(self.exclusive.then(|| "exclusive".to_owned()));
        notes.extend(self.inserted.then(|| "inserted".to_owned()));
        let mut line = self.name.clone();
        if !notes.is_empty() {
            line += &format!(" [{}]", notes.join(", "));
        }
        if let Some((other, reason)) = &self.waits_for {
            line += &format!("  (waits for {other}: {reason})");
        }
        line
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, stage) in (1..).zip(&self.stages) {
            writeln!(f, "stage {number}")?;
            let steps_in = |tiles| stage.iter().filter(move |step| step.tiles == tiles);
            steps_in(None).try_for_each(|step| writeln!(f, "  {}", step.line()))?;
            for (at, tiles) in self.tiles.iter().enumerate() {
                if steps_in(Some(at)).next().is_none() {
                    continue;
                }
                let order = if tiles.in_order { " [in order]" } else { "" };
                writeln!(f, "  tiles of {}{order}", tiles.archetypes.join(", "))?;
                steps_in(Some(at)).try_for_each(|step| writeln!(f, "    {}", step.line()))?;
                if let Some((step, reason)) = &tiles.ended_by {
                    writeln!(f, "    (ended by {step}: {reason})")?;
                }
            }
        }
        Ok(())
    }
}
