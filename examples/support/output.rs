//! Writing a file so that a failure leaves the one that was there, and encoding a film.

use std::error::Error;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// Finds out whether a path can be written, and changes nothing. Returns the regular file that it
/// leads to, which need not be there yet, or nothing for a device or a pipe.
pub fn probe(path: &Path) -> io::Result<Option<PathBuf>> {
    let existed = path.exists();
    if !OpenOptions::new().append(true).create(true).open(path)?.metadata()?.is_file() {
        return Ok(None);
    }
    let file = path.canonicalize()?;
    if !existed {
        fs::remove_file(&file)?;
    }
    AtomicWriteFile::open(&file)?.discard()?;
    Ok(Some(file))
}

pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Opening a pipe only to probe it would end its reader's input.
    let is_special = path.metadata().is_ok_and(|found| !found.is_file());
    let Some(file) = (if is_special { None } else { probe(path)? }) else {
        return fs::write(path, contents);
    };
    let mut draft = AtomicWriteFile::open(file)?;
    draft.write_all(contents)?;
    draft.commit()
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> String {
    move |error| format!("cannot write {}: {error}", path.display())
}

/// A film that loops. A frame is a square of indices into `palette`, which has three bytes for each.
pub fn gif(side: u16, palette: &[u8], frames: Vec<Vec<u8>>) -> Result<Vec<u8>, gif::EncodingError> {
    let mut encoder = gif::Encoder::new(Vec::new(), side, side, palette)?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for pixels in frames {
        let frame = gif::Frame::from_indexed_pixels(side, side, pixels, None);
        encoder.write_frame(&gif::Frame { delay: 8, ..frame })?;
    }
    encoder.into_inner()
}

/// Finds out before a run whether each file can be written, and changes none of them.
pub fn check(
    load: &Option<PathBuf>,
    save: &Option<PathBuf>,
    others: &[&Option<PathBuf>],
) -> Result<(), String> {
    let (loaded, mut taken) = (load.as_ref().and_then(|it| it.canonicalize().ok()), Vec::new());
    for flag in [save].into_iter().chain(others.iter().copied()) {
        let Some(path) = flag else { continue };
        let file = probe(path).map_err(cannot_write(path))?;
        if file.is_some() && taken.contains(&file) {
            return Err(format!("{} is named for two outputs", path.display()));
        }
        if file.is_some() && file == loaded && flag != save {
            return Err(format!(
                "{} is the loaded world; only --save may replace it",
                path.display()
            ));
        }
        taken.push(file);
    }
    Ok(())
}

/// Writes a file if its flag was given.
pub fn write(
    path: &Option<PathBuf>,
    contents: impl FnOnce() -> Result<Vec<u8>, Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    let Some(path) = path else { return Ok(()) };
    Ok(replace(path, &contents()?).map_err(cannot_write(path))?)
}
