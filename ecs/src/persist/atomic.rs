//! Replacing a file so that a crash leaves either the old one or the new one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::Error;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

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
    let path = follow_links(path)?;
    let old = fs::metadata(&path).ok();
    let Some(folder) = path.parent().filter(|_| old.as_ref().is_none_or(fs::Metadata::is_file))
    else {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file").into());
    };
    let (mut file, draft_path) = create_draft(folder)?;
    let mut draft = Draft(Some(draft_path.clone()));
    if let Some(old) = old {
        // First, since a change of owner clears some permissions.
        #[cfg(unix)]
        keep_owner(&file, &old);
        file.set_permissions(old.permissions())?;
    }
    write(&mut file)?;
    file.sync_all()?;
    drop(file);
    fs::rename(draft_path, &path)?;
    draft.0 = None;
    Ok(sync_folder(folder).map_err(|error| {
        let problem =
            "it is written, but may not outlast a power cut, since its folder cannot be synced";
        io::Error::new(error.kind(), format!("{problem}: {error}"))
    })?)
}

/// Puts a folder's names on the disk, on a system that has a way to.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};

    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(folder)?.sync_all() {
        // Some network and user-space file systems have no such call.
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// Where a path leads, whether or not a file is there, so that a symbolic link stays one.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        let target = fs::read_link(&path)?;
        path.pop();
        path.push(target);
    }
    Err(io::Error::new(io::ErrorKind::InvalidInput, "it leads through too many symbolic links"))
}

/// Only a privileged process can give a file away, and the others must still be able to save.
#[cfg(unix)]
fn keep_owner(file: &File, old: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};

    let group = Some(old.gid());
    let _ = fchown(file, Some(old.uid()), group).or_else(|_| fchown(file, None, group));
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
