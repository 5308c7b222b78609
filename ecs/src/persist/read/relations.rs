//! Reading a relation's pairs and payloads.

use super::loader::Loader;
use crate::persist::frames::Content;
use crate::persist::section::{Section, Topic};
use crate::persist::{Error, ErrorKind};
use crate::world::Layout;

impl<W: Layout> Loader<'_, W> {
    pub(super) fn relation(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
        let saved = &self.catalog.relations[nth];
        let names = [section.address.clone(), saved.address()];
        if section.topic == Topic::Payloads {
            self.rewrite_ids(section)?;
            let payloads = self.migration.read(section, saved.format.reading, &names)?;
            let staged = &mut self.staged.relations[nth];
            staged.is_dropped |= payloads.is_none();
            (staged.payloads, staged.len) = (payloads, section.count);
            return Ok(());
        }
        let end = usize::from(section.topic == Topic::Targets);
        let (rows, places): (Vec<_>, _) =
            section.own_values::<[u32; 2]>()?.into_iter().map(<(_, _)>::from).unzip();
        let rows = match self
            .catalog
            .targets(&section.address.target, self.state.registry.relations[nth].ends[end])
        {
            Some(targets) => self.links(rows, &targets),
            None if rows.is_empty() => Ok(rows),
            None => Err(Error::mismatch(format_args!(
                "its pairs have a `{}` at one end, which they no longer can",
                section.address.target
            ))
            .advise("discard them with `Migration::drop`")),
        };
        match rows {
            Err(error) if error.kind() == ErrorKind::Mismatch && self.migration.drops(&names) => {
                self.staged.relations[nth].is_dropped = true
            }
            rows => self.staged.relations[nth].ends[end] = (rows?, places),
        }
        Ok(())
    }

    pub(super) fn check_relations(&mut self) -> Result<(), Error> {
        let all = self.state.registry.relations.iter().zip(&self.catalog.relations);
        for ((entry, saved), staged) in all.zip(&mut self.staged.relations) {
            let present = match self.content {
                Content::Parcel => (entry.get)(&self.state.store).pairs().len(),
                Content::World => 0,
            };
            let is_dropped = || self.migration.drops(&[saved.address()]);
            match staged.check(entry, &self.staged.tables, present) {
                Err(error) if error.kind() == ErrorKind::Mismatch && is_dropped() => {
                    staged.is_dropped = true
                }
                checked => checked.map_err(|error| error.about(saved.address()))?,
            }
        }
        Ok(())
    }
}
