//! Reading resources and queues of events.

use super::loader::Loader;
use crate::persist::bookkeeping::check_count;
use crate::persist::section::{Section, Topic};
use crate::persist::{Error, ErrorKind, last_values};
use crate::world::{Layout, QueueCounts};

impl<W: Layout> Loader<'_, W> {
    pub(super) fn value(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
        if section.topic == Topic::Resource {
            section.expect_count(1)?;
        }
        let entry = &self.catalog.values[nth];
        let names = [section.address.clone(), entry.address.clone()];
        self.staged.values[nth].len = section.count;
        let Some((_, reading)) = entry.format.codec else { return Ok(()) };
        let Some(last_values) =
            entry.queue.and_then(|at| self.state.registry.queues[at].last_values)
        else {
            self.staged.values[nth].values = self.migration.read(section, reading, &names)?;
            return Ok(());
        };
        section.hold()?;
        let whole = self.migration.read(section, reading, &names);
        let fits = !whole.as_ref().is_err_and(|error| error.kind() == ErrorKind::Mismatch);
        let by_fields = match fits && !self.migration.converts_within_a_type()
            || self.migration.drops(&names)
        {
            true => None,
            false => last_values::read(section, last_values, self.catalog, self.migration)?,
        };
        self.staged.values[nth].values = if by_fields.is_some() { by_fields } else { whole? };
        Ok(())
    }

    pub(super) fn check_queues(&self) -> Result<(), Error> {
        self.catalog.values.iter().zip(&self.staged.values).try_for_each(|(entry, staged)| {
            check_counts(&staged.counts, staged.len).map_err(|error| error.about(&entry.address))
        })
    }
}

fn check_counts(counts: &QueueCounts, len: usize) -> Result<(), Error> {
    check_count(counts.first, u64::MAX)?;
    check_count(len as u64, u64::MAX)?;
    let end = counts.first + len as u64;
    let has_origin = (counts.first..=end).contains(&counts.origin);
    match has_origin
        && [counts.discarded, counts.first, counts.first_recent, counts.next_recent, end]
            .is_sorted()
    {
        true => Ok(()),
        false => Err(Error::damaged("its events are numbered out of order")),
    }
}
