//! Cleanup, regroup and compaction: when they happen, and the pass that they share.

use std::mem;

use fixedbitset::FixedBitSet;

use super::registry::KeyFinder;
use super::state::Scratch;
use super::{HasArchetype, Layout, Prune, State};
use crate::Archetype;
use crate::runtime::unwind::HeldPanic;
use crate::table::{LinkCells, Order, Packing, Remap, Row, Scan, Table};

/// If links point into a table, a workload cleans the table up once there is one dead row for this
/// many rows that the link pass would visit ..
const LINKED_DEAD_SHARE: usize = 256;
/// .. or a dead row has waited this many runs. A link pass costs the same however few rows died.
const LINKED_MAX_WAIT: u32 = 64;
/// Outside workloads, a despawn cleans up once this many rows, and a quarter of all, are dead.
const MIN_DEAD_OUTSIDE: usize = 256;

impl<W: Layout> State<W> {
    /// Moves every column, subscription and link of a table by the planned remap. Destructors run
    /// last, when the world is whole again.
    fn apply_remap(&mut self, table: usize) -> HeldPanic {
        let mut panic = HeldPanic::default();
        let Self { store, registry, scratch: Scratch { remap, link_map, .. }, .. } = self;
        let (number, entry, table) = (table, &registry.tables[table], &mut self.tables[table]);
        if remap.swaps.is_empty() && table.rows.dead_count() == 0 {
            return panic;
        }
        if !entry.linked_from.is_empty() {
            link_map.build(remap, &table.rows);
        }
        registry.each_column(entry.columns(), store, |column| column.swap(remap));
        table.apply(remap);
        for links in entry.linked_from.iter().map(|&column| &registry.columns[column]) {
            let member = links.at.member(number).expect("they link into this table");
            let (packing, len) =
                (Packing::of(links.at.targets.len()), self.tables[links.at.table].rows.len());
            LinkCells::rewrite((links.get_mut)(store), link_map, packing, member, len);
            if let Some(index) = links.at.index_mut(&mut self.tables) {
                index.move_parents(remap, packing, member);
            }
        }
        for relation in &registry.relations {
            relation.follow(store, number, remap);
        }
        registry.each_column(entry.columns(), store, |it| panic.insist(|| it.truncate(remap.len)));
        panic
    }

    #[inline(always)]
    pub(super) fn needs_cleanup(&self, table: usize) -> bool {
        let rows = &self.tables[table].rows;
        rows.dead_count() >= MIN_DEAD_OUTSIDE.max(rows.len() / 4)
            && rows.dead_count() >= self.link_pass_rows(table) / LINKED_DEAD_SHARE
    }

    /// What it costs to rewrite the links into a table, in rows: zero if there are none.
    fn link_pass_rows(&self, table: usize) -> usize {
        let links = self.registry.tables[table].linked_from.iter();
        let tables = links.flat_map(|&link| [table, self.registry.columns[link].at.table]);
        tables.map(|at| self.tables[at].rows.len()).max().unwrap_or(0)
    }

    pub(crate) fn cleanup_table(&mut self, table: usize) -> HeldPanic {
        if self.tables[table].rows.dead_count() == 0 {
            return HeldPanic::default();
        }
        self.scratch.remap.plan_cleanup(&self.tables[table].rows);
        self.apply_remap(table)
    }

    fn each_table(&mut self, mut work: impl FnMut(&mut Self, usize) -> HeldPanic) {
        self.settle();
        let mut panic = HeldPanic::default();
        (0..self.tables.len()).for_each(|table| panic.merge(work(self, table)));
        panic.resume();
    }

    pub(super) fn cleanup(&mut self) {
        self.each_table(Self::cleanup_table);
        self.tidy_payloads();
        self.tidy_link_indexes();
        self.prune_rosters(Prune::OutOfStep).resume();
        self.age_events();
    }

    #[inline]
    pub(crate) fn tidy_payloads(&mut self) {
        if mem::take(&mut self.has_untidy_payloads) {
            let all = 0..self.registry.columns.len();
            self.registry.each_column(all, &mut self.store, |column| column.tidy());
        }
    }

    pub(crate) fn cleanup_after_run(&mut self) {
        self.each_table(|state, table| {
            if let Some(find_keys) = state.registry.tables[table].find_keys {
                return state.sort_window(table, find_keys);
            }
            if state.tables[table].rows.dead_count() == 0 {
                return HeldPanic::default();
            }
            let enough = state.link_pass_rows(table) / LINKED_DEAD_SHARE;
            let Table { rows, order, .. } = &mut state.tables[table];
            order.runs_with_dead += 1;
            let is_due = rows.dead_count() >= enough || order.runs_with_dead >= LINKED_MAX_WAIT;
            if is_due { state.cleanup_table(table) } else { HeldPanic::default() }
        });
        self.tidy_link_indexes();
        self.prune_rosters(Prune::OutOfStep).resume();
        self.age_events();
    }

    /// Sorts the next window of a table that is kept in order, and cleans the table up in the same remap.
    fn sort_window(&mut self, table: usize, find_keys: KeyFinder<W>) -> HeldPanic {
        let is_whole = self.tables[table].order.sweeps == 0;
        let mut panic = if is_whole { self.cleanup_table(table) } else { HeldPanic::default() };
        let (mut window, mut remap) =
            (mem::take(&mut self.scratch.window), mem::take(&mut self.scratch.remap));
        remap.plan_cleanup(&self.tables[table].rows);
        // A user's type of position may panic.
        window.open_on_fillers(&self.tables[table], &self.registry.tables[table].groups, &remap);
        panic.attempt(|| find_keys(self, table, &mut window.rows));
        window.refill(&mut remap);
        window.open(&mut self.tables[table], &self.registry.tables[table].groups);
        panic.attempt(|| find_keys(self, table, &mut window.rows));
        window.plan(is_whole, &mut remap);

        (self.scratch.window, self.scratch.remap) = (window, remap);
        panic.merge(self.apply_remap(table));
        if is_whole {
            // The memory for all rows is too much to keep.
            (self.scratch.window, self.scratch.remap) = Default::default();
        }
        panic
    }

    fn scan_groups(&mut self, table: usize) -> Scan {
        self.tables[table].scan_groups(&self.registry.tables[table].groups)
    }

    /// Applies a remap that leaves the rows in group order.
    fn apply_group_order(&mut self, table: usize) -> HeldPanic {
        let panic = self.apply_remap(table);
        let columns = self.registry.tables[table].columns();
        self.registry.each_column(columns, &mut self.store, |column| column.release_empty_blocks());
        let scan = self.scan_groups(table);
        let Table { rows, order, .. } = &mut self.tables[table];
        order.policy.regrouped(scan, rows.len());
        panic
    }

    pub(super) fn regroup(&mut self) {
        self.each_table(Self::regroup_table);
    }

    pub(super) fn regroup_table(&mut self, table: usize) -> HeldPanic {
        self.put_in_order(table, &FixedBitSet::new())
    }

    pub(super) fn compact(&mut self, table: usize) {
        self.settle();
        self.put_in_order(table, &self.tables[table].idle_rows()).resume();
    }

    fn put_in_order(&mut self, table: usize, idle: &FixedBitSet) -> HeldPanic {
        self.scan_groups(table);
        let Table { rows, order, .. } = &mut self.tables[table];
        order.groups.find_misplaced(rows, idle);
        self.move_misplaced(table)
    }

    fn move_misplaced(&mut self, table: usize) -> HeldPanic {
        let Table { rows, order, .. } = &mut self.tables[table];
        order.groups.plan_regroup(rows, &mut self.scratch.remap);
        self.apply_group_order(table)
    }

    /// The step that the planner inserts. `counts_run` is set only in a workload's last such step
    /// for the table.
    pub(crate) fn regroup_if_it_pays(&mut self, table: usize, counts_run: bool) {
        let (entry, live) = (&self.registry.tables[table], self.tables[table].rows.live_count());
        let linked_rows = self.link_pass_rows(table);
        if self.tables[table].order.policy.after_bulk_spawn(live, linked_rows) {
            return self.regroup_table(table).resume();
        }
        if !counts_run {
            return;
        }
        let scan = self.tables[table].rescan_groups(&entry.groups);
        let Table { rows, order: Order { groups, policy, .. }, .. } = &mut self.tables[table];
        if policy.accrue(scan, live)
            && policy.pays(groups.find_misplaced(rows, &FixedBitSet::new()), linked_rows)
        {
            self.move_misplaced(table).resume();
        }
    }

    pub(super) fn compact_by_key<A: Archetype, K: Ord>(&mut self, mut key: impl FnMut(Row<A>) -> K)
    where
        W: HasArchetype<A>,
    {
        self.settle();
        self.scan_groups(W::TABLE);
        let (table, columns) = (&self.tables[W::TABLE], W::columns(&self.store));
        let (mut order, starts) = table.order.groups.partition(&table.rows, &table.idle_rows());
        for &[start, end] in starts.array_windows() {
            let with_key = |&slot| (key(self.row::<A>(columns, slot as usize)), slot);
            let mut keyed: Vec<(K, u32)> = order[start..end].iter().map(with_key).collect();
            keyed.sort_by(|a, b| a.0.cmp(&b.0));
            order[start..end].iter_mut().zip(keyed).for_each(|(slot, (_, sorted))| *slot = sorted);
        }
        self.scratch.remap.plan_order(&table.rows, &order);
        let panic = self.apply_group_order(W::TABLE);
        // The remap has a swap for nearly every row, which is too much memory to keep.
        self.scratch.remap = Remap::default();
        panic.resume();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.cleanup();
        let Self { store, registry, .. } = self;
        self.tables.iter_mut().for_each(Table::shrink_to_fit);
        registry.columns.iter().for_each(|entry| (entry.get_mut)(store).shrink_to_fit());
        registry.queues.iter().for_each(|entry| (entry.get_mut)(store).shrink_to_fit());
        registry.relations.iter().for_each(|entry| (entry.get_mut)(store).shrink_to_fit());
        self.scratch = Scratch::default();
        drop(mem::take(&mut self.followers));
    }
}
