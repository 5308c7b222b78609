//! The folder of a recording, which only one recorder may write to.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

/// The subfolder that is there while a recorder lives. If several recorders make it at once, only
/// one succeeds.
const CLAIM: &str = ".recording";

pub(super) struct Folder {
    path: PathBuf,
    /// The folder in which a file is written until it is complete. It is outside the tables, where
    /// polars would read the file. Its name is random, so the folder is missing if another recorder
    /// has replaced the whole recording.
    drafts: PathBuf,
}

/// Adds the path to an error's message, and keeps its `ErrorKind`.
pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        io::Error::new(error.kind(), format!("cannot record to {}: {error}", path.display()))
    }
}

fn taken(why: &str) -> io::Error {
    io::Error::new(
        ErrorKind::DirectoryNotEmpty,
        format!("{why}; remove it, or name another folder"),
    )
}

impl Folder {
    pub(super) fn claim(path: &Path) -> io::Result<Self> {
        let path = path::absolute(path)?;
        fs::create_dir_all(&path)?;
        fs::create_dir(path.join(CLAIM)).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                taken("another recorder has it, or was killed while it did")
            }
            _ => error,
        })?;
        let drafts = path.join(CLAIM).join(RandomState::new().hash_one(()).to_string());
        let folder = Self { path, drafts };
        fs::create_dir(&folder.drafts)?;
        if fs::read_dir(&folder.path)?.count() > 1 {
            return Err(taken("it is not empty"));
        }
        Ok(folder)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes or replaces a file of a table, so that even a power cut leaves no partial file.
    pub(super) fn put(
        &self,
        path: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let (draft, table) = (self.drafts.join("draft"), path.parent().unwrap_or(&self.path));
        let mut file = File::create(&draft).map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(error.kind(), "the recording has been removed"),
            _ => error,
        })?;
        write(&mut file)
            .and_then(|()| file.sync_all())
            .inspect_err(|_| _ = fs::remove_file(&draft))?;
        drop(file);
        if !table.exists() {
            fs::create_dir(table)?;
            sync_folder(&self.path)?;
        }
        fs::rename(draft, path)?;
        sync_folder(table)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Nothing is lost if these folders stay. If another recorder has the claim by now, the
        // claim's folder is not empty and is not removed.
        _ = fs::remove_dir_all(&self.drafts);
        _ = fs::remove_dir(self.path.join(CLAIM));
    }
}

/// Syncs a folder's entries to the disk, on a system that can.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(folder)?.sync_all() {
        // Some network and user-space file systems have no such call.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}
