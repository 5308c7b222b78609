//! Replacing a file so that a crash leaves either the old one or the new one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::Error;

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

pub(super) fn replace(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), Error>,
) -> Result<(), Error> {
    let path = follow_links(path)?;
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file").into());
    }
    let mut draft = open(&path, old.as_ref())?;
    write(draft.as_file_mut())?;
    // `commit` syncs too, but leaves the draft behind if that fails.
    draft.sync_all()?;
    Ok(commit(draft, &path)?)
}

/// The crate's way to keep the owner gives up on the group with the owner, and can fail a save.
#[cfg(unix)]
fn open(path: &Path, old: Option<&fs::Metadata>) -> io::Result<AtomicWriteFile> {
    use std::os::unix::fs::{MetadataExt, fchown};

    use atomic_write_file::unix::OpenOptionsExt;

    let draft = AtomicWriteFile::options().preserve_owner(false).open(path)?;
    if let Some(old) = old {
        // Only a privileged process can give a file away, and the others must still be able to save.
        let (file, group) = (draft.as_file(), Some(old.gid()));
        _ = fchown(file, Some(old.uid()), group).or_else(|_| fchown(file, None, group));
    }
    Ok(draft)
}

#[cfg(not(unix))]
fn open(path: &Path, _: Option<&fs::Metadata>) -> io::Result<AtomicWriteFile> {
    AtomicWriteFile::open(path)
}

/// Renames the draft and syncs its folder. The crate does not say which of the two failed, so this
/// looks whether the path has the new file.
#[cfg(unix)]
fn commit(draft: AtomicWriteFile, path: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    let inode = draft.metadata()?.ino();
    let Err(error) = draft.commit() else { return Ok(()) };
    match error.kind() {
        _ if !fs::metadata(path).is_ok_and(|file| file.ino() == inode) => Err(error),
        // Some network and user-space file systems cannot sync a folder at all.
        io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported => Ok(()),
        kind => {
            let problem =
                "it is written, but may not outlast a power cut, since its folder cannot be synced";
            Err(io::Error::new(kind, format!("{problem}: {error}")))
        }
    }
}

#[cfg(not(unix))]
fn commit(draft: AtomicWriteFile, _: &Path) -> io::Result<()> {
    draft.commit()
}

/// Where a path leads, whether or not a file is there. The crate would replace a symbolic link itself.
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
