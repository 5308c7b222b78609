//! Links in a file. They are packed slots, and their family may have had other members or another
//! order.

use super::Error;
use super::catalog::{Catalog, target_tables};
use super::staged_table::StagedTable;
use crate::table::{NONE, Packing};
use crate::world::Layout;

/// Gives a link another slot in its table, or `NONE`.
pub(super) fn relocate(link: u32, targets: &[usize], slot_in: impl Fn(usize, u32) -> u32) -> u32 {
    let packing = Packing::of(targets.len());
    let (member, slot) = packing.unpack(link);
    match (link != NONE).then(|| slot_in(targets[member], slot as u32)) {
        None | Some(NONE) => NONE,
        Some(slot) => packing.pack(member, slot as usize),
    }
}

/// The tables that a file's links point into.
pub(super) struct Targets<'a> {
    /// For each member of the saved family: its name, and its table if the program has one.
    saved: Vec<(&'a str, Option<usize>)>,
    wanted: &'static [usize],
}

impl<W: Layout> Catalog<W> {
    /// `None` if no saved table is among the wanted tables.
    pub(super) fn targets<'a>(
        &self,
        saved: &'a str,
        wanted: &'static [usize],
    ) -> Option<Targets<'a>> {
        let saved = target_tables(saved, |name| self.table(name).is_some());
        let saved: Vec<_> = saved.into_iter().map(|name| (name, self.table(name))).collect();
        saved
            .iter()
            .filter_map(|it| it.1)
            .any(|table| wanted.contains(&table))
            .then_some(Targets { saved, wanted })
    }
}

impl Targets<'_> {
    /// Checks the links, and packs them as the program does. A link into a dropped table is
    /// cleared. `rows_before` gives the number of rows that a table has before the file's rows are
    /// added.
    pub(super) fn translate(
        &self,
        links: &mut [u32],
        tables: &[StagedTable],
        rows_before: impl Fn(usize) -> usize,
    ) -> Result<(), Error> {
        let [theirs, ours] = [self.saved.len(), self.wanted.len()].map(Packing::of);
        let member_of = |table| self.wanted.iter().position(|&wanted| wanted == table);
        for link in links.iter_mut().filter(|link| **link != NONE) {
            let (member, row) = theirs.unpack(*link);
            let out_of_range =
                || Error::damaged(format_args!("a link to row {row} is out of range"));
            let &(name, table) = self.saved.get(member).ok_or_else(out_of_range)?;
            let Some(table) = table else {
                *link = NONE;
                continue;
            };
            if row >= tables[table].ids.len() {
                return Err(out_of_range());
            }
            let member = member_of(table).ok_or_else(|| {
                Error::mismatch(format_args!("it points at a `{name}`, which it no longer can"))
                    .advise("discard it with `Migration::drop`")
            })?;
            if rows_before(table) + row >= ours.limit() {
                let limit = ours.limit();
                return Err(Error::mismatch(format_args!(
                    "as a member of this family, `{name}` holds at most {limit} entities"
                )));
            }
            *link = ours.pack(member, row);
        }
        Ok(())
    }
}
