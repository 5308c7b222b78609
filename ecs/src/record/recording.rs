//! The tables of one recording: which ticks they get, and when they are written.

use std::path::Path;
use std::{io, mem, thread};

use super::dataset::Dataset;
use super::folder::{Folder, at};
use super::source::Source;
use super::table::{Subject, Table};
use crate::reflect::Reflection;
use crate::sim::Clock;
use crate::{HasResource, World};

/// A recording flushes once it holds this many bytes.
const MAX_HELD: usize = 16 << 20;

/// What asks for a tick to be recorded.
#[derive(Clone, Copy)]
pub(super) enum Caller {
    Step,
    Method,
}

/// The tick that was recorded last.
struct Latest {
    tick: u64,
    /// Identifies the world's history, and changes with each load or restore.
    serial: u64,
    /// Whether each `Caller` has asked for this tick.
    was_asked_by: [bool; 2],
}

pub(super) struct Recording<W: World> {
    pub(super) flush_every: u32,
    folder: Folder,
    /// The constant columns of every table.
    labels: Vec<(String, i64)>,
    tables: Vec<Table<W>>,
    latest: Option<Latest>,
    /// The ticks since the last flush.
    unflushed_ticks: u32,
    /// Whether an error has already reported that the held rows are not written.
    is_failure_reported: bool,
}

impl<W: World> Recording<W> {
    pub(super) fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            flush_every: 100,
            folder: Folder::claim(folder).map_err(at(folder))?,
            labels: Vec::new(),
            tables: Vec::new(),
            latest: None,
            unflushed_ticks: 0,
            is_failure_reported: false,
        })
    }

    #[track_caller]
    pub(super) fn label(&mut self, name: &str, value: i64) {
        let is_taken =
            self.labels.iter().any(|it| it.0 == name) || self.tables.iter().any(|it| it.has(name));
        assert!(
            !is_taken && name != "tick" && name != "id",
            "a table has a column `{name}` already"
        );
        assert!(self.latest.is_none(), "a recording gets its labels before the first tick");
        self.labels.push((name.to_owned(), value));
    }

    /// The table of a subject, which is added if it is new.
    #[track_caller]
    pub(super) fn table(&mut self, subject: Subject<W>) -> usize {
        let (table, kind) = (subject.name().to_owned(), mem::discriminant(&subject));
        let path = table.replace(|it: char| !it.is_alphanumeric() && it != '.', "_");
        let path = self.folder.path().join(path);
        // Some file systems take `Totals` and `totals` for one folder.
        let is_there = |it: &Table<W>| it.dataset.path().as_os_str().eq_ignore_ascii_case(&path);
        let at = self.tables.iter().position(is_there).unwrap_or_else(|| {
            self.tables.push(Table { subject, columns: Vec::new(), dataset: Dataset::new(path) });
            self.tables.len() - 1
        });
        let its = &self.tables[at].subject;
        assert!(
            (its.name(), mem::discriminant(its)) == (&table, kind),
            "two recorded tables are called `{table}`: rename one with `#[ecs(name = \"..\")]`"
        );
        at
    }

    pub(super) fn is_taken(&self, at: usize, name: &str) -> bool {
        name == "tick" || self.tables[at].has(name) || self.labels.iter().any(|it| it.0 == name)
    }

    #[track_caller]
    pub(super) fn add(&mut self, at: usize, name: String, source: Source<W>) {
        let is_taken = self.is_taken(at, &name);
        let Table { subject, columns, dataset } = &mut self.tables[at];
        let table = subject.name();
        assert!(
            !dataset.is_begun(),
            "the table `{table}` has been recorded without `{name}`: add all its columns before the first tick"
        );
        assert!(
            !is_taken,
            "the table `{table}` has a column `{name}` already; give this one another name, for a field with `each`"
        );
        columns.push((name, source));
    }

    pub(super) fn record(&mut self, world: &W, caller: Caller) -> io::Result<()>
    where
        W: HasResource<Clock>,
    {
        let (tick, serial) = (world.resource::<Clock>().tick(), Reflection::of(world).history());
        if let Some(latest) = self.latest.as_mut().filter(|latest| tick <= latest.tick) {
            return latest.ask_again(tick, serial, caller);
        }
        // If the last flush failed, this keeps the held rows from growing.
        self.flush_if_due()?;
        let archetypes = Reflection::of(world).archetypes().map(|it| (it.name_hash(), it.name()));
        let archetypes = Vec::from_iter(archetypes);
        let batches = self
            .tables
            .iter_mut()
            .map(|table| table.batches(world, tick, &self.labels, &archetypes));
        let batches = batches.collect::<io::Result<Vec<_>>>()?;
        self.tables
            .iter_mut()
            .zip(batches)
            .for_each(|(table, batches)| table.dataset.batches.extend(batches));
        let latest = self.latest.insert(Latest { tick, serial, was_asked_by: [false; 2] });
        latest.was_asked_by[caller as usize] = true;
        self.unflushed_ticks += 1;
        self.is_failure_reported = false;
        self.flush_if_due()
    }

    fn flush_if_due(&mut self) -> io::Result<()> {
        let bytes: usize = self.tables.iter().map(|table| table.dataset.bytes()).sum();
        if self.unflushed_ticks >= self.flush_every || bytes >= MAX_HELD {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        let outcome = self.tables.iter_mut().try_for_each(|it| it.dataset.flush(&self.folder));
        self.is_failure_reported = outcome.is_err();
        outcome.map(|()| self.unflushed_ticks = 0)
    }
}

impl Latest {
    /// The step and the method may each ask once for the same tick. Any other repeat means that
    /// rows would be lost.
    fn ask_again(&mut self, tick: u64, serial: u64, caller: Caller) -> io::Result<()> {
        let problem = if (tick, serial) != (self.tick, self.serial) {
            format!(
                "the clock is at tick {tick}, but tick {} is recorded already: make a new recorder \
                 for another world, or for one that a restore or a load has taken back",
                self.tick
            )
        } else if mem::replace(&mut self.was_asked_by[caller as usize], true) {
            format!("the clock is still at tick {tick}: list `next_tick` before the recorder")
        } else {
            return Ok(());
        };
        Err(io::Error::new(io::ErrorKind::InvalidInput, problem))
    }
}

impl<W: World> Drop for Recording<W> {
    fn drop(&mut self) {
        let was_reported = self.is_failure_reported;
        if let Err(error) = self.flush()
            && !was_reported
        {
            let message = format!(
                "a recorder was dropped, and its last ticks are lost: {error}; call `flush` to get this as an error"
            );
            // A second panic would abort the process.
            assert!(thread::panicking(), "{message}");
            eprintln!("{message}");
        }
    }
}
