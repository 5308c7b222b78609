//! Which systems for one entity share their tiles.
//!
//! A run of tiles must give what its systems would give in turn. So all that one of them does and a later
//! one sees must lie in the entity's own row, and be there at once.

use fixedbitset::FixedBitSet;

use super::prefetch::{MAX_VALUE, Prefetcher};
use super::run::{TileRun, WrittenColumn};
use super::schedule::Grain;
use crate::names::access::{Access, Mode, Part};
use crate::workload::conflict::{self, Order, Reason};
use crate::workload::node::Info;
use crate::world::ErasedRegistry;

/// The steps of a workload, each with its footprint.
pub(in crate::workload) struct Planned<'a> {
    pub(in crate::workload) infos: &'a [Box<Info>],
    pub(in crate::workload) footprints: &'a [Vec<Access>],
    pub(in crate::workload) registry: &'a ErasedRegistry,
}

/// A step, or the systems of a run of tiles. A unit goes into one stage.
pub(in crate::workload) struct Unit {
    pub(in crate::workload) nodes: Vec<usize>,
    /// For a run: the later step that could not join it, and why.
    pub(in crate::workload) ended_by: Option<(usize, String)>,
}

impl Planned<'_> {
    /// All steps, in an order that means what the declared one does. A run stands where its last system
    /// does, so the steps in between must be free of its earlier systems.
    pub(in crate::workload) fn units(&self) -> Vec<Unit> {
        let (mut units, mut open) =
            (Vec::<Unit>::with_capacity(self.infos.len()), Vec::<usize>::new());
        for at in 0..self.infos.len() {
            let mut joined = None;
            open.retain(|&run| {
                let Unit { nodes, ended_by } = &mut units[run];
                let is_alike = self.infos[at].is_tiled && self.tables(at).eq(self.tables(nodes[0]));
                let why = nodes.iter().find_map(|&member| match is_alike {
                    true => self.obstacle_to_joining(member, at),
                    false => self.obstacle_to_passing(member, at),
                });
                joined = joined.or((is_alike && why.is_none()).then_some(run));
                *ended_by = why.map(|why| (at, why));
                ended_by.is_none()
            });
            match joined {
                Some(run) => units[run].nodes.push(at),
                None => {
                    open.extend(self.infos[at].is_tiled.then_some(units.len()));
                    units.push(Unit { nodes: vec![at], ended_by: None });
                }
            }
        }
        units.sort_by_key(|unit| unit.nodes.last().copied());
        units
    }

    fn own(&self, at: usize) -> impl Iterator<Item = &Access> + Clone {
        self.infos[at].accesses.iter().filter(|access| access.is_own_row)
    }

    fn tables(&self, at: usize) -> impl Iterator<Item = usize> {
        self.own(at).filter(|it| it.part == Part::Rows).map(|it| self.registry.table(it.owner))
    }

    /// Whether the entities of a system must run one after the other, since each can tell who has died or
    /// been born before its turn.
    fn is_in_order(&self, at: usize) -> bool {
        let Info { answers, dying, .. } = &*self.infos[at];
        *answers || dying.as_ref().is_some_and(|dying| dying.is_logged())
    }

    fn obstacle_to_passing(&self, member: usize, other: usize) -> Option<String> {
        let step = |at: usize| (&*self.infos[at], self.footprints[at].as_slice());
        match conflict::order(step(member), step(other), false) {
            Order::Free => None,
            Order::After(reason) | Order::NotBefore(reason) => Some(self.explain(member, reason)),
        }
    }

    fn explain(&self, member: usize, reason: Reason<&Access>) -> String {
        let why = reason.describe(Some(&self.infos[member].name));
        why.unwrap_or_else(|| "it takes the whole world".to_owned())
    }

    fn obstacle_to_joining(&self, member: usize, later: usize) -> Option<String> {
        if let Some(at) = [member, later].into_iter().find(|&at| self.is_in_order(at)) {
            return Some(format!("{} takes its entities in order", self.infos[at].name));
        }
        if self.infos[member].fallible {
            return Some(self.explain(member, Reason::Fallible));
        }
        let pairs = self.footprints[member]
            .iter()
            .flat_map(|first| self.footprints[later].iter().map(move |second| (first, second)));
        pairs.into_iter().find_map(|(first, second)| {
            if first.is_own_row && second.is_own_row && self.is_settled_apart(first, second) {
                let name = &self.infos[member].name;
                return Some(format!("{name} must first finish with {}", first.name()));
            }
            let is_in_row =
                |it: &Access| it.is_own_row && matches!(it.part, Part::Values | Part::Members);
            match conflict::order_of_accesses(&[*first], &[*second]) {
                Order::After(why) if !(is_in_row(first) && is_in_row(second)) => {
                    Some(self.explain(member, why))
                }
                _ => None,
            }
        })
    }

    /// Whether the world must take note of the first access before the second is made: to give each
    /// write its own tick or event, or to tidy a payload.
    fn is_settled_apart(&self, first: &Access, second: &Access) -> bool {
        if (first.owner, first.subscription) != (second.owner, second.subscription) {
            return false;
        }
        match [first, second].map(|it| (it.mode, it.part)) {
            [(Mode::Deferred, Part::Watch), (Mode::Deferred, Part::Watch)] => {
                first.overlaps(second)
            }
            [(Mode::Write, Part::Members), (Mode::Write, Part::Members)] => self.is_watched(first),
            [(Mode::Write, Part::Members), (_, Part::Values)]
            | [(_, Part::Values), (Mode::Write, Part::Members)] => true,
            _ => false,
        }
    }

    /// Whether a subscription has lifecycle events, or a tracked or indexed payload.
    fn is_watched(&self, &Access { owner, subscription, .. }: &Access) -> bool {
        let (table, columns) =
            (self.registry.table(owner), self.registry.columns_of(owner, subscription));
        let mut subjects = self.registry.queues.iter().flat_map(|queue| &queue.subjects);
        subjects.any(|it| it.subscription == subscription && it.tables.contains(&table))
            || self.registry.columns[columns].iter().any(|column| column.at.watch.is_some())
    }

    pub(in crate::workload) fn tile_run(&self, Unit { nodes, ended_by }: Unit) -> TileRun {
        let mut writes = Vec::new();
        for (nth, &at) in nodes.iter().enumerate() {
            for write in self.own(at).filter(|it| it.mode == Mode::Write) {
                writes.extend(self.registry.written_by(write).map(|number| WrittenColumn {
                    number,
                    filters: self.lasting_filters(&nodes[..nth], at, write),
                }));
            }
        }
        let mut written = FixedBitSet::with_capacity(self.registry.columns.len());
        written.extend(writes.iter().map(|it| it.number));
        TileRun {
            tables: self.tables(nodes[0]).collect(),
            tags: self.registry.tables.iter().map(|table| table.tag).collect(),
            grain: self.grain(&nodes),
            prefetcher: Prefetcher::new(self.streamed_columns(&nodes)),
            nodes,
            ended_by,
            written,
            writes,
            was_heavy: false,
        }
    }

    fn grain(&self, nodes: &[usize]) -> Grain {
        let is_simple = |it: &Access| {
            it.is_own_row
                || it.mode == Mode::Read && matches!(it.part, Part::Resource | Part::Config)
        };
        match nodes.iter().flat_map(|&at| &self.infos[at].accesses).all(is_simple) {
            _ if self.is_in_order(nodes[0]) => Grain::Whole,
            true => Grain::Coarse,
            false => Grain::Fine,
        }
    }

    /// The small columns of the systems that take all rows, or all but some.
    fn streamed_columns(&self, nodes: &[usize]) -> Vec<usize> {
        let takes_most =
            |&&at: &&usize| self.own(at).all(|it| it.filter != Some(true) && !it.cursor);
        let accesses = nodes.iter().filter(takes_most).flat_map(|&at| self.own(at));
        let accesses = accesses.filter(|it| it.part == Part::Values && it.subscription.is_none());
        let is_streamed = |&number: &usize| {
            self.registry.columns[number].bytes <= MAX_VALUE
                && accesses.clone().any(|it| it.overlaps(&self.registry.access_to(number)))
        };
        (0..self.registry.columns.len()).filter(is_streamed).collect()
    }

    /// The filters of a system that no earlier system of its run can change.
    fn lasting_filters(&self, earlier: &[usize], at: usize, write: &Access) -> Vec<(usize, bool)> {
        let subscriptions = &self.registry.tables[self.registry.table(write.owner)].subscriptions;
        let entries = earlier.iter().flat_map(|&at| self.own(at));
        let entries = entries.filter(|it| (it.mode, it.part) == (Mode::Write, Part::Members));
        let filters = self.own(at).filter(|filter| {
            filter.owner == write.owner
                && entries.clone().all(|it| it.subscription != filter.subscription)
        });
        let position = |label| subscriptions.iter().position(|it| it.record.label == label);
        filters.filter_map(|it| Some((position(it.subscription?)?, it.filter?))).collect()
    }
}
