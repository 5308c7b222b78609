//! Writing a world, or some of its entities, section by section.

use std::borrow::Cow;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use super::bookkeeping::{Group, Numbering, Regrouping, without_trailing_zeros};
use super::catalog::{Catalog, SavedColumn, SavedValue};
use super::frames::{Content, FrameWriter};
use super::redaction::Redaction;
use super::section::{Address, SectionWriter, Topic};
use super::selection::{Selection, with_values};
use super::slots::Slots;
use super::{Error, cursors, relations, rosters};
use crate::storage::bits::{SlotSet, WORD, bit};
use crate::table::{Binding, LinkCells, Members, NONE, Order, Packing, Rows, Table, Watch};
use crate::world::{Layout, QueueCounts, State};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    File,
    /// A file without the parts that depend on readers: cursors, and old events that wait for a
    /// reader.
    Comparison,
    /// The same, without the checksums of its frames.
    Hash,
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
    let frames = FrameWriter::new(out, content);
    let frames = if purpose == Purpose::Hash { frames.unchecked() } else { frames };
    let mut out = SectionWriter::new(frames, &catalog.archetypes);
    if matches!(purpose, Purpose::Comparison | Purpose::Hash) {
        out.only_for_comparing();
    }
    let mut writer = Writer { state, catalog, selection, purpose, out };
    let is_written = |table: usize| purpose != Purpose::Parcel || selection.rows[table].len() > 0;
    for table in (0..state.tables.len()).filter(|&table| is_written(table)) {
        writer.table(table)?;
    }
    for entry in catalog.columns.iter().filter(|entry| is_written(entry.at.table)) {
        writer.column(entry)?;
    }
    relations::write(state, catalog, selection, &mut writer.out)?;
    if purpose == Purpose::Parcel {
        rosters::write(state, selection, &mut writer.out)?;
    } else {
        catalog.values.iter().try_for_each(|entry| writer.value(entry))?;
        writer.resource_writes()?;
    }
    if purpose == Purpose::File {
        let cursors = cursors::to_file(&state.cursors.running, catalog);
        writer.out.write_all(Topic::Cursors, &Address::default(), &cursors)?;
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

/// A bit for each of `slots`, set if the row is alive and in `set`.
fn mask(set: &SlotSet, slots: &Slots, rows: &Rows) -> Vec<u64> {
    let words = 0..slots.len().div_ceil(WORD);
    if let Slots::Run(_) = slots {
        return words.map(|word| set.word(word) & rows.live_word(word)).collect();
    }
    let mut words = vec![0; words.len()];
    (0..slots.len())
        .filter(|&nth| set.contains(slots.nth(nth)))
        .for_each(|nth| words[nth / WORD] |= bit(nth));
    words
}

/// The slots from which a column's values are written. A dead row stays in the file, so that the
/// loaded world goes on exactly as this one. Its values must not be in the file, so a live row's
/// values stand in. If no row is alive, nothing is written.
fn without_the_dead<'a>(slots: &'a Slots, rows: &Rows) -> Cow<'a, Slots> {
    if rows.dead_count() == 0 {
        return Cow::Borrowed(slots);
    }
    let mut stand_ins = slots.iter().filter(|&slot| rows.is_live(slot)).cycle();
    let slots = slots
        .iter()
        .map_while(|slot| if rows.is_live(slot) { Some(slot) } else { stand_ins.next() });
    Cow::Owned(Slots::list(slots))
}

impl<W: Layout> Writer<'_, W> {
    fn table(&mut self, table: usize) -> Result<(), Error> {
        // Each watch is written with its column.
        let Table { rows, members, order, watches: _ } = &self.state.tables[table];
        let (slots, address) = (&self.selection.rows[table], self.catalog.address(table, None));
        match slots {
            Slots::Run(all) if rows.dead_count() == 0 => {
                self.out
                    .write_own(Topic::Ids, &address, all.len(), |run| rows.bits_of_live(run))?;
            }
            _ => self.out.write_own(Topic::Ids, &address, slots.len(), |run| {
                run.map(|nth| rows.bits_at(slots.nth(nth)))
            })?,
        }
        if self.purpose != Purpose::Parcel {
            self.out.write_all(Topic::Vacant, &address, &rows.vacant_bits())?;
            self.out.write_all(Topic::Regrouping, &address, &[self.regrouping(table, order)])?;
        }
        for (at, Members { set, reported, edits: _, is_lent: _ }) in members.iter().enumerate() {
            let (words, address) = (mask(set, slots, rows), self.catalog.address(table, Some(at)));
            let used = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
            if used > 0 || self.purpose != Purpose::Parcel {
                self.out.write_all(Topic::Members, &address, &words[..used])?;
            }
            if let Some(reported) = reported.as_ref().filter(|_| self.purpose != Purpose::Parcel) {
                let changed = (0..)
                    .zip(words)
                    .map(|(word, mask)| mask ^ reported.word(word) & rows.live_word(word));
                let changed = without_trailing_zeros(changed.collect());
                self.out.write_all(Topic::Unreported, &address, &changed)?;
            }
        }
        Ok(())
    }

    fn regrouping(&self, table: usize, order: &Order) -> Regrouping {
        let Order { groups, policy, runs_with_dead, sweeps, scanned_at: _ } = order;
        let name = |&at: &usize| self.catalog.address(table, Some(at)).subscription.into();
        let declared = self.state.registry.tables[table].groups.iter().enumerate();
        let groups = declared.map(|(nth, group)| Group {
            subscriptions: group.iter().map(name).collect(),
            scanned: without_trailing_zeros(groups.matches.get(nth).cloned().unwrap_or_default()),
        });
        let (counts, runs_with_dead) = (policy.counts(), *runs_with_dead);
        Regrouping {
            groups: groups.collect(),
            counts,
            runs_with_dead,
            sweeps: std::num::NonZero::new(*sweeps),
        }
    }

    fn column(
        &mut self,
        SavedColumn { at, format, address, .. }: &SavedColumn<W>,
    ) -> Result<(), Error> {
        let Some(codec) = &format.codec else { return Ok(()) };
        let slots = with_values(&self.selection.rows[at.table], at, &self.state.tables);
        if slots.len() == 0 && self.purpose == Purpose::Parcel {
            return Ok(());
        }
        let rows = &self.state.tables[at.table].rows;
        if at.is_link() {
            match self.state.links(at.number) {
                LinkCells::Own(links)
                    if self.selection.is_everything() && rows.dead_count() == 0 =>
                {
                    self.out.write_all(Topic::Links, address, links)?;
                }
                links => {
                    let link =
                        |slot| links.get(slot).filter(|_| rows.is_live(slot)).unwrap_or(NONE);
                    let link = |nth| self.selection.link(link(slots.nth(nth)), at.targets);
                    self.out.write_own(Topic::Links, address, slots.len(), |run| run.map(link))?;
                }
            }
        } else {
            (codec.write)(self.state, &without_the_dead(&slots, rows), address, &mut self.out)?;
        }
        if at.watch.is_none() {
            return Ok(());
        }
        // The children and the ticks are written as they will be once the column is settled.
        let Watch { written, history, index, lent: _ } = at.watch(&self.state.tables);
        if index.is_some() {
            self.out.write_all(Topic::Children, address, &self.children(at))?;
        }
        if let Some(history) = history.as_ref().filter(|_| self.purpose != Purpose::Parcel) {
            let clock = written.iter().next().map_or(history.clock, |_| self.state.clock + 1);
            let tick = |slot| if written.contains(slot) { clock } else { history.tick(slot) };
            let ticks: Vec<_> = [clock].into_iter().chain(slots.iter().map(tick)).collect();
            self.out.write_all(Topic::Ticks, address, &ticks)?;
        }
        Ok(())
    }

    /// The rows that hold a link, parent by parent, in the order in which `children` yields them.
    fn children(&self, link: &Binding) -> Vec<u32> {
        let packing = Packing::of(link.targets.len());
        let parents = link.targets.iter().enumerate().flat_map(|(member, &table)| {
            self.selection.rows[table].iter().map(move |slot| packing.pack(member, slot))
        });
        parents
            .flat_map(|parent| self.state.children(link, parent))
            .map(|child| self.selection.position(link.table, child as u32))
            .filter(|&row| row != NONE)
            .collect()
    }

    fn value(
        &mut self,
        SavedValue { queue, format, address, .. }: &SavedValue<W>,
    ) -> Result<(), Error> {
        if let Some((write, _)) = &format.codec {
            let only_recent = self.purpose != Purpose::File;
            let first =
                |counts: QueueCounts| if only_recent { counts.first_recent } else { counts.first };
            let first = queue.map_or(0, |at| first(self.state.queue(at).counts()));
            let dead = queue.and_then(|at| self.state.registry.queues[at].last_values);
            self.out.redaction = dead.and_then(|it| self.redaction(it.table));
            write(self.state, &first, address, &mut self.out)?;
            self.out.redaction = None;
        }
        let Some(at) = queue.filter(|_| self.purpose == Purpose::File) else { return Ok(()) };
        let (queue, readers) = (self.state.queue(at), &self.state.cursors.running);
        let mut counts =
            if format.codec.is_some() { queue.counts() } else { queue.counts().past(queue.end()) };
        if !counts.awaits_readers {
            // A system that is added later may have been split off from a present reader, so it
            // starts after the furthest reader.
            let furthest = readers.furthest_reader(at).max(counts.outside_reader);
            counts.origin = furthest.unwrap_or(0).max(counts.first_recent);
        }
        self.out.write_all(Topic::Queue, address, &[Numbering::from(counts)])
    }

    fn redaction(&self, table: usize) -> Option<Redaction> {
        let own = self
            .catalog
            .columns
            .iter()
            .filter(|it| (it.at.table, it.at.subscription) == (table, None));
        Redaction::of(own.map(|it| (it.info.name, it.format.codec.is_none())).collect())
    }

    fn resource_writes(&mut self) -> Result<(), Error> {
        for (at, _) in
            self.state.registry.resources.iter().enumerate().filter(|it| it.1.info.tracked)
        {
            let count = self.state.resource_writes[at].load(Relaxed);
            self.out.write_all(Topic::Writes, &self.catalog.values[at].address, &[count])?;
        }
        Ok(())
    }
}
