//! The entities that a running system has despawned.
//!
//! Their rows go when the system returns. Until then the system's shuffled loops, rosters and pairs
//! hide them. Each system has its own marks, since another system of the stage may be declared
//! earlier and must not see these deaths.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::death_log::{Death, DeathLog};
use super::{DeathPlan, SharedSet, lock, unshared};
use crate::names::id::RawId;
use crate::table::{Handle, Packing, Table};

/// A table and a slot.
type Row = (usize, usize);

/// The newborns that die with an owner. No link's index lists them yet.
#[derive(Default)]
struct Dependants {
    /// By owner: the position in `all` of its latest newborn.
    latest: HashMap<Row, usize>,
    /// Each newborn, with the position of the previous newborn of the same owner.
    all: Vec<(Row, Option<usize>)>,
}

impl Dependants {
    fn add(&mut self, owner: Row, newborn: Row) {
        self.all.push((newborn, self.latest.insert(owner, self.all.len())));
    }

    fn of(&self, owner: Row) -> impl Iterator<Item = Row> {
        std::iter::successors(self.latest.get(&owner).copied(), |&at| self.all[at].1)
            .map(|at| self.all[at].0)
    }

    fn clear(&mut self) {
        self.latest.clear();
        self.all.clear();
    }
}

#[doc(hidden)]
pub struct Dying {
    pub(super) plan: DeathPlan,
    /// By table.
    slots: Vec<SharedSet>,
    /// The same entities by id index. This field and `log` are only filled if the plan is
    /// logged.
    indices: Vec<SharedSet>,
    log: DeathLog,
    dependants: Mutex<Dependants>,
}

impl Dying {
    pub(crate) fn new(plan: DeathPlan) -> Self {
        let sets = || plan.by_table.iter().map(|_| SharedSet::default()).collect();
        Self {
            slots: sets(),
            indices: sets(),
            log: DeathLog::default(),
            dependants: Mutex::default(),
            plan,
        }
    }

    /// Clears the marks for another run of the system.
    pub(super) fn restart(this: &mut Arc<Self>, tables: &[Table]) {
        // A roster that the system moved out of the world still shares the old marks.
        if Arc::get_mut(this).is_none() {
            *this = Arc::new(Self::new(this.plan.clone()));
        }
        let Self { plan, slots, indices, log, dependants } =
            Arc::get_mut(this).expect("it is not shared");
        for (table, _) in plan.by_table.iter().enumerate().filter(|(_, it)| it.is_mortal) {
            let rows = &tables[table].rows;
            slots[table].restart(rows.len());
            if plan.is_logged {
                indices[table].restart(rows.index_count());
            }
        }
        log.clear();
        unshared(dependants).clear();
    }

    /// Whether a roster or pairs of the system hide its dead.
    pub(crate) fn is_logged(&self) -> bool {
        self.plan.is_logged
    }

    #[inline]
    pub(crate) fn slots(&self, table: usize) -> &SharedSet {
        &self.slots[table]
    }

    pub(crate) fn is_mortal(&self, table: usize) -> bool {
        self.plan.by_table[table].is_mortal
    }

    #[inline]
    pub(crate) fn has_newborns(&self, table: usize) -> bool {
        self.plan.by_table[table].has_newborns
    }

    #[inline]
    pub(crate) fn owner_tables(&self, table: usize) -> &[&'static [usize]] {
        &self.plan.by_table[table].owners
    }

    /// Lets a newborn die with the target of one of its links, which may be dead already.
    pub(crate) fn bind_newborn(&self, newborn: Row, (table, id): (usize, RawId), tables: &[Table]) {
        let is_mortal = self.plan.by_table[table].is_mortal;
        let owner = tables[table].rows.link_slot_of(id);
        match owner.filter(|&slot| !(is_mortal && self.slots[table].contains(slot))) {
            None => _ = self.mark(newborn, Handle::slot(0, newborn.1), tables, &mut Vec::new()),
            Some(slot) if is_mortal => lock(&self.dependants).add((table, slot), newborn),
            Some(_) => {}
        }
    }

    /// Marks a row and all that cascades from it, and returns whether the row was unmarked.
    #[inline(always)]
    pub(crate) fn mark(
        &self,
        (table, slot): Row,
        entity: Handle,
        tables: &[Table],
        stack: &mut Vec<Row>,
    ) -> bool {
        let (is_new, table_plan) = (self.slots[table].insert(slot), &self.plan.by_table[table]);
        if is_new && (table_plan.owns_newborns || !table_plan.cascades.is_empty()) {
            stack.push((table, slot));
            self.pass_on(tables, stack);
        } else if is_new {
            self.note((table, slot), entity, tables);
        }
        is_new
    }

    #[inline(always)]
    fn note(&self, (table, slot): Row, entity: Handle, tables: &[Table]) {
        if self.plan.is_logged {
            let id = entity.raw_id(&tables[table].rows).expect("a marked row is alive or newborn");
            self.indices[table].insert(id.index as usize);
            self.log.push(Death { table, slot, id });
        }
    }

    fn pass_on(&self, tables: &[Table], marked: &mut Vec<Row>) {
        while let Some((table, slot)) = marked.pop() {
            self.note((table, slot), Handle::slot(0, slot), tables);
            if self.plan.by_table[table].owns_newborns {
                let dependants = lock(&self.dependants);
                marked.extend(
                    dependants
                        .of((table, slot))
                        .filter(|&(table, slot)| self.slots[table].insert(slot)),
                );
            }
            for link in &self.plan.by_table[table].cascades {
                let member = link.member(table).expect("it links into this table");
                let parent = Packing::of(link.targets.len()).pack(member, slot);
                let children = link.watch(tables).index().children(parent);
                let children = children.filter(|&slot| self.slots[link.table].insert(slot));
                marked.extend(children.map(|slot| (link.table, slot)));
            }
        }
    }
}

/// Reading the log of deaths. Rosters and pairs do this, and only if the plan is logged.
impl Dying {
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.log.len()
    }

    #[inline]
    pub(crate) fn has_index(&self, table: usize, index: usize) -> bool {
        self.indices[table].contains(index)
    }

    /// The next death in the log, after the `read` deaths that the caller has seen.
    #[inline]
    pub(crate) fn next_death(&self, read: &mut usize) -> Option<Death> {
        let death = self.log.get(*read)?;
        *read += 1;
        Some(death)
    }
}
