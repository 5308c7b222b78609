//! Writing a program's results so that a failure leaves the files that were there. A path may lead through
//! a symbolic link, or be a pipe or a device such as `/dev/stdout`.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::Outcome;

/// Finds out whether a path can be written, and changes nothing. Returns the regular file that it
/// leads to, which need not be there yet, or nothing for a device or a pipe.
fn probe(path: &Path) -> io::Result<Option<PathBuf>> {
    // Opening a pipe only to probe it would end its reader's input.
    if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(None);
    }
    let existed = path.exists();
    OpenOptions::new().append(true).create(true).open(path)?;
    let file = path.canonicalize()?;
    if !existed {
        fs::remove_file(&file)?;
    }
    AtomicWriteFile::open(&file)?.discard()?;
    Ok(Some(file))
}

fn replace(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    let fill = |file: &mut dyn Write| -> Outcome {
        let mut buffered = BufWriter::new(file);
        contents(&mut buffered)?;
        Ok(buffered.flush()?)
    };
    let Some(file) = probe(path)? else { return fill(&mut File::create(path)?) };
    let mut draft = AtomicWriteFile::open(file)?;
    fill(&mut draft)?;
    Ok(draft.commit()?)
}

/// Finds out before a run whether each file that a flag names can be written, and changes none of them.
///
/// # Errors
/// If one cannot be written, is named twice, or is among the `inputs`. Only `save` may replace `load`.
pub fn check(
    [load, save]: [&Option<PathBuf>; 2],
    inputs: &[&Option<PathBuf>],
    outputs: &[&Option<PathBuf>],
) -> Outcome {
    let found = |flag: &Option<PathBuf>| flag.as_ref()?.canonicalize().ok();
    let mut taken = Vec::new();
    for (nth, flag) in [save].iter().chain(outputs).enumerate() {
        let Some(path) = flag else { continue };
        let shown = path.display();
        let file = probe(path).map_err(|error| format!("cannot write {shown}: {error}"))?;
        let problem = match &file {
            Some(_) if taken.contains(&file) => "is named for two outputs",
            Some(_) if file == found(load) && nth > 0 => {
                "is the loaded world; only --save may replace it"
            }
            Some(_) if inputs.iter().any(|input| found(input) == file) => "is an input too",
            _ => {
                taken.push(file);
                continue;
            }
        };
        return Err(format!("{shown} {problem}").into());
    }
    Ok(())
}

/// Replaces a file with what `contents` writes, if its flag was given.
///
/// # Errors
/// If `contents` fails, or the file cannot be written. The error names the file.
pub fn write(flag: &Option<PathBuf>, contents: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    let Some(path) = flag else { return Ok(()) };
    replace(path, contents)
        .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

/// A file's text, in UTF-8 or in the encoding that its byte-order mark names.
pub(super) fn read(path: &Path) -> Outcome<String> {
    let bytes =
        fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(format!("{} is not text in UTF-8: save it as that", path.display()).into());
    }
    Ok(text.into_owned())
}

/// Writes a film that loops. A frame is a square of indices into `palette`, which has three bytes for each.
///
/// # Errors
/// If the writer fails.
///
/// # Panics
/// If a frame does not have `side` by `side` pixels.
pub fn write_gif(
    to: &mut dyn Write,
    side: u16,
    palette: &[u8],
    frames: impl IntoIterator<Item = Vec<u8>>,
) -> Outcome {
    let mut encoder = gif::Encoder::new(to, side, side, palette)?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for pixels in frames {
        let frame = gif::Frame::from_indexed_pixels(side, side, pixels, None);
        encoder.write_frame(&gif::Frame { delay: 8, ..frame })?;
    }
    Ok(encoder.into_inner().map(drop)?)
}
