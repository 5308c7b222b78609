//! Playing a journal.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::Server;
use super::intake::{Entry, Grants, Record, TickRecord};
use super::journal::{Batch, MAGIC, VERSION, damaged, decoded, read_frame, read_up_to, vocabulary};
use crate::persist::{CanSave, Persist};
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::{HOST, Message, Schema, UP};
use crate::replicate::values::Encoded;
use crate::replicate::{CanServe, Error, ErrorKind};
use crate::{AnyId, HasResource, Workload, World};

/// Plays a [`Journal`](super::Journal) in a world, with the workload that the match had.
///
/// The world's [`Server`] has the match's clients, and makes no packets.
pub struct Replay<R = BufReader<File>> {
    reader: R,
    records: VecDeque<Record>,
    /// What the world's must be after those.
    checksum: Option<u64>,
    roll: BTreeMap<u64, Grants>,
    played: u64,
    /// How many of those a checksum has confirmed.
    confirmed: u64,
}

impl Replay {
    /// Loads the save that a journal's file begins with.
    ///
    /// # Errors
    /// If the file cannot be opened, or as for [`begin`](Self::begin).
    pub fn open<W>(world: &mut W, path: impl AsRef<Path>) -> Result<Self, Error>
    where
        W: CanServe + CanSave + HasResource<Server>,
    {
        let path = path.as_ref();
        let cannot = |error| {
            Error::new(ErrorKind::Io, format_args!("cannot open {}: {error}", path.display()))
        };
        Self::begin(world, BufReader::new(File::open(path).map_err(cannot)?))
    }
}

impl<R: Read> Replay<R> {
    /// Loads the save that a journal begins with, and gives the world a new `Server`.
    ///
    /// # Errors
    /// If it is no journal, is damaged, is from a later release, or has other inputs or events than the
    /// world. The world is then as it was.
    pub fn begin<W>(world: &mut W, mut reader: R) -> Result<Self, Error>
    where
        W: CanServe + CanSave + HasResource<Server>,
    {
        let head = read_up_to(&mut reader, MAGIC.len() as u64 + 4)?;
        let version =
            head.strip_prefix(&MAGIC).and_then(|it| it.as_array().copied()).map(u32::from_le_bytes);
        let version = version.ok_or_else(|| Error::new(ErrorKind::Damaged, "it is no journal"))?;
        if version != VERSION {
            let why =
                format_args!("the journal has version {version}, and this release reads {VERSION}");
            return Err(Error::new(ErrorKind::Mismatch, why));
        }
        let mut frame =
            || read_frame(&mut reader)?.ok_or_else(|| damaged("it ends before its save does"));
        let theirs: Vec<(String, String)> = decoded(&frame()?)?;
        let ours = vocabulary(&Catalog::<W>::served()?.schema);
        let mut all = theirs.iter().chain(&ours);
        if let Some((name, _)) = all.find(|it| theirs.contains(it) != ours.contains(it)) {
            let why = format_args!("the journal and this world do not have the same `{name}`");
            return Err(Error::new(ErrorKind::Mismatch, why));
        }
        world.load(&frame()?[..])?;
        *world.resource_mut() = Server::new(0);
        let (records, checksum, roll, played, confirmed) = Default::default();
        Ok(Self { reader, records, checksum, roll, played, confirmed })
    }

    /// Runs the workload for the journal's next tick, and returns `false` if there is none. A journal that
    /// a kill has cut short ends at its last flush.
    ///
    /// # Errors
    /// If the journal is damaged, a step fails, or at a flush the world has another checksum than it had
    /// in the match. After either of the last two, the replay can go on.
    pub fn run<W>(&mut self, world: &mut W, tick: &mut Workload<W>) -> Result<bool, Error>
    where
        W: CanServe + CanSave + HasResource<Server>,
    {
        let record = loop {
            match self.records.pop_front() {
                Some(Record::Tick(record)) => break record,
                Some(Record::Edit { entity, name, json }) => redo(world, entity, name, json)?,
                None => {
                    self.compare(world)?;
                    let Some(frame) = read_frame(&mut self.reader)? else { return Ok(false) };
                    self.take(decoded(&frame)?, &Catalog::<W>::served()?.schema)?;
                }
            }
        };
        self.stage(world.resource_mut(), record);
        let outcome = tick.try_run(world);
        self.played += 1;
        let script = world.resource_mut::<Server>().intake.script.take();
        outcome.map_err(|error| Error::new(ErrorKind::Step, error))?;
        if script.is_some_and(|(entries, _)| entries.is_some()) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "the workload of a replay must run a `Receive` step",
            ));
        }
        Ok(true)
    }

    /// How many ticks have been played.
    pub fn ticks(&self) -> u64 {
        self.played
    }

    fn take(
        &mut self,
        Batch { mut records, checksum }: Batch,
        schema: &Schema,
    ) -> Result<(), Error> {
        let ticks = records.iter_mut().filter_map(Record::tick_mut);
        if !ticks.flat_map(|it| &it.entries).all(|entry| is_sound(entry, schema)) {
            return Err(damaged("an input or an event cannot be read"));
        }
        (self.records, self.checksum) = (records.into(), Some(checksum));
        Ok(())
    }

    fn compare<W: CanSave + Persist>(&mut self, world: &W) -> Result<(), Error> {
        let Some(checksum) = self.checksum.take() else { return Ok(()) };
        let (from, to) = (std::mem::replace(&mut self.confirmed, self.played), self.played);
        if checksum == world.checksum()? {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Desync,
            format_args!(
                "the replay was right after {from} ticks, and is not after {to}: the match had other systems, \
             ran another workload too, or was changed from outside other than by `Server::submit`"
            ),
        ))
    }

    /// Gives the server the clients that it had then, and the tick's script.
    fn stage(
        &mut self,
        server: &mut Server,
        TickRecord { tick, roll, entries, sightings }: TickRecord,
    ) {
        for (client, grants) in roll {
            match grants {
                Some(grants) => self.roll.insert(client, grants),
                None => self.roll.remove(&client),
            };
        }
        *server = Server::new(0);
        server.roll.tick = tick.min(u32::MAX - 1);
        for (&client, Grants { followed, owned }) in &self.roll {
            let client = server.connect(client);
            followed.iter().for_each(|&id| _ = client.follow(id));
            owned.iter().for_each(|&id| _ = client.own(id));
        }
        server.intake.script = Some((Some(entries), sightings));
    }
}

#[cfg(feature = "reflect-serde")]
fn redo<W: World>(
    world: &mut W,
    entity: Option<AnyId>,
    name: String,
    json: String,
) -> Result<(), Error> {
    let refused =
        |why| Error::new(ErrorKind::Mismatch, format_args!("the journal's edit fails: {why}"));
    crate::reflect::Edit { entity, name, json }.apply(world).map_err(refused)
}

#[cfg(not(feature = "reflect-serde"))]
fn redo<W: World>(_: &mut W, _: Option<AnyId>, name: String, _: String) -> Result<(), Error> {
    let why =
        format_args!("the journal has an edit of `{name}`: turn on the feature `reflect-serde`");
    Err(Error::new(ErrorKind::Unsupported, why))
}

fn is_sound(entry: &Entry, schema: &Schema) -> bool {
    let fits = |about: &Message, value: &Encoded| {
        (about.measure)(&value.bytes, &about.format).is_ok_and(|it| it.ids == value.ids.len())
    };
    match entry {
        Entry::Connected(_) | Entry::Disconnected(_) => true,
        Entry::Event { kind, value, .. } => {
            schema.events[UP].get(*kind).is_some_and(|it| fits(it, value))
        }
        Entry::Submitted { kind, value } => {
            schema.events[HOST].get(*kind).is_some_and(|it| fits(it, value))
        }
        Entry::Input { entity, values, .. } => {
            schema.table_with(entity.archetype).is_some_and(|table| {
                let fields = &schema.types[table].inputs;
                fields.len() == values.len()
                    && fields.iter().zip(values).all(|(about, it)| fits(about, it))
            })
        }
    }
}

impl<R> fmt::Debug for Replay<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("ticks", &self.played).finish_non_exhaustive()
    }
}
