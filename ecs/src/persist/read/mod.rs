//! Reading and checking a file, while the world stays untouched.
//!
//! This file hands each section to the reader for its topic.

mod loader;

mod columns;
mod relations;
mod resources;
mod rosters;
mod tables;

use self::loader::Loader;
use super::bookkeeping::{Numbering, check_count};
use super::catalog::Catalog;
use super::frames::{Content, FrameReader};
use super::loading::{self, Allowance, Loading, SPARE_CELLS};
use super::section::{Section, Topic};
use super::staged::Staged;
use super::staged_table::StagedTable;
use super::{Error, Migration, cursors, version_1};
use crate::world::{Layout, State};

pub(super) fn read<W: Layout>(
    state: &State<W>,
    catalog: &Catalog<W>,
    migration: &Migration,
    content: Content,
    frames: &mut FrameReader,
) -> Result<Staged, Error> {
    let cells: usize = (0..state.registry.rosters.len())
        .filter_map(|at| super::rosters::format(state.registry, at))
        .map(|it| (it.capacity)(&state.store))
        .sum();
    let indices = (state.registry.tables.iter().zip(&state.tables)).map(|(entry, table)| {
        (entry.tag, if content == Content::Parcel { table.rows.index_count() } else { 0 })
    });
    let _loading = Loading::begin(Allowance {
        indices: indices.collect(),
        cells: SPARE_CELLS + cells,
        buries_strangers: true,
    });
    let mut loader = Loader::new(state, catalog, migration, content);
    let mut heading = Vec::with_capacity(128);
    loop {
        let mut section = Section::next(frames, &mut heading, &catalog.archetypes)?;
        if section.topic == Topic::End {
            return loader.finish();
        }
        let read = loader.section(&mut section).and_then(|()| section.finish());
        read.map_err(|error| error.about(&section.address))?;
    }
}

impl<W: Layout> Loader<'_, W> {
    /// Finds the part of the world that a section is for, and reads the section into it.
    fn section(&mut self, section: &mut Section) -> Result<(), Error> {
        use Topic::*;

        let (topic, address) = (section.topic, &section.address);
        let is_in_parcels = matches!(
            topic,
            Ids | Members | Values | Links | Children | Starts | Targets | Payloads
        );
        let is_entry = matches!(topic, Entries | EntryValues);
        match self.content {
            Content::Parcel if !is_in_parcels && !is_entry => {
                return Err(Error::damaged("a parcel holds a section that only a world has"));
            }
            Content::World if is_entry => {
                return Err(Error::damaged("a world holds a section that only a parcel has"));
            }
            _ => {}
        }
        if self.has_columns && matches!(topic, Ids | Members) {
            return Err(Error::damaged("its rows come after a column"));
        }
        let part = match topic {
            Ids | Vacant | Regrouping => {
                self.catalog.table(&address.table).map(|table| (table, None))
            }
            Members | Unreported => self.catalog.record(address).filter(|part| part.1.is_some()),
            Values | Links | Ticks | Children => {
                self.catalog.column(address).map(|nth| (nth, None))
            }
            Resource | Writes | Events | Queue => self
                .catalog
                .value(&address.name, matches!(topic, Events | Queue))
                .map(|nth| (nth, None)),
            Starts | Targets | Payloads => {
                self.catalog.relation(&address.name).map(|nth| (nth, None))
            }
            Entries | EntryValues => {
                super::rosters::find(self.state.registry, &address.name).map(|nth| (nth, None))
            }
            Readers | Cursors | End => Some((0, None)),
        };
        let Some((nth, subscription)) = part else { return self.leftover(section) };
        if !self.seen.insert((if topic == Links { Values } else { topic }, nth, subscription)) {
            return Err(Error::damaged("it is there twice, perhaps under an alias"));
        }
        self.has_columns |=
            matches!(topic, Values | Links | Ticks | Children | Starts | Targets | Payloads)
                || is_entry;
        match (topic, subscription) {
            (Ids | Vacant, _) => {
                let StagedTable { ids, vacant, .. } = &mut self.staged.tables[nth];
                *if topic == Ids { ids } else { vacant } = section.own_values()?;
                loading::with(|allowance| allowance.indices[nth].1 += section.count);
            }
            (Regrouping, _) => self.regrouping(nth, section.own_value()?)?,
            (Members, Some(at)) => {
                self.staged.tables[nth].table.members[at].set = self.set(nth, section)?
            }
            (Unreported, Some(at)) => {
                self.staged.tables[nth].unreported[at] = self.set(nth, section)?
            }
            (Values | Links, _) => self.staged.columns[nth].values = self.column(nth, section)?,
            (Ticks, _) => self.ticks(nth, section)?,
            (Children, _) => self.children(nth, section)?,
            (Resource | Events, _) => self.value(nth, section)?,
            (Starts | Targets | Payloads, _) => self.relation(nth, section)?,
            (Writes, _) => {
                let count = section.own_value()?;
                check_count(count, u64::MAX)?;
                self.staged.values[nth].writes = Some(count);
            }
            (Queue, _) => self.staged.values[nth].counts = section.own_value::<Numbering>()?.into(),
            (Entries | EntryValues, _) => self.roster(nth, section)?,
            (Readers, _) => {
                let saved = version_1::upgrade(section.own_values()?, self.state.registry);
                self.staged.cursors = cursors::from_file(saved, self.catalog)?;
            }
            _ => self.staged.cursors = cursors::from_file(section.own_values()?, self.catalog)?,
        }
        Ok(())
    }

    /// Skips or refuses a section that fits no part of the world.
    fn leftover(&self, section: &Section) -> Result<(), Error> {
        use Topic::*;

        let is_data = matches!(
            section.topic,
            Ids | Members | Values | Links | Resource | Events | Payloads | Entries
        );
        if !is_data
            || section.count == 0
            || self.migration.drops(&self.catalog.names(&section.address))
        {
            return Ok(());
        }
        Err(Error::mismatch("the file has it, and the program does not")
            .advise("if it was renamed, give it an `#[ecs(alias = \"..\")]`, or else discard it with `Migration::drop`"))
    }

    /// Checks what spans several sections, once the last section is read.
    fn finish(mut self) -> Result<Staged, Error> {
        self.check_tables()?;
        self.check_relations()?;
        self.check_queues()?;
        self.check_rosters()?;
        self.fill_missing_columns()?;
        Ok(self.staged)
    }
}
