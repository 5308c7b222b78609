//! The entities that a running system has despawned.
//!
//! Their rows go when the system returns. Until then its shuffled loops, lattices, timers and pairs hide
//! them. The marks are the system's own, since others in its stage may be declared before it.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fixedbitset::FixedBitSet;

use super::{Layout, Registry, State};
use crate::names::access::{Access, Mode, Part};
use crate::names::id::RawId;
use crate::storage::bits::{SlotSet, WORD, bit};
use crate::table::{Binding, Packing, Table};

/// What these locks guard is whole after a panic too.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A set of slots or id indices that fills through a shared borrow.
#[derive(Default)]
pub(crate) struct SharedSet {
    set: SlotSet,
    reach: usize,
    /// Those from `reach` on, which are newborns.
    beyond: Mutex<FixedBitSet>,
    has_beyond: AtomicBool,
}

impl SharedSet {
    #[inline]
    pub(crate) fn contains(&self, number: usize) -> bool {
        match number.checked_sub(self.reach) {
            None => self.set.contains(number),
            Some(nth) => self.has_beyond.load(Relaxed) && lock(&self.beyond).contains(nth),
        }
    }

    /// Returns whether it is new.
    #[inline]
    fn insert(&self, number: usize) -> bool {
        let Some(nth) = number.checked_sub(self.reach) else {
            let old = self.set.word(number / WORD);
            self.set.store_word(number / WORD, old | bit(number));
            return old & bit(number) == 0;
        };
        self.has_beyond.store(true, Relaxed);
        let mut beyond = lock(&self.beyond);
        beyond.grow(nth + 1);
        !beyond.put(nth)
    }

    fn restart(&mut self, reach: usize) {
        self.set.truncate(0);
        self.set.trim(reach);
        self.set.grow(reach);
        self.reach = reach;
        if std::mem::take(self.has_beyond.get_mut()) {
            lock(&self.beyond).clear();
        }
    }
}

/// How a system's despawns reach a table.
#[derive(Clone, Default)]
struct Reach {
    is_mortal: bool,
    /// Whether the system spawns into it too.
    has_newborns: bool,
    /// The links into it along which a death is passed on at once.
    cascades: Vec<Binding>,
    /// If it has newborns: the tables that each of its links that cascade points into.
    owners: Vec<&'static [usize]>,
    /// Whether it is among those of some table.
    owns_newborns: bool,
}

/// What follows from a system's parameters for the deaths in it.
#[derive(Clone)]
pub(crate) struct DeathPlan {
    /// By table.
    reaches: Vec<Reach>,
    /// The rosters that it borrows, and whose entities it can kill.
    rosters: Vec<usize>,
    /// Whether it has such rosters or pairs, which need the deaths as a list.
    is_logged: bool,
}

impl DeathPlan {
    /// Nothing for a system in which no death can be seen.
    pub(crate) fn of<W: Layout>(accesses: &[Access], registry: &Registry<W>) -> Option<Self> {
        let has = |part, owner| accesses.iter().any(|it| it.part == part && it.owner == owner);
        let tables = |part| {
            accesses.iter().filter(move |it| it.part == part).map(|it| registry.table(it.owner))
        };
        let owners = |table: usize| {
            let own = registry.columns[registry.tables[table].record.columns.clone()].iter();
            own.filter(|it| it.info.cascade).map(|it| it.at.targets)
        };
        let mut mortal: Vec<_> = tables(Part::Deaths).collect();

        let has_pairs = accesses.iter().any(|it| it.part == Part::Pairs);
        let borrowed = registry
            .rosters
            .iter()
            .enumerate()
            .filter(|(_, it)| it.death_watch.is_some() && has(Part::Resource, it.label));

        // No query has a newborn, so only these can show that one has died with its owner.
        let is_shown = |table: &usize| {
            has_pairs
                || mortal.contains(table)
                || borrowed.clone().any(|(_, it)| it.tables.contains(table))
        };
        let bound = if tables(Part::Births)
            .any(|table| is_shown(&table) && owners(table).next().is_some())
        {
            Vec::from_iter(tables(Part::Births).filter(|&table| owners(table).next().is_some()))
        } else {
            Vec::new()
        };
        mortal.extend(&bound);
        if mortal.is_empty() {
            return None;
        }
        // A system that writes a link may yet hand the children of the dead to another owner.
        let is_written = |link: &Binding, name| {
            let table = &registry.tables[link.table];
            let record = link.subscription.map(|at| table.subscriptions[at].record.label);
            accesses.iter().any(|it| {
                (it.mode, it.owner, it.subscription) == (Mode::Write, table.record.label, record)
                    && (it.part == Part::Members || it.part == Part::Values && it.column == name)
            })
        };
        let (mut reaches, mut next) = (vec![Reach::default(); registry.tables.len()], 0);
        while let Some(&table) = mortal.get(next) {
            next += 1;
            if !std::mem::replace(&mut reaches[table].is_mortal, true) {
                let links =
                    registry.tables[table].linked_from.iter().map(|&at| &registry.columns[at]);
                let links = links.filter(|it| it.info.cascade && !is_written(&it.at, it.info.name));
                reaches[table].cascades.extend(links.map(|it| it.at));
                mortal.extend(reaches[table].cascades.iter().map(|link| link.table));
            }
        }
        tables(Part::Births).for_each(|table| reaches[table].has_newborns = true);
        for table in bound {
            reaches[table].owners = owners(table).collect();
            owners(table).flatten().for_each(|&owner| reaches[owner].owns_newborns = true);
        }

        let dies = |tables: &[usize]| tables.iter().any(|&table| reaches[table].is_mortal);
        let rosters = Vec::from_iter(borrowed.filter(|(_, it)| dies(&it.tables)).map(|(at, _)| at));
        let is_logged = !rosters.is_empty() || has_pairs;

        // Following a cascade is wasted where the system looks at nobody that it leads to. A spawner
        // borrows the rows, but does not look.
        let mut is_seen = vec![false; reaches.len()];
        let listed = rosters.iter().flat_map(|&at| &registry.rosters[at].tables).copied();
        let borrows =
            accesses.iter().filter(|it| it.part == Part::Rows && it.mode != Mode::Deferred);
        let borrows = borrows.map(|it| registry.table(it.owner));
        let looked_at = borrows.clone().filter(|table| {
            borrows.clone().filter(|it| it == table).count()
                > tables(Part::Births).filter(|it| it == table).count()
        });
        looked_at.chain(listed).for_each(|table| is_seen[table] = true);
        let leads_on =
            |at: usize, is_seen: &[bool]| reaches[at].cascades.iter().any(|it| is_seen[it.table]);
        while let Some(table) =
            (0..reaches.len()).find(|&at| !is_seen[at] && leads_on(at, &is_seen))
        {
            is_seen[table] = true;
        }
        reaches.iter_mut().for_each(|reach| reach.cascades.retain(|link| is_seen[link.table]));
        Some(Self { reaches, rosters, is_logged })
    }

    /// The link columns whose indexes the system reads.
    pub(crate) fn cascades(&self) -> impl Iterator<Item = &Binding> {
        self.reaches.iter().flat_map(|reach| &reach.cascades)
    }

    /// The rosters that show its deaths, which no other system may look at meanwhile.
    pub(crate) fn rosters(&self) -> &[usize] {
        &self.rosters
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Death {
    pub(crate) table: usize,
    pub(crate) slot: usize,
    pub(crate) id: RawId,
}

/// A table and a slot.
type Row = (usize, usize);

/// The newborns that die with an owner, which no link's index has yet.
#[derive(Default)]
struct Dependants {
    /// By owner: the position of its latest in `all`.
    latest: HashMap<Row, usize>,
    /// Each with the position of the one before it that has the same owner.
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
    plan: DeathPlan,
    /// By table.
    slots: Vec<SharedSet>,
    /// The same entities by id index, if the plan is logged, as are the next two.
    indices: Vec<SharedSet>,
    log: Mutex<Vec<Death>>,
    count: AtomicUsize,
    dependants: Mutex<Dependants>,
}

impl Dying {
    pub(crate) fn new(plan: DeathPlan) -> Self {
        let sets = || plan.reaches.iter().map(|_| SharedSet::default()).collect();
        Self {
            slots: sets(),
            indices: sets(),
            log: Mutex::default(),
            count: AtomicUsize::new(0),
            dependants: Mutex::default(),
            plan,
        }
    }

    /// Starts a run of the system.
    pub(crate) fn open<W: Layout>(this: &mut Arc<Self>, state: &mut State<W>) {
        // A roster that the system moved out of the world keeps the marks that it had.
        if Arc::get_mut(this).is_none() {
            *this = Arc::new(Self::new(this.plan.clone()));
        }
        let Self { plan, slots, indices, log, count, dependants } =
            Arc::get_mut(this).expect("it is not shared");
        for (table, _) in plan.reaches.iter().enumerate().filter(|(_, it)| it.is_mortal) {
            let rows = &state.tables[table].rows;
            slots[table].restart(rows.len());
            if plan.is_logged {
                indices[table].restart(rows.index_count());
            }
        }
        if std::mem::take(count.get_mut()) > 0 {
            lock(log).clear();
        }
        dependants.get_mut().unwrap_or_else(PoisonError::into_inner).clear();
        for &roster in &this.plan.rosters {
            state.watch_deaths(roster, Some(Arc::clone(this)));
        }
    }

    /// Ends the run, before its commit.
    pub(crate) fn close<W: Layout>(&self, state: &mut State<W>) {
        self.plan.rosters.iter().for_each(|&roster| state.watch_deaths(roster, None));
    }

    #[inline]
    pub(crate) fn slots(&self, table: usize) -> &SharedSet {
        &self.slots[table]
    }

    #[inline]
    pub(crate) fn has_newborns(&self, table: usize) -> bool {
        self.plan.reaches[table].has_newborns
    }

    #[inline]
    pub(crate) fn owner_tables(&self, table: usize) -> &[&'static [usize]] {
        &self.plan.reaches[table].owners
    }

    /// Lets a newborn die with the target of one of its links, which may be dead already.
    pub(crate) fn bind_newborn(&self, newborn: Row, (table, id): (usize, RawId), tables: &[Table]) {
        let is_mortal = self.plan.reaches[table].is_mortal;
        let owner = tables[table].rows.link_slot_of(id);
        match owner.filter(|&slot| !(is_mortal && self.slots[table].contains(slot))) {
            None => _ = self.mark(newborn.0, newborn.1, tables, &mut Vec::new()),
            Some(slot) if is_mortal => lock(&self.dependants).add((table, slot), newborn),
            Some(_) => {}
        }
    }

    /// Marks a row and all that cascades from it, and returns whether the row was unmarked.
    #[inline(always)]
    pub(crate) fn mark(
        &self,
        table: usize,
        slot: usize,
        tables: &[Table],
        stack: &mut Vec<Row>,
    ) -> bool {
        let (is_new, reach) = (self.slots[table].insert(slot), &self.plan.reaches[table]);
        if is_new && (self.plan.is_logged || reach.owns_newborns || !reach.cascades.is_empty()) {
            stack.push((table, slot));
            self.pass_on(tables, stack);
        }
        is_new
    }

    fn pass_on(&self, tables: &[Table], marked: &mut Vec<Row>) {
        while let Some((table, slot)) = marked.pop() {
            let id = tables[table].rows.link_id_at(slot).expect("a marked row is alive or newborn");
            if self.plan.is_logged {
                self.indices[table].insert(id.index as usize);
                let mut log = lock(&self.log);
                log.push(Death { table, slot, id });
                self.count.store(log.len(), Relaxed);
            }
            if self.plan.reaches[table].owns_newborns {
                let dependants = lock(&self.dependants);
                marked.extend(
                    dependants
                        .of((table, slot))
                        .filter(|&(table, slot)| self.slots[table].insert(slot)),
                );
            }
            for link in &self.plan.reaches[table].cascades {
                let member = link.member(table).expect("it links into this table");
                let parent = Packing::of(link.targets.len()).pack(member, id.index as usize);
                let index = link.watch(tables).index.as_ref().expect("a cascade is indexed");
                let children =
                    index.children(parent).map(|it| tables[link.table].rows.slot_with_index(it));
                let children = children.filter(|&slot| self.slots[link.table].insert(slot));
                marked.extend(children.map(|slot| (link.table, slot)));
            }
        }
    }
}

/// The log, for the rosters and pairs of a plan that has one.
impl Dying {
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    #[inline]
    pub(crate) fn has_index(&self, table: usize, index: usize) -> bool {
        self.indices[table].contains(index)
    }

    /// The next death for one who has `read` so many.
    pub(crate) fn next_death(&self, read: &mut usize) -> Option<Death> {
        let death = (*read < self.count()).then(|| lock(&self.log)[*read])?;
        *read += 1;
        Some(death)
    }
}
