//! Writing a world, or some of its entities, section by section.

use std::io::Write;

use super::Error;
use super::bookkeeping::{Cursor, Group, Reader, Regrouping, without_trailing_zeros};
use super::catalog::{Catalog, ColumnEntry, ValueEntry};
use super::frames::Content;
use super::section::{Address, SectionWriter, Topic};
use super::selection::{Selection, Slots};
use crate::bits::{SlotSet, WORD, bit};
use crate::table::NONE;
use crate::world::{Layout, State};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    File,
    /// A file without what depends on who reads: cursors, and events that wait for one.
    Checksum,
    Parcel,
}

pub(super) fn write<W: Layout>(
    state: &State<W>,
    catalog: &Catalog<W>,
    selection: &Selection,
    purpose: Purpose,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let content = if purpose == Purpose::Parcel { Content::Parcel } else { Content::World };
    let out = SectionWriter::new(out, content, &catalog.archetypes)?;
    let mut writer = Writer { state, catalog, selection, purpose, out };
    let is_written = |table: usize| purpose != Purpose::Parcel || selection.rows[table].len() > 0;
    for table in (0..state.tables.len()).filter(|&table| is_written(table)) {
        writer.table(table)?;
    }
    for entry in catalog.columns.iter().filter(|entry| is_written(entry.table)) {
        writer.column(entry)?;
    }
    if purpose != Purpose::Parcel {
        catalog.values.iter().try_for_each(|entry| writer.value(entry))?;
    }
    if purpose == Purpose::File {
        writer.readers()?;
    }
    writer.out.finish()
}

struct Writer<'a, W: Layout> {
    state: &'a State<W>,
    catalog: &'a Catalog<W>,
    selection: &'a Selection,
    purpose: Purpose,
    out: SectionWriter<'a>,
}

/// A bit for each of `slots` that is in `set`.
fn mask(set: &SlotSet, slots: &Slots) -> Vec<u64> {
    let mut words = vec![0; slots.len().div_ceil(WORD)];
    match slots {
        Slots::Run(_) => set.words_in(0..words.len()).for_each(|(word, mask)| words[word] = mask),
        Slots::List(_) => {
            let members = (0..slots.len()).filter(|&nth| set.contains(slots.nth(nth)));
            members.for_each(|nth| words[nth / WORD] |= bit(nth));
        }
    }
    words
}

impl<W: Layout> Writer<'_, W> {
    fn table(&mut self, table: usize) -> Result<(), Error> {
        let (rows, slots) = (&self.state.tables[table], &self.selection.rows[table]);
        let address = self.catalog.address(table, None);
        self.out.write(Topic::Ids, &address, slots.len(), |nth| rows.bits_at(slots.nth(nth)))?;
        if self.purpose != Purpose::Parcel {
            self.out.write_all(Topic::Vacant, &address, &rows.vacant_bits())?;
            self.out.write_all(Topic::Regrouping, &address, &[self.regrouping(table)])?;
        }
        for (at, entry) in self.state.registry.tables[table].subscriptions.iter().enumerate() {
            let (members, address) =
                ((entry.members)(&self.state.store), self.catalog.address(table, Some(at)));
            let words = mask(&members.set, slots);
            self.out.write_all(Topic::Members, &address, &without_trailing_zeros(words.clone()))?;
            if let Some(reported) =
                members.reported.as_ref().filter(|_| self.purpose != Purpose::Parcel)
            {
                let changed =
                    words.iter().enumerate().map(|(word, mask)| mask ^ reported.word(word));
                self.out.write_all(
                    Topic::Unreported,
                    &address,
                    &without_trailing_zeros(changed.collect()),
                )?;
            }
        }
        Ok(())
    }

    fn regrouping(&self, table: usize) -> Regrouping {
        let order = &self.state.orders[table];
        let groups =
            self.state.registry.tables[table].groups.iter().enumerate().map(|(nth, group)| Group {
                subscriptions: group
                    .iter()
                    .map(|&at| self.catalog.address(table, Some(at)).subscription)
                    .collect(),
                scanned: without_trailing_zeros(
                    order.groups.matches.get(nth).cloned().unwrap_or_default(),
                ),
            });
        Regrouping {
            groups: groups.collect(),
            counts: order.policy.counts(),
            runs_with_dead: order.runs_with_dead,
        }
    }

    fn column(&mut self, entry: &ColumnEntry<W>) -> Result<(), Error> {
        let ColumnEntry { column, format: Some(format), address, .. } = entry else {
            return Ok(());
        };
        let slots = entry.slots_among(&self.selection.rows[entry.table], self.state);
        if let Some(target) = entry.target {
            let mut links = column.links(self.state, &slots);
            links.iter_mut().for_each(|link| *link = self.selection.position(target, *link));
            self.out.write_all(Topic::Links, address, &links)?;
            if entry.index.is_some() {
                self.out.write_all(Topic::Children, address, &self.children(entry, target))?;
            }
        } else {
            (format.write)(self.state, &slots, address, &mut self.out)?;
        }
        if column.info().tracked && self.purpose != Purpose::Parcel {
            self.out.write_all(Topic::Ticks, address, &column.ticks(self.state, &slots))?;
        }
        Ok(())
    }

    /// The rows that hold a link, parent by parent, in the order in which `children` yields them.
    fn children(&self, entry: &ColumnEntry<W>, target: usize) -> Vec<u32> {
        let (parents, holders) = (&self.state.tables[target], &self.state.tables[entry.table]);
        let mut children = Vec::new();
        for slot in self.selection.rows[target].iter().filter(|&slot| parents.is_live(slot)) {
            entry.column.children(self.state, parents.id_at(slot), &mut children);
        }
        let slots = children.iter().map(|child| holders.slot_with_index(child.index) as u32);
        slots
            .map(|slot| self.selection.position(entry.table, slot))
            .filter(|&row| row != NONE)
            .collect()
    }

    fn value(&mut self, ValueEntry { value, address, .. }: &ValueEntry<W>) -> Result<(), Error> {
        let queue = value.queue.as_ref().map(|queue| (queue.marks_and_len)(self.state));
        if let Some((write, _)) = &value.format {
            let old = queue.filter(|_| self.purpose == Purpose::Checksum);
            let skipped = old.map_or(0, |(marks, _)| (marks.first_recent - marks.first) as usize);
            write(self.state, skipped, address, &mut self.out)?;
        }
        let Some((marks, len)) = queue.filter(|_| self.purpose == Purpose::File) else {
            return Ok(());
        };
        let marks = if value.format.is_some() { marks } else { marks.past(len) };
        self.out.write_all(Topic::Queue, address, &[marks])
    }

    fn readers(&mut self) -> Result<(), Error> {
        let events: Vec<_> =
            self.catalog.values.iter().filter(|it| it.value.queue.is_some()).collect();
        let readers = self.state.cursors.all().map(|(roster, values)| {
            let cursors = roster.cursors.iter().zip(values).map(|(cursor, &value)| Cursor {
                name: cursor.name.clone(),
                event: cursor.queue.map(|queue| events[queue].address.name.clone()),
                value,
            });
            Reader { steps: roster.steps.clone(), cursors: cursors.collect() }
        });
        self.out.write_all(Topic::Readers, &Address::default(), &readers.collect::<Vec<_>>())
    }
}

impl<W: Layout> ColumnEntry<W> {
    /// Those of `rows` that have a value in this column.
    pub(super) fn slots_among(&self, rows: &Slots, state: &State<W>) -> Slots {
        let subscriptions = &state.registry.tables[self.table].subscriptions;
        match self.subscription {
            Some(at) => rows.within(&(subscriptions[at].members)(&state.store).set),
            None => rows.clone(),
        }
    }
}
