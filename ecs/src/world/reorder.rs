//! Cleanup, regroup and compaction: when they happen, and the pass that they share.

use super::{HasArchetype, Layout, State};
use crate::Archetype;
use crate::bits::WORD;
use crate::table::{Groups, LinkMap, RegroupPolicy, Remap, Row, Scan};
use crate::unwind::HeldPanic;

/// Where links point at a table, a workload cleans it up once one row in this many is dead ..
const LINKED_DEAD_SHARE: usize = 256;
/// .. or a dead row has waited this many runs. A link pass costs the same however few died.
const LINKED_MAX_WAIT: u32 = 64;
/// Outside workloads, a despawn cleans up once this many rows, and a quarter of all, are dead.
const MIN_DEAD_OUTSIDE: usize = 256;

#[derive(Default)]
pub(crate) struct Order {
    pub(crate) groups: Groups,
    pub(crate) policy: RegroupPolicy,
    pub(crate) runs_with_dead: u32,
}

impl Order {
    pub(crate) fn copy_from(&mut self, Self { groups, policy, runs_with_dead }: &Self) {
        self.groups.matches.clone_from(&groups.matches);
        (self.policy, self.runs_with_dead) = (*policy, *runs_with_dead);
    }
}

impl<W: Layout> State<W> {
    /// Moves every column, subscription and link of a table by `self.remap`. Destructors run last,
    /// when the world is whole again.
    fn apply_remap(&mut self, table: usize) -> HeldPanic {
        let mut panic = HeldPanic::default();
        let Self { store, registry, remap, link_map, .. } = self;
        let (entry, rows) = (&registry.tables[table], &mut self.tables[table]);
        if remap.swaps.is_empty() && rows.dead_count() == 0 {
            return panic;
        }
        if !entry.linked_from.is_empty() {
            link_map.build(remap, rows);
        }
        entry.each_column(store, |column| column.swap(remap));
        rows.apply(remap);
        for subscription in &entry.subscriptions {
            (subscription.members_mut)(store).apply(remap);
        }
        for &holder in &entry.linked_from {
            registry.tables[holder].each_column(store, |column| column.relink(table, link_map));
        }
        self.orders[table].runs_with_dead = 0;
        entry.each_column(store, |column| panic.insist(|| column.truncate(remap.len)));
        panic
    }

    #[inline(always)]
    pub(super) fn is_overdue(&self, table: usize) -> bool {
        let rows = &self.tables[table];
        rows.dead_count() >= MIN_DEAD_OUTSIDE.max(rows.len() / 4)
    }

    pub(super) fn cleanup_table(&mut self, table: usize) -> HeldPanic {
        if self.tables[table].dead_count() == 0 {
            return HeldPanic::default();
        }
        self.remap.plan_cleanup(&self.tables[table]);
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
        self.age_events();
    }

    pub(crate) fn cleanup_after_run(&mut self) {
        self.each_table(|state, table| {
            let (rows, order) = (&state.tables[table], &mut state.orders[table]);
            order.runs_with_dead += u32::from(rows.dead_count() > 0);
            let is_due = state.registry.tables[table].linked_from.is_empty()
                || rows.dead_count() >= rows.len() / LINKED_DEAD_SHARE
                || order.runs_with_dead >= LINKED_MAX_WAIT;
            if is_due { state.cleanup_table(table) } else { HeldPanic::default() }
        });
        self.age_events();
    }

    /// A count that rises whenever one of the table's groups may have changed.
    fn group_edits(&self, table: usize) -> u64 {
        let entry = &self.registry.tables[table];
        let members = entry.groups.iter().flatten().map(|&at| &entry.subscriptions[at]);
        let edits = members.map(|subscription| (subscription.members)(&self.store).edits);
        edits.fold(self.tables[table].edits, u64::wrapping_add)
    }

    fn scan_groups(&mut self, table: usize) -> Scan {
        self.orders[table].policy.scanned_at = self.group_edits(table);
        let entry = &self.registry.tables[table];
        let members = |at: usize| &(entry.subscriptions[at].members)(&self.store).set;
        self.orders[table].groups.scan(&self.tables[table], &entry.groups, &members)
    }

    /// Applies a remap that leaves the rows in group order.
    fn apply_group_order(&mut self, table: usize) -> HeldPanic {
        let panic = self.apply_remap(table);
        let entry = &self.registry.tables[table];
        entry.each_column(&mut self.store, |column| column.release_empty_pages());
        let scan = self.scan_groups(table);
        self.orders[table].policy.regrouped(scan, self.tables[table].len());
        panic
    }

    pub(super) fn regroup(&mut self) {
        self.each_table(Self::regroup_table);
    }

    pub(super) fn regroup_table(&mut self, table: usize) -> HeldPanic {
        self.scan_groups(table);
        self.orders[table].groups.find_misplaced(&self.tables[table], &[]);
        self.move_misplaced(table)
    }

    fn move_misplaced(&mut self, table: usize) -> HeldPanic {
        self.orders[table].groups.plan_regroup(&self.tables[table], &mut self.remap);
        self.apply_group_order(table)
    }

    /// The step that the planner inserts. Only a workload's last one for a table `counts_run`.
    pub(crate) fn regroup_if_it_pays(&mut self, table: usize, counts_run: bool) {
        let live = self.tables[table].live_count();
        if self.orders[table].policy.after_bulk_spawn(live) {
            return self.regroup_table(table).resume();
        }
        if !counts_run {
            return;
        }
        let edited = self.group_edits(table) != self.orders[table].policy.scanned_at;
        let scan = edited.then(|| self.scan_groups(table));
        let (Order { groups, policy, .. }, rows) = (&mut self.orders[table], &self.tables[table]);
        let linked = !self.registry.tables[table].linked_from.is_empty();
        if policy.accrue(scan, live)
            && policy.pays(groups.find_misplaced(rows, &[]), if linked { rows.len() } else { 0 })
        {
            self.move_misplaced(table).resume();
        }
    }

    /// Scans the groups, and returns the rows that have no subscription.
    fn prepare_compaction(&mut self, table: usize) -> Vec<u64> {
        self.settle();
        self.scan_groups(table);
        let mut idle = vec![u64::MAX; self.tables[table].len().div_ceil(WORD)];
        for subscription in &self.registry.tables[table].subscriptions {
            let members = &(subscription.members)(&self.store).set;
            members.words_in(0..idle.len()).for_each(|(word, mask)| idle[word] &= !mask);
        }
        idle
    }

    pub(super) fn compact(&mut self, table: usize) {
        let idle = self.prepare_compaction(table);
        self.orders[table].groups.find_misplaced(&self.tables[table], &idle);
        self.move_misplaced(table).resume();
    }

    pub(super) fn compact_by_key<A: Archetype, K: Ord>(&mut self, mut key: impl FnMut(Row<A>) -> K)
    where
        W: HasArchetype<A>,
    {
        let idle = self.prepare_compaction(W::TABLE);
        let (rows, columns) = (&self.tables[W::TABLE], W::columns(&self.store));
        let (mut order, starts) = self.orders[W::TABLE].groups.partition(rows, &idle);
        for &[start, end] in starts.array_windows() {
            let with_key = |&slot| (key(self.row::<A>(columns, slot as usize)), slot);
            let mut keyed: Vec<(K, u32)> = order[start..end].iter().map(with_key).collect();
            keyed.sort_by(|a, b| a.0.cmp(&b.0));
            order[start..end].iter_mut().zip(keyed).for_each(|(slot, (_, sorted))| *slot = sorted);
        }
        self.remap.plan_order(rows, &order);
        let panic = self.apply_group_order(W::TABLE);
        // A swap for nearly every row is too much to keep.
        self.remap = Remap::default();
        panic.resume();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.cleanup();
        for (table, entry) in self.registry.tables.iter().enumerate() {
            let len = self.tables[table].len();
            self.tables[table].shrink_to_fit();
            self.orders[table].groups.release_scratch();
            entry.each_column(&mut self.store, |column| column.shrink_to(len));
            for subscription in &entry.subscriptions {
                (subscription.members_mut)(&mut self.store).shrink_to(len);
            }
        }
        for entry in &self.registry.queues {
            (entry.queue_mut)(&mut self.store).shrink_to_fit();
        }
        (self.remap, self.link_map) = (Remap::default(), LinkMap::default());
        self.doomed = super::despawn::Doomed::new(self.tables.len());
    }
}
