//! Reading and checking a file, while the world stays untouched.

use std::any::Any;
use std::collections::HashSet;

use super::bookkeeping::{Numbering, Regrouping, check_count};
use super::catalog::Catalog;
use super::frames::{Content, FrameReader};
use super::loading::{self, Allowance, Loading, SPARE_CELLS};
use super::rewrite::NewIds;
use super::section::{Section, Topic};
use super::staged::{Staged, StagedTable};
use super::{Error, ErrorKind, Migration, cursors, last_values, links, rosters, version_1};
use crate::AnyId;
use crate::storage::bits::{ALL_WORDS, SlotSet, WORD, bits_within};
use crate::table::{NONE, Rows};
use crate::world::{Layout, QueueCounts, State};

pub(super) fn read<W: Layout>(
    state: &State<W>,
    catalog: &Catalog<W>,
    migration: &Migration,
    content: Content,
    frames: &mut FrameReader,
) -> Result<Staged, Error> {
    let tables = (0..state.tables.len()).map(|at| {
        let table = state.registry.empty_table(at);
        let unreported = defaults(table.members.len());
        StagedTable { ids: Vec::new(), vacant: Vec::new(), unreported, table }
    });
    let staged = Staged {
        tables: tables.collect(),
        columns: defaults(catalog.columns.len()),
        values: defaults(catalog.values.len()),
        relations: defaults(catalog.relations.len()),
        rosters: defaults(state.registry.rosters.len()),
        cursors: Default::default(),
        vanished: Vec::new(),
    };
    let cells: usize =
        state.registry.rosters.iter().map(|it| (it.saving.cells)(&state.store)).sum();
    let indices = (state.registry.tables.iter().zip(&state.tables)).map(|(entry, table)| {
        (entry.tag, if content == Content::Parcel { table.rows.index_count() } else { 0 })
    });
    let _loading = Loading::begin(Allowance {
        indices: indices.collect(),
        cells: SPARE_CELLS + cells,
        buries_strangers: true,
    });
    let mut loader = Loader {
        state,
        catalog,
        migration,
        content,
        staged,
        seen: HashSet::new(),
        has_columns: false,
        new_ids: None,
    };
    loop {
        let mut section = Section::next(frames, &catalog.archetypes)?;
        if section.topic == Topic::End {
            return loader.finish();
        }
        let address = section.address.clone();
        let read = loader.section(&mut section).and_then(|()| section.finish());
        read.map_err(|error| error.about(address))?;
    }
}

fn defaults<T: Default>(count: usize) -> Vec<T> {
    (0..count).map(|_| T::default()).collect()
}

struct Loader<'a, W: Layout> {
    state: &'a State<W>,
    catalog: &'a Catalog<W>,
    migration: &'a Migration,
    content: Content,
    staged: Staged,
    /// The sections so far, each with the entry in the catalog that it went to.
    seen: HashSet<(Topic, usize, Option<usize>)>,
    /// Columns are checked against rows and members, so those must not change afterwards.
    has_columns: bool,
    /// For a parcel, from the first column on that needs them.
    new_ids: Option<NewIds>,
}

impl<W: Layout> Loader<'_, W> {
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
                rosters::find(&self.state.registry, &address.name).map(|nth| (nth, None))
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
                let saved = version_1::upgrade(section.own_values()?, &self.state.registry);
                self.staged.cursors = cursors::from_file(saved, self.catalog)?;
            }
            _ => self.staged.cursors = cursors::from_file(section.own_values()?, self.catalog)?,
        }
        Ok(())
    }

    /// A section for which the world has nothing.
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

    fn set(&self, table: usize, section: &mut Section) -> Result<SlotSet, Error> {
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

    fn regrouping(&mut self, table: usize, saved: Regrouping) -> Result<(), Error> {
        saved.counts.iter().try_for_each(|&count| check_count(count as u64, usize::MAX as u64))?;
        check_count(saved.runs_with_dead.into(), u32::MAX.into())?;
        let order = &mut self.staged.tables[table].table.order;
        order.runs_with_dead = saved.runs_with_dead;
        let position = |name: &String| self.catalog.subscription(table, name);
        let groups: Option<Vec<Vec<usize>>> = saved
            .groups
            .iter()
            .map(|group| group.subscriptions.iter().map(position).collect())
            .collect();
        // Other groups call for another order, as a new world's first run does.
        if groups.as_ref() == Some(&self.state.registry.tables[table].groups) {
            order.policy.resume(saved.counts);
            order.groups.matches = saved.groups.into_iter().map(|group| group.scanned).collect();
        }
        Ok(())
    }

    fn column(&mut self, nth: usize, section: &mut Section) -> Result<Option<Box<dyn Any>>, Error> {
        let catalog = self.catalog;
        let entry = &catalog.columns[nth];
        if section.count > 0 || self.staged.has_live_rows(entry.at.table) {
            section.expect_count(self.staged.count(&entry.at))?;
        }
        let Some(format) = entry.format.codec.as_ref().filter(|_| section.count > 0) else {
            return Ok(None);
        };
        let mut names = self.catalog.names(&section.address);
        names.push(entry.address.clone());
        if entry.info.rewrites_ids && !entry.at.is_link() {
            self.rewrite_ids(section)?;
        }
        let saved = section.address.target.clone();
        match (section.topic, self.catalog.targets(&saved, entry.at.targets)) {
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
                let [saved, wanted] =
                    [&section.address.target, &entry.address.target].map(|target| {
                        match target.as_str() {
                            "" => "plain values".to_owned(),
                            _ => format!("links to `{target}`"),
                        }
                    });
                Err(Error::mismatch(format_args!(
                    "the file has {saved} where the program has {wanted}"
                ))
                .advise("discard them with `Migration::drop`"))
            }
        }
    }

    fn new_ids(&mut self) -> &mut NewIds {
        self.new_ids.get_or_insert_with(|| NewIds::new(&self.staged.tables, &self.state.tables))
    }

    /// In a parcel, gives the ids in a section's values those that they have here.
    fn rewrite_ids(&mut self, section: &mut Section) -> Result<(), Error> {
        if self.content == Content::Parcel { self.new_ids().rewrite(section) } else { Ok(()) }
    }

    fn roster(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
        let registry = &self.state.registry;
        let names = [section.address.clone(), rosters::address(registry, nth)];
        if rosters::is_transient(registry, nth) || self.migration.drops(&names) {
            return Ok(());
        }
        if section.topic == Topic::EntryValues {
            let format =
                registry.rosters[nth].saving.values.as_ref().ok_or_else(rosters::lacks_serde)?;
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

    fn links(&self, mut links: Vec<u32>, targets: &links::Targets) -> Result<Vec<u32>, Error> {
        let is_appended = self.content == Content::Parcel;
        let rows_before =
            |table: usize| if is_appended { self.state.tables[table].rows.len() } else { 0 };
        targets.translate(&mut links, &self.staged.tables, rows_before)?;
        Ok(links)
    }

    fn relation(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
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

    fn ticks(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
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

    fn children(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
        let rows = self.staged.tables[self.catalog.columns[nth].at.table].ids.len();
        self.staged.columns[nth].children = section.own_values()?;
        match self.staged.columns[nth].children.iter().find(|&&row| row as usize >= rows) {
            Some(row) => {
                Err(Error::damaged(format_args!("the child in row {row} is out of range")))
            }
            None => Ok(()),
        }
    }

    fn value(&mut self, nth: usize, section: &mut Section) -> Result<(), Error> {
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

    fn finish(mut self) -> Result<Staged, Error> {
        for table in 0..self.staged.tables.len() {
            let checked = self.check_rows(table).and_then(|()| self.check_states(table));
            checked.map_err(|error| error.about(self.catalog.address(table, None)))?;
        }
        for (nth, (entry, staged)) in
            self.state.registry.relations.iter().zip(&mut self.staged.relations).enumerate()
        {
            let address = self.catalog.relations[nth].address();
            let present = if self.content == Content::Parcel {
                (entry.get)(&self.state.store).pairs().len()
            } else {
                0
            };
            match staged.check(entry, &self.staged.tables, present) {
                Err(error)
                    if error.kind() == ErrorKind::Mismatch
                        && self.migration.drops(std::slice::from_ref(&address)) =>
                {
                    staged.is_dropped = true
                }
                checked => checked.map_err(|error| error.about(address))?,
            }
        }
        for (entry, staged) in self.catalog.values.iter().zip(&self.staged.values) {
            check_counts(&staged.counts, staged.len)
                .map_err(|error| error.about(&entry.address))?;
        }
        for (nth, staged) in self.staged.rosters.iter().enumerate() {
            staged
                .check(nth, self.state)
                .map_err(|error| error.about(rosters::address(&self.state.registry, nth)))?;
        }
        for (nth, entry) in self.catalog.columns.iter().enumerate() {
            let (count, table) = (self.staged.count(&entry.at), entry.at.table);
            if self.staged.columns[nth].values.is_some() || count == 0 {
                continue;
            }
            let values = (entry.format.defaults)(count);
            self.staged.columns[nth].values = if self.staged.has_live_rows(table) {
                let advice = "give the field an `#[ecs(default)]`, or if it was renamed an `#[ecs(alias = \"..\")]`";
                Some(values.ok_or_else(|| {
                    Error::mismatch("the file has no values for it")
                        .advise(advice)
                        .about(&entry.address)
                })?)
            } else {
                loading::with(|allowance| allowance.buries_strangers = true);
                let values = values.or_else(|| (entry.format.codec.as_ref()?.blanks)(count));
                self.staged.vanished.extend(values.is_none().then_some(table));
                values
            };
        }
        Ok(self.staged)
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
        let mut indices = HashSet::new();
        if !staged.ids.iter().all(|&bits| bits >> 32 != 0 && indices.insert(bits as u32)) {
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
