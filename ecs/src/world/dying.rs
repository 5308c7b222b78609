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
use crate::runtime::simd::unlikely;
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

/// The dying of one table.
struct Marks {
    slots: SharedSet,
    /// The same entities by id index. It is only filled if the table is logged.
    indices: SharedSet,
    is_logged: bool,
    /// Whether others can die with one of them.
    passes_on: bool,
}

#[doc(hidden)]
pub struct Dying {
    pub(super) plan: DeathPlan,
    by_table: Vec<Marks>,
    log: DeathLog,
    dependants: Mutex<Dependants>,
}

impl Dying {
    pub(crate) fn new(plan: DeathPlan) -> Self {
        let marks = plan.by_table.iter().map(|table| Marks {
            slots: SharedSet::default(),
            indices: SharedSet::default(),
            is_logged: table.is_logged,
            passes_on: table.owns_newborns || !table.cascades.is_empty(),
        });
        let (log, dependants) = Default::default();
        Self { by_table: marks.collect(), log, dependants, plan }
    }

    /// Clears the marks for another run of the system.
    pub(super) fn restart(this: &mut Arc<Self>, tables: &[Table]) {
        let Some(Self { plan, by_table, log, dependants }) = Arc::get_mut(this) else {
            // A roster that the system moved out of the world still shares the old marks.
            *this = Arc::new(Self::new(this.plan.clone()));
            return Self::restart(this, tables);
        };
        for ((marks, table), _) in
            by_table.iter_mut().zip(tables).zip(&plan.by_table).filter(|it| it.1.is_mortal)
        {
            marks.slots.restart(table.rows.len());
            if marks.is_logged {
                marks.indices.restart(table.rows.index_count());
            }
        }
        log.clear();
        unshared(dependants).clear();
    }

    /// Whether a roster or pairs of the system hide its dead.
    pub(crate) fn is_logged(&self) -> bool {
        self.by_table.iter().any(|marks| marks.is_logged)
    }

    #[inline]
    pub(crate) fn slots(&self, table: usize) -> &SharedSet {
        &self.by_table[table].slots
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
        match owner.filter(|&slot| !(is_mortal && self.slots(table).contains(slot))) {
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
        let marks = &self.by_table[table];
        if !marks.slots.insert(slot) {
            return false;
        }
        if marks.passes_on {
            unlikely();
            self.pass_on((table, slot), tables, stack);
        } else if marks.is_logged {
            self.note(marks, (table, slot), entity.known_id(&tables[table].rows));
        }
        true
    }

    #[inline(always)]
    fn note(&self, marks: &Marks, (table, slot): Row, id: RawId) {
        marks.indices.insert(id.index as usize);
        self.log.push(Death { table, slot, id });
    }

    #[inline(never)]
    fn pass_on(&self, root: Row, tables: &[Table], marked: &mut Vec<Row>) {
        marked.push(root);
        while let Some((table, slot)) = marked.pop() {
            if self.by_table[table].is_logged {
                let id = tables[table].rows.known_id_at(slot);
                self.note(&self.by_table[table], (table, slot), id);
            }
            if self.plan.by_table[table].owns_newborns {
                let dependants = lock(&self.dependants);
                marked.extend(
                    dependants
                        .of((table, slot))
                        .filter(|&(table, slot)| self.slots(table).insert(slot)),
                );
            }
            for link in &self.plan.by_table[table].cascades {
                let member = link.member(table).expect("it links into this table");
                let parent = Packing::of(link.targets.len()).pack(member, slot);
                let children = link.watch(tables).index().children(parent);
                let children = children.filter(|&slot| self.slots(link.table).insert(slot));
                marked.extend(children.map(|slot| (link.table, slot)));
            }
        }
    }
}

/// Reading the log of deaths. Rosters and pairs do this, and it has only the tables that they hold.
impl Dying {
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.log.len()
    }

    #[inline]
    pub(crate) fn has_index(&self, table: usize, index: usize) -> bool {
        self.by_table[table].indices.contains(index)
    }

    /// The next death in the log, after the `read` deaths that the caller has seen.
    #[inline(always)]
    pub(crate) fn next_death(&self, read: &mut usize) -> Option<Death> {
        let death = self.log.get(*read)?;
        *read += 1;
        Some(death)
    }
}
