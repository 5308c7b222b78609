//! Reading a column's values, change ticks and order of children.

use std::any::Any;

use super::loader::Loader;
use crate::persist::bookkeeping::check_count;
use crate::persist::section::{Section, Topic};
use crate::persist::{Error, ErrorKind};
use crate::world::Layout;

impl<W: Layout> Loader<'_, W> {
    pub(super) fn column(
        &mut self,
        nth: usize,
        section: &mut Section,
    ) -> Result<Option<Box<dyn Any>>, Error> {
        let catalog = self.catalog;
        let entry = &catalog.columns[nth];
        if section.count > 0 || self.staged.has_live_rows(entry.at.table) {
            section.expect_count(self.staged.count(&entry.at))?;
        }
        let Some(format) = entry.format.codec.as_ref().filter(|_| section.count > 0) else {
            return Ok(None);
        };
        let mut names = Vec::new();
        if !self.migration.is_empty() {
            names = self.catalog.names(&section.address);
            names.push(entry.address.clone());
        }
        if entry.info.rewrites_ids
            && (format.may_hold_ids || !self.migration.is_empty())
            && !entry.at.is_link()
        {
            self.rewrite_ids(section)?;
        }
        let saved = section.address.target.clone();
        let targets = entry.at.is_link().then(|| self.catalog.targets(&saved, entry.at.targets));
        match (section.topic, targets.flatten()) {
            (Topic::Values, _) if !entry.at.is_link() => {
                self.migration.read(section, format.reading, &names)
            }
            (Topic::Links, Some(targets)) => match self.links(section.own_values()?, &targets) {
                Err(error)
                    if error.kind() == ErrorKind::Mismatch && self.migration.drops(&names) =>
                {
                    Ok(None)
                }
                links => Ok(Some(Box::new(links?))),
            },
            _ if self.migration.drops(&names) => Ok(None),
            _ => {
                let [saved, wanted] = [&section.address.target, &entry.address.target].map(
                    |target| match &**target {
                        "" => "plain values".to_owned(),
                        _ => format!("links to `{target}`"),
                    },
                );
                Err(Error::mismatch(format_args!(
                    "the file has {saved} where the program has {wanted}"
                ))
                .advise("discard them with `Migration::drop`"))
            }
        }
    }

    pub(super) fn ticks(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
        let entry = &self.catalog.columns[nth];
        section.expect_count(1 + self.staged.count(&entry.at))?;
        let ticks: Vec<u64> = section.own_values()?;
        check_count(ticks[0], u64::MAX)?;
        if ticks.iter().any(|&tick| tick > ticks[0]) {
            return Err(Error::damaged("a change tick lies in the future"));
        }
        if entry.info.tracked {
            self.staged.columns[nth].ticks = ticks;
        }
        Ok(())
    }

    pub(super) fn children(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
        let rows = self.staged.tables[self.catalog.columns[nth].at.table].ids.len();
        self.staged.columns[nth].children = section.own_values()?;
        match self.staged.columns[nth].children.iter().find(|&&row| row as usize >= rows) {
            Some(row) => {
                Err(Error::damaged(format_args!("the child in row {row} is out of range")))
            }
            None => Ok(()),
        }
    }

    /// Gives each column that the file lacks its default, or blank values if all its rows are dead.
    pub(super) fn fill_missing_columns(&mut self) -> Result<(), Error> {
        for (nth, entry) in self.catalog.columns.iter().enumerate() {
            let (count, table) = (self.staged.count(&entry.at), entry.at.table);
            if self.staged.columns[nth].values.is_some() || count == 0 {
                continue;
            }
            let mut values = (entry.format.defaults)(count);
            if values.is_none() && self.staged.has_live_rows(table) {
                let advice = "give the field an `#[ecs(default)]`, or if it was renamed an `#[ecs(alias = \"..\")]`";
                let error = Error::mismatch("the file has no values for it");
                return Err(error.advise(advice).about(&entry.address));
            }
            values = values.or_else(|| (entry.format.codec.as_ref()?.blanks)(count));
            self.staged.vanished.extend(values.is_none().then_some(table));
            self.staged.columns[nth].values = values;
        }
        Ok(())
    }
}
