//! The tables of one recording, and when they are written.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use arrow_array::{ArrayRef, Int64Array, RecordBatch, UInt64Array};
use arrow_schema::Schema;

use super::column::{Archetypes, field};
use super::dataset::{Dataset, at};
use super::source::Source;
use crate::HasResource;
use crate::bits::{WORD, ones};
use crate::sim::Clock;
use crate::world::{Layout, Registry};

/// Rows to a batch, which keeps the offsets of its strings and lists within 32 bits.
const BATCH: usize = 1 << 16;
/// The bytes from which it flushes.
const MAX_HELD: usize = 16 << 20;

struct Table<W> {
    /// Nothing for the totals.
    archetype: Option<usize>,
    columns: Vec<(String, Source<W>)>,
    dataset: Dataset,
}

pub(super) struct Recording<W: Layout> {
    pub(super) every: u64,
    pub(super) flush_every: u32,
    folder: PathBuf,
    archetypes: Vec<(u64, String)>,
    tables: Vec<Table<W>>,
    /// The ticks since the last flush.
    held: u32,
}

impl<W: Layout> Recording<W> {
    pub(super) fn create(folder: &Path) -> io::Result<Self> {
        if fs::create_dir_all(folder)
            .and_then(|()| fs::read_dir(folder))
            .map_err(at(folder))?
            .next()
            .is_some()
        {
            return Err(at(folder)(io::Error::new(
                io::ErrorKind::DirectoryNotEmpty,
                "it is not empty; remove it, or name another folder",
            )));
        }
        let archetypes =
            Registry::<W>::new().tables.iter().map(|it| (it.tag, it.record.saved_name())).collect();
        Ok(Self {
            every: 1,
            flush_every: 100,
            folder: folder.to_owned(),
            archetypes,
            tables: Vec::new(),
            held: 0,
        })
    }

    #[track_caller]
    pub(super) fn add(&mut self, archetype: Option<usize>, name: String, source: Source<W>) {
        let table = archetype.map_or("totals", |at| &self.archetypes[at].1);
        let folder =
            self.folder.join(table.replace(|it: char| !it.is_alphanumeric() && it != '.', "_"));
        let at =
            self.tables.iter().position(|it| it.dataset.folder() == folder).unwrap_or_else(|| {
                self.tables.push(Table {
                    archetype,
                    columns: Vec::new(),
                    dataset: Dataset::new(folder),
                });
                self.tables.len() - 1
            });
        let Table { archetype: its, columns, .. } = &mut self.tables[at];
        assert!(
            *its == archetype,
            "two recorded tables are called `{table}`: rename one with `#[ecs(name = \"..\")]`"
        );
        let is_taken = name == "tick"
            || name == "id" && archetype.is_some()
            || columns.iter().any(|it| it.0 == name);
        assert!(
            !is_taken,
            "the table `{table}` has a column `{name}` already; give this one another name, for a field with `each`"
        );
        columns.push((name, source));
    }

    pub(super) fn record(&mut self, world: &W) -> io::Result<()>
    where
        W: HasResource<Clock>,
    {
        // If the last flush failed, this keeps what is held from growing.
        self.flush_if_due()?;
        let tick = world.resource::<Clock>().tick();
        let batches =
            self.tables.iter_mut().map(|table| table.batches(world, tick, &self.archetypes));
        let batches = batches.collect::<io::Result<Vec<_>>>()?;
        self.tables
            .iter_mut()
            .zip(batches)
            .for_each(|(table, batches)| table.dataset.batches.extend(batches));
        self.held += 1;
        self.flush_if_due()
    }

    fn flush_if_due(&mut self) -> io::Result<()> {
        let bytes: usize = self.tables.iter().map(|table| table.dataset.bytes()).sum();
        if self.held >= self.flush_every || bytes >= MAX_HELD { self.flush() } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.tables.iter_mut().try_for_each(|table| table.dataset.flush())?;
        self.held = 0;
        Ok(())
    }
}

impl<W: Layout> Drop for Recording<W> {
    fn drop(&mut self) {
        _ = self.flush();
    }
}

impl<W: Layout> Table<W> {
    /// There is one even without rows, so that the table can be read.
    fn batches(
        &mut self,
        world: &W,
        tick: u64,
        archetypes: &Archetypes,
    ) -> io::Result<Vec<RecordBatch>> {
        let rows = self.archetype.map(|at| &W::state(world).tables[at].rows);
        let slots: Vec<_> = rows.map_or(vec![0], |rows| {
            (0..rows.len().div_ceil(WORD))
                .flat_map(|word| ones(word, rows.live_word(word)))
                .map(|it| it as u32)
                .collect()
        });
        let batch = |slots: &[u32]| {
            let mut arrays: Vec<(&str, ArrayRef)> =
                vec![("tick", Arc::new(Int64Array::from_value(tick as i64, slots.len())))];
            if let Some(rows) = rows {
                let ids = slots.iter().map(|&slot| rows.id_at(slot as usize).to_bits());
                arrays.push(("id", Arc::new(UInt64Array::from_iter_values(ids))));
            }
            for (name, Source { column, fill }) in &mut self.columns {
                // An error or a panic may have left rows.
                if column.len() != 0 {
                    column.finish(0, archetypes);
                }
                let refusal = |why| {
                    io::Error::new(
                        io::ErrorKind::InvalidData,
                        format!("`{name}` cannot be recorded: {why}"),
                    )
                };
                fill(world, slots, column).map_err(refusal)?;
                arrays.push((name, column.finish(slots.len(), archetypes)));
            }
            let (fields, arrays): (Vec<_>, _) =
                arrays.into_iter().map(|(name, it)| (field(name, &it), it)).unzip();
            RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).map_err(io::Error::other)
        };
        slots.chunks(BATCH).chain(slots.is_empty().then_some(&[][..])).map(batch).collect()
    }
}
