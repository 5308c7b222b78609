//! One table on disk: a folder of Parquet files.
//!
//! A file can only be read once its footer is written, so each flush makes one of its own.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fs, io};

use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

pub(super) struct Dataset {
    folder: PathBuf,
    files: u32,
    /// What is not written yet.
    pub(super) batches: Vec<RecordBatch>,
}

/// Keeps the kind of an error, and adds where it was.
pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        io::Error::new(error.kind(), format!("cannot record to {}: {error}", path.display()))
    }
}

fn encode(batches: &[RecordBatch], file: File) -> parquet::errors::Result<()> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(file, batches[0].schema(), Some(properties))?;
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    writer.close().map(drop)
}

fn unwrap_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |it| *it),
        other => io::Error::other(other),
    }
}

impl Dataset {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, files: 0, batches: Vec::new() }
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn bytes(&self) -> usize {
        self.batches.iter().map(RecordBatch::get_array_memory_size).sum()
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        // A type that gives no samples may show more of itself from one batch to the next.
        while let Some(alike) =
            self.batches.chunk_by(|a, b| a.schema_ref() == b.schema_ref()).next()
        {
            let (path, len) =
                (self.folder.join(format!("part-{:06}.parquet", self.files)), alike.len());
            self.write(&path, alike).map_err(at(&path))?;
            self.batches.drain(..len);
            self.files += 1;
        }
        Ok(())
    }

    fn write(&self, path: &Path, batches: &[RecordBatch]) -> io::Result<()> {
        // Readers skip a name that starts with a dot.
        let draft = self.folder.join(".draft");
        fs::create_dir_all(&self.folder)?;
        encode(batches, File::create(&draft)?)
            .map_err(unwrap_io)
            .and_then(|()| fs::rename(&draft, path))
            .inspect_err(|_| _ = fs::remove_file(&draft))
    }
}
