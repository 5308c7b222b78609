//! Reading the entries that lattices and timers have for a parcel's entities.

use super::loader::Loader;
use crate::AnyId;
use crate::persist::section::{Section, Topic};
use crate::persist::{Error, rosters};
use crate::world::Layout;

impl<W: Layout> Loader<'_, W> {
    pub(super) fn roster(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
        let registry = &self.state.registry;
        let names = [section.address.clone(), rosters::address(registry, nth)];
        if rosters::is_transient(registry, nth) || self.migration.drops(&names) {
            return Ok(());
        }
        if section.topic == Topic::EntryValues {
            let format = rosters::format(registry, nth)
                .and_then(|it| it.values.as_ref())
                .ok_or_else(rosters::lacks_serde)?;
            self.rewrite_ids(section)?;
            let staged = &mut self.staged.rosters[nth];
            (staged.values, staged.len) =
                (self.migration.read(section, format.reading, &names)?, section.count);
            return Ok(());
        }
        let (saved, new_ids) = (section.own_values::<(AnyId, u64)>()?, self.new_ids());
        let entries = saved.into_iter().map(|(entity, place)| {
            let Some(table) = registry.tables.iter().position(|it| it.tag == entity.archetype)
            else {
                return Ok(None);
            };
            let id = new_ids
                .get(table, entity.raw)
                .ok_or_else(|| Error::damaged("an entry is of no entity in the parcel"))?;
            Ok(Some(((table, id), place)))
        });
        self.staged.rosters[nth].entries = entries.collect::<Result<_, Error>>()?;
        Ok(())
    }

    pub(super) fn check_rosters(&self) -> Result<(), Error> {
        self.staged.rosters.iter().enumerate().try_for_each(|(nth, staged)| {
            let checked = staged.check(nth, self.state);
            checked.map_err(|error| error.about(rosters::address(self.state.registry, nth)))
        })
    }
}
