//! Which steps must keep their declared order, and why.

use std::ops::Deref;

use fixedbitset::FixedBitSet;

use super::node::Info;
use crate::names::access::{Access, Conflict, Mode, Part};
use crate::names::label::TypeLabel;
use crate::world::{DeathPlan, ErasedRegistry, Subject};

/// How a step must be placed against an earlier one.
pub(super) enum Order<'a> {
    Free,
    /// The two steps may share a stage, since effects are committed in declared order.
    NotBefore(Reason<&'a Access>),
    After(Reason<&'a Access>),
}

#[derive(Clone, Copy)]
pub(super) enum Reason<A> {
    Exclusive,
    Fallible,
    Condition,
    Conflict { earlier: A },
}

impl Reason<&Access> {
    /// For a step to keep, until its plan is printed. The plan marks an exclusive step itself.
    pub(super) fn kept(self) -> Option<Reason<Box<Access>>> {
        Some(match self {
            Self::Exclusive => return None,
            Self::Fallible => Reason::Fallible,
            Self::Condition => Reason::Condition,
            Self::Conflict { earlier } => Reason::Conflict { earlier: Box::new(*earlier) },
        })
    }
}

impl<A: Deref<Target = Access>> Reason<A> {
    /// Without the name of the earlier step, that is "it".
    pub(super) fn describe(&self, earlier: Option<&str>) -> Option<String> {
        let (it, its) =
            earlier.map_or(("it", "its".to_owned()), |name| (name, format!("{name}'s")));
        Some(match self {
            // The plan marks such a step itself.
            Self::Exclusive => return None,
            Self::Fallible => "one of them can fail".to_owned(),
            Self::Condition => "it is the condition".to_owned(),
            Self::Conflict { earlier } => {
                let name = earlier.name();
                match (earlier.mode, earlier.part) {
                    (Mode::Read, _) => format!("{it} reads {name}"),
                    (_, Part::Rows | Part::Births | Part::Deaths) => {
                        format!("{its} spawns or despawns affect {name}")
                    }
                    (_, Part::Hook) => format!("both take {}", earlier.hook_name()),
                    (_, Part::Clock) => "both write tracked columns".to_owned(),
                    (_, Part::Events) => format!("{it} sends {name}"),
                    _ => format!("{it} writes {name}"),
                }
            }
        })
    }
}

/// A step's declared accesses, and the further accesses that they imply in this world.
pub(super) fn footprint(info: &Info, registry: &ErasedRegistry) -> Vec<Access> {
    // Ticks follow the declared order, whatever the stages are.
    let clock = Access::new(Mode::Deferred, Part::Clock, TypeLabel::of::<()>());
    let ticks = info.accesses.iter().any(|access| takes_ticks(access, registry));
    let mut all = [ticks.then_some(clock).as_slice(), &info.accesses].concat();
    for access in &info.accesses {
        match (access.mode, access.part) {
            (Mode::Deferred, Part::Rows) => {
                let tables = linked_tables(registry, registry.table(access.owner));
                let labels = tables.into_iter().skip(1).map(|at| registry.tables[at].record.label);
                all.extend(labels.map(|owner| Access { owner, ..*access }));
            }
            // The world sends lifecycle events as it commits changes to their subject.
            (_, Part::Events) => {
                let subjects = registry
                    .queue(access.owner)
                    .map_or(&[][..], |at| &registry.queues[at].subjects);
                for Subject { tables, subscription } in subjects {
                    for table in tables.iter().map(|&at| registry.tables[at].record.label) {
                        all.push(Access::new(Mode::Read, Part::Rows, table));
                        all.extend(subscription.map(|it| Access::members(Mode::Read, table, it)));
                    }
                }
            }
            (_, Part::Newborns) => all.push(Access::new(Mode::Read, Part::Births, access.owner)),
            // Writers do not declare that they count their writes.
            (Mode::Read, Part::Watch) if access.column.is_empty() => {
                all.push(Access::new(Mode::Read, Part::Resource, access.owner))
            }
            // An entry adds and removes payloads, and with them their links and ticks.
            (Mode::Read, Part::Watch) => {
                all.extend(
                    access.subscription.map(|it| Access::members(Mode::Read, access.owner, it)),
                );
            }
            // Setting a link looks at the ids that a spawner is handing out.
            (Mode::Write, Part::Values | Part::Members) => {
                let columns =
                    &registry.columns[registry.columns_of(access.owner, access.subscription)];
                let written = columns
                    .iter()
                    .filter(|it| access.part == Part::Members || it.info.name == access.column);
                let targets = written
                    .flat_map(|it| it.at.targets)
                    .map(|&at| registry.tables[at].record.label);
                all.extend(targets.map(|target| Access::new(Mode::Read, Part::Births, target)));
            }
            // Adding a pair looks at the same ids.
            (Mode::Write, Part::Pairs) => {
                let relation = registry.relations.iter().filter(|it| it.label == access.owner);
                let ends = relation
                    .flat_map(|it| it.ends)
                    .flatten()
                    .map(|&at| registry.tables[at].record.label);
                all.extend(ends.map(|end| Access::new(Mode::Read, Part::Births, end)));
            }
            _ => {}
        }
    }
    if let Some(plan) = DeathPlan::of(&info.accesses, registry) {
        for link in plan.cascades() {
            let column = registry.access_to(link.number);
            all.push(Access { part: Part::Watch, ..column });
            all.extend(column.subscription.map(|it| Access::members(Mode::Read, column.owner, it)));
        }
        let rosters = plan.rosters().iter().map(|&at| registry.rosters[at].label);
        all.extend(rosters.map(|label| Access::new(Mode::Write, Part::Resource, label)));
    }
    all.extend(shared_effects(&all, registry));
    all
}

/// The parts that commits to different tables all change, so that such commits keep their declared order:
/// the pairs and the rosters' entries that deaths remove, and the lifecycle events of a family or a relation.
fn shared_effects(accesses: &[Access], registry: &ErasedRegistry) -> Vec<Access> {
    let changes = |tables: &[usize], subscription: Option<TypeLabel>| {
        tables.iter().map(|&at| registry.tables[at].record.label).any(|table| {
            let rows = Access::new(Mode::Deferred, Part::Rows, table);
            let members = subscription.map(|it| Access::members(Mode::Write, table, it));
            let mut changes = members.iter().chain([&rows]);
            changes.any(|change| {
                accesses.iter().any(|it| it.mode == change.mode && it.overlaps(change))
            })
        })
    };
    let relations = (registry.relations.iter())
        .filter(|it| it.ends.iter().any(|&tables| changes(tables, None)))
        .map(|it| Access::new(Mode::Deferred, Part::Pairs, it.label));
    let queues = (registry.queues.iter())
        .filter(|it| {
            it.subjects.iter().any(|it| it.tables.len() > 1 && changes(it.tables, it.subscription))
        })
        .map(|it| Access::new(Mode::Deferred, Part::Events, it.value.label));
    let rosters = (registry.rosters.iter())
        .filter(|it| changes(&it.tables, None))
        .map(|it| Access::new(Mode::Deferred, Part::Resource, it.label));
    relations.chain(rosters).chain(queues).collect()
}

/// Whether an access can write a tracked column.
fn takes_ticks(access: &Access, registry: &ErasedRegistry) -> bool {
    let columns = match (access.mode, access.part) {
        (Mode::Write, Part::Births) => registry.tables[registry.table(access.owner)].columns(),
        (Mode::Write, Part::Values | Part::Members) => {
            registry.columns_of(access.owner, access.subscription)
        }
        _ => return false,
    };
    let is_written = |name| access.column.is_empty() || access.column == name;
    registry.columns[columns].iter().any(|it| it.info.tracked && is_written(it.info.name))
}

/// `table`, then all that links connect it with, either way. A despawn can break their links or
/// cascade into them, and a spawn looks up its links in them.
fn linked_tables(registry: &ErasedRegistry, table: usize) -> Vec<usize> {
    let mut seen = FixedBitSet::with_capacity(registry.tables.len());
    seen.insert(table);
    let (mut found, mut next) = (vec![table], 0);
    while let Some(&known) = found.get(next) {
        let links = registry
            .columns
            .iter()
            .flat_map(|it| it.at.targets.iter().map(|&target| [it.at.table, target]));
        let linked: FixedBitSet = links.filter(|ends| ends.contains(&known)).flatten().collect();
        found.extend(linked.ones().filter(|&other| !seen.put(other)));
        next += 1;
    }
    found
}

pub(super) fn order_of_accesses<'a>(earlier: &'a [Access], later: &[Access]) -> Order<'a> {
    let mut order = Order::Free;
    for first in earlier {
        for second in later {
            let reason = Reason::Conflict { earlier: first };
            match first.conflict(second) {
                Conflict::Apart | Conflict::Shared => {}
                Conflict::CommitsLater => order = Order::NotBefore(reason),
                Conflict::SeesCommit | Conflict::Aliased => return Order::After(reason),
            }
        }
    }
    order
}

/// `is_gate` says whether `earlier` is the gate of `later`.
pub(super) fn order<'a>(
    (earlier, its_footprint): (&Info, &'a [Access]),
    (later, our_footprint): (&Info, &[Access]),
    is_gate: bool,
) -> Order<'a> {
    let by_accesses = order_of_accesses(its_footprint, our_footprint);
    if matches!(by_accesses, Order::After(_)) {
        by_accesses
    } else if earlier.is_exclusive || later.is_exclusive {
        Order::After(Reason::Exclusive)
    } else if is_gate && !earlier.is_every {
        Order::After(Reason::Condition)
    } else if earlier.fallible {
        // An error stops the run exactly there: all before it has run, and nothing after it.
        Order::After(Reason::Fallible)
    } else if is_gate {
        Order::NotBefore(Reason::Condition)
    } else if later.fallible {
        Order::NotBefore(Reason::Fallible)
    } else {
        by_accesses
    }
}
