//! Reading a table's subscriptions and row order, and checking its rows.

use super::loader::Loader;
use crate::persist::Error;
use crate::persist::bookkeeping::{Regrouping, check_count};
use crate::persist::frames::Content;
use crate::persist::section::Section;
use crate::storage::bits::{ALL_WORDS, SlotSet, WORD, bits_within};
use crate::table::{NONE, Rows};
use crate::world::Layout;

impl<W: Layout> Loader<'_, W> {
    pub(super) fn set(&self, table: usize, section: &mut Section) -> Result<SlotSet, Error> {
        let (rows, mut set) = (0..self.staged.tables[table].ids.len(), SlotSet::new());
        for (word, mask) in section.own_values::<u64>()?.into_iter().enumerate() {
            if mask & !bits_within(&rows, word * WORD) != 0 {
                return Err(Error::damaged("a member is beyond the last row"));
            }
            set.grow((word + 1) * WORD);
            set.store_word(word, mask);
        }
        Ok(set)
    }

    pub(super) fn regrouping(&mut self, table: usize, saved: Regrouping) -> Result<(), Error> {
        saved.counts.iter().try_for_each(|&count| check_count(count as u64, usize::MAX as u64))?;
        check_count(saved.runs_with_dead.into(), u32::MAX.into())?;
        let order = &mut self.staged.tables[table].table.order;
        order.runs_with_dead = saved.runs_with_dead;
        order.sweeps = saved.sweeps.map_or(0, u32::from);
        let position = |name: &String| self.catalog.subscription(table, name);
        let groups: Option<Vec<Vec<usize>>> = saved
            .groups
            .iter()
            .map(|group| group.subscriptions.iter().map(position).collect())
            .collect();
        // If the groups have changed, the next run regroups, as a new world's first run does.
        if groups.as_ref() == Some(&self.state.registry.tables[table].groups) {
            order.policy.resume(saved.counts);
            order.groups.matches = saved.groups.into_iter().map(|group| group.scanned).collect();
        }
        Ok(())
    }

    pub(super) fn check_tables(&mut self) -> Result<(), Error> {
        (0..self.staged.tables.len()).try_for_each(|table| {
            let checked = self.check_rows(table).and_then(|()| self.check_states(table));
            checked.map_err(|error| error.about(self.catalog.address(table, None)))
        })
    }

    /// The file may be from before some subscriptions became the states of one enum.
    fn check_states(&self, table: usize) -> Result<(), Error> {
        let members = &self.staged.tables[table].table.members;
        for (at, entry) in self.state.registry.tables[table].subscriptions.iter().enumerate() {
            for other in entry.states.clone().filter(|&other| other > at) {
                if members[at]
                    .set
                    .words_in(ALL_WORDS)
                    .any(|(word, rows)| rows & members[other].set.word(word) != 0)
                {
                    let [a, b] =
                        [at, other].map(|it| self.catalog.address(table, Some(it)).subscription);
                    return Err(Error::mismatch(format_args!(
                        "a row is in both `{a}` and `{b}`, which exclude each other"
                    )));
                }
            }
        }
        Ok(())
    }

    fn check_rows(&mut self, table: usize) -> Result<(), Error> {
        let staged = &mut self.staged.tables[table];
        if self.content == Content::World {
            staged.table.rows =
                Rows::from_bits(&staged.ids, &staged.vacant).map_err(Error::damaged)?;
            return match staged
                .unreported
                .iter()
                .flat_map(SlotSet::iter)
                .all(|it| staged.table.rows.is_live(it))
            {
                true => Ok(()),
                false => Err(Error::damaged("a dead row has joined or left a subscription")),
            };
        }
        let mut indices = Vec::from_iter(staged.ids.iter().map(|&bits| bits as u32));
        indices.sort_unstable();
        if staged.ids.iter().any(|&bits| bits >> 32 == 0)
            || indices.array_windows().any(|[a, b]| a == b)
        {
            return Err(Error::damaged("an id is not valid, or is there twice"));
        }
        if staged.ids.len() > self.state.tables[table].rows.room() {
            return Err(Error::mismatch(format_args!(
                "an archetype holds at most {NONE} entities"
            )));
        }
        Ok(())
    }
}
