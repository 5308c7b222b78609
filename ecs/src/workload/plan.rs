//! A workload's plan, for people and tests.

use std::{fmt, iter};

use super::node::{Node, gates};
use super::stage::Stage;
use crate::world::Layout;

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
}

impl Plan {
    pub(super) fn new<W: Layout>(nodes: &[Node<W>], stages: &[Stage]) -> Self {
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
                name: info.name.clone(),
                inserted: info.inserted,
                exclusive: info.is_exclusive,
                conditions: gates(nodes, at).map(condition).collect(),
                waits_for: waits_for
                    .map(|(other, why)| (nodes[*other].info.name.clone(), why.clone())),
            }
        };
        let steps_of = |stage: &Stage| -> Vec<_> {
            stage.nodes.iter().copied().filter(|&at| !is_counter(at)).map(step).collect()
        };
        Self { stages: stages.iter().map(steps_of).filter(|steps| !steps.is_empty()).collect() }
    }
}

impl PlannedStep {
    fn title(&self) -> String {
        let mut notes = self.conditions.clone();
        notes.extend(self.exclusive.then(|| "exclusive".to_owned()));
        notes.extend(self.inserted.then(|| "inserted".to_owned()));
        if notes.is_empty() {
            self.name.clone()
        } else {
            format!("{} [{}]", self.name, notes.join(", "))
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, stage) in (1..).zip(&self.stages) {
            writeln!(f, "stage {number}")?;
            for step in stage {
                write!(f, "  {}", step.title())?;
                if let Some((other, reason)) = &step.waits_for {
                    write!(f, "  (waits for {other}: {reason})")?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
