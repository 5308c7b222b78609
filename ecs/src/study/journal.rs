//! The runs that have ended, in a file for each shard that only grows. A line that a kill has cut short, or that
//! is damaged, fails its hash, and its run is done again.

use std::fmt::Write as _;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use super::course::{Course, Ending};

const EXTENSION: &str = "log";
/// In place of the checksum of a run that failed.
const FAILED: &str = "failed";

/// The file of one shard.
pub(super) struct Journal(Mutex<File>);

impl Journal {
    pub(super) fn open(folder: &Path, shard: &str) -> io::Result<Self> {
        let path = folder.join(shard).with_extension(EXTENSION);
        let file = OpenOptions::new().append(true).create(true).open(path)?;
        Ok(Self(Mutex::new(file)))
    }

    pub(super) fn add(&self, run: usize, ending: &Ending) -> io::Result<()> {
        let text = match ending {
            Ok(Course { first_tick, last_tick, checksum, values }) => {
                let head = format!("{run} {checksum} {first_tick} {last_tick}");
                values.iter().fold(head, |mut text, value| {
                    _ = write!(text, " {value:?}");
                    text
                })
            }
            Err(why) => format!("{run} {FAILED} {}", why.replace(char::is_control, " ")),
        };
        // It starts with a line break too, in case the last line was cut short.
        let line = format!("\n{:016x} {text}\n", xxh3_64(text.as_bytes()));
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).sync_all()
    }
}

/// Where a run's line is.
#[derive(Clone, Copy)]
struct Place {
    file: usize,
    start: u64,
    len: usize,
    has_failed: bool,
}

/// What all shards' journals had when it was made.
pub(super) struct Ended {
    files: Vec<PathBuf>,
    /// By run.
    places: Vec<Option<Place>>,
}

/// The run that a line is about, and the rest of the line, if its hash is right.
fn checked(line: &[u8]) -> Option<(usize, &str)> {
    let (hash, text) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    let (run, rest) = text.split_once(' ')?;
    (u64::from_str_radix(hash, 16) == Ok(xxh3_64(text.as_bytes())))
        .then_some((run.parse().ok()?, rest))
}

fn parse(text: &str) -> Option<Ending> {
    if let Some(why) = text.strip_prefix(FAILED) {
        return Some(Err(why.trim_start().to_owned()));
    }
    let mut words = text.split(' ');
    let [checksum, first_tick, last_tick] = [(); 3].map(|()| words.next()?.parse().ok());
    let values = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    Some(Ok(Course { first_tick: first_tick?, last_tick: last_tick?, checksum: checksum?, values }))
}

impl Ended {
    pub(super) fn read(folder: &Path, runs: usize) -> io::Result<Self> {
        let mut files =
            fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|path| path.extension().is_some_and(|it| it == EXTENSION));
        files.sort();
        let (mut places, mut line) = (vec![None::<Place>; runs], Vec::new());
        for (file, path) in files.iter().enumerate() {
            let (mut reader, mut start) = (BufReader::new(File::open(path)?), 0);
            while let len @ 1.. = reader.read_until(b'\n', &mut line)? {
                if let Some((run, rest)) = checked(&line)
                    && let Some(place) = places.get_mut(run)
                    && place.is_none_or(|earlier| earlier.has_failed)
                {
                    *place = Some(Place { file, start, len, has_failed: rest.starts_with(FAILED) });
                }
                start += len as u64;
                line.clear();
            }
        }
        Ok(Self { files, places })
    }

    /// Whether a run has ended well.
    pub(super) fn is_done(&self, run: usize) -> bool {
        self.places[run].is_some_and(|place| !place.has_failed)
    }

    pub(super) fn len(&self) -> usize {
        self.places.iter().flatten().count()
    }

    /// Those of some runs that have ended.
    pub(super) fn of(
        &self,
        runs: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = io::Result<(usize, Ending)>> {
        runs.filter_map(|run| Some(self.get(run).transpose()?.map(|ending| (run, ending))))
    }

    fn get(&self, run: usize) -> io::Result<Option<Ending>> {
        let Some(Place { file, start, len, .. }) = self.places[run] else { return Ok(None) };
        let (path, mut line) = (&self.files[file], vec![0; len]);
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut line)?;
        let ending = checked(&line).and_then(|(_, text)| parse(text));
        ending.map(Some).ok_or_else(|| io::Error::other(format!("{} has changed", path.display())))
    }
}
