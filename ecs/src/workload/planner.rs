//! Inserting the steps that keep a world in shape, and sorting all steps into stages.

use std::iter;
use std::sync::Arc;

use super::conflict::{self, Order};
use super::node::{Action, Node};
use super::stage::Stage;
use crate::names::access::{Access, Mode, Part};
use crate::names::label::TypeLabel;
use crate::world::{DeathPlan, Dying, Layout, Registry};

/// A derived resource that is up to date, provided that `gate` is open.
struct Fresh {
    resource: TypeLabel,
    sources: Vec<Access>,
    gate: Option<usize>,
}

pub(super) struct Planner<W: Layout> {
    registry: Registry<W>,
    nodes: Vec<Node<W>>,
    footprints: Vec<Vec<Access>>,
    fresh: Vec<Fresh>,
}

impl<W: Layout> Planner<W> {
    pub(super) fn plan(declared: Vec<Node<W>>) -> (Vec<Node<W>>, Vec<Stage>) {
        let registry = Registry::new();
        let mut planner =
            Self { registry, nodes: Vec::new(), footprints: Vec::new(), fresh: Vec::new() };
        planner.insert_steps(declared);
        let stages = planner.assign_stages();
        (planner.nodes, stages)
    }

    fn insert_steps(&mut self, declared: Vec<Node<W>>) {
        let grouped: Vec<(usize, Option<usize>)> = (0..self.registry.tables.len())
            .filter(|&table| !self.registry.tables[table].groups.is_empty())
            .map(|table| (table, declared.iter().rposition(|node| self.can_scatter(node, table))))
            .collect();
        for &(table, last_change) in &grouped {
            self.push_regroup(table, last_change.is_none());
        }

        // The gates around the current node, each with the last declared node that it covers.
        let mut gates: Vec<(usize, usize)> = Vec::new();
        for (position, node) in declared.into_iter().enumerate() {
            gates.retain(|&(_, last)| last >= position);
            let gate = gates.last().map(|&(gate, _)| gate);
            self.push_prerequisites(&node, gate);
            if node.info.covers > 0 {
                gates.push((self.nodes.len(), position + node.info.covers));
            }
            self.push(node, gate, false);
            for &(table, _) in grouped.iter().filter(|(_, last)| *last == Some(position)) {
                self.push_regroup(table, true);
            }
        }

        self.push_upkeep("cleanup".to_owned(), |world| W::state_mut(world).cleanup_after_run());
    }

    /// Whether a node can change which slots are in one of a table's groups.
    fn can_scatter(&self, node: &Node<W>, table: usize) -> bool {
        let entry = &self.registry.tables[table];
        let members = entry.groups.iter().flatten().map(|&at| entry.subscriptions[at].record.label);
        let label = entry.record.label;
        let changes: Vec<Access> = (members.map(|it| Access::members(Mode::Write, label, it)))
            .chain([Access::new(Mode::Deferred, Part::Rows, label)])
            .collect();
        let is_change = |a: &Access| changes.iter().any(|b| a.mode == b.mode && a.overlaps(b));
        node.is_opaque() || conflict::footprint(node, &self.registry).iter().any(is_change)
    }

    fn push(&mut self, mut node: Node<W>, gate: Option<usize>, inserted: bool) {
        let info = &mut node.info;
        (info.gate, info.inserted) = (gate, inserted);
        info.dying =
            DeathPlan::of(&info.accesses, &self.registry).map(|plan| Arc::new(Dying::new(plan)));
        let borrows =
            |label| info.accesses.iter().any(|it| it.part == Part::Resource && it.owner == label);
        info.has_rosters = self.registry.rosters.iter().any(|roster| borrows(roster.label));

        let footprint = conflict::footprint(&node, &self.registry);
        self.fresh.retain(|fresh| {
            let order = conflict::order_of_accesses(&footprint, &fresh.sources);
            !node.is_opaque() && !matches!(order, Order::After(_))
        });
        self.nodes.push(node);
        self.footprints.push(footprint);
    }

    fn push_upkeep(&mut self, name: String, work: impl Fn(&mut W) + Send + 'static) {
        let action = Action::Exclusive(Box::new(move |world| {
            work(world);
            Ok(true)
        }));
        self.push(Node::new(name, action, Vec::new()), None, true);
    }

    fn push_regroup(&mut self, table: usize, counts_run: bool) {
        let name = format!("regroup {}", self.registry.tables[table].record.label.name());
        self.push_upkeep(name, move |world| {
            W::state_mut(world).regroup_if_it_pays(table, counts_run)
        });
    }

    fn push_prerequisites(&mut self, reader: &Node<W>, gate: Option<usize>) {
        let Action::System(system) = &reader.action else { return };
        let mut prerequisites = Vec::new();
        system.prerequisites(&mut prerequisites);
        for needed in prerequisites {
            let around =
                iter::successors(Some(gate), |gate| gate.map(|at| self.nodes[at].info.gate));
            let serves = |fresh: &Fresh| around.clone().any(|gate| gate == fresh.gate);
            if self.fresh.iter().any(|fresh| fresh.resource == needed.resource && serves(fresh)) {
                continue;
            }
            let node =
                Node::system(format!("rebuild {}", needed.resource.name()), (needed.rebuild)());
            let sources = node.info.accesses.clone();
            self.push(node, gate, true);
            let sources = sources.into_iter().map(|access| Access { mode: Mode::Read, ..access });
            self.fresh.push(Fresh { resource: needed.resource, sources: sources.collect(), gate });
        }
    }

    /// Puts each node into the earliest stage that keeps the meaning of the declared order.
    fn assign_stages(&mut self) -> Vec<Stage> {
        let mut stage_of: Vec<usize> = Vec::new();
        let mut stages: Vec<Stage> = Vec::new();
        for later in 0..self.nodes.len() {
            let with_footprint = |at: usize| (&self.nodes[at], self.footprints[at].as_slice());
            let (mut stage, mut cause) = (0, None);
            for (earlier, &its_stage) in stage_of.iter().enumerate() {
                let is_gate = self.nodes[later].info.gate == Some(earlier);
                match conflict::order(with_footprint(earlier), with_footprint(later), is_gate) {
                    Order::After(reason) if its_stage + 1 >= stage => {
                        (stage, cause) = (its_stage + 1, Some((earlier, reason)));
                    }
                    Order::NotBefore(reason) if its_stage > stage => {
                        (stage, cause) = (its_stage, Some((earlier, reason)));
                    }
                    _ => {}
                }
            }
            self.nodes[later].info.waits_for =
                cause.and_then(|(at, reason)| Some((at, reason.describe()?)));
            stage_of.push(stage);
            stages.resize_with(stages.len().max(stage + 1), Stage::default);
            stages[stage].nodes.push(later);
        }
        stages
    }
}
