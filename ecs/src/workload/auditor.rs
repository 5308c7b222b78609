//! Making an audit from a workload's accesses and a world's contents.

use std::iter;

use super::audit::{Audit, ColumnAudit, Finding, SystemAudit};
use super::node::{Action, Node, gates};
use crate::names::access::{Access, Mode, Part};
use crate::world::{Layout, State};

const NEARLY_EVERYONE_PERCENT: usize = 95;
const MIN_POPULATION: usize = 100;
const MIN_SCATTERED_ROWS: usize = 1000;
const MIN_MEAN_RUN: usize = 8;

struct AuditedSystem<'a> {
    name: &'a str,
    accesses: &'a [Access],
    every_tick: bool,
}

/// One query over one table. Subscriptions are positions, rising.
struct Loop<'a> {
    system: &'a AuditedSystem<'a>,
    table: usize,
    with: Vec<usize>,
    without: Vec<usize>,
    has_columns: bool,
}

impl AuditedSystem<'_> {
    /// Whether it writes the column, or `None` if it does not touch it.
    fn writes(&self, column: &Access) -> Option<bool> {
        let watch = Access { part: Part::Watch, ..*column };
        // An entry can write every column of its payload.
        let members = Access { part: Part::Members, column: "", ..*column };
        let touches = |it: &&Access| {
            it.overlaps(column)
                || it.overlaps(&watch)
                || it.mode == Mode::Write && it.overlaps(&members)
        };
        self.accesses.iter().filter(touches).map(|access| access.mode != Mode::Read).max()
    }
}

pub(super) fn audit<W: Layout>(nodes: &[Node<W>], state: &State<W>) -> Audit {
    let systems: Vec<_> = (nodes.iter().enumerate())
        .filter(|(_, node)| matches!(node.action, Action::System(_) | Action::Tiled(_)))
        .map(|(at, Node { info, .. })| {
            let every_tick =
                gates(nodes, at).all(|gate| matches!(nodes[gate].action, Action::Every(1)));
            AuditedSystem { name: &info.name, accesses: &info.accesses, every_tick }
        })
        .collect();
    let unseen = nodes.iter().filter(|node| node.info.is_opaque() && !node.info.inserted);
    let unseen = unseen.map(|node| node.info.name.to_string()).collect();
    let mut audit =
        Audit { columns: Vec::new(), systems: Vec::new(), unseen, findings: Vec::new() };

    audit_columns(&mut audit, &systems, state);
    let loops: Vec<_> = systems.iter().flat_map(|system| loops_of(system, state)).collect();
    for table in 0..state.tables.len() {
        let loops: Vec<_> = loops.iter().filter(|each| each.table == table).collect();
        audit_sets(&mut audit.findings, table, &loops, state);
    }
    // Several instances of one system would say the same.
    let mut said = Vec::new();
    audit.findings.retain(|finding| {
        let is_new = !said.contains(finding);
        said.push(finding.clone());
        is_new
    });
    audit
}

fn audit_columns<W: Layout>(audit: &mut Audit, systems: &[AuditedSystem], state: &State<W>) {
    let mut bytes_per_row = vec![None; systems.len()];
    for field in &state.registry.columns {
        let access = state.registry.access_to(field.at.number);
        let (name, cold, bytes) = (access.name(), field.info.cold, field.bytes);
        let mut column =
            ColumnAudit { name, cold, bytes, readers: Vec::new(), writers: Vec::new() };
        for (system, total) in systems.iter().zip(&mut bytes_per_row) {
            let Some(writes) = system.writes(&access) else { continue };
            if writes { &mut column.writers } else { &mut column.readers }
                .push(system.name.to_owned());
            *total.get_or_insert(0) += bytes;
            if cold && system.every_tick {
                let (column, system) = (column.name.clone(), system.name.to_owned());
                audit.findings.push(Finding::ColdColumnIsHot { column, system });
            }
        }
        // The world itself reads a link that cascades.
        if !cold && !field.info.cascade && column.readers.is_empty() && column.writers.is_empty() {
            audit.findings.push(Finding::HotColumnIsUnread { column: column.name.clone() });
        }
        audit.columns.push(column);
    }
    audit.systems.extend(systems.iter().zip(bytes_per_row).filter_map(|(system, bytes)| {
        Some(SystemAudit {
            name: system.name.to_owned(),
            every_tick: system.every_tick,
            bytes_per_row: bytes?,
        })
    }));
}

/// A query's accesses begin with its table's rows.
fn loops_of<'a, W: Layout>(system: &'a AuditedSystem<'a>, state: &State<W>) -> Vec<Loop<'a>> {
    let queries = system.accesses.chunk_by(|_, next| next.part != Part::Rows);
    let of_query = |accesses: &[Access]| {
        let table = state.registry.table(accesses[0].owner);
        let filtered = |wanted| {
            let is_filter = |label| {
                accesses
                    .iter()
                    .any(|it| it.subscription == Some(label) && it.filter == Some(wanted))
            };
            let subscriptions = state.registry.tables[table].subscriptions.iter().enumerate();
            subscriptions
                .filter(|(_, entry)| is_filter(entry.record.label))
                .map(|(at, _)| at)
                .collect()
        };
        let has_columns = accesses.iter().any(|access| access.part == Part::Values);
        Loop { system, table, with: filtered(true), without: filtered(false), has_columns }
    };
    queries.filter(|accesses| accesses[0].part == Part::Rows).map(of_query).collect()
}

fn audit_sets<W: Layout>(
    findings: &mut Vec<Finding>,
    table: usize,
    loops: &[&Loop],
    state: &State<W>,
) {
    let (entry, population) =
        (&state.registry.tables[table], state.tables[table].rows.live_count());
    let archetype = entry.record.label.name();
    let declared = |group: &[usize]| format!("{archetype}: {}", entry.group_name(group));

    for position in 0..entry.subscriptions.len() {
        let (members, _) = state.tables[table].count_runs(&[position], &[]);
        if population >= MIN_POPULATION && 100 * members >= NEARLY_EVERYONE_PERCENT * population {
            let subscription = format!("{archetype}({})", entry.group_name(&[position]));
            findings.push(Finding::NearlyEveryone { subscription });
        }
    }

    for each in loops.iter().filter(|each| each.system.every_tick && each.has_columns) {
        // A group for all that it requires, and one for each subscription that it excludes.
        let needed = iter::once(&each.with[..])
            .filter(|with| !with.is_empty())
            .chain(each.without.chunks(1));
        let is_declared = |needed: &[usize]| {
            entry.groups.iter().any(|group| {
                group.len() == needed.len() && needed.iter().all(|it| group.contains(it))
            }) || needed.iter().all(|&it| entry.groups.contains(&vec![it]))
        };
        let (rows, runs) = state.tables[table].count_runs(&each.with, &each.without);
        if rows >= MIN_SCATTERED_ROWS && rows < MIN_MEAN_RUN * runs {
            findings.extend(needed.filter(|group| !is_declared(group)).map(|group| {
                Finding::ScatteredLoop {
                    system: each.system.name.to_owned(),
                    group: declared(group),
                }
            }));
        }
    }

    for group in &entry.groups {
        let serves = |each: &&Loop| {
            group.iter().all(|it| each.with.contains(it))
                || matches!(group[..], [only] if each.without.contains(&only))
        };
        if !loops.iter().any(serves) {
            findings.push(Finding::UnusedGroup { group: declared(group) });
        }
    }
}
