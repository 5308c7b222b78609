//! One table on disk: a folder of Parquet files that all have one schema.
//!
//! A file can only be read once its footer is written, so each flush makes a file of its own.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::folder::{Folder, at};
use super::widen::widen;

/// Rows to a batch, which keeps the offsets of its strings and lists within 32 bits.
pub(super) const BATCH: usize = 1 << 16;

pub(super) struct Dataset {
    path: PathBuf,
    parts: u32,
    /// The schema of the files, once a file has been written.
    schema: Option<SchemaRef>,
    /// The rows that are not written yet.
    pub(super) batches: Vec<RecordBatch>,
}

fn encode(
    batches: impl IntoIterator<Item = Result<RecordBatch, ArrowError>>,
    schema: &SchemaRef,
    file: &mut File,
) -> Result<(), ParquetError> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(file, Arc::clone(schema), Some(properties))?;
    batches.into_iter().try_for_each(|batch| writer.write(&widen(&batch?, schema)?))?;
    writer.close().map(drop)
}

fn unwrap_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |it| *it),
        other => io::Error::other(other),
    }
}

impl Dataset {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, parts: 0, schema: None, batches: Vec::new() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn is_begun(&self) -> bool {
        self.parts > 0 || !self.batches.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        self.batches.iter().map(RecordBatch::get_array_memory_size).sum()
    }

    pub(super) fn flush(&mut self, folder: &Folder) -> io::Result<()> {
        // A column only ever adds to its type, so the last batch has the widest schema.
        let Some(schema) = self.batches.last().map(RecordBatch::schema) else { return Ok(()) };
        if self.schema.as_ref() != Some(&schema) {
            // Readers go by the first part's schema, and drop what it lacks. So the first part is
            // widened first, and the rows that need the wider schema are written last.
            for path in (0..self.parts).map(|nth| self.part(nth)) {
                let rewrite = |file: &mut File| {
                    let rows = ParquetRecordBatchReader::try_new(File::open(&path)?, BATCH)?;
                    encode(rows, &schema, file).map_err(unwrap_io)
                };
                folder.put(&path, rewrite).map_err(at(&path))?;
            }
            self.schema = Some(Arc::clone(&schema));
        }
        let (path, rows) = (self.part(self.parts), self.batches.iter().cloned().map(Ok));
        folder
            .put(&path, |file| encode(rows, &schema, file).map_err(unwrap_io))
            .map_err(at(&path))?;
        self.batches.clear();
        self.parts += 1;
        Ok(())
    }

    fn part(&self, nth: u32) -> PathBuf {
        self.path.join(format!("part-{nth:06}.parquet"))
    }
}
