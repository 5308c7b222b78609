//! Replacing a file so that a crash leaves either the old one or the new one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::Error;

/// Removes the file unless it has been renamed, also on a panic.
struct Draft(Option<PathBuf>);

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}

pub(super) fn replace(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), Error>,
) -> Result<(), Error> {
    // A symbolic link stays one.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    let Some(folder) = path.parent().filter(|_| old.as_ref().is_none_or(fs::Metadata::is_file))
    else {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file").into());
    };
    let (mut file, draft_path) = create_draft(folder)?;
    let mut draft = Draft(Some(draft_path.clone()));
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    write(&mut file)?;
    file.sync_all()?;
    drop(file);
    fs::rename(draft_path, &path)?;
    draft.0 = None;
    // The new file is in place by now, and not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn create_draft(folder: &Path) -> io::Result<(File, PathBuf)> {
    let mut attempt = 0_u64;
    loop {
        let path = folder.join(format!(".slotwise-{}-{attempt}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            created => return Ok((created?, path)),
        }
    }
}
