//! Inserting the steps that keep a world in shape, and sorting all steps into stages.

use std::iter;
use std::sync::Arc;

use super::conflict::{self, Order};
use super::node::{Action, Info, Node, Status, infos};
use super::stage::Stage;
use super::tiles::Planned;
use crate::names::access::{Access, Mode, Part};
use crate::names::label::TypeLabel;
use crate::world::{DeathPlan, Dying, ErasedRegistry, Layout, TurnPlan};

/// Returns the declared nodes with the inserted ones, and their stages. The decisions are the
/// [`Planner`]'s, which is not generic; this keeps the actions in step with its list.
pub(super) fn plan<W: Layout>(
    mut declared: Vec<Node<W>>,
    registry: &ErasedRegistry,
) -> (Vec<Node<W>>, Vec<Stage>) {
    let grouped = grouped_tables(&infos(&mut declared), registry);
    let steps = declared.len() + 2 * grouped.len() + 1;
    let (mut planner, mut actions) = (Planner::new(registry, steps), Vec::with_capacity(steps));
    let regroup = |table, counts_run| {
        upkeep(move |world| W::state_mut(world).regroup_if_it_pays(table, counts_run))
    };
    for &(table, last_change) in &grouped {
        planner.push_regroup(table);
        actions.push(regroup(table, last_change.is_none()));
    }
    for (position, Node { mut action, info, status }) in declared.into_iter().enumerate() {
        let (gate, mut prerequisites) = (planner.gate_around(position), Vec::new());
        if let Some(system) = action.borrower() {
            system.prerequisites(&mut prerequisites);
        }
        for needed in &prerequisites {
            if !planner.is_fresh(needed.resource, gate) {
                let system = (needed.rebuild)();
                planner.push_rebuild(needed.resource, system.accesses(), gate);
                actions.push((Action::System(system), Status::default()));
            }
        }
        planner.push_declared(info, position, gate);
        actions.push((action, status));
        for &(table, last_change) in &grouped {
            if last_change == Some(position) {
                planner.push_regroup(table);
                actions.push(regroup(table, true));
            }
        }
    }
    planner.push(Box::new(Info::exclusive("cleanup".into())), None, true);
    actions.push(upkeep(|world| W::state_mut(world).cleanup_after_run()));

    let (stages, mut nodes) = (planner.assign_stages(), Vec::with_capacity(actions.len()));
    for (info, (action, status)) in iter::zip(planner.infos, actions) {
        nodes.push(Node { action, info, status });
    }
    (nodes, stages)
}

fn upkeep<W: Layout>(work: impl Fn(&mut W) + Send + 'static) -> (Action<W>, Status) {
    let action = Action::Exclusive(Box::new(move |world| {
        work(world);
        Ok(true)
    }));
    (action, Status::default())
}

/// The tables that have groups, each with the declared step that its regroup follows: the last that can
/// scatter them, or a later system for one entity that writes to the table, whose tiles a regroup would end.
fn grouped_tables(
    declared: &[&mut Info],
    registry: &ErasedRegistry,
) -> Vec<(usize, Option<usize>)> {
    let last_step = |table: usize| {
        let scatters = declared.iter().rposition(|info| can_scatter(info, table, registry))?;
        let label = registry.tables[table].record.label;
        let writes = |it: &Access| it.is_own_row && it.mode == Mode::Write && it.owner == label;
        declared.iter().rposition(|info| info.accesses.iter().any(writes)).max(Some(scatters))
    };
    (0..registry.tables.len())
        .filter(|&table| !registry.tables[table].groups.is_empty())
        .map(|table| (table, last_step(table)))
        .collect()
}

/// Whether a step can change which slots are in one of a table's groups.
fn can_scatter(info: &Info, table: usize, registry: &ErasedRegistry) -> bool {
    let entry = &registry.tables[table];
    let members = entry.groups.iter().flatten().map(|&at| entry.subscriptions[at].record.label);
    let label = entry.record.label;
    let changes: Vec<Access> = (members.map(|it| Access::members(Mode::Write, label, it)))
        .chain([Access::new(Mode::Deferred, Part::Rows, label)])
        .collect();
    let is_change = |a: &Access| changes.iter().any(|b| a.mode == b.mode && a.overlaps(b));
    info.is_opaque() || conflict::footprint(info, registry).iter().any(is_change)
}

/// A derived resource that is up to date, provided that `gate` is open.
struct Fresh {
    resource: TypeLabel,
    sources: Vec<Access>,
    gate: Option<usize>,
}

struct Planner<'r> {
    registry: &'r ErasedRegistry,
    #[expect(clippy::vec_box, reason = "the boxes come from the nodes, and go back")]
    infos: Vec<Box<Info>>,
    footprints: Vec<Vec<Access>>,
    fresh: Vec<Fresh>,
    /// The gates around the latest declared step, each with the last declared step that it covers.
    gates: Vec<(usize, usize)>,
}

impl<'r> Planner<'r> {
    fn new(registry: &'r ErasedRegistry, steps: usize) -> Self {
        let (infos, footprints) = (Vec::with_capacity(steps), Vec::with_capacity(steps));
        let (fresh, gates) = Default::default();
        Self { registry, infos, footprints, fresh, gates }
    }

    /// The innermost gate around the next declared step.
    fn gate_around(&mut self, position: usize) -> Option<usize> {
        self.gates.retain(|&(_, last)| last >= position);
        self.gates.last().map(|&(gate, _)| gate)
    }

    fn push_declared(&mut self, info: Box<Info>, position: usize, gate: Option<usize>) {
        if info.covers > 0 {
            self.gates.push((self.infos.len(), position + info.covers));
        }
        self.push(info, gate, false);
    }

    fn push(&mut self, mut info: Box<Info>, gate: Option<usize>, inserted: bool) {
        (info.gate, info.inserted) = (gate, inserted);
        info.dying =
            DeathPlan::of(&info.accesses, self.registry).map(|plan| Arc::new(Dying::new(plan)));
        let dying = info.dying.as_deref();
        info.turn_plan = TurnPlan::of(&info.accesses, dying, self.registry).map(Box::new);
        let borrows =
            |label| info.accesses.iter().any(|it| it.part == Part::Resource && it.owner == label);
        info.has_rosters = self.registry.rosters.iter().any(|roster| borrows(roster.label));
        let written = self.registry.rosters.iter().filter(|roster| {
            let write = Access::new(Mode::Write, Part::Resource, roster.label);
            roster.takes_any_id
                && info.accesses.iter().any(|it| it.mode == Mode::Write && it.overlaps(&write))
        });
        info.written_rosters = written.map(|roster| roster.label).collect();
        info.prepares |= info.turn_plan.is_some();
        info.commits |= !info.written_rosters.is_empty() || info.turn_plan.is_some();

        let footprint = conflict::footprint(&info, self.registry);
        self.fresh.retain(|fresh| {
            let order = conflict::order_of_accesses(&footprint, &fresh.sources);
            !info.is_opaque() && !matches!(order, Order::After(_))
        });
        self.infos.push(info);
        self.footprints.push(footprint);
    }

    fn push_regroup(&mut self, table: usize) {
        let name = format!("regroup {}", self.registry.tables[table].record.label.name());
        self.push(Box::new(Info::exclusive(name.into())), None, true);
    }

    /// Whether a derived resource is up to date whenever a step inside `gate` runs.
    fn is_fresh(&self, resource: TypeLabel, gate: Option<usize>) -> bool {
        let around = iter::successors(Some(gate), |gate| gate.map(|at| self.infos[at].gate));
        let serves = |fresh: &Fresh| around.clone().any(|gate| gate == fresh.gate);
        self.fresh.iter().any(|fresh| fresh.resource == resource && serves(fresh))
    }

    fn push_rebuild(&mut self, resource: TypeLabel, accesses: Vec<Access>, gate: Option<usize>) {
        let sources =
            accesses.iter().map(|&access| Access { mode: Mode::Read, ..access }).collect();
        self.push(
            Box::new(Info::new(format!("rebuild {}", resource.name()).into(), accesses)),
            gate,
            true,
        );
        self.fresh.push(Fresh { resource, sources, gate });
    }

    /// Puts each step, or each run of tiles, into the earliest stage that keeps the meaning of the
    /// declared order.
    fn assign_stages(&mut self) -> Vec<Stage> {
        let planned =
            Planned { infos: &self.infos, footprints: &self.footprints, registry: self.registry };
        let with_footprint = |at: usize| (&*self.infos[at], self.footprints[at].as_slice());
        let mut stage_of = vec![None; self.infos.len()];
        let (mut stages, mut waits) = (Vec::<Stage>::with_capacity(self.infos.len()), Vec::new());
        for unit in planned.units() {
            let (mut stage, mut cause) = (0, None);
            for &later in &unit.nodes {
                for (earlier, &its_stage) in stage_of[..later].iter().enumerate() {
                    let Some(its_stage) = its_stage else { continue };
                    let is_gate = self.infos[later].gate == Some(earlier);
                    match conflict::order(with_footprint(earlier), with_footprint(later), is_gate) {
                        Order::After(reason) if its_stage + 1 >= stage => {
                            (stage, cause) = (its_stage + 1, Some((later, earlier, reason)));
                        }
                        Order::NotBefore(reason) if its_stage > stage => {
                            (stage, cause) = (its_stage, Some((later, earlier, reason)));
                        }
                        _ => {}
                    }
                }
            }
            waits.extend(cause);
            unit.nodes.iter().for_each(|&at| stage_of[at] = Some(stage));
            stages.resize_with(stages.len().max(stage + 1), Stage::default);
            stages[stage].nodes.extend(&unit.nodes);
            if self.infos[unit.nodes[0]].is_tiled {
                stages[stage].runs.push(planned.tile_run(unit));
            }
        }
        for (later, earlier, reason) in waits {
            self.infos[later].waits_for = reason.kept().map(|why| (earlier, why));
        }
        stages.iter_mut().for_each(|stage| stage.nodes.sort_unstable());
        stages
    }
}
