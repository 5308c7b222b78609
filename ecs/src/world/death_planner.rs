//! Working out a system's death plan from its accesses.

use super::death_plan::TablePlan;
use super::{DeathPlan, ErasedRegistry};
use crate::names::access::{Access, Mode, Part};
use crate::table::Binding;

impl DeathPlan {
    /// `None` for a system in which no death can be seen.
    pub(crate) fn of(accesses: &[Access], registry: &ErasedRegistry) -> Option<Self> {
        if !accesses.iter().any(|it| matches!(it.part, Part::Deaths | Part::Births)) {
            return None;
        }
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

        // No query yields a newborn. So only pairs, despawners and rosters can show that a newborn
        // has died with its owner.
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
        let (mut by_table, mut next) = (vec![TablePlan::default(); registry.tables.len()], 0);
        while let Some(&table) = mortal.get(next) {
            next += 1;
            if !std::mem::replace(&mut by_table[table].is_mortal, true) {
                let links =
                    registry.tables[table].linked_from.iter().map(|&at| &registry.columns[at]);
                let links = links.filter(|it| it.info.cascade && !is_written(&it.at, it.info.name));
                by_table[table].cascades.extend(links.map(|it| it.at));
                mortal.extend(by_table[table].cascades.iter().map(|link| link.table));
            }
        }
        tables(Part::Births).for_each(|table| by_table[table].has_newborns = true);
        for table in bound {
            by_table[table].owners = owners(table).collect();
            owners(table).flatten().for_each(|&owner| by_table[owner].owns_newborns = true);
        }

        let dies = |tables: &[usize]| tables.iter().any(|&table| by_table[table].is_mortal);
        let rosters = Vec::from_iter(borrowed.filter(|(_, it)| dies(&it.tables)).map(|(at, _)| at));
        let listed = rosters.iter().flat_map(|&at| &registry.rosters[at].tables).copied();
        for (table, plan) in by_table.iter_mut().enumerate() {
            plan.is_logged = has_pairs || listed.clone().any(|it| it == table);
        }

        // A cascade need not be followed if the system reads none of the tables that it leads to. A
        // spawner borrows the rows, but does not read them.
        let mut is_seen = vec![false; by_table.len()];
        let borrows =
            accesses.iter().filter(|it| it.part == Part::Rows && it.mode != Mode::Deferred);
        let borrows = borrows.map(|it| registry.table(it.owner));
        let looked_at = borrows.clone().filter(|table| {
            borrows.clone().filter(|it| it == table).count()
                > tables(Part::Births).filter(|it| it == table).count()
        });
        looked_at.chain(listed).for_each(|table| is_seen[table] = true);
        let leads_on =
            |at: usize, is_seen: &[bool]| by_table[at].cascades.iter().any(|it| is_seen[it.table]);
        while let Some(table) =
            (0..by_table.len()).find(|&at| !is_seen[at] && leads_on(at, &is_seen))
        {
            is_seen[table] = true;
        }
        by_table
            .iter_mut()
            .for_each(|table_plan| table_plan.cascades.retain(|link| is_seen[link.table]));
        Some(Self { by_table, rosters })
    }
}
