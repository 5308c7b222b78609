//! Writing a match down. `docs/format.md` has the bytes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fmt, mem};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Server;
use super::intake::{Record, Recording, TickRecord};
use crate::HasResource;
use crate::persist::{self, CanSave, Persist};
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::{Message, Schema, UP};
use crate::replicate::{CanServe, Error, ErrorKind};
use crate::world::lock;

pub(super) const MAGIC: [u8; 16] = *b"slotwise journal";
pub(super) const VERSION: u32 = 1;

/// The name and the shape of each input and each event from clients or the host. It is a journal's first frame,
/// and the save is the second.
pub(super) fn vocabulary(schema: &Schema) -> Vec<(String, String)> {
    let mut inputs = Vec::from_iter(schema.types.iter().flat_map(|net_type| &net_type.inputs));
    inputs.sort_by_key(|it| &it.name);
    let line = |it: &Message| (it.name.clone(), schema.shape(&it.format));
    inputs.into_iter().chain(schema.events[UP..].iter().flatten()).map(line).collect()
}

/// What one flush writes.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub(super) records: Vec<Record>,
    /// The world's, after those.
    pub(super) checksum: u64,
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, format_args!("the journal cannot be read or written: {error}"))
    }
}

impl From<persist::Error> for Error {
    fn from(error: persist::Error) -> Self {
        let kind = match error.kind() {
            persist::ErrorKind::Io => ErrorKind::Io,
            persist::ErrorKind::Newer | persist::ErrorKind::Mismatch => ErrorKind::Mismatch,
            persist::ErrorKind::Unsupported => ErrorKind::Unsupported,
            persist::ErrorKind::Foreign | persist::ErrorKind::Damaged => ErrorKind::Damaged,
        };
        Self::new(kind, error)
    }
}

fn write_frame(writer: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    let len = (bytes.len() as u64).to_le_bytes();
    let sums = [crc32fast::hash(&len), crc32fast::hash(bytes)].map(u32::to_le_bytes);
    writer.write_all(&[len, *sums.as_flattened().as_array().expect("two sums")].concat())?;
    writer.write_all(bytes)
}

pub(super) fn damaged(how: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Damaged, format_args!("the journal is damaged: {how}"))
}

/// Up to `len` bytes. Memory follows what is there, and not what a length claims.
pub(super) fn read_up_to(reader: &mut impl Read, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(len).read_to_end(&mut bytes).map(|_| bytes)
}

/// The next frame. `None` at the end, and for a last frame that a kill has cut short.
pub(super) fn read_frame(reader: &mut impl Read) -> Result<Option<Vec<u8>>, Error> {
    let head = read_up_to(reader, 16)?;
    let Some((&len, sums)) = head.split_first_chunk().filter(|it| it.1.len() == 8) else {
        return Ok(None);
    };
    if sums[..4] != crc32fast::hash(&len).to_le_bytes() {
        return Err(damaged("a length fails its checksum"));
    }
    let bytes = read_up_to(reader, u64::from_le_bytes(len))?;
    if bytes.len() as u64 != u64::from_le_bytes(len) {
        return Ok(None);
    }
    let is_sound = sums[4..] == crc32fast::hash(&bytes).to_le_bytes();
    is_sound.then_some(Some(bytes)).ok_or_else(|| damaged("a frame fails its checksum"))
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("it has only numbers, text and lists")
}

pub(super) fn decoded<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    postcard::from_bytes(bytes).map_err(damaged)
}

/// A match as a save and all that entered the world from outside after it, for a [`Replay`](super::Replay).
///
/// That is what the [`Receive`](super::Receive) step brings in, what each client owns and follows, and what each
/// [`Rewind`](super::Rewind) finds. Anything else that the host does to the world must go through
/// [`Server::submit`] or `Server::edit`. The server stops recording when the journal is dropped.
pub struct Journal<T = File> {
    writer: T,
    recording: Arc<Mutex<Recording>>,
    /// The serial of the world's contents, unless a write has failed.
    world: Option<u64>,
}

impl Journal {
    /// Begins a journal in a new file. Call it between two ticks.
    ///
    /// # Errors
    /// If the file exists already, or as for [`begin`](Self::begin).
    pub fn create<W>(world: &mut W, path: impl AsRef<Path>) -> Result<Self, Error>
    where
        W: CanServe + CanSave + HasResource<Server>,
    {
        let (path, start) = (path.as_ref(), start_of(world)?);
        let cannot = |error| {
            Error::new(ErrorKind::Io, format_args!("cannot make {}: {error}", path.display()))
        };
        Self::starting_with(world, File::create_new(path).map_err(cannot)?, &start)
    }
}

impl Server {
    /// Whether a [`Journal`] records it.
    pub fn has_journal(&self) -> bool {
        self.intake.recording.strong_count() > 0
    }

    /// Writes a field or a resource between two ticks, and notes that in the journal if there is one.
    ///
    /// # Errors
    /// If the edit is refused. It has then changed nothing.
    #[cfg(feature = "reflect-serde")]
    pub fn edit<W: HasResource<Self>>(
        world: &mut W,
        edit: crate::reflect::Edit,
    ) -> Result<(), crate::reflect::Error> {
        edit.apply(world)?;
        if let Some(recording) = world.resource::<Self>().intake.recording.upgrade() {
            let crate::reflect::Edit { entity, name, json } = edit;
            lock(&recording).records.push(Record::Edit { entity, name, json });
        }
        Ok(())
    }
}

/// All before a journal's first batch.
fn start_of<W: CanServe + CanSave + HasResource<Server>>(world: &W) -> Result<Vec<u8>, Error> {
    if world.resource::<Server>().has_journal() {
        return Err(Error::new(
            ErrorKind::Limit,
            "a server keeps one journal at a time: drop the last one",
        ));
    }
    let (mut start, mut save) = ([&MAGIC[..], &VERSION.to_le_bytes()].concat(), Vec::new());
    world.save(&mut save)?;
    write_frame(&mut start, &encoded(&vocabulary(&Catalog::<W>::served()?.schema)))?;
    write_frame(&mut start, &save)?;
    Ok(start)
}

impl<T: Write> Journal<T> {
    /// Writes a save of the world, and begins to record. Call it between two ticks.
    ///
    /// # Errors
    /// If the world cannot be saved, the writer fails, or the server has a journal already.
    pub fn begin<W>(world: &mut W, writer: T) -> Result<Self, Error>
    where
        W: CanServe + CanSave + HasResource<Server>,
    {
        Self::starting_with(world, writer, &start_of(world)?)
    }

    fn starting_with<W: HasResource<Server>>(
        world: &mut W,
        mut writer: T,
        start: &[u8],
    ) -> Result<Self, Error> {
        writer.write_all(start).and_then(|()| writer.flush())?;
        let recording = Arc::default();
        world.resource_mut::<Server>().intake.recording = Arc::downgrade(&recording);
        Ok(Self { writer, recording, world: Some(W::state(world).serial) })
    }

    /// Writes the ticks since the last flush, with the world's checksum. Call it between two ticks, about once
    /// a second. Until then the ticks are only in memory, and they go with the journal if that is dropped.
    ///
    /// # Errors
    /// If the writer fails or has failed before, or the world has been restored or loaded, or has another
    /// `Server`. What was flushed earlier can still be replayed.
    pub fn flush<W: CanSave + HasResource<Server>>(&mut self, world: &W) -> Result<(), Error> {
        let mut records = mem::take(&mut lock(&self.recording).records);
        let is_recorded =
            world.resource::<Server>().intake.recording.as_ptr() == Arc::as_ptr(&self.recording);
        let serial = self.world.take().filter(|&it| it == W::state(world).serial && is_recorded);
        if serial.is_none() {
            let why = "the journal has ended, since a write failed, or the world was restored or loaded or has \
                       another `Server`: begin a new one";
            return Err(Error::new(ErrorKind::Unsupported, why));
        }
        for TickRecord { sightings, .. } in records.iter_mut().filter_map(Record::tick_mut) {
            sightings.sort_by_key(|it| (it.0, it.1));
            sightings.dedup_by_key(|it| (it.0, it.1));
        }
        write_frame(&mut self.writer, &encoded(&Batch { records, checksum: world.checksum()? }))?;
        self.writer.flush()?;
        self.world = serial;
        Ok(())
    }

    /// Ends the journal, and gives back its writer. Ticks since the last flush are not in it.
    pub fn into_inner(self) -> T {
        self.writer
    }
}

impl<T> fmt::Debug for Journal<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").field("unwritten", &lock(&self.recording).records.len()).finish()
    }
}
